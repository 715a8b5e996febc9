//! Gives launches that have much work, or that come often, code of their own.

use ptx::kernel::compute::{Assumptions, Kernel};
use rustc_hash::FxHashMap;
use zluda_rt_core::compute::Arguments;
use zluda_rt_core::device::DeviceError;

use crate::kernels::Function;

/// Launches of one kind get their code once they have had this many threads in all.
const WORTH_COMPILING: u64 = 1 << 15;
/// The most kinds of launch that get code, and that are counted.
const MAX_VARIANTS: usize = 16;
const MAX_COUNTED: usize = 1024;
/// A parameter up to this is taken for a mode or a count of dimensions, which seldom changes.
const SMALL: u32 = 16;

/// The other fields are those of a `VectorKernel`.
pub struct Variant {
    pub code: Function,
    pub runs_block: bool,
    pub waits: bool,
    pub spill_size: u32,
}

pub struct Variants {
    steering_words: Vec<u32>,
    /// `None` is the code for any launch.
    compiled: FxHashMap<Option<Assumptions>, Variant>,
    threads: FxHashMap<Assumptions, u64>,
}

impl Variants {
    pub fn new(kernel: &Kernel) -> Self {
        let steering_words = kernel.steering_words();
        Variants { steering_words, compiled: <_>::default(), threads: <_>::default() }
    }

    pub fn choose(
        &mut self,
        arguments: &Arguments,
        threads: u64,
        compile: impl FnOnce(Option<&Assumptions>) -> Result<Variant, DeviceError>,
    ) -> Result<&Variant, DeviceError> {
        let words = self.steering_words.iter().filter_map(|&at| {
            let word = u32::from_le_bytes(*arguments.bytes.get(at as usize..)?.first_chunk()?);
            (word <= SMALL).then_some((at, word))
        });
        let kind = Assumptions { block_size: arguments.grid.block_size, words: words.collect() };
        if self.threads.len() == MAX_COUNTED {
            self.threads.clear();
        }
        let total = self.threads.entry(kind.clone()).or_default();
        *total = total.saturating_add(threads);
        let is_due = *total >= WORTH_COMPILING && self.compiled.len() < MAX_VARIANTS;
        let key =
            Some(Some(kind)).filter(|key| is_due || self.compiled.contains_key(key)).flatten();
        if !self.compiled.contains_key(&key) {
            self.compiled.insert(key.clone(), compile(key.as_ref())?);
        }
        Ok(&self.compiled[&key])
    }
}
