//! `zluda-rt run`, on small C programs and on stand-ins for our libraries and for NVIDIA's.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{assert_exit, built, stdout_of};

const REDIRECT: &str = "libzluda_rt_redirect.so";
const LIBRARIES: &str = "lib/zluda-rt";
const NAMES: [&str; 6] = [
    "liboptix.so",
    "liboptix.so.1",
    "liboptix.so.51",
    "liboptix.so.6.0.0",
    "liboptix.so.6.5.0",
    "liboptix.so.6.6.0",
];

fn compiler(source: &str, output: &Path) -> Command {
    fs::create_dir_all(output.parent().unwrap()).unwrap();
    let mut command = Command::new("cc");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(source));
    command.arg("-o").arg(output);
    command
}

fn build_library(source: &str, path: &Path, maker: &str) {
    let soname = format!("-Wl,-soname,{}", path.file_name().unwrap().display());
    let maker = format!("-DMAKER=\"{maker}\"");
    stdout_of(compiler(source, path).args(["-shared", "-fPIC", &soname, &maker]));
}

/// An installed tree with stand-ins for our libraries, and room for applications.
struct Machine {
    root: TempDir,
    top: PathBuf,
}

impl Machine {
    fn new() -> Self {
        Self::with_install_folder("zluda rt")
    }

    fn with_install_folder(name: &str) -> Self {
        let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let top = root.path().join(name);
        build_library("stand_in.c", &top.join("lib/zluda-rt/liboptix.so"), "ours");
        build_library("stand_in.c", &top.join("lib/zluda-rt/liboptixu.so"), "our-utilities");
        // Links, because a file that any thread's child holds open for writing cannot be run.
        fs::hard_link(built().with_file_name(REDIRECT), top.join(LIBRARIES).join(REDIRECT))
            .unwrap();
        fs::create_dir(top.join("bin")).unwrap();
        fs::hard_link(built(), top.join("bin/zluda-rt")).unwrap();
        Self { root, top }
    }

    fn sdk(&self) -> PathBuf {
        self.root.path().join("sdk")
    }

    /// An application that finds NVIDIA's library `name` through `DT_RPATH`, which outranks
    /// `LD_LIBRARY_PATH`.
    fn application(&self, name: &str, more_libraries: &[&Path]) -> PathBuf {
        let (library, application) = (self.sdk().join(name), self.root.path().join("my app"));
        build_library("stand_in.c", &library, "nvidia");
        let mut command = compiler("linked.c", &application);
        command.arg("-Wl,--no-as-needed").arg(library).args(more_libraries).arg("-ldl");
        stdout_of(command.arg("-Wl,--disable-new-dtags,-rpath,$ORIGIN/sdk"));
        application
    }

    fn run(&self, application: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(self.top.join("bin/zluda-rt"));
        command.args(["run", "--"]).arg(application);
        command
    }
}

#[test]
fn replaces_every_name_whether_or_not_the_original_is_there() {
    let machine = Machine::new();
    for name in NAMES {
        let application = machine.application(name, &[]);
        assert_eq!(stdout_of(&mut Command::new(&application)), "nvidia 1\n");
        assert_eq!(stdout_of(&mut machine.run(&application)), "ours 1\n", "{name}");
        fs::remove_dir_all(machine.sdk()).unwrap();
        assert_eq!(stdout_of(&mut machine.run(&application)), "ours 1\n", "{name}");
    }
}

#[test]
fn every_name_and_path_opens_the_same_copy() {
    let machine = Machine::new();
    let application = machine.application("liboptix.so.51", &[]);
    let mut command = machine.run(application);
    command.args(NAMES).arg(machine.sdk().join("liboptix.so.51"));
    let expected: String = (1..=NAMES.len() + 2).map(|calls| format!("ours {calls}\n")).collect();
    assert_eq!(stdout_of(&mut command), expected);
}

