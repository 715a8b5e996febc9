//! No ray that is aimed at an edge or a vertex of a closed mesh slips through it.

use fastrand::Rng;
use glam::{Affine3A, IVec3, Vec3};
use shaders::abi::{RayHit, Trace, hit_instance};

use crate::scene::{JUDGED, Scene, Shape, Verdict, isas, ray, setting};
use crate::shapes;

const RAYS_PER_SCENE: usize = 4096;
/// Keeps building from taking most of a long run.
const MOST_SCENES: usize = 2000;

/// A cube's grid, blown up to a bumpy ball whose radius is about 1.
fn ball(rng: &mut Rng, cells: i32, place: impl Fn(Vec3) -> Vec3) -> Vec<[Vec3; 3]> {
    let (waves, is_cube) = (4.0 * shapes::point(rng), rng.u32(..4) == 0);
    let vertex = |grid: IVec3| {
        let point = grid.as_vec3() * (2.0 / cells as f32) - 1.0;
        // The flat faces of a cube give boxes with no thickness.
        place(if is_cube {
            point
        } else {
            point.normalize() * (1.0 + 0.1 * point.dot(waves).sin())
        })
    };
    let mut triangles = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, cells)]) {
        for (u, v) in (0..cells).flat_map(|u| (0..cells).map(move |v| (u, v))) {
            let mut ring = [(u, v), (u + 1, v), (u + 1, v + 1), (u, v + 1)].map(|(u, v)| {
                let mut grid = [side, u, v];
                grid.rotate_right(axis);
                vertex(grid.into())
            });
            ring.rotate_left(rng.usize(..4));
            triangles.extend([[ring[0], ring[1], ring[2]], [ring[2], ring[3], ring[0]]]);
        }
    }
    triangles
}

/// The ball that is aimed at is placement 0.
struct Target {
    scene: Scene,
    triangles: Vec<[Vec3; 3]>,
    world_from_object: Affine3A,
    /// From the space in which the ball has its centre at 0 and a radius of 1.
    world_from_ball: Affine3A,
}

impl Target {
    fn new(rng: &mut Rng) -> Self {
        let size = 2f32.powi([0, 0, -12, 15][rng.usize(..4)]) * [1.0, 0.73][rng.usize(..2)];
        let far = |rng: &mut Rng| size * [0.0, 30.0, 1e3, 2e4][rng.usize(..4)] * shapes::point(rng);
        let (centre, cells) = (far(rng), [1, 2, 5, 16, 40][rng.usize(..5)]);
        let triangles = ball(rng, cells, |point| point * size + centre);
        let placements = [0, 1, 2, 50][rng.usize(..4)];
        let turn = Affine3A::from_mat3(shapes::transform(rng).matrix3.into());
        let world_from_object = match placements {
            0 => Affine3A::IDENTITY,
            _ => Affine3A::from_translation(far(rng)) * turn * Affine3A::from_translation(-centre),
        };
        let mut scene = Scene::default();
        let structure = scene.add_structure(vec![Shape::Triangles(triangles.clone())]);
        for copy in 0..placements.max(1) {
            let step = Vec3::new((copy % 7) as f32, (copy / 7) as f32, 0.0) * 3.0 * size;
            scene.place(structure, world_from_object * Affine3A::from_translation(step));
        }
        scene.add_root();
        let object_from_ball =
            Affine3A::from_translation(centre) * Affine3A::from_scale(Vec3::splat(size));
        Target {
            scene,
            triangles,
            world_from_object,
            world_from_ball: world_from_object * object_from_ball,
        }
    }

    /// Sixteen rays, together or apart. Each ends where a leak would otherwise meet another surface.
    fn aim(&self, rng: &mut Rng) -> [Trace; 16] {
        let (is_beam, is_from_outside, is_judged) =
            (rng.bool(), rng.u32(..3) == 0, rng.u32(..8) == 0);
        let inside = |rng: &mut Rng| {
            self.world_from_ball.transform_point3([0.0, 0.2][rng.usize(..2)] * shapes::point(rng))
        };
        let (mut start, mut triangle) = (inside(rng), rng.usize(..self.triangles.len()));
        let distance = [3.0, 200.0][rng.usize(..2)];
        [(); 16].map(|()| {
            if !is_beam {
                (start, triangle) = (inside(rng), rng.usize(..self.triangles.len()));
            }
            let (corners, corner) = (self.triangles[triangle], rng.usize(..3));
            let along = [0.0, 0.5, rng.f32(), rng.f32() * 1e-5][rng.usize(..4)];
            let (from, to) = (corners[corner], corners[(corner + 1) % 3]);
            let outwards =
                self.world_from_object.transform_point3(from + along * (to - from)) - start;
            let mut trace = ray(start, outwards);
            if is_from_outside {
                trace = ray(start + distance * outwards, -outwards);
                (trace.closest.ray.t_min, trace.closest.ray.t_max) = (distance - 1.5, distance);
            }
            trace.closest.ray.ray_type = if is_judged { JUDGED } else { 0 };
            trace
        })
    }
}

#[test]
fn no_ray_leaks() {
    let count: usize = setting("ZLUDA_RT_TEST_RAYS", 200_000);
    let (rng, rounds) = (&mut Rng::with_seed(1), count.div_ceil(RAYS_PER_SCENE));
    let accept = |candidate: &RayHit| Verdict::Accept(candidate.ray.t_max);
    let mut target = Target::new(rng);
    for round in 1..=rounds {
        let rays: Vec<Trace> = (0..RAYS_PER_SCENE / 16).flat_map(|_| target.aim(rng)).collect();
        let batch = [16, 128, 512][rng.usize(..3)];
        for isa in isas() {
            for (ray, traced) in rays.iter().zip(target.scene.trace(isa, &rays, batch, accept)) {
                let hit = traced.closest.hit;
                let is_stopped = hit.instance != hit_instance::MISS && hit.placement == 0;
                assert!(is_stopped, "{isa:?}, round {round}: {:?} gives {hit:?}", ray.closest.ray);
            }
        }
        if round % rounds.div_ceil(MOST_SCENES) == 0 {
            target = Target::new(rng);
        }
    }
}
