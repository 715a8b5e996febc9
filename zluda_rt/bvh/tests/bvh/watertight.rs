//! A ray through an edge or a vertex of a surface meets exactly one triangle.

use fastrand::Rng;
use glam::{Affine3A, Vec3};
use shaders::abi::hit_instance;

use crate::scene::{Scene, Shape, Verdict, isas, ray};
use crate::shapes;

/// Two triangles for each cell of a grid of points, wound and cut at random.
fn grid(rng: &mut Rng, cells: i32, point: impl Fn(i32, i32) -> Vec3) -> Shape {
    let mut triangles = Vec::new();
    for (x, y) in (0..cells).flat_map(|x| (0..cells).map(move |y| (x, y))) {
        let mut ring = [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
        ring.rotate_left(rng.usize(..4));
        for mut triangle in [[ring[0], ring[1], ring[2]], [ring[2], ring[3], ring[0]]] {
            rng.shuffle(&mut triangle);
            triangles.push(triangle);
        }
    }
    Shape::Triangles(triangles)
}

fn assert_met_once(scene: &Scene, rays: &[shaders::abi::Trace]) {
    for isa in isas() {
        for (ray, offers) in rays.iter().zip(scene.offers(isa, rays)) {
            assert_eq!(offers.len(), 1, "{isa:?} {:?}", ray.closest.ray);
        }
        let traced = scene.trace(isa, rays, 100, |_| Verdict::Ignore);
        assert!(traced.iter().all(|traced| traced.closest.hit.instance != hit_instance::MISS));
    }
}

#[test]
fn rays_exactly_through_edges_and_vertices() {
    let rng = &mut Rng::with_seed(1);
    for (cells, axis, scale) in
        [(3, 0, 1.0), (24, 1, 1.0), (24, 2, 2f32.powi(-30)), (9, 2, 2f32.powi(70))]
    {
        let turn = |p: Vec3| Vec3::new(p[axis], p[(axis + 1) % 3], p[(axis + 2) % 3]) * scale;
        let flat = grid(rng, cells, |x, y| turn(Vec3::new(x as f32, y as f32, 0.0)));
        let mut rays = Vec::new();
        for direction in [Vec3::Z, -Vec3::Z, Vec3::new(0.5, -0.25, 1.0), Vec3::new(-2.0, 2.0, -1.0)]
        {
            for (x, y) in (1..2 * cells).flat_map(|x| (1..2 * cells).map(move |y| (x, y))) {
                let target = Vec3::new(x as f32, y as f32, 0.0) / 2.0;
                rays.push(ray(turn(target - direction), turn(direction)));
            }
        }
        assert_met_once(&Scene::of(vec![flat]), &rays);
    }
}

#[test]
fn placed_surfaces_far_from_the_origin() {
    let rng = &mut Rng::with_seed(2);
    for (cells, offset, placements) in
        [(3, 0.0, 1), (3, 900.0, 2), (30, 0.0, 2), (30, 9000.0, 1), (30, 900.0, 40)]
    {
        let point = |x: i32, y: i32| {
            let (x, y) = (x as f32 * 0.77, y as f32 * 0.91);
            Vec3::new(x, y, 0.1 * (x + 2.0 * y).sin()) + offset
        };
        let mut scene = Scene::default();
        let surface = scene.add_structure(vec![grid(rng, cells, point)]);
        let matrix = Affine3A::from_translation(Vec3::splat(-offset)) * shapes::transform(rng);
        scene.place(surface, matrix);
        for copy in 1..placements {
            scene
                .place(surface, matrix * Affine3A::from_translation(Vec3::X * 100.0 * copy as f32));
        }
        scene.add_root();

        let mut rays = Vec::new();
        for _ in 0..150 {
            let (x, y) = (rng.i32(1..cells - 1), rng.i32(1..cells - 1));
            let (vertex, neighbour) = (point(x, y), point(x + rng.i32(0..2), y + 1));
            let spread = [0.001, 3.0][rng.usize(..2)];
            for along in (0..16).map(|step| (step % 4) as f32 / 64.0) {
                let target = matrix.transform_point3(vertex.lerp(neighbour, along));
                let origin = vertex + Vec3::Z * 9.0 + spread * shapes::point(rng);
                let origin = matrix.transform_point3(origin);
                rays.push(ray(origin, target - origin));
            }
        }
        assert_met_once(&scene, &rays);
    }
}
