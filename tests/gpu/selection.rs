//! Which device is selected, and why a GPU is not.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::drivers::*;
use crate::support::*;

/// Returns the row of `zluda-rt info` for each of `devices`, without its first column.
fn get_info_rows<const N: usize>(command: &mut Command, devices: [&str; N]) -> [String; N] {
    let output = command.arg("info").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let find_row = |device| text.lines().find_map(|line| line.strip_prefix(device)).unwrap();
    devices.map(|device| find_row(device).trim().to_owned())
}

/// Asserts that `auto` selects the CPU, and that the row for `device` contains `reason`.
#[track_caller]
fn assert_cpu_is_selected(command: &mut Command, device: &str, reason: &str) {
    let [cpu, gpu, automatic] = get_info_rows(command, ["cpu", device, "auto"]);
    assert_eq!(automatic, cpu);
    assert!(gpu.contains(reason), "{gpu}");
}

#[test]
fn auto_selects_a_gpu_that_passes_and_caches_the_result() {
    let drivers = Drivers::new(&[CUDA]);
    for fault in ["none", "crash"] {
        let mut command = create_cli_command();
        drivers.configure_with_self_test(&mut command, "auto").env("SIMULATED_GPU_FAULT", fault);
        let [automatic] = get_info_rows(&mut command, ["auto"]);
        assert!(automatic.starts_with("Simulated GPU"), "{fault}: {automatic}");
    }
    // The cached result is only for the driver version that was tested.
    let mut command = create_cli_command();
    drivers.configure_with_self_test(&mut command, "auto").env("SIMULATED_GPU_FAULT", "crash");
    command.env("SIMULATED_GPU_DRIVER_VERSION", "12080");
    assert_cpu_is_selected(&mut command, "cuda", "failed the self-test (its process ended with");
}

#[test]
fn a_failing_gpu_costs_neither_the_result_nor_the_process() -> Result {
    with_children(
        |children| {
            for fault in ["no-kernels", "crash"] {
                let drivers = Drivers::new(&[CUDA]);
                assert_passes(children.start(|command| {
                    drivers
                        .configure_with_self_test(command, "auto")
                        .env("SIMULATED_GPU_FAULT", fault)
                }));
                let mut command = create_cli_command();
                drivers.configure_with_self_test(&mut command, "auto");
                command.env("SIMULATED_GPU_FAULT", fault);
                assert_cpu_is_selected(&mut command, "cuda", "failed the self-test");
            }
        },
        || {
            // SAFETY: ignoring a signal is always valid. The self-test's exit status is then lost.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
            assert_ne!(library().device_name(0)?, "Simulated GPU");
            // SAFETY: as above.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
            Rig::base_scene()?.trace(RAY).map(|record| record.assert_base_hit())
        },
    )
}

/// Copies the pinned headers to `directory`, with `from` replaced by `to` in the file `name`.
fn write_edited_headers(directory: &Path, name: &str, from: &str, to: &str) {
    let pinned = dirs::cache_dir().unwrap().join("zluda-rt/hiprt");
    fs::create_dir_all(directory.join("hiprt/impl")).unwrap();
    for path in files_under(&pinned.join("hiprt")) {
        let mut text = fs::read_to_string(&path).unwrap();
        if path.ends_with(name) {
            assert!(text.contains(from), "{name} has no {from}");
            text = text.replace(from, to);
        }
        fs::write(directory.join(path.strip_prefix(&pinned).unwrap()), text).unwrap();
    }
}

#[test]
fn headers_with_another_node_layout_are_rejected() {
    let drivers = Drivers::new(&[CUDA]);
    let headers = drivers.get_path().join("headers");
    write_edited_headers(&headers, "Geometry.h", "m_size;", "m_size, m_added;");
    let mut command = create_cli_command();
    drivers.configure(&mut command, "auto").env("ZLUDA_RT_HIPRT", &headers);
    assert_cpu_is_selected(&mut command, "cuda", "unsupported node layout");
}

#[test]
fn the_self_test_detects_wrong_hits() {
    let drivers = Drivers::new(&[CUDA]);
    let headers = drivers.get_path().join("headers");
    write_edited_headers(&headers, "BvhNode.h", "* o.z + m_matrix[1][3]", "* o.z");
    let mut command = create_cli_command();
    drivers.configure_with_self_test(&mut command, "auto").env("ZLUDA_RT_HIPRT", &headers);
    assert_cpu_is_selected(&mut command, "cuda", "failed the self-test (a rotated instance: ray 0");
}

#[test]
fn only_a_weak_integrated_gpu_yields_to_the_cpu() {
    let drivers = Drivers::new(&[CUDA]);
    let create_command = |processor_count| {
        let mut command = create_cli_command();
        drivers.configure(&mut command, "auto").env("SIMULATED_GPU_INTEGRATED", "1");
        command.env("SIMULATED_GPU_PROCESSORS", processor_count);
        command
    };
    let reason = "not for auto: Simulated GPU is an integrated GPU with 2 multiprocessors";
    assert_cpu_is_selected(&mut create_command("2"), "cuda", reason);
    let [automatic] = get_info_rows(&mut create_command("20"), ["auto"]);
    assert!(automatic.starts_with("Simulated GPU"), "{automatic}");
}

#[test]
fn a_compiler_that_does_not_know_the_gpu_is_an_error() {
    let drivers = Drivers::new(&[HIP]);
    for target in ["gfx950", "gfx1153", "gfx9999"] {
        let mut command = create_cli_command();
        drivers.configure(&mut command, "auto").env("SIMULATED_GPU_TARGET", target);
        command.env(
            "ZLUDA_RT_HIPRTC",
            dirs::cache_dir().unwrap().join("zluda-rt/rocm/lib/libhiprtc.so.6"),
        );
        assert_cpu_is_selected(&mut command, "hip", &format!("does not know {target}"));
    }
}

#[test]
fn an_nvrtc_that_is_newer_than_the_driver_is_skipped() {
    let drivers = Drivers::new(&[CUDA, "libnvrtc.so.13"]);
    let mut command = create_cli_command();
    let [cuda] = get_info_rows(drivers.configure(&mut command, "auto"), ["cuda"]);
    assert!(cuda.starts_with("Simulated GPU"), "{cuda}");

    let mut command = create_cli_command();
    drivers.configure(&mut command, "auto").env("SIMULATED_GPU_DRIVER_VERSION", "11080");
    assert_cpu_is_selected(&mut command, "cuda", "but the driver supports 11.8");
}

#[test]
fn a_launch_that_has_no_effect_is_an_error() -> Result {
    run_on_simulated_gpu(&[("SIMULATED_GPU_FAULT", "no-kernels")], || {
        let message = assert_fails(Rig::base_scene()?.trace(RAY), Code::LAUNCH_FAILED);
        assert!(message.contains("did not run the kernel"), "{message}");
        Ok(())
    })
}
