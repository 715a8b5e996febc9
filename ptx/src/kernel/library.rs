//! The routines of `shaders/`, as IR.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::{Options, finish, link_routines, primitives};
use crate::ir::{Float, Function, Name, Op};
use crate::{lower, pass};

struct Routine {
    lowered: Function,
    optimized: OnceLock<Function>,
    finished: OnceLock<Function>,
}

static ROUTINES: LazyLock<FxHashMap<Name, Routine>> = LazyLock::new(|| {
    let modules = shaders::MODULES.iter().map(|(name, text)| {
        lower::library(text.as_bytes()).unwrap_or_else(|error| panic!("in {name}.ptx: {error}"))
    });
    (modules.flat_map(|module| module.functions))
        .map(|(name, lowered)| {
            (name, Routine { lowered, optimized: OnceLock::new(), finished: OnceLock::new() })
        })
        .collect()
});

pub fn routine(name: &str) -> Option<&'static Function> {
    let Routine { lowered, optimized, .. } = ROUTINES.get(name)?;
    Some(optimized.get_or_init(|| {
        let mut function = lowered.clone();
        pass::build_ssa(&mut function);
        pass::optimize(&mut function);
        function
    }))
}

pub fn required(name: &str) -> &'static Function {
    routine(name).unwrap_or_else(|| panic!("shaders/ lacks the routine {name}"))
}

pub fn is_outlined(name: &str) -> bool {
    name.starts_with("__zrt_outlined_") && ROUTINES.contains_key(name)
}

pub fn is_subroutine(name: &str) -> bool {
    name.starts_with("__zrt_sub_")
}

/// A routine that is too long to inline, and too short to be worth a stage: a texture lookup. It
/// takes and gives words, uses no frame, calls nothing, and is the same for all programs.
pub fn subroutine(name: &str) -> Option<&'static Function> {
    let Routine { finished, .. } = ROUTINES.get(name).filter(|_| is_subroutine(name))?;
    Some(finished.get_or_init(|| {
        let mut function = required(name).clone();
        link_routines(&mut function, Options::default());
        primitives::replace(&mut function, &primitives::Context::FRAMELESS);
        finish(&mut function);
        function
    }))
}

pub fn call_for_approximations(function: &mut Function) {
    for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
        let name = match inst.op {
            Op::Float(Float::Sin, _) => "__zrt_sin",
            Op::Float(Float::Cos, _) => "__zrt_cos",
            Op::Float(Float::Exp2, _) => "__zrt_exp2",
            Op::Float(Float::Log2, _) => "__zrt_log2",
            _ => continue,
        };
        inst.op = Op::Call(name.into());
    }
}
