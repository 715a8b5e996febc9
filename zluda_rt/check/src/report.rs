//! Tells the user of each fault once.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::mem::{Discriminant, discriminant};
use std::path::Path;
use std::sync::Once;

use parking_lot::Mutex;
use ptx::program::Kind as ProgramKind;
use ptx::watch::{Position, SourceLine};
use rustc_hash::{FxHashMap, FxHashSet};
use zluda_rt_core::device::DeviceError;

use crate::Kernel;
use crate::word::Place;

const LOG_SETTING: &str = "ZLUDA_RT_CHECK_LOG";
const MOST_REPORTS: usize = 50;
/// Characters of a quoted line.
const QUOTE_SIZE: usize = 160;

#[derive(Clone, Copy)]
pub enum Kind {
    Access,
    /// With the place of the read.
    Unset(Place),
    Ray,
    Id,
    Exception,
}

pub struct Fault {
    pub kind: Kind,
    pub place: Place,
    pub launch_index: [u32; 3],
}

/// A module's hash and a line, which unlike a place outlast a kernel's being compiled again.
type Key = (Discriminant<Kind>, [u8; 32], u32);

pub struct Reporter {
    log: Option<File>,
    seen: Mutex<FxHashSet<Key>>,
}

impl Reporter {
    pub fn open() -> Result<Self, DeviceError> {
        let open = |path: std::ffi::OsString| {
            File::options().append(true).create(true).open(&path).map_err(|error| {
                DeviceError::Unavailable(format!("{LOG_SETTING} is {path:?}: {error}"))
            })
        };
        let log =
            std::env::var_os(LOG_SETTING).filter(|it| !it.is_empty()).map(open).transpose()?;
        let reporter = Reporter { log, seen: Mutex::default() };
        if reporter.log.is_none() {
            // Without it, silence could also mean that the application never used this library.
            static GREETING: Once = Once::new();
            GREETING.call_once(|| reporter.write("zluda-rt: checking all programs, slowly\n"));
        }
        Ok(reporter)
    }

    /// A report that cannot be written must not disturb the application.
    fn write(&self, text: &str) {
        drop(match self.log.as_ref() {
            Some(mut file) => file.write_all(text.as_bytes()),
            None => io::stderr().write_all(text.as_bytes()),
        });
    }

    pub fn report(
        &self,
        kernels: &FxHashMap<u32, Kernel>,
        fault: Fault,
        describe: impl FnOnce() -> String,
    ) {
        // One read of unset memory is one fault, however much depends on it.
        let cause = if let Kind::Unset(read) = fault.kind { read } else { fault.place };
        let [Some(kernel), Some(causing)] = [fault.place, cause].map(|it| kernels.get(&it.kernel))
        else {
            unreachable!("a thread starts in a program, and only programs have lines")
        };
        let key = (discriminant(&fault.kind), causing.watched.program.module().hash(), cause.line);
        let mut seen = self.seen.lock();
        if seen.len() == MOST_REPORTS || !seen.insert(key) {
            return;
        }
        let [x, y, z] = fault.launch_index;
        let thread = match kernel.role.kind {
            ProgramKind::Bounds => format!("for primitive {x}"),
            _ => format!("at launch index ({x}, {y}, {z})"),
        };
        let mut lines = vec![format!("zluda-rt: fault {}: {}", seen.len(), describe())];
        lines.push(format!("  in {}, {thread}", program(kernel)));
        lines.extend(position(kernel, fault.place.line));
        if cause != fault.place {
            lines.push(format!("  the memory was read in {}", program(causing)));
            lines.extend(position(causing, cause.line));
        }
        if seen.len() == MOST_REPORTS {
            lines.push("zluda-rt: further faults are not shown".into());
        }
        let mut text = String::new();
        for line in lines {
            let _ = writeln!(text, "{}", line.replace(char::is_control, " "));
        }
        self.write(&text);
    }
}

fn program(Kernel { watched, role }: &Kernel) -> String {
    let kind = if role.is_bound { "a bound callable" } else { role.kind.describe() };
    format!("`{}`, {kind} program", watched.program.name())
}

fn position(kernel: &Kernel, line: u32) -> Vec<String> {
    let Some(Position { input, line, text, sources }) = kernel.watched.position(line) else {
        return Vec::new();
    };
    let input = input.map(|input| format!(" {input}")).unwrap_or_default();
    let sources = sources.iter().enumerate().map(|(depth, source)| {
        let how = if depth == 0 { "at" } else { "inlined at" };
        let quote = quote(source).map(|text| format!(": {:.QUOTE_SIZE$}", text.trim()));
        format!("    {how} {}:{}{}", source.file, source.line, quote.unwrap_or_default())
    });
    sources.chain([format!("    PTX{input} line {line}: {text:.QUOTE_SIZE$}")]).collect()
}

/// The line, if its file is on this machine.
fn quote(SourceLine { file, line }: &SourceLine) -> Option<String> {
    let file = Path::new(file).is_file().then(|| File::open(file))?.ok()?;
    let bytes = BufReader::new(file).split(b'\n').nth(*line as usize - 1)?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
