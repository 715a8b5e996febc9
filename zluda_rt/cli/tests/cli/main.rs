//! The built `zluda-rt`, with the libraries beside it: `cargo build --workspace` comes first.

mod bench;
mod bench_edits;
mod cache;
mod help;
mod inspect;
mod render;
mod run;
mod run_options;
mod scene_files;
mod setup;
mod studio;

use std::path::Path;
use std::process::{Command, Output};

fn built() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_zluda-rt"))
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn json_of(command: &mut Command) -> serde_json::Value {
    serde_json::from_str(&stdout_of(command.arg("--json"))).unwrap()
}

fn assert_exit(output: &Output, code: i32, cause: &str) {
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}
