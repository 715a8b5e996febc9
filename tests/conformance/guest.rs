//! Living in someone else's process. These tests are particular to Linux on x86-64.

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;

use crate::support::*;

#[test]
fn the_library_needs_no_environment() -> Result {
    with_children(
        |children| {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("probe.ptx"), ptx("probe")).unwrap();
            assert_passes(children.start(|command| command.env_clear().current_dir(&folder)));
            assert_eq!(files_under(folder.path()).len(), 1, "files left in the working directory");
        },
        || {
            assert_eq!(library().version()?, 60500);
            assert!(library().device_count()? >= 1);
            let context = library().context()?;
            let program = |name| context.program_from_file("probe.ptx", name);
            context.set_entry_point_count(1)?;
            context.set_ray_type_count(1)?;
            context.set_ray_generation_program(0, program("trace_queries")?)?;
            let material = context.material()?;
            material.set_closest_hit_program(0, program("record_hit")?)?;
            let mesh = context.triangles(context.input_buffer(Format::FLOAT3, &TRIANGLE)?, None)?;
            context.set(
                "top",
                context.geometry_group(&[context.triangle_instance(mesh, &[material])?])?,
            )?;
            context.set("queries", context.input_buffer(Format::USER, &[RAY])?)?;
            let records = context.user_buffer::<Record>(BufferType::OUTPUT, &[1])?;
            context.set("records", records)?;
            context.launch(0, &[1])?;
            records.read::<Record>()?[0].assert_base_hit();
            Ok(())
        },
    )
}

/// Runs `round` many times, and asserts that later rounds leave no more threads or open files.
fn assert_nothing_piles_up(mut round: impl FnMut(i32) -> Result) -> Result {
    (0..5).try_for_each(&mut round)?;
    let early = threads_and_files();
    (5..30).try_for_each(round)?;
    let late = threads_and_files();
    assert!(
        late[0] <= early[0] && late[1] <= early[1],
        "threads and files: {early:?}, then {late:?}"
    );
    Ok(())
}

#[test]
fn destroyed_contexts_leave_no_threads_or_files() -> Result {
    in_own_process(|| {
        assert_nothing_piles_up(|round| {
            let rig = Rig::base_scene()?;
            rig.trace_all(&[RAY; 1000])?.iter().for_each(Record::assert_base_hit);
            assert_eq!(rig.run_ptx(storing(round))?, [round]);
            Ok(())
        })
    })
}

#[test]
fn destroyed_objects_leave_no_threads_or_files() -> Result {
    in_own_process(|| {
        let rig = Rig::probe()?;
        let (tracer, material) = (rig.load("trace_queries")?, rig.recorder(None)?);
        assert_nothing_piles_up(|round| {
            let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
            let mesh = rig.triangles(vertices, None)?;
            let instance = rig.triangle_instance(mesh, &[material])?;
            let group = rig.show(&[instance])?;
            rig.set_ray_generation_program(0, tracer)?;
            rig.trace(RAY)?.assert_base_hit();
            let program = rig.program(storing(round), "start")?;
            rig.set_ray_generation_program(0, program)?;
            assert_eq!(rig.run_again()?, [round]);
            group.acceleration()?.destroy()?;
            group.destroy()?;
            instance.destroy()?;
            mesh.destroy()?;
            vertices.destroy()?;
            program.destroy()
        })
    })
}

/// Runs `body` in a forked child, which must succeed.
fn assert_passes_after_fork(body: impl FnOnce() -> Result) {
    let mut status = -1;
    // SAFETY: this process runs one test, and the child leaves through `exit`.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // A hang must fail the test and not stall the suite.
            libc::alarm(120);
            let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| body().unwrap()));
            libc::exit(outcome.is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
}

/// No GPU driver survives a fork, so a child cannot open a GPU that the suite has named.
fn is_gpu_refused() -> bool {
    let is_gpu = std::env::var("ZLUDA_RT_DEVICE").is_ok_and(|name| name == "hip" || name == "cuda");
    if is_gpu {
        let message = assert_fails(library().context().map(drop), Code::NO_DEVICE);
        assert!(message.contains("after a fork"), "{message}");
    }
    is_gpu
}

fn launch_on_all_threads(rig: &Rig) -> Result {
    rig.trace_all(&[RAY; 4096]).map(|records| records.iter().for_each(Record::assert_base_hit))
}

#[test]
fn a_forked_child_can_use_a_context_of_its_own() -> Result {
    in_own_process(|| {
        let parent = Rig::base_scene()?;
        launch_on_all_threads(&parent)?;
        assert_passes_after_fork(|| {
            if is_gpu_refused() {
                return Ok(());
            }
            let rig = Rig::base_scene()?;
            launch_on_all_threads(&rig)?;
            assert_eq!(rig.run_ptx(storing(77))?, [77]);
            Ok(())
        });
        launch_on_all_threads(&parent)
    })
}

