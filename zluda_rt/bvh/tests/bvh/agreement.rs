//! Traversal agrees with brute force on random scenes.

use std::collections::HashSet;

use fastrand::Rng;
use glam::{Affine3A, Vec3};
use shaders::abi::{RayHit, Trace, hit_flag, hit_instance, ray_flag};

use crate::brute_force::{MARGIN, Meeting, identity, meetings};
use crate::scene::{JUDGED, Scene, Shape, Traced, Verdict, isas, set_matrix, setting};
use crate::shapes;

/// Roots that are small and large, with one placement and with many, with and without matrices.
fn scene(rng: &mut Rng) -> Scene {
    let mut scene = Scene::default();
    let [tiny, small, medium, large] = [2, 9, 70, 1500].map(|count| {
        let shapes = [shapes::triangles, shapes::boxes, shapes::triangles].map(|f| f(rng, count));
        scene.add_structure(shapes.into())
    });
    let roots: [&[u32]; 6] =
        [&[small], &[large], &[tiny; 3], &[medium, small, large], &[small; 300], &[]];
    for is_moved in [false, true] {
        for structures in roots {
            for &structure in &structures[..structures.len().min(if is_moved { 300 } else { 3 })] {
                let matrix = if is_moved { shapes::transform(rng) } else { Affine3A::IDENTITY };
                scene.place(structure, matrix).visible_to[1] = rng.u32(..);
            }
            scene.add_root();
        }
    }
    for instance in &mut scene.instances {
        instance.any_hit_ray_types = rng.u32(..);
    }
    scene
}

fn rays(rng: &mut Rng, scene: &Scene) -> Vec<Trace> {
    let mut rays = shapes::rays(rng, 2500);
    for run in rays.chunks_mut(45) {
        let (root, is_mixed) = (rng.u32(..scene.roots.len() as u32), rng.u32(..6) == 0);
        for trace in run {
            trace.root = if is_mixed { rng.u32(..scene.roots.len() as u32) } else { root };
            trace.mask = [255, 255, 0x1FF, 33, 47][rng.usize(..5)];
            trace.flags =
                [0, 0, ray_flag::DISABLE_ANY_HIT, ray_flag::CULL_BACK_FACES][rng.usize(..4)];
            let ray = &mut trace.closest.ray;
            ray.ray_type = [0, 1, 2, 31, 40][rng.usize(..5)];
            ray.t_min = if is_mixed { rng.f32() - 0.6 } else { 0.3 * rng.f32() };
            ray.t_max = [f32::MAX, f32::INFINITY, ray.t_min + 0.01 + rng.f32()][rng.usize(..3)];
        }
    }
    rays
}

fn is_candidate(scene: &Scene, trace: &Trace, meeting: &Meeting) -> bool {
    let types = scene.instances[meeting.hit.instance as usize].any_hit_ray_types;
    let has_any_hit = types >> trace.closest.ray.ray_type.min(31) & 1 != 0;
    meeting.hit.flags & hit_flag::TRIANGLE == 0
        || trace.flags & ray_flag::CULLING != 0
        || has_any_hit && trace.flags & ray_flag::DISABLE_ANY_HIT == 0
}

fn is_acceptable(found: &shaders::abi::Hit) -> bool {
    found.flags & hit_flag::TRIANGLE != 0 && found.primitive.is_multiple_of(2)
}

fn accept_even_triangles(candidate: &RayHit) -> Verdict {
    if is_acceptable(&candidate.hit) {
        Verdict::Accept(candidate.ray.t_max)
    } else {
        Verdict::Ignore
    }
}

/// The meeting that a hit describes.
fn check_hit<'a>(meetings: &'a [Meeting], found: &RayHit) -> &'a Meeting {
    let meeting = meetings.iter().find(|meeting| identity(&meeting.hit) == identity(&found.hit));
    let meeting = meeting.unwrap_or_else(|| panic!("the ray does not meet {found:?}"));
    if meeting.is_certain {
        assert_eq!(found.hit.flags & !hit_flag::STOP, meeting.hit.flags);
        for (found, expected) in found.hit.barycentrics.iter().zip(meeting.hit.barycentrics) {
            assert!((found - expected).abs() < 0.01, "{found} is not {expected}");
        }
        if found.hit.flags & hit_flag::TRIANGLE != 0 {
            assert!((f64::from(found.ray.t_max) - meeting.t).abs() < MARGIN);
        }
    }
    meeting
}

fn check_ray(scene: &Scene, trace: &Trace, meetings: &[Meeting], traced: &Traced) {
    let offered: HashSet<_> = traced.offered.iter().map(|offer| identity(&offer.hit)).collect();
    assert_eq!(offered.len(), traced.offered.len(), "something was offered twice");
    for offer in &traced.offered {
        let meeting = check_hit(meetings, offer);
        assert!(is_candidate(scene, trace, meeting));
        for (found, expected) in
            [offer.ray.origin, offer.ray.direction].iter().zip(meeting.object_ray)
        {
            assert!(Vec3::from(*found).as_dvec3().abs_diff_eq(expected, 1e-4));
        }
        let given = trace.closest.ray;
        assert_eq!((offer.ray.ray_type, offer.ray.t_min), (given.ray_type, given.t_min));
    }
    if traced.closest.hit.instance == hit_instance::MISS {
        assert_eq!(traced.closest, trace.closest);
    } else {
        check_hit(meetings, &traced.closest);
    }
    let end = f64::from(traced.closest.ray.t_max) - MARGIN;
    for passed in meetings.iter().filter(|meeting| meeting.is_certain && meeting.t < end) {
        assert!(offered.contains(&identity(&passed.hit)), "{:?} was missed", passed.hit);
        assert!(!is_acceptable(&passed.hit), "{:?} was lost", passed.hit);
    }
}

