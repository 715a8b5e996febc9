//! The environment, the usage report, the disk cache's place, and annotations.

use std::ffi::{CStr, CString, c_char, c_void};

use crate::support::*;

#[test]
fn a_device_that_cannot_be_had_is_named() -> Result {
    with_children(
        |children| {
            for name in ["abacus", "CPU "] {
                assert_passes(children.start(|command| command.env("ZLUDA_RT_DEVICE", name)));
            }
        },
        || {
            let name = std::env::var("ZLUDA_RT_DEVICE").unwrap();
            assert!(assert_fails(library().device_count(), Code::NO_DEVICE).contains(&name));
            assert!(assert_fails(library().context().map(drop), Code::NO_DEVICE).contains(&name));
            Ok(())
        },
    )
}

#[test]
fn the_log_goes_to_stderr_when_asked_for() -> Result {
    with_children(
        |children| {
            let child = children.start(|command| command.env("ZLUDA_RT_LOG", "warn"));
            let log = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
            assert!(log.contains("rtContextDeclareVariable") && log.contains("1st"), "{log}");
        },
        || Rig::bare()?.declare("1st").map(drop),
    )
}

#[test]
fn a_thread_that_is_ending_can_still_call_while_all_is_logged() -> Result {
    /// As an application's global handle is, this is destroyed after the library's own thread-locals.
    struct LastCalls;

    impl Drop for LastCalls {
        fn drop(&mut self) {
            let rig = Rig::base_scene().unwrap();
            assert!(rig.declare("1st").is_err());
            rig.trace(RAY).unwrap().assert_base_hit();
        }
    }

    thread_local!(static LAST_CALLS: LastCalls = const { LastCalls });
    with_children(
        |children| {
            let settings = [("ZLUDA_RT_LOG", "debug,api"), ("ZLUDA_RT_PROFILE", "1")];
            let output =
                children.start(|command| command.envs(settings)).wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        },
        || {
            let work = || LAST_CALLS.with(|_| Rig::base_scene()?.trace(RAY).map(drop));
            std::thread::spawn(work).join().unwrap()
        },
    )
}

fn cache_folder(context: &Context) -> Result<String> {
    let address: usize = context.attribute(ContextAttribute::DISK_CACHE_LOCATION)?;
    // SAFETY: the attribute is a string that has just been returned.
    let folder = unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(address)) };
    Ok(folder.to_str().unwrap().into())
}

#[test]
fn the_environment_overrides_the_cache_s_place() -> Result {
    with_children(
        |children| {
            let forced = tempfile::tempdir().unwrap();
            assert_passes(children.start(|command| command.env_remove("OPTIX_CACHE_PATH")));
            assert_passes(children.start(|command| command.env("OPTIX_CACHE_PATH", forced.path())));
        },
        || {
            let (context, own) = (library().context()?, tempfile::tempdir().unwrap());
            let own = own.path().to_str().unwrap();
            let (text, attribute) =
                (CString::new(own).unwrap(), ContextAttribute::DISK_CACHE_LOCATION);
            // SAFETY: this attribute is passed as a C string, with the size of a pointer.
            context.call(|api, this| unsafe {
                (api.context_set_attribute)(
                    this,
                    attribute,
                    size_of::<usize>(),
                    text.as_ptr().cast(),
                )
            })?;
            assert_eq!(
                cache_folder(&context)?,
                std::env::var("OPTIX_CACHE_PATH").unwrap_or(own.into())
            );
            Ok(())
        },
    )
}

#[test]
fn the_cache_s_limits_must_be_in_order() -> Result {
    let context = library().context()?;
    let set = |limits: [usize; 2]| {
        context.set_attribute(ContextAttribute::DISK_CACHE_MEMORY_LIMITS, limits)
    };
    assert_fails(set([2, 1]), Code::INVALID_VALUE);
    set([0, 0])
}

#[test]
fn the_usage_report_says_more_at_each_level_and_may_call_the_library() -> Result {
    struct Listener(Handle, Vec<i32>);

    unsafe extern "C" fn listen(
        level: i32,
        tag: *const c_char,
        text: *const c_char,
        data: *mut c_void,
    ) {
        // SAFETY: the library passes two strings, and the pointer that the test gave it.
        let (tag, text, Listener(context, levels)) =
            unsafe { (CStr::from_ptr(tag), CStr::from_ptr(text), &mut *data.cast()) };
        let api = library().api;
        let is_usable = (api.context_validate)(*context) == Code::SUCCESS
            && (api.context_launch_1d)(*context, 9, 1) == Code::INVALID_VALUE;
        levels.push(if is_usable && !tag.is_empty() && !text.is_empty() { level } else { -1 });
    }

    // The levels of a first launch, of a second launch and of a failed call, by verbosity.
    let expected: [[&[i32]; 3]; 4] =
        [[&[], &[], &[]], [&[], &[], &[1]], [&[2], &[], &[1]], [&[2, 3], &[3], &[1]]];
    for (verbosity, expected) in (0..).zip(expected) {
        let rig = Rig::base_scene()?;
        for (step, expected) in expected.into_iter().enumerate() {
            let mut listener = Listener(rig.handle(), Vec::new());
            let data = (&raw mut listener).cast();
            // SAFETY: `listener` outlives the one step that reports to it.
            rig.call(|api, this| unsafe {
                (api.context_set_usage_report_callback)(this, Some(listen), verbosity, data)
            })?;
            match step {
                2 => drop(assert_fails(rig.declare("1st"), Code::ILLEGAL_SYMBOL)),
                _ => rig.trace(RAY)?.assert_base_hit(),
            }
            listener.1.sort();
            listener.1.dedup();
            assert_eq!(listener.1, expected, "verbosity = {verbosity}, step = {step}");
        }
    }
    Ok(())
}

#[test]
fn a_variable_has_the_annotation_of_its_declaration() -> Result {
    let rig = Rig::new("images")?;
    let program = rig.load("paint")?;
    for (variable, expected) in [
        (program.declare("brightness")?, c"\"How bright the image is\""),
        (rig.declare("brightness")?, c"\"How bright the image is\""),
        (rig.declare("other")?, c""),
    ] {
        let annotation = variable.get(|api| api.variable_get_annotation)?;
        // SAFETY: the string has just been returned.
        assert_eq!(unsafe { CStr::from_ptr(annotation) }, expected);
    }
    Ok(())
}
