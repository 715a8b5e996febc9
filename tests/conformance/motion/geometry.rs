//! Custom geometry with motion steps.

use super::*;

/// Each primitive is a square that [`RAY`] meets, moved along x by a distance for each step.
fn show_squares<const STEPS: usize>(rig: &Rig, primitives: &[[f32; STEPS]]) -> Result<Geometry> {
    let (bounds, intersection) = (rig.load("bound_step")?, rig.load("intersect_at_time")?);
    let geometry = rig.geometry(primitives.len() as u32, bounds, intersection)?;
    let boxes = primitives.as_flattened().iter().map(|&x| [x, 0.0, 0.0, x + 4.0, 4.0, 20.0]);
    rig.bind("boxes", &boxes.collect::<Vec<_>>())?;
    rig.set("steps", STEPS as u32)?;
    geometry.set_motion_steps(STEPS as u32)?;
    rig.show(&[rig.instance(geometry, &[rig.recorder(None)?])?]).map(|_| geometry)
}

#[test]
fn a_primitive_is_offered_wherever_its_blended_box_is() -> Result {
    let rig = timed_rig("motion")?;
    show_squares(&rig, &[[500.0; 3], [-40.0, 40.0, 100.0]])?;
    for (time, x) in [(-1.0, -40.0), (0.25, 0.0), (0.5, 40.0), (0.75, 70.0), (3.0, 100.0)] {
        rig.trace_at(RAY.moved(x, 0.0, 0.0), time)?.assert_hit(1, 10.0 + time);
    }
    rig.trace_at(RAY.moved(200.0, 0.0, 0.0), 0.5)?.assert_miss();
    Ok(())
}

#[test]
fn each_end_of_the_range_clamps_or_vanishes() -> Result {
    let rig = timed_rig("motion")?;
    let geometry = show_squares(&rig, &[[0.0, -1.0]])?;
    geometry.set_motion_range(2.0, 4.0)?;
    rig.assert_borders([12.0, 14.0], |before, after| geometry.set_motion_borders(before, after))
}

#[test]
fn with_one_step_nothing_vanishes_and_the_bounds_program_may_take_a_step() -> Result {
    let rig = timed_rig("motion")?;
    let geometry = show_squares(&rig, &[[0.0]])?;
    geometry.set_motion_borders(Border::Vanish, Border::Vanish)?;
    assert_eq!(geometry.get(|api| api.geometry_get_motion_steps)?, 1);
    rig.assert_distances(&[(-1.0, Some(9.0)), (2.0, Some(12.0))])
}

#[test]
fn each_step_s_bounds_program_gets_the_offset_primitive() -> Result {
    let rig = timed_rig("motion")?;
    let geometry = show_squares(&rig, &[[0.0; 2], [500.0; 2], [-10.0, 10.0]])?;
    geometry.set_primitive_count(2)?;
    geometry.set_primitive_index_offset(1)?;
    rig.trace_at(RAY, 0.5)?.assert_hit(2, 10.5);
    Ok(())
}

#[test]
fn several_steps_need_a_bounds_program_that_takes_one() -> Result {
    let rig = Rig::bare()?;
    let geometry = rig.plates(&[plate(0.0)])?;
    assert_fails(geometry.set_motion_steps(0), Code::INVALID_VALUE);
    assert_fails(geometry.set_motion_range(2.0, 1.0), Code::INVALID_VALUE);
    geometry.set_motion_steps(2)?;
    assert!(assert_fails(geometry.validate(), Code::INVALID_CONTEXT).contains("motion step"));
    Ok(())
}
