//! Random C++ programs return on the device what they return when compiled for the host.
//!
//! The expected values do not pass through our PTX front end, so a wrong lowering shows.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use cuda_compile::Options;
use fastrand::Rng;
use optix_client::Result;

use crate::cpp_generator::generate_module;
use crate::device::Device;
use crate::{seeds, values};

const PROGRAMS_PER_MODULE: u64 = 10;
const INPUTS_PER_PROGRAM: u64 = 19;

fn run_on_host(source: &Path, inputs: &[[u64; 2]]) -> Vec<u64> {
    let [executable, input_path] = ["exe", "txt"].map(|extension| source.with_extension(extension));
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compiler.args(["-x", "c++", "-w", "-DHOST", "-o"]).arg(&executable).arg(source);
    assert!(compiler.status().unwrap().success(), "{compiler:?} failed");
    let lines: Vec<_> = inputs.iter().map(|[a, b]| format!("{a} {b}\n")).collect();
    std::fs::write(&input_path, lines.concat()).unwrap();
    let output =
        Command::new(&executable).stdin(File::open(&input_path).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    [executable, input_path].iter().try_for_each(std::fs::remove_file).unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// Describes the first result that differs. The source file is then kept.
fn find_difference(device: &mut Device, module: u64, seeds: Range<u64>) -> Result<Option<String>> {
    let (rng, count) = (&mut Rng::with_seed(module), seeds.end - seeds.start);
    let inputs: Vec<_> = (0..count * INPUTS_PER_PROGRAM)
        .map(|index| {
            let [a, b] = [(); 2].map(|()| values::integer(rng, 64));
            [a, (b / count).saturating_sub(1) * count + index % count]
        })
        .collect();
    let name = format!("cpp-{}-{}.cu", seeds.start, std::process::id());
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&source, generate_module(seeds.clone())).unwrap();

    let optimisation_level = if module % 4 == 3 { 0 } else { 2 };
    let ptx = cuda_compile::compile(&source, Options { optimisation_level, fast_math: false });
    let actual = device.run(&ptx.unwrap_or_else(|error| panic!("{error}")), false, &inputs, 0)?;
    let expected = run_on_host(&source, &inputs);
    let Some(index) = (0..inputs.len()).find(|&index| actual[index] != expected[index]) else {
        std::fs::remove_file(source).unwrap();
        return Ok(None);
    };
    let (seed, path) = (seeds.start + index as u64 % count, source.display());
    let (input, actual, expected) = (inputs[index], actual[index], expected[index]);
    Ok(Some(format!("{path}: program{seed} of {input:?} returns {actual}, not {expected}")))
}

#[test]
fn random_cpp_programs_agree_with_the_host_compiler() -> Result {
    let (mut device, mut differences) = (Device::open()?, Vec::new());
    let range = seeds::read_range("ZLUDA_RT_TEST_CPP_PROGRAMS", 0..40);
    for (module, seeds) in seeds::split_into_modules(range, PROGRAMS_PER_MODULE) {
        differences.extend(find_difference(&mut device, module, seeds)?);
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}
