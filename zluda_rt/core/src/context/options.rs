//! The settings of a context that are not part of its graph.

use std::path::{Path, PathBuf};

use shaders::abi::{check_bit, exception};

use crate::device::{Settings, StackRequest};
use crate::graph::Object;
use crate::{Error, Result, require};

const EXCEPTION_ALL: u32 = 0x7FFF_FFFF;
const EXCEPTIONS: [u32; 11] = [
    exception::PAYLOAD_BOUNDS,
    exception::USER_CODE_BOUNDS,
    exception::TRACE_DEPTH,
    exception::PROGRAM_ID,
    exception::TEXTURE_ID,
    exception::BUFFER_ID,
    exception::INDEX,
    exception::STACK_OVERFLOW,
    exception::BUFFER_INDEX,
    exception::INVALID_RAY,
    exception::INTERNAL,
];

/// Attributes that are kept for their getters, and change nothing.
#[derive(Clone, Copy)]
pub enum Hint {
    PagingForcedOff,
    PreferFastRecompiles,
    ForceInline,
    PreferWatertight,
    ConcurrentLaunches,
}

pub struct Options {
    /// Lower bounds for the stacks of threads.
    pub stack_size: u64,
    pub callable_depth: u32,
    pub is_print_enabled: bool,
    /// -1 matches any index.
    pub print_index: [i32; 3],
    /// How much the usage report says; 0 is nothing.
    pub(super) report_level: i32,
    pub(super) checks: u32,
    pub(super) settings: Settings,
    pub(super) has_launched: bool,
    /// `None` until the application sets it.
    trace_depth: Option<u32>,
    print_buffer_size: u64,
    hints: [i32; 5],
    is_cache_enabled: bool,
    cache_folder: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        let settings = Settings::with_default_cache();
        Options {
            stack_size: 1024,
            callable_depth: 5,
            is_print_enabled: false,
            print_index: [-1; 3],
            report_level: 0,
            checks: check_bit(exception::STACK_OVERFLOW),
            has_launched: false,
            trace_depth: None,
            print_buffer_size: 1 << 16,
            hints: [0, 0, 1, 1, 2],
            is_cache_enabled: true,
            cache_folder: settings.cache.clone(),
            settings,
        }
    }
}

impl Settings {
    pub fn with_default_cache() -> Self {
        let cache =
            forced_cache_folder().or_else(|| Some(zluda_rt_os::cache_folder()?.join("kernels")));
        Settings { cache, cache_limits: [1 << 29, 1 << 30], ..Settings::default() }
    }
}

/// Folders are made absolute, so that they stay put when the application changes directory.
fn forced_cache_folder() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("OPTIX_CACHE_PATH")?).ok()
}

fn check_bits(code: u32) -> Result<u32> {
    match code {
        EXCEPTION_ALL => Ok(EXCEPTIONS.into_iter().chain([exception::USER]).map(check_bit).sum()),
        exception::USER..=exception::LAST_USER => Ok(check_bit(code)),
        _ if EXCEPTIONS.contains(&code) => Ok(check_bit(code)),
        _ => Err(Error::bad("the exception", format_args!("{code:#x}"), "an RTexception")),
    }
}

impl Options {
    pub fn is_exception_enabled(&self, code: u32) -> Result<bool> {
        check_bits(code).map(|bits| self.checks & bits == bits)
    }

    pub fn enable_exception(&mut self, code: u32, is_enabled: bool) -> Result<()> {
        let bits = check_bits(code)?;
        self.checks = if is_enabled { self.checks | bits } else { self.checks & !bits };
        Ok(())
    }

    /// Whether kernels need their checks compiled in.
    pub(super) fn is_checked(&self) -> bool {
        self.checks & !(check_bit(exception::STACK_OVERFLOW) | check_bit(exception::USER)) != 0
    }

    pub fn trace_depth(&self) -> u32 {
        self.trace_depth.unwrap_or(5)
    }

    pub fn set_trace_depth(&mut self, depth: u32) -> Result<()> {
        self.trace_depth = Some(require(depth <= 31, "the trace depth", depth, "at most 31")?);
        Ok(())
    }

    pub(super) fn update_stack_request(&mut self) {
        let call_depth = self.trace_depth().saturating_add(self.callable_depth);
        self.settings.stack_request = StackRequest { bytes: self.stack_size, call_depth };
    }

    /// Programs from before OptiX 6 never set a depth, but may turn all exceptions on.
    pub(super) fn enforced_trace_depth(&self) -> u32 {
        let is_enabled = self.checks & check_bit(exception::TRACE_DEPTH) != 0;
        self.trace_depth.filter(|_| is_enabled).unwrap_or(u32::MAX)
    }

    pub fn print_buffer_size(&self) -> u64 {
        self.print_buffer_size
    }

    pub fn set_print_buffer_size(&mut self, bytes: u64) -> Result<()> {
        if self.has_launched && bytes != self.print_buffer_size {
            let problem = "has launched, so its print buffer is fixed";
            return Err(Error::WrongState { object: Object::context(), problem });
        }
        self.print_buffer_size = bytes;
        Ok(())
    }

    pub(super) fn print_capacity(&self) -> u32 {
        if self.is_print_enabled { self.print_buffer_size.clamp(1, 1 << 30) as u32 } else { 0 }
    }

    pub fn set_report_level(&mut self, level: i32) -> Result<()> {
        self.report_level = require(matches!(level, 0..=3), "the verbosity", level, "from 0 to 3")?;
        Ok(())
    }

    pub fn hint(&self, hint: Hint) -> i32 {
        self.hints[hint as usize]
    }

    pub fn set_hint(&mut self, hint: Hint, value: i32) -> Result<()> {
        let is_valid = value > 0 || !matches!(hint, Hint::ConcurrentLaunches);
        self.hints[hint as usize] = require(is_valid, "the launch count", value, "at least 1")?;
        Ok(())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// 0 is as many as the process may use.
    pub fn set_thread_count(&mut self, count: i32) -> Result<()> {
        require(matches!(count, 0..=4096), "the thread count", count, "from 0 to 4096")?;
        self.settings.thread_count = (count > 0).then_some(count as usize);
        Ok(())
    }

    pub fn is_cache_enabled(&self) -> bool {
        self.is_cache_enabled
    }

    pub fn enable_cache(&mut self, is_enabled: bool) {
        self.is_cache_enabled = is_enabled;
        self.settings.cache = self.cache_folder.clone().filter(|_| is_enabled);
    }

    pub fn cache_folder(&self) -> Option<&Path> {
        self.cache_folder.as_deref()
    }

    /// The environment has the last word.
    pub fn set_cache_folder(&mut self, folder: &Path) -> Result<()> {
        let own =
            std::path::absolute(folder).map_err(|_| Error::bad("the folder", folder, "a path"))?;
        let forced = forced_cache_folder();
        if forced.is_none() {
            crate::cache::prepare_directory(&own)
                .map_err(|source| Error::CacheDirectory { path: own.clone(), source })?;
        }
        self.cache_folder = forced.or(Some(own));
        self.enable_cache(self.is_cache_enabled);
        Ok(())
    }

    /// A 0 in either place is no limit.
    pub fn set_cache_limits(&mut self, limits @ [low, high]: [u64; 2]) -> Result<()> {
        let is_valid = low < high || high == 0;
        self.settings.cache_limits =
            require(is_valid, "the pair of limits", limits, "low, then high")?;
        Ok(())
    }
}
