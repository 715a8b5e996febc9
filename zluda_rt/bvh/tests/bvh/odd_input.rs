//! Empty scenes, shapes that are none, and numbers at the ends of their range.

use fastrand::Rng;
use glam::{Affine3A, Vec3, vec3};
use shaders::abi::{Trace, hit_instance};

use crate::scene::{Scene, Shape, Verdict, isas, ray};
use crate::shapes;

const TRIANGLE: [Vec3; 3] = [vec3(0.0, 0.0, 0.0), vec3(4.0, 0.0, 0.0), vec3(0.0, 4.0, 0.0)];

fn up() -> Trace {
    ray(vec3(1.0, 2.0, -3.0), Vec3::Z)
}

/// Checks which primitives of `shape` a ray is offered: alone and in a beam, in a small scene and in
/// a large one, placed once and among others.
#[track_caller]
fn assert_offered(shape: &Shape, ray: Trace, expected: &[u32]) {
    for (padding, placements) in [(0, 1), (0, 2), (500, 1), (500, 2)] {
        let aside =
            (0..padding).map(|i| [50.0 + i as f32, 70.0, 90.0, 51.0 + i as f32, 71.0, 91.0]);
        let mut scene = Scene::default();
        let structure = scene.add_structure(vec![shape.clone(), Shape::Boxes(aside.collect())]);
        scene.place(structure, Affine3A::IDENTITY);
        if placements > 1 {
            scene.place(structure, Affine3A::from_rotation_x(1.0)).visible_to = [0; 8];
        }
        scene.add_root();
        for offers in isas().flat_map(|isa| scene.offers(isa, &[ray; 17])) {
            let mut offered: Vec<u32> = offers.iter().map(|offer| offer.hit.primitive).collect();
            offered.sort_unstable();
            assert_eq!(offered, expected, "padding {padding}, {placements} placements");
        }
    }
}

#[test]
fn empty_scenes_miss() {
    let mut scene = Scene::default();
    scene.add_root();
    for shapes in [vec![], vec![Shape::Boxes(vec![])], vec![Shape::Triangles(vec![[Vec3::ONE; 3]])]]
    {
        let structure = scene.add_structure(shapes);
        scene.place(structure, Affine3A::IDENTITY);
        scene.add_root();
    }
    scene.structures[0] = None;
    let rays: Vec<_> = (0..4).map(|root| Trace { root, ..up() }).collect();
    for traced in isas().flat_map(|isa| scene.trace(isa, &rays, 4, |_| Verdict::Accept(1.0))) {
        assert_eq!(traced.closest, up().closest);
    }
}

#[test]
fn triangles_without_area_or_with_a_nan_are_left_out() {
    let line = [vec3(0.0, 0.0, -1.0), vec3(1.0, 2.0, -1.0), vec3(2.0, 4.0, -1.0)];
    let with = |x| [TRIANGLE[0], TRIANGLE[1].with_x(x), TRIANGLE[2]];
    let all = vec![line, [vec3(1.0, 2.0, -2.0); 3], with(f32::NAN), with(f32::INFINITY), TRIANGLE];
    assert_offered(&Shape::Triangles(all), up(), &[4]);
}

#[test]
fn a_ray_in_the_plane_of_a_triangle_misses_it() {
    let slanted = Shape::Triangles(vec![[Vec3::ZERO, vec3(4.0, 0.0, 4.0), vec3(0.0, 4.0, 0.0)]]);
    assert_offered(&slanted, ray(vec3(5.0, 1.0, 5.0), vec3(-1.0, 1.0, -1.0)), &[]);
    assert_offered(&slanted, ray(vec3(5.0, 1.0, 5.0), vec3(-1.0, 0.0, -1.0)), &[]);
}

#[test]
fn intervals_are_open_for_triangles_and_closed_for_boxes() {
    let flat = Shape::Boxes(vec![[0.0, 0.0, 0.0, 4.0, 4.0, 0.0]]);
    for (t_min, t_max, inside) in [(3.0, 9.0, false), (0.0, 3.0, false), (2.999, 3.001, true)] {
        let mut ray = up();
        (ray.closest.ray.t_min, ray.closest.ray.t_max) = (t_min, t_max);
        assert_offered(&Shape::Triangles(vec![TRIANGLE]), ray, if inside { &[0] } else { &[] });
        assert_offered(&flat, ray, &[0]);
    }
}

#[test]
fn boxes_are_closed_and_may_be_flat_or_infinite() {
    let cube = |half: f32| [-half, -half, -half, half, half, half];
    let boxes = Shape::Boxes(vec![
        cube(1e27),
        cube(f32::INFINITY),
        [1.0, 2.0, 0.0, 1.0, 2.0, 0.0],
        [1.0, 0.0, 0.0, 3.0, 2.0, 1.0],
        [f32::NEG_INFINITY, f32::NEG_INFINITY, 5.0, f32::INFINITY, f32::INFINITY, 5.0],
        cube(-9.0),
        [0.0, 0.0, f32::NAN, 4.0, 4.0, 1.0],
        [1.001, 0.0, 0.0, 3.0, 2.0, 1.0],
    ]);
    for direction in [Vec3::Z, vec3(-0.0, -0.0, 1.0), Vec3::Z * 1e-20, Vec3::Z * 1e20] {
        assert_offered(&boxes, ray(vec3(1.0, 2.0, -3.0), direction), &[0, 1, 2, 3, 4]);
    }
}

#[test]
fn extreme_rays_end_with_a_sane_result() {
    let rng = &mut Rng::with_seed(1);
    let values = [0.0, -0.0, 1e-42, -1e-38, 1e-20, 0.5, -1.0, 1e20, -3e38, f32::MAX];
    let mut vector = || Vec3::from([(); 3].map(|()| values[rng.usize(..values.len())]));
    let rays: Vec<_> = (0..400).flat_map(|run| vec![ray(vector(), vector()); run % 20]).collect();
    for count in [5, 400] {
        let scene = Scene::of(vec![shapes::triangles(rng, count), shapes::boxes(rng, count)]);
        for traced in isas().flat_map(|isa| scene.trace(isa, &rays, 99, |_| Verdict::Ignore)) {
            let (hit, t) = (traced.closest.hit, traced.closest.ray.t_max);
            assert!(traced.offered.len() <= count);
            assert!(hit.instance == hit_instance::MISS || hit.instance == 0 && t > 0.0);
        }
    }
}

#[test]
fn a_world_that_is_out_of_date_is_still_safe() {
    let rng = &mut Rng::with_seed(2);
    for (count, placements) in [(3, 1), (3, 2), (200, 1), (200, 2)] {
        let mut scene = Scene::default();
        let structure = scene.add_structure(vec![shapes::boxes(rng, count)]);
        (0..placements).for_each(|_| _ = scene.place(structure, shapes::transform(rng)));
        scene.add_root();
        let nested = (1..=20_000).map(|i| [-1.0, -1.0, -1.0, 1.0, 1.0, i as f32]).collect();
        let deeper = scene.add_structure(vec![Shape::Boxes(nested)]);
        for replacement in [scene.structures[deeper as usize].take(), None] {
            scene.structures[0] = replacement;
            for offers in isas().flat_map(|isa| scene.offers(isa, &shapes::rays(rng, 30))) {
                assert!(offers.iter().all(|offer| offer.hit.instance < placements));
            }
        }
    }
}
