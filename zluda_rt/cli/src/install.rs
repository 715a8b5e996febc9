//! Where our libraries are.

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const REMEDY: &str = "install, unpack or build zluda_rt again";

/// Our `liboptix.so`: beside this program in a build folder. Once installed it is in a folder of
/// its own, where the system's loader cannot take it for NVIDIA's.
pub fn library() -> Result<PathBuf> {
    const NAME: &str = "liboptix.so";
    let program = std::env::current_exe().context("cannot tell where this program lies")?;
    let folder = program.with_file_name("");
    let lib = folder.with_file_name("lib");
    let places = [folder, lib.join("zluda-rt"), lib].map(|place| place.join(NAME));
    places.into_iter().find(|path| path.is_file()).with_context(|| {
        format!("{NAME} is neither beside {} nor in ../lib/zluda-rt; {REMEDY}", program.display())
    })
}
