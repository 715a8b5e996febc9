//! A thread that waits for another one lets it run.

use crate::support::*;

const THREAD_COUNT: usize = 512;

#[test]
fn a_lock_can_be_held_across_calls_and_traces() -> Result {
    let rig = Rig::new("spin_locks")?;
    rig.set("callee", rig.load("add_one")?.id()?)?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("increment_payload")?)?])?;
    let names =
        ["lock_around_addition", "lock_around_call", "lock_around_trace", "wait_for_ticket"];
    rig.set_entry_point_count(names.len() as u32)?;
    for (index, name) in (0..).zip(names) {
        rig.set_ray_generation_program(index, rig.load(name)?)?;
    }
    for (index, name) in (0..).zip(names) {
        let output = rig.bind_zeros::<u32>("output", &[3])?;
        rig.launch(index, &[THREAD_COUNT])?;
        assert_eq!(output.read::<u32>()?[..2], [0, THREAD_COUNT as u32], "{name}");
    }
    Ok(())
}

#[test]
fn an_any_hit_program_can_take_a_lock() -> Result {
    let rig = Rig::probing("spin_locks")?;
    let material = rig.recorder(None)?;
    material.set_any_hit_program(0, rig.load("lock_around_addition")?)?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], material)?])?;
    let output = rig.bind_zeros::<u32>("output", &[3])?;
    rig.trace_all(&[RAY; THREAD_COUNT])?.iter().for_each(Record::assert_base_hit);
    assert_eq!(output.read::<u32>()?[..2], [0, THREAD_COUNT as u32]);
    Ok(())
}
