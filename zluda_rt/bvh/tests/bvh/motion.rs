//! Boxes with motion steps.

use glam::{Affine3A, Vec3, vec3};
use shaders::abi::{Schedule, Trace};
use zluda_rt_bvh::{Bvh, Part};

use crate::scene::{Scene, Shape, isas, ray};

const COUNT: u32 = 500;
const SCHEDULE: Schedule = Schedule { begin: -1.0, end: 3.0, segments: 2, vanishes: 0 };
/// How far all boxes have gone along x at each step. Their ways overlap many times.
const TRAVEL: [f32; 3] = [0.0, 64.0, -32.0];

/// A row of unit cubes, four apart, placed at two heights.
fn scene() -> Scene {
    let cube = |x: f32| [x, 0.0, 0.0, x + 1.0, 1.0, 1.0];
    let steps = |index: u32| TRAVEL.map(|travel| cube(4.0 * index as f32 + travel));
    let boxes: Vec<_> = (0..COUNT).flat_map(steps).collect();
    let mut scene = Scene::default();
    let structure = scene.add_structure(vec![Shape::Boxes(Vec::new())]);
    let moving = Bvh::build(&[Part::MovingBoxes { schedule: SCHEDULE, boxes: &boxes }]);
    scene.structures[structure as usize] = Some(moving.unwrap());
    for height in [0.0, 10.0] {
        scene.place(structure, Affine3A::from_translation(height * Vec3::Y));
    }
    scene.add_root();
    scene
}

#[test]
fn a_ray_is_offered_just_the_box_that_it_meets_at_its_time() {
    let scene = scene();
    let moments = [(-9.0, 0.0), (-0.5, 16.0), (1.0, 64.0), (2.5, -8.0), (3.0, -32.0), (9.0, -32.0)];
    let (mut rays, mut expected) = (Vec::new(), Vec::new());
    for index in 0..COUNT {
        // Boxes are closed, so rays along their faces count too.
        for ((time, travel), across) in moments.into_iter().zip([0.0, 1.0, 0.5].into_iter().cycle())
        {
            let placement = index % 2;
            let origin = vec3(4.0 * index as f32 + travel + across, 10.0 * placement as f32, -5.0);
            rays.push(Trace { time, ..ray(origin, Vec3::Z) });
            expected.push(vec![(placement, index)]);
        }
    }
    for isa in isas() {
        let offers = scene.offers(isa, &rays).into_iter().map(|offers| {
            offers.iter().map(|it| (it.hit.placement, it.hit.primitive)).collect::<Vec<_>>()
        });
        assert!(offers.eq(expected.iter().cloned()), "{isa:?}");
    }
}
