//! Tests that need a process to themselves, because they change or measure all of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::{LIBRARY_SETTING, Result, library_path};

const CHILD_MARK: &str = "ZLUDA_RT_TEST_CHILD";

/// Splits the calling test in two: `parent` starts copies of this binary, in which `child` runs.
/// Both must be closures written in the test function, whose name is taken from their type.
pub fn with_children(parent: impl FnOnce(Children), child: impl FnOnce() -> Result) -> Result {
    if std::env::var_os(CHILD_MARK).is_some() {
        return child();
    }
    let (_crate, path) = std::any::type_name_of_val(&child).split_once("::").unwrap();
    parent(Children { test: path.trim_end_matches("::{{closure}}") });
    Ok(())
}

pub fn in_own_process(test: impl FnOnce() -> Result) -> Result {
    with_children(|children| assert_passes(children.start(|command| command)), test)
}

/// For a child that tests the CPU's compiled code, whatever device or mode the suite was given.
pub fn on_the_cpu(command: &mut Command) -> &mut Command {
    command.env("ZLUDA_RT_DEVICE", "cpu").env_remove("ZLUDA_RT_CHECK")
}

pub struct Children {
    test: &'static str,
}

impl Children {
    pub fn start(&self, configure: impl FnOnce(&mut Command) -> &mut Command) -> Child {
        configure(&mut Command::new(std::env::current_exe().unwrap()))
            .args(["--exact", self.test])
            .env(CHILD_MARK, "1")
            .env(LIBRARY_SETTING, std::path::absolute(library_path()).unwrap())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }
}

/// Waits for a child, which must have run its one test and written nothing to stderr.
#[track_caller]
pub fn assert_passes(child: Child) {
    output_if_passes(child);
}

/// The same, giving what it wrote to stdout.
#[track_caller]
pub fn output_if_passes(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let passed = output.status.success() && out.contains(" 1 passed") && err.is_empty();
    assert!(passed, "the child ended with {}:\n{out}\n{err}", output.status);
    out.into()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
