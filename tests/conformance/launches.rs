//! Launch shapes, entry points and callbacks.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use optix_client::raw::UsageCallback;

use crate::support::*;

#[test]
fn every_index_runs_exactly_once() -> Result {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in")?;
    let shapes: [&[usize]; 14] = [
        &[1],
        &[7],
        &[17],
        &[257],
        &[70_001],
        &[1, 1],
        &[1, 333],
        &[333, 1],
        &[37, 19],
        &[129, 65],
        &[1, 1, 67],
        &[5, 3, 7],
        &[33, 17, 3],
        &[2, 300, 2],
    ];
    for shape in shapes {
        let (threads, width, height) =
            (shape.iter().product(), shape[0], *shape.get(1).unwrap_or(&1));
        let expected = (0..threads)
            .map(|i| [i % width, i / width % height, i / width / height, 1].map(|x| x as u32));
        // The spare elements show any thread beyond the launch.
        assert_each_eq(&rig.output(threads + 1000, shape)?, expected.chain([[0; 4]; 1000]));
    }
    Ok(())
}

#[test]
fn only_the_launched_entry_point_needs_a_program() -> Result {
    let rig = Rig::new("launches")?;
    rig.set_entry_point_count(3)?;
    rig.set_ray_generation_program(2, rig.load("sign_in")?)?;
    let output = rig.bind_zeros::<[u32; 4]>("output", &[1])?;
    assert!(rig.launch(1, &[1]).is_err());
    assert_fails(rig.launch(3, &[1]), Code::INVALID_VALUE);
    rig.call(|api, this| (api.context_compile)(this))?;
    rig.launch(2, &[1])?;
    assert_eq!(output.read::<u32>()?, [0, 0, 0, 3]);
    Ok(())
}

#[test]
fn a_launch_of_size_zero_validates_and_builds_but_runs_nothing() -> Result {
    let rig = Rig::probe()?;
    let group = rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    assert_fails(rig.launch(0, &[0]), Code::VARIABLE_NOT_FOUND);
    rig.bind("queries", &[RAY])?;
    let records = rig.bind_zeros::<Record>("records", &[1])?;
    for shape in [&[0][..], &[0, 0], &[4, 0], &[4, 4, 0]] {
        group.acceleration()?.mark_dirty()?;
        rig.launch(0, shape)?;
        assert!(!group.acceleration()?.is_dirty()?);
    }
    assert_eq!(records.read::<Record>()?, [Record::zeroed()]);
    Ok(())
}

#[test]
fn a_launch_past_the_documented_limit_is_refused() -> Result {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in")?;
    for shape in [&[1 << 16, 1, 1 << 16][..], &[1 << 32], &[usize::MAX; 2]] {
        assert_fails(rig.output::<[u32; 4]>(1, shape), Code::INVALID_VALUE);
    }
    Ok(())
}

#[test]
fn a_context_needs_no_ray_types() -> Result {
    let rig = Rig::bare()?;
    rig.set_ray_type_count(0)?;
    assert_eq!(rig.run_ptx(storing(9))?, [9]);
    Ok(())
}

#[test]
fn the_timeout_callback_never_ends_a_launch() -> Result {
    extern "C" fn give_up() -> i32 {
        1
    }
    let rig = Rig::bare()?;
    // SAFETY: the callback may be called at any time.
    rig.call(|api, this| unsafe { (api.context_set_timeout_callback)(this, Some(give_up), 1e-9) })?;
    assert_eq!(rig.run_ptx(storing(9))?, [9]);
    Ok(())
}

#[test]
fn a_usage_callback_needs_a_level_from_0_to_3() -> Result {
    extern "C" fn discard(_: i32, _: *const c_char, _: *const c_char, _: *mut c_void) {}
    let rig = Rig::bare()?;
    let set = |callback: Option<UsageCallback>, level| {
        // SAFETY: the callback uses none of its arguments.
        rig.call(|api, this| unsafe {
            (api.context_set_usage_report_callback)(this, callback, level, null_mut())
        })
    };
    assert_fails(set(Some(discard), 4), Code::INVALID_VALUE);
    assert_fails(set(Some(discard), -1), Code::INVALID_VALUE);
    assert_fails(set(None, 1), Code::INVALID_VALUE);
    set(None, 0)?;
    set(Some(discard), 3)
}
