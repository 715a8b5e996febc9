//! Seeded geometry and rays.

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use shaders::abi::Trace;

use crate::scene::{Shape, ray};

/// In the cube from -1 to 1.
pub fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Sizes for which a ray through the cube meets a few of `count` primitives.
fn size(rng: &mut Rng, count: usize) -> f32 {
    (0.5 + 3.0 * rng.f32().powi(4)) / (count as f32).sqrt()
}

/// Half of them have an edge in common with the one before, with its corners in any order.
pub fn triangles(rng: &mut Rng, count: usize) -> Shape {
    let mut before = [Vec3::ZERO; 3];
    let triangle = |index| {
        let (centre, size) = (point(rng), 2.0 * size(rng, count));
        if index > 0 && rng.bool() {
            before[0] += point(rng) * size;
            rng.shuffle(&mut before);
        } else {
            before = [(); 3].map(|()| centre + point(rng) * size);
        }
        before
    };
    Shape::Triangles((0..count).map(triangle).collect())
}

pub fn boxes(rng: &mut Rng, count: usize) -> Shape {
    let cuboid = |_| {
        let (centre, half) = (point(rng), point(rng).abs() * size(rng, count));
        bytemuck::cast([centre - half, centre + half])
    };
    Shape::Boxes((0..count).map(cuboid).collect())
}

/// May mirror.
pub fn transform(rng: &mut Rng) -> Affine3A {
    let scale = (0.3 + 0.4 * point(rng).abs()) * point(rng).signum();
    let rotation = Quat::from_scaled_axis(3.0 * point(rng));
    Affine3A::from_scale_rotation_translation(scale, rotation, point(rng))
}

/// Runs of rays that are scattered, that leave one point in a narrow beam, and that are parallel.
pub fn rays(rng: &mut Rng, count: usize) -> Vec<Trace> {
    let mut rays = Vec::new();
    while rays.len() < count {
        let (origin, target) = (2.0 * point(rng), 0.7 * point(rng));
        let (origins, targets) = [(1.0, 1.0), (0.0, 0.02), (0.01, 0.0)][rng.usize(..3)];
        let direction = if rng.u32(..4) == 0 { Vec3::X * -origin.x } else { target - origin };
        for _ in 0..rng.usize(8..64) {
            rays.push(ray(origin + origins * point(rng), direction + targets * point(rng)));
        }
    }
    rays
}
