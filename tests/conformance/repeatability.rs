//! A launch gives the same bytes every time and for any number of threads, even where its programs
//! depend on the order in which a ray meets its candidates.

use crate::support::*;

/// The CPU device groups the threads of a large launch in another way.
const SMALL: [usize; 2] = [96, 96];
const LARGE: [usize; 2] = [260, 256];
const PRIMITIVES: u32 = 1000;

fn custom_tiles(rig: &Rig, material: Material) -> Result<GeometryInstance> {
    let tiles = rig.geometry(PRIMITIVES, rig.load("bound_tile")?, rig.load("intersect_tile")?)?;
    rig.instance(tiles, &[material])
}

fn triangles(rig: &Rig, material: Material) -> Result<GeometryInstance> {
    let place = |bits: u32| {
        moved(TRIANGLE, (bits % 32) as f32, (bits / 32 % 32) as f32, (bits / 1024 % 4) as f32)
    };
    rig.mesh_instance(&Vec::from_iter((0..PRIMITIVES).map(mix).map(place)), material)
}

/// Tries both kinds of primitive, each alone and as instances that overlap.
fn assert_repeats(size: [usize; 2], any_hit: Option<&str>, flags: RayFlags) -> Result {
    let rig = Rig::new("repeatability")?;
    rig.start_with("wander")?;
    rig.set("ray_flags", flags.0)?;
    let material = rig.shader("remember_and_accept")?;
    if let Some(name) = any_hit {
        material.set_any_hit_program(0, rig.load(name)?)?;
    }
    for (kind, make) in [("custom", custom_tiles as fn(&_, _) -> _), ("triangles", triangles)] {
        let leaf = rig.geometry_group(&[make(&rig, material)?])?;
        let copy = |x| rig.transform(&translation(x, 0.0, 0.0), leaf).map(Node::from);
        let copies = rig.group(&[copy(0.0)?, copy(0.0)?, copy(1.0)?])?;
        for (scene, top) in [("alone", Node::from(leaf)), ("instanced", copies.into())] {
            rig.set("top", top)?;
            let mut first = None;
            for threads in [1i32, 1, 2, 3, 8, 8] {
                rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, threads)?;
                leaf.acceleration()?.mark_dirty()?;
                let output = rig.output::<u64>(size[0] * size[1], &size)?;
                assert!(output.iter().filter(|&&it| it != 0).count() > output.len() / 2);
                let first = first.get_or_insert_with(|| output.clone());
                let changed = first.iter().zip(&output).filter(|(a, b)| a != b).count();
                assert_eq!(changed, 0, "{kind}, {scene}, on {threads} threads");
            }
        }
    }
    Ok(())
}

#[test]
fn ties_between_primitives_fall_the_same_way() -> Result {
    assert_repeats(SMALL, None, RayFlags::NONE)
}

#[test]
fn the_first_hit_is_the_same_one() -> Result {
    assert_repeats(LARGE, None, RayFlags::TERMINATE_ON_FIRST_HIT)
}

#[test]
fn any_hit_programs_that_sum_see_one_order() -> Result {
    assert_repeats(SMALL, Some("remember_and_ignore"), RayFlags::NONE)
}

#[test]
fn any_hit_programs_that_accept_see_the_same_candidates() -> Result {
    assert_repeats(SMALL, Some("remember_and_accept"), RayFlags::NONE)
}

#[test]
fn any_hit_programs_that_terminate_do_so_at_the_same_candidate() -> Result {
    assert_repeats(SMALL, Some("remember_and_tire"), RayFlags::NONE)
}
