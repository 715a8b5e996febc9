//! Inlines all that a kernel calls.

use petgraph::algo::toposort;

use super::{Module, Processor, unsupported};
use crate::ir::Function;
use crate::kernel::call_graph::call_graph;
use crate::kernel::library;
use crate::lower::IS_LOCAL;
use crate::{Error, Result, pass};

/// The most instructions that a kernel can have, with a copy of its callee for each call.
const MAX_INSTRUCTIONS: usize = 1 << 20;

/// The kernel, with the application's functions in place.
pub fn inline_callees(module: &Module, name: &str) -> Result<Function> {
    let Module { ir: module, errors, .. } = module;
    let graph = call_graph(module, name, |name, line, callee| {
        errors.check_function(name)?;
        if callee.is_none() && is_optix_intrinsic(name) {
            return Err(unsupported(line, format_args!("OptiX's `{name}`")));
        }
        Ok(callee)
    })?;
    let callers_first = toposort(&graph, None).map_err(|cycle| {
        let function = graph[cycle.node_id()];
        let line = function.insts().map(|inst| inst.line).find(|&line| line > 0);
        unsupported(line.unwrap_or(0), format_args!("the recursion of `{}`", function.name))
    })?;
    let mut sizes = vec![0; graph.node_count()];
    for &node in callers_first.iter().rev() {
        let callees: usize = graph.neighbors(node).map(|callee| sizes[callee.index()]).sum();
        sizes[node.index()] = 1 + graph[node].insts().count() + callees;
        if sizes[node.index()] > MAX_INSTRUCTIONS {
            return Err(Error::InvalidSource(format!(
                "with its calls inlined, `{name}` is past the limit of {MAX_INSTRUCTIONS} instructions"
            )));
        }
    }
    let mut function = module.functions[name].clone();
    pass::build_ssa(&mut function);
    pass::inline_calls(&mut function, |callee| module.functions.get(callee));
    Ok(function)
}

pub fn inline_routines(function: &mut Function, processor: Processor) {
    let inline = |function: &mut Function| {
        pass::inline_calls(function, |name| {
            library::routine(match &**name {
                "__zrt_trap" => "__zrt_kernel_trap",
                "__assertfail" => "__zrt_kernel_assertion",
                // `bind_slots` replaces it; the routine is for OptiX programs.
                IS_LOCAL => return None,
                name => name,
            })
        });
    };
    inline(function);
    if processor == Processor::Cpu {
        library::call_for_approximations(function);
        inline(function);
    }
}

/// Texture lookups do not count, because `tex` in a kernel is lowered to them too.
pub fn is_optix_intrinsic(name: &str) -> bool {
    name.starts_with("_rt_") && !name.starts_with("_rt_texture_get_")
}
