//! `zluda-rt info` and `zluda-rt check`.

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::{assert_exit, built, json_of, stdout_of};

const MODULE: &str = "\
.version 6.4
.target sm_50
.address_size 64
.global .align 1 .b8 output[1];
.visible .entry _Z5startv()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    mov.u64 %rd0, output;
    mov.u32 %r0, 1;
    mov.u32 %r1, 4;
    mov.u64 %rd1, 0;
    call (%rd2), _rt_buffer_get_64, (%rd0, %r0, %r1, %rd1, %rd1, %rd1, %rd1);
    st.u32 [%rd2], %r1;
    ret;
}
.visible .entry _Z4skipv()
{
    call _rt_ignore_intersection, ();
    ret;
}
";

fn check(text: &str, options: &[&str]) -> Output {
    check_files(&[("module.ptx", text)], options)
}

fn check_files(files: &[(&str, &str)], options: &[&str]) -> Output {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(built());
    command.current_dir(&directory).arg("check");
    for (name, text) in files {
        std::fs::write(directory.path().join(name), text).unwrap();
        command.arg(name);
    }
    command.args(options).output().unwrap()
}

#[track_caller]
fn assert_listed(output: &Output, expected_status: i32, expected_lines: &[&str]) {
    assert_eq!(output.status.code(), Some(expected_status), "{output:?}");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(expected_lines.iter().all(|line| text.contains(line)), "{text}");
}

#[test]
fn check_lists_programs_with_their_roles_and_variables_with_their_shapes() {
    let output = check(&format!("\u{feff}{}", MODULE.replace('\n', "\r\n")), &[]);
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    for line in
        ["start: closest hit, ray generation,", "skip: any hit\n", "output: 1D buffer of 4-byte"]
    {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn check_names_the_line_of_an_error() {
    assert_exit(&check(&MODULE.replace(".b8 output", ".frob output"), &[]), 1, "frob");
    let expected = ["start: error: line 14: unknown instruction `frob`", "skip: any hit"];
    assert_listed(&check(&MODULE.replace("st.u32", "frob.u32"), &[]), 1, &expected);
    let output = check(&MODULE.replace("_rt_ignore_intersection", "_rt_no_such_thing"), &[]);
    assert_exit(&output, 1, "1 of the programs");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("skip: error: line 19") && text.contains("start: closest hit"), "{text}");
}

#[test]
fn check_gives_json_even_when_a_program_is_refused() {
    let output = check(&MODULE.replace("_rt_buffer_get_64", "_rt_no_such_thing"), &["--json"]);
    assert_exit(&output, 1, "1 of the programs");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let program =
        |name| report["programs"].as_array().unwrap().iter().find(|it| it["name"] == name);
    assert_eq!(
        program("skip"),
        Some(&json!({ "name": "skip", "roles": ["any hit"], "error": null }))
    );
    assert!(program("start").unwrap()["error"].as_str().unwrap().contains("line 13"), "{report}");
}

#[test]
fn check_accepts_cuda_kernels_beside_programs() {
    let kernel =
        ".func synchronize() { bar.sync 0; } .entry fill(.param .u64 p) { call synchronize; }";
    let expected = ["fill: CUDA kernel", "synchronize: CUDA device function", "skip: any hit"];
    assert_listed(&check(&format!("{MODULE}{kernel}"), &[]), 0, &expected);
    let recursive = format!("{MODULE}{}", kernel.replace("bar.sync 0", "call synchronize"));
    assert_listed(&check(&recursive, &[]), 1, &["fill: error: ", "the recursion of"]);
    assert_listed(&check(&MODULE.replace("ret;", "bar.sync 0;"), &[]), 1, &["start: error: "]);
}

#[test]
fn check_reports_each_of_several_files() {
    let files = [("a.ptx", MODULE), ("b.ptx", MODULE)];
    let expected = ["a.ptx: skip: any hit", "b.ptx: skip: any hit", "b.ptx: output: 1D buffer"];
    assert_listed(&check_files(&files, &[]), 0, &expected);
    let output = check_files(&[("invalid.ptx", "int main() {}"), files[1]], &["--json"]);
    assert_exit(&output, 1, "invalid.ptx: line 1");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["programs"][0]["file"], "b.ptx");
}

#[test]
fn check_links_files_on_request() {
    let caller = MODULE.replace("_rt_ignore_intersection", "helper") + ".extern .func helper();";
    let files = [("a.ptx", &*caller), ("b.ptx", ".version 6.4 .visible .func helper() { ret; }")];
    assert_listed(&check_files(&files, &[]), 1, &["`helper`, which is not defined"]);
    assert_listed(&check_files(&files, &["--link"]), 0, &["skip: closest hit"]);
}

#[test]
fn check_lists_no_unused_flag_as_a_buffer() {
    let globals = ".global .u8 flag; .global .b8 _ZZ1fvE4done[1]; .global .b8 unused[1];";
    let output = check(&format!("{MODULE}{globals}"), &["--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let names = report["variables"].as_array().unwrap().iter().map(|variable| &variable["name"]);
    assert_eq!(names.collect::<Vec<_>>(), ["output", "unused"]);
}

#[test]
fn info_gives_json() {
    let rows = json_of(Command::new(built()).arg("info").env("ZLUDA_RT_THREADS", "5"));
    assert_eq!((&rows[0]["device"], &rows[0]["processors"]), (&json!("cpu"), &json!(5)));
    assert!(rows[1]["missing"].is_string() != rows[1]["memory_bytes"].is_u64(), "{rows}");
}

#[test]
fn check_refuses_what_is_no_architecture() {
    assert_exit(&check(MODULE, &["--target", "gfx1100 -o x"]), 2, "such as gfx1100");
}

#[test]
fn info_has_a_line_for_each_device_and_a_remedy_for_each_missing_library() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["libamdhip64.so.7", "libcuda.so.1"] {
        std::os::unix::fs::symlink(built().with_file_name("liboptix.so"), folder.path().join(name))
            .unwrap();
    }
    let text = stdout_of(Command::new(built()).arg("info").env("LD_LIBRARY_PATH", folder.path()));
    let [cpu, hip, cuda, auto] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert!(cpu.contains("processors") && cpu[4..] == auto[4..], "{text}");
    assert!(hip.contains("missing") && hip.ends_with("install ROCm 6 or later"), "{text}");
    assert!(cuda.contains("missing") && cuda.ends_with("install NVIDIA's driver"), "{text}");
}
