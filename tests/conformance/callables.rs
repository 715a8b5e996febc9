//! Bound and bindless callable programs, and programs made of several modules.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::support::*;

#[test]
fn one_program_can_be_both_bound_and_called_by_id() -> Result {
    let rig = Rig::new("callables")?;
    let callable = rig.load("add_one")?;
    rig.set("bindless", callable.id()?)?;
    rig.set("bound", callable)?;
    assert_eq!((rig.run("call_bound")?, rig.run("call_bindless")?), ([11], [11]));
    Ok(())
}

#[test]
fn a_program_object_fills_a_bindless_variable() -> Result {
    let rig = Rig::new("callables")?;
    rig.set("bindless", rig.load("twice")?)?;
    assert_eq!(rig.run("call_bindless")?, [20]);
    Ok(())
}

#[test]
fn a_bound_callable_has_its_caller_s_scopes_with_its_own_program_first() -> Result {
    let rig = Rig::probing("callables")?;
    let (caller, callable, material) =
        (rig.load("hit_calls_bound")?, rig.load("add_value")?, rig.material()?);
    material.set_closest_hit_program(0, caller)?;
    let instances =
        [0.0, 8.0].map(|x| rig.mesh_instance(&[moved(TRIANGLE, x, 0.0, 0.0)], material).unwrap());
    rig.show(&instances)?;
    rig.set("bound", callable)?;
    let results = || {
        Ok(rig
            .trace_all(&[RAY, RAY.moved(8.0, 0.0, 0.0)])?
            .iter()
            .map(|r| r.values[0])
            .collect::<Vec<_>>())
    };
    caller.set("value", 900)?;
    rig.set("value", 1)?;
    assert_eq!(results()?, [11.0, 11.0]);
    material.set("value", 2)?;
    instances[1].set("value", 3)?;
    assert_eq!(results()?, [12.0, 13.0]);
    callable.set("value", 4)?;
    assert_eq!(results()?, [14.0, 14.0]);
    Ok(())
}

#[test]
fn a_bindless_callable_sees_only_its_program_and_the_context() -> Result {
    let rig = Rig::probing("callables")?;
    let (callable, material) = (rig.load("add_value")?, rig.shader("hit_calls_bindless")?);
    let instance = rig.mesh_instance(&[TRIANGLE], material)?;
    rig.show(&[instance])?;
    instance.set("bindless", callable.id()?)?;
    instance.set("value", 900)?;
    material.set("value", 800)?;
    rig.set("value", 1)?;
    assert_eq!(rig.trace(RAY)?.values[0], 11.0);
    callable.set("value", 2)?;
    assert_eq!(rig.trace(RAY)?.values[0], 12.0);
    Ok(())
}

#[test]
fn a_bound_callable_uses_its_caller_s_hit_and_payload() -> Result {
    let rig = Rig::probing("callables")?;
    rig.set("bound", rig.load("describe_hit")?)?;
    let leaf = rig.geometry_group(&[
        rig.plate_instance(&[plate(1.0), plate(0.0)], rig.shader("hit_calls_bound")?)?
    ])?;
    rig.set("top", rig.transform(&translation(0.5, 0.25, 2.0), leaf)?)?;
    assert_eq!(rig.trace(RAY)?.values[..5], [1.0, 0.5, 0.25, 2.0, 5.0]);
    Ok(())
}

#[test]
fn a_callable_bound_in_any_hit_can_ignore() -> Result {
    let rig = Rig::probing("callables")?;
    let material = rig.recorder(None)?;
    material.set_any_hit_program(0, rig.load("hit_calls_bound")?)?;
    material.set("bound", rig.load("ignore_first")?)?;
    rig.show(&[rig.plate_instance(&[plate(0.0), plate(1.0)], material)?])?;
    rig.trace(RAY)?.assert_hit(1, 4.0);
    Ok(())
}

#[test]
fn a_callable_bound_in_intersection_can_report() -> Result {
    let rig = Rig::probing("callables")?;
    let geometry = rig.everywhere(rig.load("intersection_calls_bound")?)?;
    geometry.set("bound", rig.load("report_at")?)?;
    rig.show(&[rig.instance(geometry, &[rig.recorder(Some("accept"))?])?])?;
    let record = rig.trace(RAY)?;
    assert_eq!(
        (record.outcome(), record.any_hit.runs, record.values[0]),
        (Some((0, 10.0)), 1, 1.0)
    );
    Ok(())
}

#[test]
fn a_bound_callable_may_not_do_what_its_caller_may_not() -> Result {
    let rig = Rig::new("callables")?;
    rig.set("bound", rig.load("ignore_first")?)?;
    assert_fails(rig.run::<1>("call_bound"), Code::INVALID_SOURCE);
    Ok(())
}

#[test]
fn a_bindless_callable_knows_the_launch_index_and_size() -> Result {
    let rig = Rig::new("callables")?;
    rig.set("bindless", rig.load("locate")?.id()?)?;
    rig.start_with("call_bindless")?;
    assert_each_eq(&rig.output::<i32>(37, &[37])?, 37_000..37_037);
    Ok(())
}

#[test]
fn callables_trace_without_any_marked_call_site() -> Result {
    let rig = Rig::probing("callables")?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let callable = rig.load("add_distance")?;
    rig.set("bound", callable)?;
    rig.set("plain_id", callable.id()?)?;
    rig.bind_zeros::<Record>("records", &[1])?;
    for caller in ["call_bound", "call_plain_id", "call_at_marked_site"] {
        assert_eq!(rig.run(caller)?, [13], "{caller}");
    }
    Ok(())
}

