//! Joins the functions of all loaded kernels into one module.
//!
//! The source depends only on the set of functions. Stage numbers and the places of variables come
//! from a table, so the same programs find their code in the cache in whatever order they came.

use std::collections::BTreeSet;
use std::sync::Arc;

use ptx::hip::{FunctionText, Programs};
use ptx::kernel::Options;
use shaders::abi::{Launch, StageEntry};
use zluda_rt_core::cache::Cache;
use zluda_rt_core::device::{KernelSource, Settings};
use zluda_rt_runtime::Kernels;

use crate::Result;
use crate::backend::{Backend, Module};
use crate::memory::Block;

type Function = Arc<FunctionText>;

fn load(kernels: &mut Kernels<Function>, sources: &[KernelSource]) -> Result<Vec<u32>> {
    kernels.load(sources, |order| order.compile(|it| Ok(Arc::new(FunctionText::new(it)))))
}

fn no_kernels() -> Kernels<Function> {
    Kernels::new(Options::default())
}

fn functions_of(kernels: &Kernels<Function>) -> Vec<Function> {
    let functions: BTreeSet<_> = kernels.stages.iter().flatten().map(|stage| &stage.code).collect();
    functions.into_iter().cloned().collect()
}

/// The programs of the megakernel that a context with these kernels would run.
pub fn programs_of(sources: &[KernelSource]) -> Result<Programs> {
    let mut kernels = no_kernels();
    load(&mut kernels, sources)?;
    Ok(join_functions(&functions_of(&kernels), true))
}

/// Without `has_traversal`, the compiler drops the traversal, which is most of a small kernel.
pub fn join_functions(functions: &[Function], has_traversal: bool) -> Programs {
    let mut programs = Programs::new(functions.iter().map(|function| &**function));
    programs.text +=
        &format!("\nACROSS_UNITS bool has_traversal() {{ return {has_traversal}; }}\n");
    programs
}

struct LoadedModule {
    module: Box<dyn Module>,
    /// In order. Those of unloaded kernels stay until the next compile.
    functions: Vec<Function>,
    has_traversal: bool,
}

pub struct Megakernel {
    kernels: Kernels<Function>,
    module: Option<LoadedModule>,
    stages: Block,
    has_new_stages: bool,
}

impl Megakernel {
    pub fn new(backend: &Arc<dyn Backend>) -> Self {
        let stages = Block::empty(backend.clone(), "the table of stages");
        Megakernel { kernels: no_kernels(), module: None, stages, has_new_stages: true }
    }

    pub fn load(&mut self, sources: &[KernelSource]) -> Result<Vec<u32>> {
        self.has_new_stages = true;
        load(&mut self.kernels, sources)
    }

    pub fn unload(&mut self, entry: u32) {
        self.kernels.unload(entry);
    }

    pub fn can_recurse(&self) -> bool {
        self.kernels.can_recurse
    }

    /// Compiles if there is a new function, or a first root to trace against. Returns the module,
    /// and the address of its stages.
    pub fn prepare(
        &mut self,
        backend: &Arc<dyn Backend>,
        launch: &mut Launch,
        settings: &Settings,
    ) -> Result<(&dyn Module, u64)> {
        self.kernels.complete(launch);
        let in_use = || self.kernels.stages.iter().flatten();
        let has_traversal = launch.root_count > 0;
        let is_complete = |loaded: &LoadedModule| {
            let has_function = |function| loaded.functions.binary_search(function).is_ok();
            (loaded.has_traversal || !has_traversal)
                && (!self.has_new_stages || in_use().all(|stage| has_function(&stage.code)))
        };
        let module = match self.module.take().filter(is_complete) {
            Some(module) => module,
            None => {
                let (functions, cache) = (functions_of(&self.kernels), Cache::open(settings));
                let programs = join_functions(&functions, has_traversal);
                let module = backend.clone().load(&programs, &cache)?;
                cache.trim();
                self.has_new_stages = true;
                LoadedModule { module, functions, has_traversal }
            }
        };
        let LoadedModule { module, functions, .. } = self.module.insert(module);
        if self.has_new_stages {
            let entries = self.kernels.stages.iter().map(|stage| {
                let Some(stage) = stage else {
                    return StageEntry { function: u32::MAX, ..StageEntry::default() };
                };
                StageEntry {
                    function: functions.partition_point(|function| *function < stage.code) as u32,
                    first_stage: stage.first_stage,
                    resume: stage.resume,
                    shared: stage.shared,
                }
            });
            self.stages.set(&entries.collect::<Vec<_>>())?;
            self.has_new_stages = false;
        }
        Ok((&**module, self.stages.address()))
    }
}
