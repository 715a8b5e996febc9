//! `zluda-rt info`: the devices that our library finds.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use optix_client::{DeviceAttribute, Library};
use serde::{Deserialize, Serialize};
use zluda_rt_gpu::Platform;

use crate::install;
use crate::options::{DEVICE_SETTING, DEVICES};
use crate::output::Format;

const EXAMPLES: &str = "\
Examples:
  zluda-rt info
  zluda-rt info --json";

/// List the devices, and what to install for each one that is missing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    #[command(flatten)]
    format: Format,

    /// Describes only the device that the environment names
    #[arg(long, hide = true)]
    one: bool,
}

#[derive(Serialize)]
struct Row {
    device: &'static str,
    #[serde(flatten)]
    state: State,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum State {
    Present {
        name: String,
        processors: u32,
        memory_bytes: u64,
        /// Why `auto` does not select this GPU, although it works.
        #[serde(skip_serializing_if = "Option::is_none")]
        not_selected: Option<String>,
    },
    Absent {
        missing: String,
    },
}

impl Info {
    pub fn execute(self) -> Result<()> {
        let library = install::library()?;
        if self.one {
            let state = examine(Library::load(library)?);
            return self.format.print(&state, |out, state| writeln!(out, "{state}"));
        }
        let row = |device| Ok(Row { device, state: examine_apart(device)? });
        let rows = DEVICES.into_iter().map(row).collect::<Result<Vec<_>>>()?;
        self.format.print(&rows, |out, rows| {
            rows.iter().try_for_each(|Row { device, state }| writeln!(out, "{device:5} {state}"))
        })
    }
}

/// In a process of its own, since a driver that has started threads forbids `set_var`.
fn examine_apart(device: &str) -> Result<State> {
    let mut child = Command::new(std::env::current_exe()?);
    let output = child.args(["info", "--one", "--json"]).env(DEVICE_SETTING, device).output();
    let output = output.context("cannot start a copy of this program")?;
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
        let cause = String::from_utf8_lossy(&output.stderr);
        State::Absent { missing: format!("{} ({})", cause.trim_end(), output.status) }
    }))
}

fn examine(library: Library) -> State {
    let present = || {
        Ok::<_, optix_client::Error>(State::Present {
            name: library.device_name(0)?,
            processors: library.device_attribute(0, DeviceAttribute::MULTIPROCESSOR_COUNT)?,
            memory_bytes: library.device_attribute(0, DeviceAttribute::TOTAL_MEMORY)?,
            not_selected: (std::env::var(DEVICE_SETTING).ok())
                .and_then(|device| Platform::from_name(&device)?.check_automatic_selection().err())
                .map(|reason| reason.to_string()),
        })
    };
    present().unwrap_or_else(|error| {
        let reason = error.message.split_once(", but ").map_or(&*error.message, |(_, it)| it);
        State::Absent { missing: reason.strip_suffix(')').unwrap_or(reason).into() }
    })
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            State::Present { name, processors, memory_bytes, not_selected } => {
                write!(f, "{name}, {processors} processors, {}", HumanBytes(*memory_bytes))?;
                not_selected.iter().try_for_each(|reason| write!(f, "; not for auto: {reason}"))
            }
            State::Absent { missing } => write!(f, "missing: {missing}"),
        }
    }
}
