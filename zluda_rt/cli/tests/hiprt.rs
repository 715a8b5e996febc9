//! The GPU device's source, run on the host, against the CPU device.

use std::path::Path;
use std::process::Command;

use glam::{Vec3, Vec4};
use zluda_rt_examples::benchmark::Agreement;

/// Gives the picture, and what the library logged.
fn demo(folder: &Path, device: &str, targets: &str) -> (Vec<Vec4>, String) {
    let file = folder.join(format!("{device}.exr"));
    let output = Command::new(env!("CARGO_BIN_EXE_zluda-rt"))
        .args(["render", "--size", "320x180", "--samples", "8", "--device", device, "-o"])
        .arg(&file)
        .envs([("ZLUDA_RT_GPU_TARGETS", targets), ("ZLUDA_RT_LOG", "zluda_rt_gpu=info")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let image = image::open(file).unwrap().into_rgb32f();
    let pixels = image.pixels().map(|pixel| Vec3::from(pixel.0).extend(1.0)).collect();
    (pixels, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_demo_agrees_with_the_cpu_s_and_compiles_for_gpus() {
    let folder = tempfile::tempdir().unwrap();
    let (reference, _) = demo(folder.path(), "cpu", "");
    let (picture, log) = demo(folder.path(), "hiprt-host", "gfx1030,gfx1100,gfx1201,gfx942,sm_90");
    let agreement = Agreement::between(&picture, &reference);
    println!("{agreement:?}\n{log}");
    assert!(agreement.agrees);
    assert_eq!(log.matches("registers=").count(), 5);
}