#[test]
fn a_child_waits_for_no_thread_that_was_at_work_when_it_was_forked() -> Result {
    in_own_process(|| {
        let busy = Rig::base_scene()?;
        launch_on_all_threads(&busy)?;
        busy.call(|api, this| (api.context_launch_progressive_2d)(this, 0, 4096, 1, 0))?;
        for _ in 0..20 {
            assert_passes_after_fork(|| {
                assert_fails(busy.validate(), Code::INVALID_CONTEXT);
                if is_gpu_refused() { Ok(()) } else { library().context()?.validate() }
            });
        }
        launch_on_all_threads(&busy)
    })
}

#[test]
fn deep_input_needs_no_deep_host_stack() -> Result {
    // The test's own compiler must not run on the small stack.
    ptx("probe");
    let test = || {
        let rig = Rig::probe()?;
        let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
        let deeper = |node, _| rig.group(&[node]).map(Node::from);
        rig.set("top", (0..20_000).try_fold(leaf.into(), deeper)?)?;
        rig.trace(RAY)?.assert_base_hit();
        let body = format!("{}st.u32 [%out], %r1;{}", "{".repeat(60), "}".repeat(60));
        assert_eq!(rig.run_ptx(handwritten("", &body))?, [4]);
        Ok(())
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap()
}

/// Runs `body` under the SSE control word `mode`, and returns the word that it left.
fn with_float_mode<T>(mode: u32, body: impl FnOnce() -> T) -> (T, u32) {
    fn exchange(mode: u32) -> u32 {
        let mut previous = 0;
        // SAFETY: the word is valid, and the callers do no float arithmetic while it is unusual.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut previous, in(reg) &mode)
        };
        previous
    }
    let usual = exchange(mode);
    (body(), exchange(usual))
}

#[test]
fn the_host_s_float_mode_is_neither_used_nor_changed() -> Result {
    const STATUS_BITS: u32 = 0x3f;
    const ALL_TRAPS_OFF: u32 = 0x1f80;
    const INVALID_DIVIDE_AND_OVERFLOW: u32 = 0x680;
    const ROUND_UP: u32 = 0x4000;
    const FLUSH_DENORMALS: u32 = 0x8040;
    const MODE: u32 = (ALL_TRAPS_OFF & !INVALID_DIVIDE_AND_OVERFLOW) | ROUND_UP | FLUSH_DENORMALS;
    const OPERANDS: [u32; 4] = [0x3f80_0000, 0, 0x3300_0000, 0x0080_0000];
    in_own_process(|| {
        let body = "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [v];
            div.rn.f32 %f4, %f0, %f1;
            add.rn.f32 %f5, %f0, %f2;
            mul.rn.f32 %f6, %f3, 0f3F000000;
            st.v4.f32 [%out], {%f4, %f5, %f6, %f0};";
        let module = handwritten(&declare_variable("v", "float4", 16), body);
        ptx("probe");
        let (results, mode) = with_float_mode(MODE, || {
            let rig = Rig::base_scene()?;
            let records = rig.trace_all(&[RAY; 4096])?;
            rig.blank_transform()?.set_matrix(&[3e38; 16]).ok();
            rig.set("v", UserData(OPERANDS))?;
            Ok((records, rig.run_ptx::<4>(&module)?))
        });
        let (records, words) = results?;
        records.iter().for_each(Record::assert_base_hit);
        assert_eq!(words[..3], [0x7f80_0000, 0x3f80_0000, 0x0040_0000]);
        assert_eq!(mode & !STATUS_BITS, MODE);
        Ok(())
    })
}

#[test]
fn signal_handlers_locale_and_working_directory_are_left_alone() -> Result {
    fn process_state() -> (Vec<usize>, std::ffi::CString, PathBuf) {
        let handler = |signal| {
            // SAFETY: a null action only reads, into a struct for which zeros are valid.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                action.sa_sigaction
            }
        };
        // SAFETY: a null name only reads, and the result is copied at once.
        let locale =
            unsafe { std::ffi::CStr::from_ptr(libc::setlocale(libc::LC_ALL, std::ptr::null())) };
        ((1..32).map(handler).collect(), locale.to_owned(), std::env::current_dir().unwrap())
    }
    in_own_process(|| {
        ptx("probe");
        let before = process_state();
        let rig = Rig::base_scene()?;
        rig.trace_all(&[RAY; 4096])?.iter().for_each(Record::assert_base_hit);
        assert_eq!(process_state(), before);
        Ok(())
    })
}
