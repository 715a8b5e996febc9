//! The `hip` device's use of threads and devices, and its behaviour at exit.

use std::sync::Mutex;

use crate::drivers::*;
use crate::support::*;

fn run_on_mock(settings: &[(&str, &str)], child: impl FnOnce() -> Result) -> Result {
    run_on_driver(HIP, "hip", settings, child)
}

fn create_context_with_buffer() -> Result<Context> {
    let context = library().context()?;
    context.input_buffer(Format::FLOAT3, &TRIANGLE).map(|_| context)
}

static CONTEXTS: Mutex<Vec<Context>> = Mutex::new(Vec::new());

extern "C" fn destroy_one_context() {
    drop(CONTEXTS.lock().unwrap().pop().unwrap());
}

/// The test runs on another thread than the one that exits, as a renderer's worker would.
#[test]
fn contexts_can_be_destroyed_from_exit_handlers() -> Result {
    run_on_mock(&[], || {
        // The first handler runs after HIP's own, and the second before it.
        for _ in 0..2 {
            // SAFETY: the handler is a function of this executable.
            unsafe { libc::atexit(destroy_one_context) };
            CONTEXTS.lock().unwrap().push(create_context_with_buffer()?);
        }
        Ok(())
    })
}

#[test]
fn a_process_that_opens_the_device_on_its_main_thread_exits_cleanly() {
    let (drivers, mut command) = (Drivers::new(&[HIP]), create_cli_command());
    let output = drivers.configure(&mut command, "hip").args(["info", "--one"]).output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"Mock GPU 0"), "{output:?}");
}

#[test]
fn a_discrete_gpu_is_preferred_to_an_integrated_one() -> Result {
    run_on_mock(&[("SIMULATED_GPU_DEVICES", "2")], || {
        assert_eq!(library().device_name(0)?, "Mock GPU 1");
        create_context_with_buffer().map(drop)
    })
}

#[test]
fn libhiprt_is_not_loaded_on_a_runtime_that_rejects_its_kernels() -> Result {
    run_on_mock(
        &[("ZLUDA_RT_GPU_BUILDER", "hiprt"), ("SIMULATED_GPU_DRIVER_VERSION", "60140091")],
        || {
            let message = assert_fails(library().context().map(drop), Code::NO_DEVICE);
            assert!(message.contains("need ROCm 6.2"), "{message}");
            Ok(())
        },
    )
}
