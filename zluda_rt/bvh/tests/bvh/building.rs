//! Builds and refits give the same results however they are run.

use fastrand::Rng;
use glam::{Vec3, vec3};
use shaders::abi::hit_instance;
use zluda_rt_bvh::{Bvh, OutOfMemory, Part};

use crate::scene::{Scene, Shape, Verdict, isas, ray, with_parts};
use crate::shapes;

fn triangle_at(x: f32) -> [Vec3; 3] {
    [vec3(x, 0.0, 0.0), vec3(x + 4.0, 0.0, 0.0), vec3(x, 4.0, 0.0)]
}

fn ray_at(x: f32) -> shaders::abi::Trace {
    ray(vec3(x + 1.0, 2.0, -3.0), Vec3::Z)
}

#[test]
fn the_tree_is_the_same_for_any_number_of_threads() {
    let rng = &mut Rng::with_seed(1);
    let shapes = [shapes::triangles(rng, 90_000), shapes::boxes(rng, 30_000)];
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| with_parts(&shapes, Bvh::build).unwrap())
    });
    assert!(one == many);
}

#[test]
fn the_lowest_index_wins_a_tie() {
    for (places, copies) in [(2, 2), (20_000, 4), (1, 3000)] {
        let triangles = (0..places * copies).map(|index| triangle_at((index % places * 8) as f32));
        let scene = Scene::of(vec![Shape::Triangles(triangles.collect())]);
        let rays: Vec<_> = (0..places.max(20)).map(|i| ray_at((i % places * 8) as f32)).collect();
        for isa in isas() {
            for (index, traced) in (0..).zip(scene.trace(isa, &rays, 200, |_| Verdict::Ignore)) {
                let closest = traced.closest;
                assert_eq!((closest.ray.t_max, closest.hit.primitive), (3.0, index % places));
            }
        }
    }
}

#[test]
fn results_do_not_depend_on_the_batch() {
    let rng = &mut Rng::with_seed(2);
    for count in [20, 5000] {
        let scene = Scene::of(vec![shapes::triangles(rng, count)]);
        let rays = shapes::rays(rng, 3000);
        for isa in isas() {
            let [alone, together] =
                [1, 500].map(|n| scene.trace(isa, &rays, n, |_| Verdict::Ignore));
            assert!(alone.iter().zip(together).all(|(a, b)| a.closest == b.closest));
        }
    }
}

#[test]
fn each_of_many_parts_is_its_own_instance() {
    let part = |index| vec![triangle_at(index as f32 * 8.0); usize::from(index % 3 != 0)];
    let scene = Scene::of((0..15_000).map(part).map(Shape::Triangles).collect());
    let rays: Vec<_> = (0..15_000).map(|index| ray_at(index as f32 * 8.0)).collect();
    for isa in isas() {
        for (index, traced) in (0..).zip(scene.trace(isa, &rays, 500, |_| Verdict::Ignore)) {
            let expected = if index % 3 != 0 { index } else { hit_instance::MISS };
            assert_eq!(traced.closest.hit.instance, expected);
        }
    }
}

#[test]
fn boxes_of_every_scale_are_all_found() {
    let nested = (-2000..2000).map(|power| 1.04f32.powi(power)).map(|x| [0.0, 0.0, 0.0, x, x, x]);
    let scene = Scene::of(vec![Shape::Boxes(nested.collect())]);
    for offers in isas().flat_map(|isa| scene.offers(isa, &[ray(Vec3::ZERO, Vec3::ONE); 17])) {
        assert_eq!(offers.len(), 4000);
    }
}

#[test]
fn a_refit_follows_primitives_that_vanish_and_appear() {
    for count in [3u32, 300] {
        let shapes = |gone: u32| {
            let scale = |index: u32| if index % 3 == gone { 0.0 } else { 1.0 };
            let triangle = |index| triangle_at(index as f32 * 8.0).map(|p| p * scale(index));
            vec![Shape::Triangles((0..count).map(triangle).collect())]
        };
        let mut scene = Scene::of(shapes(0));
        let rays: Vec<_> = (0..count).map(|index| ray_at(index as f32 * 8.0)).collect();
        for gone in [3, 1, 2] {
            scene.shapes[0] = shapes(gone);
            scene.refit();
            for isa in isas() {
                for (index, offers) in (0u32..).zip(scene.offers(isa, &rays)) {
                    assert_eq!(offers.len(), usize::from(index % 3 != gone));
                }
            }
        }
    }
}

#[test]
fn a_refit_follows_the_halves_of_quads_that_come_apart() {
    let quads = |lift: f32| {
        let halves = (0..100).flat_map(|index| {
            let [a, b, c] = triangle_at(index as f32 * 8.0);
            [[b + c - a, c, b].map(|corner| corner + lift * Vec3::Z), [a, b, c]]
        });
        vec![Shape::Triangles(halves.collect())]
    };
    let mut scene = Scene::of(quads(0.0));
    let rays: Vec<_> = (0..100).map(|index| ray_at(index as f32 * 8.0 + 2.0)).collect();
    for lift in [0.0, 1.0] {
        scene.shapes[0] = quads(lift);
        scene.refit();
        for isa in isas() {
            for (index, traced) in (0..).zip(scene.trace(isa, &rays, 50, |_| Verdict::Ignore)) {
                let closest = traced.closest;
                assert_eq!((closest.ray.t_max, closest.hit.primitive), (3.0 + lift, 2 * index));
            }
        }
    }
}

#[test]
fn too_many_primitives_are_refused_unread() {
    let part = Part::Triangles { count: u32::MAX, corners: &|_| unreachable!() };
    assert_eq!(Bvh::build(&[part; 2]), Err(OutOfMemory { primitives: 2 * u32::MAX as usize }));
}