#[test]
fn potential_callees_must_name_a_known_site_and_known_ids() -> Result {
    let rig = Rig::new("callables")?;
    let (caller, id) = (rig.start_with("call_at_marked_site")?, rig.load("twice")?.id()?);
    let set_callee = |site, id: i32| {
        // SAFETY: one id is passed.
        caller.call(|api, this| unsafe {
            (api.program_callsite_set_potential_callees)(this, Text::new(site), &id, 1)
        })
    };
    assert_fails(set_callee(c"elsewhere", id), Code::INVALID_VALUE);
    assert_fails(set_callee(c"site", id + 1000), Code::INVALID_VALUE);
    set_callee(c"site", id)?;
    rig.set("plain_id", id)?;
    assert_eq!(rig.run_again()?, [20]);
    Ok(())
}

#[test]
fn a_bound_callable_calls_its_own_bound_callable() -> Result {
    let rig = Rig::new("callables")?;
    let outer = rig.load("forward_to_bound")?;
    outer.set("inner_bound", rig.load("twice")?)?;
    rig.set("inner_bound", rig.load("add_one")?)?;
    rig.set("bound", outer)?;
    assert_eq!(rig.run("call_bound")?, [2000]);
    Ok(())
}

#[test]
fn the_callable_depth_is_stored_and_not_enforced() -> Result {
    let rig = Rig::new("callables")?;
    assert_eq!(rig.get(|api| api.context_get_max_callable_program_depth)?, 5);
    rig.set_max_callable_depth(1)?;
    assert_eq!(rig.get(|api| api.context_get_max_callable_program_depth)?, 1);
    rig.set_exception_enabled(Exception::ALL, true)?;
    rig.set("bindless", rig.load("sum_down")?.id()?)?;
    rig.start_with("call_with_index")?;
    assert_each_eq(&rig.output::<i32>(100, &[100])?, (0..100).map(|n| n * (n + 1) / 2));
    Ok(())
}

#[test]
fn neighbouring_threads_call_different_programs() -> Result {
    let rig = Rig::new("callables")?;
    let programs = ["add_one", "add_value", "twice", "add_value", "add_value"]
        .map(|name| rig.load(name).unwrap());
    programs[1].set("value", 1000)?;
    programs[3].set("value", 2000)?;
    rig.set(
        "table",
        rig.input_buffer(Format::PROGRAM_ID, &programs.map(|program| program.id().unwrap()))?,
    )?;
    rig.start_with("call_table")?;
    let expected = (0..333).map(|x| [x + 1, x + 1000, 2 * x, x + 2000, x][x as usize % 5]);
    assert_each_eq(&rig.output::<i32>(333, &[333])?, expected);
    Ok(())
}

#[test]
fn structs_pass_by_value_and_references_point_into_the_caller() -> Result {
    for options in [Options::default(), UNOPTIMISED] {
        let rig = Rig::with_options("callables", options)?;
        rig.set("mixer", rig.load("mix_bulk")?.id()?)?;
        assert_eq!(rig.run("pass_bulk")?, [255, 4, -3, 16, 19, 1190]);
    }
    Ok(())
}

#[test]
fn callables_and_children_are_swapped_between_launches_without_compiling() -> Result {
    let rig = Rig::new("callables")?;
    let material = rig.recorder(None)?;
    let instances =
        [0.0, -1.0].map(|z| rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, z)], material).unwrap());
    let group = rig.show(&[])?;
    let callables = [rig.load("add_one")?, rig.load("twice")?];
    let output = rig.bind_zeros::<i32>("output", &[2])?;
    rig.start_with("call_and_trace")?;
    static LAUNCHES_THAT_LOADED: AtomicU32 = AtomicU32::new(0);
    unsafe extern "C" fn count(_: i32, _: *const c_char, text: *const c_char, _: *mut c_void) {
        // SAFETY: the library passes a string.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        let has_loaded = text.contains(" kernels loaded") && !text.starts_with("0 ");
        LAUNCHES_THAT_LOADED.fetch_add(has_loaded.into(), Ordering::Relaxed);
    }
    // SAFETY: the callback uses no data.
    rig.call(|api, this| unsafe {
        (api.context_set_usage_report_callback)(this, Some(count), 2, std::ptr::null_mut())
    })?;
    for side in (0..1000).map(|launch| launch % 2) {
        rig.set("bound", callables[side])?;
        group.set_children(&instances[..=side])?;
        group.acceleration()?.mark_dirty()?;
        rig.launch(0, &[1])?;
        assert_eq!(output.read::<i32>()?, [[11, 3], [20, 2]][side]);
    }
    assert_eq!(LAUNCHES_THAT_LOADED.load(Ordering::Relaxed), 2);
    Ok(())
}

#[test]
fn a_copied_program_has_the_code_and_none_of_the_variables() -> Result {
    let rig = Rig::new("callables")?;
    let original = rig.load("add_value")?;
    original.set("value", 5)?;
    let copy = rig.copy_program(original)?;
    assert_ne!(copy.id()?, original.id()?);
    assert_eq!(copy.variables()?, []);
    original.destroy()?;
    rig.set("bound", copy)?;
    assert_eq!(rig.run("call_bound")?, [10]);
    Ok(())
}