#[test]
fn replaces_the_utility_library_and_leaves_others_alone() {
    let machine = Machine::new();
    let application = machine.application("liboptixu.so.6.0.0", &[]);
    build_library("stand_in.c", &machine.sdk().join("liboptix_prime.so.1"), "nvidia");
    let names = ["liboptixu.so.1", "liboptix.so.1", "liboptix_prime.so.1"];
    assert_eq!(
        stdout_of(machine.run(application).args(names)),
        "our-utilities 1\nour-utilities 2\nours 1\nnvidia 1\n"
    );
}

#[test]
fn the_real_utility_library_answers() {
    let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (original, application) = (root.path().join("liboptixu.so.1"), root.path().join("app"));
    build_library("stand_in.c", &original, "nvidia");
    let mut command = compiler("utilities.c", &application);
    stdout_of(
        command
            .arg("-Wl,--no-as-needed")
            .arg(original)
            .arg("-L")
            .arg(built().parent().unwrap())
            .arg("-loptixu"),
    );
    let expected = [
        "0 RT_OBJECTTYPE_BUFFER",
        "501 -",
        "0 RT_OBJECTTYPE_MATRIX_FLOAT3x4",
        "0 RT_OBJECTTYPE_UNSIGNED_INT",
        "0 RT_OBJECTTYPE_UNSIGNED_LONG_LONG4",
        "501 -",
        "0 12",
        "0 0",
        "501 99",
        "501 501",
        "a00 a00 a00",
    ];
    let printed = stdout_of(Command::new(built()).arg("run").arg(application));
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn reaches_an_application_behind_a_script_that_sets_its_own_search_path() {
    let machine = Machine::new();
    let application = machine.application("liboptix.so.1", &[]);
    let mut command = machine.run("sh");
    command.args(["-c", "cd / && LD_LIBRARY_PATH=$1 \"$0\""]).args([application, machine.sdk()]);
    assert_eq!(stdout_of(&mut command), "ours 1\n");
}

#[test]
fn starts_an_application_whose_libraries_need_static_thread_storage() {
    let machine = Machine::new();
    let allocator = machine.sdk().join("liballocator.so");
    build_library("static_tls.c", &allocator, "");
    let application = machine.application("liboptix.so.1", &[&allocator]);
    assert_eq!(stdout_of(&mut machine.run(application)), "ours 1\n");
}

#[test]
fn finds_the_libraries_directly_in_lib_too() {
    let machine = Machine::new();
    fs::rename(machine.top.join(LIBRARIES), machine.top.join("moved")).unwrap();
    fs::rename(machine.top.join("moved"), machine.top.join("lib")).unwrap();
    assert_eq!(stdout_of(&mut machine.run(machine.application("liboptix.so.1", &[]))), "ours 1\n");
}

#[test]
fn explains_optix_7_and_prime_only_when_they_are_missing() {
    for (name, cause) in [("libnvoptix.so.77", "OptiX 7"), ("liboptix_prime.so.77", "OptiX Prime")]
    {
        let machine = Machine::new();
        let linked = machine.application(name, &[]);
        assert_eq!(stdout_of(&mut machine.run(&linked)), "nvidia 1\n");
        fs::remove_dir_all(machine.sdk()).unwrap();
        assert_exit(&machine.run(&linked).output().unwrap(), 127, cause);

        // One that only probes for the library goes on.
        let output =
            machine.run(machine.application("liboptix.so.1", &[])).arg(name).output().unwrap();
        assert_exit(&output, 1, cause);
        assert!(output.stdout.starts_with(format!("ours 1\n{name}: ").as_bytes()), "{output:?}");
    }
}

#[test]
fn explains_a_static_cuda_runtime_once() {
    let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let application = root.path().join("app");
    stdout_of(compiler("static_runtime.c", &application).arg("-ldl"));
    for (role, lines) in [("table", 1), ("address", 1), ("nvrtc", 0)] {
        let mut command = Command::new(built());
        let output =
            command.args(["run", "--cuda=ours"]).arg(&application).arg(role).output().unwrap();
        assert_eq!(output.stdout, b"801 801\n");
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(said.matches("-cudart shared").count(), lines, "{role}: {said}");
    }
}

#[test]
fn nests_and_keeps_the_users_loader_settings() {
    let machine = Machine::new();
    let mut command = machine.run(machine.top.join("bin/zluda-rt"));
    command.args(["run", "printenv", "LD_AUDIT", "GLIBC_TUNABLES"]);
    let printed = stdout_of(command.env("GLIBC_TUNABLES", "glibc.malloc.perturb=1"));
    let (audit, tunables) = printed.trim_end().split_once('\n').unwrap();
    assert_eq!(
        Path::new(audit),
        machine.top.join(LIBRARIES).join(REDIRECT).canonicalize().unwrap()
    );
    assert_eq!(tunables, "glibc.rtld.optional_static_tls=32768:glibc.malloc.perturb=1");
}

#[test]
fn passes_on_arguments_exit_status_and_signals() {
    let machine = Machine::new();
    let mut command = machine.run("printf");
    command.args(["%s|", "--help", "a b", "$HOME", ""]).arg(OsStr::from_bytes(b"\xff"));
    assert_eq!(command.output().unwrap().stdout, b"--help|a b|$HOME||\xff|");

    let status_of = |script| machine.run("sh").args(["-c", script]).status().unwrap();
    assert_eq!(status_of("exit 42").code(), Some(42));
    assert_eq!(status_of("kill -TERM $$").signal(), Some(15));
    assert_eq!(status_of("kill -PIPE $$").signal(), Some(13));
}

#[test]
fn writes_nothing_to_the_home_or_install_folder() {
    let machine = Machine::new();
    let application = machine.application("liboptix.so.1", &[]);
    let listing = || stdout_of(Command::new("find").arg(machine.root.path()));
    let before = listing();
    let mut command = machine.run(application);
    command.env_clear().env("HOME", machine.root.path()).env("TMPDIR", machine.root.path());
    assert_eq!(stdout_of(&mut command), "ours 1\n");
    assert_eq!(listing(), before);
}

#[test]
fn names_an_application_that_cannot_start() {
    let machine = Machine::new();
    assert_exit(&machine.run("./no such app").output().unwrap(), 127, "./no such app");
    assert_exit(&machine.run(&machine.top).output().unwrap(), 126, "Permission denied");
    machine.application("liboptix.so.1", &[]);
    let output = machine.run("my app").current_dir(&machine.root).output().unwrap();
    assert_exit(&output, 127, "write ./my app");
}

#[test]
fn refuses_an_install_folder_that_the_loader_would_skip() {
    let long = "x".repeat(240);
    for (folder, cause) in [("a:b", "':'"), ("$LIB", "'$'"), (&long, "254 bytes")] {
        let output = Machine::with_install_folder(folder).run("true").output().unwrap();
        assert_exit(&output, 1, cause);
    }
}

#[test]
fn names_a_missing_part_of_the_installation() {
    let machine = Machine::new();
    for part in [REDIRECT, "liboptix.so"] {
        fs::remove_file(machine.top.join(LIBRARIES).join(part)).unwrap();
        assert_exit(&machine.run("true").output().unwrap(), 1, part);
    }
}

#[test]
fn cuda_s_libraries_are_replaced_on_request_with_their_symbol_versions() {
    let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [driver, runtime, application] =
        ["libcuda.so.1", "libcudart.so.10.1", "app"].map(|name| root.path().join(name));
    let shared = ["-shared", "-fPIC", "-fuse-ld=bfd"];
    let driver_flags = ["-DSTAND_IN=cuDriverGetVersion", "-Wl,-soname,libcuda.so.1"];
    let runtime_flags =
        ["-DSTAND_IN=cudaRuntimeGetVersion", "-Wl,-soname,libcudart.so.10.1,--default-symver"];
    stdout_of(compiler("cuda.c", &driver).args(shared).args(driver_flags));
    stdout_of(compiler("cuda.c", &runtime).args(shared).args(runtime_flags));
    stdout_of(compiler("cuda.c", &application).args([driver, runtime]).arg("-Wl,-rpath,$ORIGIN"));
    for (whose, versions) in [("ours", "12090 10010\n"), ("system", "1 1\n")] {
        let mut command = Command::new(built());
        assert_eq!(stdout_of(command.args(["run", "--cuda", whose]).arg(&application)), versions);
    }
}
