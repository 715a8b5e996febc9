//! Turns a program into a kernel: functions that run as resumable stages.
//!
//! A stage takes a thread's frame and gives the stage and the frame with which the thread goes on.
//! It calls only [`subroutine`]s: traces, callables and recursion all go through the device's
//! scheduler, so a kernel is compiled without knowing any other. The stages of a scene's kernels
//! together are its megakernel.

mod areas;
mod bind;
mod buffer_pointers;
mod call_graph;
mod calls;
pub mod compute;
mod guard;
mod keep_words;
mod library;
mod link;
mod primitives;
mod rematerialize;
pub(crate) mod rewrite;
mod sources;
mod spilled_pointers;
mod spin_loops;
mod stages;

use crate::ir::{Denormals, Function, Op};
use crate::program::{Kind, Layout, Program, Role, Semantic, VariableKind};
use crate::{Error, Result, pass};
use bind::Binding;
pub use library::subroutine;
use link::{Linked, Linker};
use sources::Sources;
pub(crate) use sources::inlined;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Compile in the checks of buffer indices, ids and payloads.
    pub checked: bool,
    /// Replace `sin`, `cos`, `exp2` and `log2` by polynomials, for a device that lacks them.
    pub expand_approximations: bool,
    /// Make few wide accesses to a thread's own memory, for a device on which each one is costly.
    /// They are aligned only as far as the program's payload is.
    pub widen_accesses: bool,
    /// Leave no calls of [`subroutine`]s.
    pub inline_subroutines: bool,
}

pub struct Kernel {
    /// The program, then each function that it calls and that was not inlined.
    pub functions: Vec<StagedFunction>,
    /// Numbered from `Input::FirstStage`. Stage `i` is the start of function `i`.
    pub stages: Vec<Stage>,
    /// The largest payload that the program declares.
    pub payload_size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    pub function: usize,
    /// The function's `Input::Resume`.
    pub resume: u32,
}

pub struct StagedFunction {
    /// Reducible and loop-closed, with no parameters, slots or variables, and no calls but of
    /// [`subroutine`]s. It returns the next stage and frame.
    pub function: Function,
    /// The most bytes that it uses of its own frame, or of one that it pushes.
    pub frame_size: u32,
    /// No `f32` operation keeps denormals, so the hardware may flush them all.
    pub flushes_denormals: bool,
}

impl Kernel {
    pub fn new(program: &Program, role: Role, layout: &Layout, options: Options) -> Result<Self> {
        let sources = Sources::new(program, role)?;
        let binding = Binding::new(program, layout, sources.has_callees());
        let linker = Linker { role, options, application: Some((&sources, &binding)) };
        let payload_size = (program.variables().iter())
            .filter(|variable| variable.kind == VariableKind::Semantic(Semantic::Payload))
            .fold(0, |largest, variable| largest.max(variable.size));
        Self::cut(linker.link(sources.outermost())?, payload_size)
    }

    /// The kernel of `Launch::finish_stage`.
    pub fn finish_trace(options: Options) -> Result<Self> {
        let linker = Linker { role: Kind::ClosestHit.into(), options, application: None };
        Self::cut(linker.link(library::required("__zrt_finish_trace").clone())?, 0)
    }

    fn cut(linked: Vec<Linked>, payload_size: u32) -> Result<Self> {
        let mut stages: Vec<Stage> =
            (0..linked.len()).map(|function| Stage { function, resume: 0 }).collect();
        let mut functions = Vec::new();
        for (index, Linked { mut function, header_size, pushed_size }) in
            linked.into_iter().enumerate()
        {
            let cut = stages::cut_stages(&mut function, header_size, stages.len() as u32)?;
            stages.extend((1..=cut.resumes).map(|resume| Stage { function: index, resume }));
            finish(&mut function);
            functions.push(StagedFunction {
                frame_size: cut.frame_size.max(pushed_size),
                flushes_denormals: flushes_denormals(&function),
                function,
            });
        }
        Ok(Kernel { functions, stages, payload_size })
    }
}

fn link_routines(function: &mut Function, options: Options) {
    let inline = |function: &mut Function| {
        pass::inline_calls(function, |name| {
            let is_called = library::is_subroutine(name) && !options.inline_subroutines;
            library::routine(name).filter(|_| !is_called && !library::is_outlined(name))
        });
    };
    inline(function);
    if options.expand_approximations {
        library::call_for_approximations(function);
        inline(function);
    }
}

fn finish(function: &mut Function) {
    pass::optimize(function);
    pass::make_reducible(function);
    pass::hoist_invariants(function);
    pass::simplify(function);
    rematerialize::rematerialize_after_loops(function);
    pass::close_loops(function);
    debug_assert_eq!(crate::ir::verify(function), Ok(()));
}

fn flushes_denormals(function: &Function) -> bool {
    // The hardware stops flushing for each double that may be tiny. If many are, that costs more
    // than it saves.
    let has_few_doubles = || {
        let operations = function.insts().filter(|inst| matches!(inst.op, Op::Float(..))).count();
        crate::analysis::tiny_doubles(function).len() <= 16 + operations / 8
    };
    function.needs_denormals(Denormals::Flush)
        && !function.needs_denormals(Denormals::Keep)
        && has_few_doubles()
}

fn invalid(line: u32, message: impl std::fmt::Display) -> Error {
    Error::InvalidSource(format!("line {line}: {message}"))
}
