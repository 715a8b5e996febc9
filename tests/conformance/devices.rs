//! Choosing a device when the GPU's libraries are broken.

use std::path::Path;

use crate::support::*;

const SETTING: &str = "ZLUDA_RT_DEVICE";
const GPU_LIBRARIES: [&str; 7] = [
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libhiprtc.so.6",
    "libhiprt0200564.so",
    "libcuda.so.1",
    "libnvrtc.so.12",
    "libnvrtc.so.13",
];

/// Starts a child for each device, with the GPU's libraries replaced by what `make` writes.
fn with_replaced_libraries(children: &Children, devices: &[&str], make: impl Fn(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    GPU_LIBRARIES.iter().for_each(|name| make(&folder.path().join(name)));
    for device in devices {
        assert_passes(
            children.start(|it| it.env(SETTING, device).env("LD_LIBRARY_PATH", folder.path())),
        );
    }
}

fn link_to_another_library(path: &Path) {
    std::os::unix::fs::symlink(std::path::absolute(library_path()).unwrap(), path).unwrap();
}

#[test]
fn a_broken_gpu_stack_leaves_a_device_that_works() -> Result {
    with_children(
        |children| {
            with_replaced_libraries(&children, &["auto"], link_to_another_library);
            with_replaced_libraries(&children, &["auto"], |path| std::fs::write(path, "").unwrap());
        },
        || {
            assert_eq!(library().device_count()?, 1);
            let rig = Rig::probe()?;
            rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
            rig.trace(RAY)?.assert_base_hit();
            Ok(())
        },
    )
}

#[test]
fn the_log_says_why_a_gpu_was_passed_over() -> Result {
    with_children(
        |children| {
            let folder = tempfile::tempdir().unwrap();
            GPU_LIBRARIES
                .iter()
                .for_each(|name| link_to_another_library(&folder.path().join(name)));
            let child = children.start(|it| {
                it.env(SETTING, "auto")
                    .env("LD_LIBRARY_PATH", folder.path())
                    .env("ZLUDA_RT_LOG", "info")
            });
            let log = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
            assert!(log.contains("lacks hipInit") && log.contains("lacks cuInit"), "{log}");
        },
        || library().device_count().map(drop),
    )
}

#[test]
fn a_device_that_is_asked_for_by_name_says_why_it_is_missing() -> Result {
    with_children(
        |children| {
            with_replaced_libraries(&children, &["hip", "cuda", "abacus"], link_to_another_library)
        },
        || {
            let message = assert_fails(library().context().map(drop), Code::NO_DEVICE);
            let reason = match &*std::env::var(SETTING).unwrap() {
                "hip" => "lacks hipInit",
                "cuda" => "lacks cuInit",
                _ => "must be `auto`",
            };
            assert!(message.contains(reason), "{message}");
            Ok(())
        },
    )
}
