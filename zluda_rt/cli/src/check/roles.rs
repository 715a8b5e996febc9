//! What each function of a module can run as.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use ptx::ir::{Name, Op};
use ptx::kernel::compute::{self, Kernel, Processor};
use ptx::program::{Kind, Layout, Module, Program, Role, VariableKind};
use zluda_rt_gpu::{KernelSource, programs_of};

/// The kinds in the order in which they are tried, each with its name.
const ENTRIES: [(Kind, &str); 9] = [
    (Kind::ClosestHit, "closest hit"),
    (Kind::RayGeneration, "ray generation"),
    (Kind::Miss, "miss"),
    (Kind::AnyHit, "any hit"),
    (Kind::Intersection, "intersection"),
    (Kind::Bounds, "bounds"),
    (Kind::Attribute, "attribute"),
    (Kind::Exception, "exception"),
    (Kind::Visit, "visit"),
];

pub struct Usage {
    pub roles: Vec<&'static str>,
    /// `None` for a function that only CUDA can run.
    pub source: Option<KernelSource>,
}

impl Usage {
    fn for_cuda(role: &'static str) -> Self {
        Usage { roles: vec![role], source: None }
    }
}

/// Returns the name of each function, with its usage or the reason why it cannot run.
pub fn classify_functions(module: &Arc<Module>) -> Vec<(String, Result<Usage>)> {
    let cuda_module = LazyCell::new(|| match module.sources() {
        [text] => compute::Module::parse(text),
        _ => Err(ptx::Error::InvalidSource("CUDA kernels cannot be linked; omit --link".into())),
    });
    let mut cuda_callees: HashSet<Name> = HashSet::new();
    let mut classify = |symbol: &Name| {
        let program = Program::new(module.clone(), symbol)?;
        let optix_error = match find_optix_roles(program.clone()) {
            Ok((source, roles)) => return Ok(Usage { roles, source: Some(source) }),
            Err(error) if program.is_callable() || uses_optix(&program) => return Err(error),
            Err(error) => error,
        };
        let cuda_module = cuda_module.as_ref().map_err(Clone::clone);
        match cuda_module.and_then(|module| Kernel::new(module, symbol, Processor::Cpu)) {
            Ok(_) => {
                cuda_callees.extend(program.functions().map(|function| function.name.clone()));
                Ok(Usage::for_cuda("CUDA kernel"))
            }
            // An entry without parameters is more likely meant for OptiX.
            Err(_) if module.ir().functions[symbol].params().is_empty() => Err(optix_error),
            Err(cuda_error) => Err(cuda_error.into()),
        }
    };
    let usages: Vec<_> = module.ir().functions.keys().map(&mut classify).collect();
    (module.program_names().zip(usages))
        .map(|((name, function), usage)| match usage {
            Err(_) if cuda_callees.contains(&function.name) => {
                (name, Ok(Usage::for_cuda("CUDA device function")))
            }
            usage => (name, usage),
        })
        .collect()
}

/// Texture references and their lookups do not count, since CUDA has them too.
fn uses_optix(program: &Program) -> bool {
    let mut insts = program.functions().flat_map(|function| function.insts());
    insts.any(|inst| matches!(&inst.op, Op::Call(name) if compute::is_optix_intrinsic(name)))
        || program.variables().iter().any(|variable| {
            !matches!(variable.kind, VariableKind::Sampler | VariableKind::Buffer { .. })
        })
}

/// Makes a kernel of the function in the first role that suits it, and names all that do.
fn find_optix_roles(program: Program) -> Result<(KernelSource, Vec<&'static str>)> {
    let roles: Vec<(Role, &str)> = if program.is_callable() {
        let bound = ENTRIES.map(|(kind, _)| (Role { kind, is_bound: true }, "bound callable"));
        [(Kind::Bindless.into(), "bindless callable")].into_iter().chain(bound).collect()
    } else {
        ENTRIES.map(|(kind, name)| (kind.into(), name)).into()
    };
    let (suited, errors): (Vec<_>, Vec<_>) = (roles.into_iter())
        .map(|(role, name)| (role, name, program.check_role(role).err()))
        .partition(|(.., error)| error.is_none());
    let Some(&(role, ..)) = suited.first() else {
        // The parameters tell which roles were meant, so an error about them comes last.
        let errors = errors.into_iter().filter_map(|(.., error)| error);
        let error = errors.min_by_key(|error| error.to_string().contains("which takes"));
        return Err(error.context("no role")?.into());
    };
    let layout = Layout::new(program.variables(), role, |_| ptx::program::Sharing::NEVER_SET);
    let source = KernelSource { program, role, layout, shared: 0, checked: true };
    programs_of(std::slice::from_ref(&source))?;
    let mut names: Vec<&str> = suited.iter().map(|(_, name, _)| *name).collect();
    names.dedup();
    Ok((source, names))
}
