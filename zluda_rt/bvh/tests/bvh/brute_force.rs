//! Tests a ray against every primitive, in double precision and by other formulas.

use glam::{DVec3, Vec3, Vec4};
use shaders::abi::{Hit, Trace, hit_flag};

use crate::scene::{Scene, Shape};

/// Closer to a boundary than this, single precision may decide either way.
pub const MARGIN: f64 = 2e-3;

pub struct Meeting {
    pub hit: Hit,
    /// Where the ray crosses the triangle, or enters the box.
    pub t: f64,
    pub is_certain: bool,
    pub object_ray: [DVec3; 2],
}

pub fn identity(hit: &Hit) -> [u32; 3] {
    [hit.placement, hit.instance, hit.primitive]
}

/// All that the ray meets or nearly meets.
pub fn meetings(scene: &Scene, trace: &Trace) -> Vec<Meeting> {
    let ray = trace.closest.ray;
    let interval = [ray.t_min, ray.t_max].map(f64::from);
    let mut meetings = Vec::new();
    for number in scene.ranges[trace.root as usize].clone() {
        let placement = &scene.placements[number as usize];
        if placement.visible_to[(trace.mask & 255) as usize / 32] & 1 << (trace.mask % 32) == 0 {
            continue;
        }
        let object_ray = [(ray.origin, 1.0), (ray.direction, 0.0)].map(|(vector, w)| {
            let vector = Vec3::from(vector).extend(w).as_dvec4();
            placement.object_from_world.map(|row| Vec4::from(row).as_dvec4().dot(vector)).into()
        });
        let shapes = &scene.shapes[placement.structure as usize];
        for (instance, shape) in (placement.first_instance..).zip(shapes) {
            let mut note = |primitive, (hit, t, clearance): (Hit, f64, f64)| {
                if clearance > -MARGIN {
                    let hit = Hit { instance, placement: number, primitive, ..hit };
                    meetings.push(Meeting { hit, t, is_certain: clearance > MARGIN, object_ray });
                }
            };
            match shape {
                Shape::Triangles(triangles) => (0..).zip(triangles).for_each(|(index, corners)| {
                    note(index, cross_triangle(object_ray, interval, corners));
                }),
                Shape::Boxes(boxes) => (0..).zip(boxes).for_each(|(index, bounds)| {
                    note(index, cross_box(object_ray, interval, bounds));
                }),
            }
        }
    }
    meetings
}

/// The hit, its t, and by how much it is one.
fn cross_triangle(
    ray: [DVec3; 2],
    [t_min, t_max]: [f64; 2],
    corners: &[Vec3; 3],
) -> (Hit, f64, f64) {
    let ([origin, direction], [a, b, c]) = (ray, corners.map(|corner| corner.as_dvec3()));
    let normal = (b - a).cross(c - a);
    let facing = direction.dot(normal);
    let t = (a - origin).dot(normal) / facing;
    let moment = (a - origin).cross(direction);
    let (u, v) = ((a - c).dot(moment) / facing, (b - a).dot(moment) / facing);
    let (u, v) = (-u, -v);
    let flags = hit_flag::TRIANGLE | if facing < 0.0 { hit_flag::FRONT_FACE } else { 0 };
    let hit = Hit { barycentrics: [u as f32, v as f32], flags, ..Hit::default() };
    let clearance = u.min(v).min(1.0 - u - v).min(t - t_min).min(t_max - t);
    let is_grazing = facing.abs() < 0.02 * direction.length() * (b - a).length() * (c - a).length();
    (hit, t, if is_grazing && clearance > -0.1 { 0.0 } else { clearance })
}

fn cross_box(ray: [DVec3; 2], [t_min, t_max]: [f64; 2], bounds: &[f32; 6]) -> (Hit, f64, f64) {
    let [low, high] =
        bytemuck::cast::<_, [Vec3; 2]>(*bounds).map(|p| (p.as_dvec3() - ray[0]) / ray[1]);
    let enter = low.min(high).max_element().max(t_min);
    (Hit::default(), enter, low.max(high).min_element().min(t_max) - enter)
}