fn check(scene: &Scene, rays: &[Trace]) {
    let expected: Vec<_> = rays.iter().map(|ray| meetings(scene, ray)).collect();
    assert!(expected.iter().filter(|meetings| !meetings.is_empty()).count() > rays.len() / 5);
    for isa in isas() {
        for batch in [1, 37, 512] {
            let traced = scene.trace(isa, rays, batch, accept_even_triangles);
            for ((ray, meetings), traced) in rays.iter().zip(&expected).zip(&traced) {
                check_ray(scene, ray, meetings, traced);
            }
        }
    }
}

#[test]
fn closest_hits_and_candidates() {
    for seed in 0..setting("ZLUDA_RT_TEST_SCENES", 3) as u64 {
        let rng = &mut Rng::with_seed(seed);
        let scene = scene(rng);
        check(&scene, &rays(rng, &scene));
    }
}

#[test]
fn after_a_refit() {
    let rng = &mut Rng::with_seed(3);
    let mut scene = scene(rng);
    for shape in scene.shapes.iter_mut().flatten() {
        match shape {
            // Corners that coincide go on doing so, or the tree would be built anew.
            Shape::Triangles(triangles) => {
                for corner in triangles.as_flattened_mut() {
                    *corner +=
                        0.3 * Vec3::new(corner.y, corner.z, corner.x).map(|x| (3.0 * x).sin());
                }
            }
            Shape::Boxes(boxes) => *shape = shapes::boxes(rng, boxes.len()),
        }
    }
    for placement in scene.placements.iter_mut().step_by(2) {
        set_matrix(placement, shapes::transform(rng));
    }
    scene.refit();
    check(&scene, &rays(rng, &scene));
}

#[test]
fn rays_end_at_their_first_hit_when_asked() {
    let rng = &mut Rng::with_seed(4);
    let scene = scene(rng);
    let mut rays = rays(rng, &scene);
    rays.iter_mut().for_each(|ray| ray.flags |= ray_flag::TERMINATE_ON_FIRST_HIT);
    let stop = |candidate: &RayHit| match accept_even_triangles(candidate) {
        Verdict::Accept(t) => Verdict::Stop(t),
        other => other,
    };
    let expected: Vec<_> = rays.iter().map(|ray| meetings(&scene, ray)).collect();
    for isa in isas() {
        let traced = scene.trace(isa, &rays, 300, stop);
        for ((ray, meetings), traced) in rays.iter().zip(&expected).zip(&traced) {
            if traced.closest.hit.instance == hit_instance::MISS {
                check_ray(&scene, ray, meetings, traced);
                continue;
            }
            check_hit(meetings, &traced.closest);
            let mut boxes = traced.offered.iter().filter(|offer| offer.hit.flags == 0);
            assert!(boxes.all(|offer| offer.ray.t_max == ray.closest.ray.t_max));
        }
    }
}

#[test]
fn near_boxes_come_first_and_hide_the_others() {
    for count in [20, 2000] {
        let wall = |index| (index * 7 % count) as f32 + 1.0;
        let walls = (0..count).map(|i| [-9.0, -9.0, wall(i), 9.0, 9.0, wall(i)]).collect();
        let scene = Scene::of(vec![Shape::Boxes(walls)]);
        let mut ray = crate::scene::ray(Vec3::ZERO, Vec3::Z);
        ray.closest.ray.ray_type = JUDGED;
        for (isa, batch) in isas().flat_map(|isa| [(isa, 1), (isa, 64)]) {
            let hit_wall = |candidate: &RayHit| Verdict::Accept(wall(candidate.hit.primitive));
            let nearer = |c: &RayHit| {
                if wall(c.hit.primitive) < c.ray.t_max { hit_wall(c) } else { Verdict::Ignore }
            };
            for traced in scene.trace(isa, &[ray; 64], batch, nearer) {
                assert_eq!((traced.closest.ray.t_max, traced.offered.len()), (1.0, 1));
            }
        }
    }
}

/// A camera's tiles, from close up to so far away that neighbours see different primitives.
#[test]
fn tiles_of_a_camera() {
    let rng = &mut Rng::with_seed(5);
    let scene = scene(rng);
    let mut rays = Vec::new();
    for tile in 0..120 {
        let (eye, corner) = (2.0 * shapes::point(rng), 0.6 * shapes::point(rng));
        let (right, up) = (corner - eye).normalize().any_orthonormal_pair();
        let pitch = [0.001, 0.01, 0.05, 0.2][tile % 4];
        let root = [1, 3, 7, 9, 10][rng.usize(..5)];
        rays.extend((0..16u8).map(|pixel| {
            let target =
                corner + pitch * (right * f32::from(pixel % 4) + up * f32::from(pixel / 4));
            Trace { root, ..crate::scene::ray(eye, target - eye) }
        }));
    }
    check(&scene, &rays);
}
