//! Makes kernels from programs, and numbers their stages.

use std::cmp::Reverse;

use ptx::kernel::{Kernel, Options, StagedFunction};
use ptx::program::Kind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shaders::abi::{Launch, Trace, limit, stage};
use zluda_rt_core::device::{DeviceError, KernelSource};

use crate::profile::Account;

/// `Code` is what the device makes of a function.
pub struct Stage<Code> {
    pub code: Code,
    pub first_stage: u32,
    pub resume: u32,
    pub shared: u32,
    pub account: Account,
}

/// A kernel that a device is to compile.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// `None` for the kernel that finishes traces.
    source: Option<&'a KernelSource>,
    options: Options,
}

/// All that is kept of a kernel.
#[derive(Serialize, Deserialize)]
pub struct Compiled<Code> {
    /// By function.
    pub codes: Vec<Code>,
    pub outline: Outline,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    /// The function of each stage, and where that resumes.
    stages: Vec<(usize, u32)>,
    largest_frame: u32,
    payload_size: u32,
}

impl Order<'_> {
    /// Spells out all that decides the kernel, besides the compiler.
    pub fn identity(&self) -> String {
        let source =
            self.source.map(|KernelSource { program, role, layout, shared: _, checked: _ }| {
                (program.module().hash(), program.function(), role, layout)
            });
        format!("{source:?} {:?}", self.options)
    }

    /// Runs on the current thread pool.
    pub fn compile<Code: Send>(
        &self,
        compile: impl Fn(&StagedFunction) -> Result<Code, DeviceError> + Sync,
    ) -> Result<Compiled<Code>, DeviceError> {
        let Kernel { functions, stages, payload_size } = match self.source {
            Some(KernelSource { program, role, layout, .. }) => {
                Kernel::new(program, *role, layout, self.options)?
            }
            None => Kernel::finish_trace(self.options)?,
        };
        let codes = functions.par_iter().with_max_len(1).map(|function| {
            tracing::trace!("{}", function.function);
            compile(function)
        });
        let outline = Outline {
            stages: stages.iter().map(|stage| (stage.function, stage.resume)).collect(),
            largest_frame: functions.iter().map(|it| it.frame_size).max().unwrap_or(0),
            payload_size,
        };
        Ok(Compiled { codes: codes.collect::<Result<_, _>>()?, outline })
    }

    /// Grows with the time that compiling takes.
    fn size(&self) -> usize {
        let functions = self.source.into_iter().flat_map(|source| source.program.functions());
        functions.flat_map(|function| function.blocks.values()).map(|it| it.insts.len()).sum()
    }
}

pub struct Kernels<Code> {
    /// By number.
    pub stages: Vec<Option<Stage<Code>>>,
    /// False if no program that was ever loaded can be active twice in one thread.
    pub can_recurse: bool,
    finish_stage: u32,
    largest_frame: u32,
    largest_payload: u32,
    options: Options,
}

impl<Code: Clone + Send> Kernels<Code> {
    /// Whether a kernel is checked is up to its source, and the other options are the device's.
    pub fn new(options: Options) -> Self {
        Kernels {
            stages: (0..stage::FIRST).map(|_| None).collect(),
            can_recurse: false,
            finish_stage: stage::NONE,
            largest_frame: size_of::<Trace>() as u32,
            largest_payload: 0,
            options,
        }
    }

    /// Compiles on the current thread pool. Either all kernels are loaded, or none is.
    pub fn load(
        &mut self,
        sources: &[KernelSource],
        compile: impl Fn(Order) -> Result<Compiled<Code>, DeviceError> + Sync,
    ) -> Result<Vec<u32>, DeviceError> {
        let _span = tracing::info_span!("load", programs = sources.len()).entered();
        let finish = (self.finish_stage == stage::NONE).then_some(None);
        let orders = sources.iter().map(Some).chain(finish).map(|source| {
            let checked = source.is_some_and(|source| source.checked);
            Order { source, options: Options { checked, ..self.options } }
        });
        // The largest start first, so that the threads end together.
        let mut orders: Vec<_> = orders.enumerate().collect();
        orders.sort_by_cached_key(|(_, order)| Reverse(order.size()));
        let compiled = orders.into_iter().par_bridge().map(|(at, order)| (at, compile(order)));
        let mut compiled: Vec<_> = compiled.collect();
        // Of several errors, the first kernel's is reported, whichever thread met it.
        compiled.sort_by_key(|&(at, _)| at);
        let compiled = compiled.into_iter().map(|it| it.1).collect::<Result<Vec<_>, _>>()?;

        let mut entries = Vec::new();
        for (at, kernel) in compiled.iter().enumerate() {
            let source = sources.get(at);
            let entry = self.number(kernel, source);
            match source {
                Some(_) => entries.push(entry),
                None => self.finish_stage = entry,
            }
        }
        Ok(entries)
    }

    fn number(&mut self, kernel: &Compiled<Code>, source: Option<&KernelSource>) -> u32 {
        let Compiled { codes, outline } = kernel;
        let shared = source.map_or(0, |source| source.shared);
        let account = Account::named(|| {
            source.map_or("(choosing hit programs)".into(), |it| it.program.name())
        });
        let (first, count) = (stage::FIRST as usize, outline.stages.len());
        let gap =
            self.stages[first..].windows(count).position(|run| run.iter().all(Option::is_none));
        let first = gap.map_or(self.stages.len(), |gap| first + gap);
        self.stages.resize_with(self.stages.len().max(first + count), || None);
        for (slot, &(function, resume)) in self.stages[first..].iter_mut().zip(&outline.stages) {
            let code = codes[function].clone();
            *slot = Some(Stage { code, first_stage: first as u32, resume, shared, account });
        }
        // These kinds of program run only at a fixed depth of a trace, which none of them starts
        // from inside another. Any other program that traces or calls may reach itself again.
        let has_fixed_depth = source.is_none_or(|source| {
            use Kind::*;
            let kind = source.role.kind;
            !source.role.is_bound
                && matches!(kind, RayGeneration | Exception | Intersection | TriangleCandidate)
        });
        self.can_recurse |= codes.len() > 1 || (count > 1 && !has_fixed_depth);
        self.largest_frame = self.largest_frame.max(outline.largest_frame);
        self.largest_payload = self.largest_payload.max(outline.payload_size);
        first as u32
    }

    pub fn unload(&mut self, entry: u32) {
        for slot in self.stages.iter_mut().skip(entry as usize) {
            if slot.take_if(|stage| stage.first_stage == entry).is_none() {
                break;
            }
        }
    }

    /// Adds what the kernels decide to a launch that has its `attribute_size`.
    pub fn complete(&self, launch: &mut Launch) {
        launch.trace_gap =
            (2 * launch.attribute_size + self.largest_payload).next_multiple_of(limit::FRAME_ALIGN);
        launch.largest_frame = self.largest_frame;
        launch.finish_stage = self.finish_stage;
    }
}
