//! What `zluda-rt run` and the environment tell the real library. The application is our renderer.

use std::process::Command;

use crate::{assert_exit, built, json_of, stdout_of};

fn run(options: &str) -> Command {
    let mut command = Command::new(built());
    command.env_remove("ZLUDA_RT_THREADS").arg("run").args(options.split(' ')).arg("--");
    command
}

fn stderr_of_render(mut run: Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    run.arg(built()).args("render --size 64x36 --samples 1 -o a.png".split(' '));
    let output = run.current_dir(&folder).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_profile_comes_last_and_names_each_phase_and_program() {
    let said = stderr_of_render(run("--device cpu --profile"));
    let (before, profile) = said.split_once("zluda-rt: profile").expect(&said);
    assert!(before.starts_with("Wrote"), "{said}");
    let rows: Vec<_> = profile.lines().filter_map(|row| Some(row.split_once("%  ")?.1)).collect();
    for row in
        ["compiling", "building", "rendering", "(traversal)", "trace_paths", "shade", "checker"]
    {
        assert!(rows.contains(&row), "{row} is not in {profile}");
    }
    assert_eq!(stderr_of_render(run("--device cpu")).lines().count(), 1);
}

#[test]
fn the_log_shows_calls_compiles_and_builds() {
    let mut command = run("--device cpu");
    command.env("ZLUDA_RT_LOG", "info,api");
    let log = stderr_of_render(command);
    for part in ["api: rtContextLaunch2D", "INFO load{programs=", "INFO build: ", "time.busy"] {
        assert!(log.contains(part), "{part} is not in {log}");
    }
}

#[test]
fn the_thread_count_follows_the_affinity_unless_it_is_given() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.split_once("Cpus_allowed_list:\t").unwrap().1;
    let core = allowed.split(['-', ',', '\n']).next().unwrap();
    for (options, count) in [("--device cpu", 1), ("--threads 3", 3)] {
        let rows = json_of(run(options).args(["taskset", "-c", core]).arg(built()).arg("info"));
        assert_eq!(rows[0]["processors"], count);
    }
}

#[test]
fn the_device_reaches_the_application_and_bad_values_do_not() {
    let names = ["printenv", "ZLUDA_RT_DEVICE", "ZLUDA_RT_CUDA"];
    assert_eq!(stdout_of(run("--device cuda").args(names)), "cuda\nsystem\n");
    assert_exit(&run("--device abacus").arg("true").output().unwrap(), 2, "cpu, hip, cuda");
    assert_exit(&run("--threads 0").arg("true").output().unwrap(), 2, "from 1 to 4096");
}

#[test]
fn the_check_announces_itself_and_finds_nothing_in_our_renderer() {
    let said = stderr_of_render(run("--check"));
    assert!(said.contains("zluda-rt: checking") && !said.contains("zluda-rt: fault"), "{said}");
}
