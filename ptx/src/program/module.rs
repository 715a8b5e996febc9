//! A parsed module.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::mangle::host_name;
use super::{Data, Variable, metadata, uses};
use crate::ir::{self, GlobalKind, Name, Op};
use crate::lower::{self, CUDA_PREFIX, DeferredErrors, source_name};
use crate::{Error, Result};

pub struct Module {
    hash: [u8; 32],
    sources: Arc<[Box<[u8]>]>,
    ir: ir::Module,
    pub(super) errors: DeferredErrors,
    variables: Vec<Variable>,
    data: Data,
}

impl Module {
    /// Several inputs link by the rules of C.
    pub fn parse(sources: &[&[u8]]) -> Result<Module> {
        let (mut ir, errors) = lower::link_deferring_errors(sources)?;
        replace_exits_with_traps(&mut ir);
        let used: FxHashSet<&Name> = uses::all_symbols(&ir).collect();
        let variables = metadata::variables(&ir, &used)?;
        let symbols: FxHashSet<&Name> = variables.iter().map(|variable| &variable.symbol).collect();
        let data: Vec<_> = (ir.globals.iter())
            .filter(|(_, global)| global.kind != GlobalKind::Shared)
            .filter(|(name, _)| used.contains(name) && !symbols.contains(name))
            .collect();
        let data = Data::new(&data)?;
        let (hash, sources) =
            (Self::hash_of(sources), sources.iter().map(|&it| it.into()).collect());
        Ok(Module { hash, sources, ir, errors, variables, data })
    }

    /// The same globals with other code, under another hash.
    pub(super) fn with_functions(&self, functions: IndexMap<Name, ir::Function>) -> Module {
        Module {
            hash: blake3::hash(&self.hash).into(),
            sources: self.sources.clone(),
            ir: ir::Module { functions, globals: self.ir.globals.clone(), ..Default::default() },
            errors: DeferredErrors::default(),
            variables: self.variables.clone(),
            data: self.data.clone(),
        }
    }

    /// The inputs that it was parsed from.
    pub fn sources(&self) -> &[Box<[u8]>] {
        &self.sources
    }

    /// The hash that these inputs' module has, for finding it without parsing them again.
    pub fn hash_of(sources: &[&[u8]]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for source in sources {
            hasher.update(&(source.len() as u64).to_le_bytes()).update(source);
        }
        hasher.finalize().into()
    }

    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// Its functions still have their variables: `build_ssa` has not run.
    pub fn ir(&self) -> &ir::Module {
        &self.ir
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// All that are declared, whether or not a function uses them.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The name by which the host asks for each function, and the function.
    pub fn program_names(&self) -> impl Iterator<Item = (String, &ir::Function)> {
        self.ir.functions.values().map(|function| (host_name(&function.name), function))
    }

    /// Of functions with one name, an entry is meant before any other.
    pub(super) fn find(&self, name: &str) -> Result<&ir::Function> {
        if let Some(function) = self.ir.functions.get(name) {
            return Ok(function);
        }
        let mut found: Vec<_> = (self.program_names())
            .filter(|(known, function)| known == name || source_name(&function.name) == name)
            .map(|(_, function)| function)
            .collect();
        if found.iter().any(|function| function.is_entry) {
            found.retain(|function| function.is_entry);
        }
        match found[..] {
            [function] => Ok(function),
            [] => Err(Error::InvalidSource(format!(
                "{}; if it is a callable program, compile with -rdc=true, without which NVRTC \
                 and nvcc remove functions that no entry calls",
                Error::NoSuchProgram(name.to_owned())
            ))),
            [first, second, ..] => Err(Error::InvalidSource(format!(
                "`{name}` could be `{}` or `{}`; ask for one of these names",
                first.name, second.name
            ))),
        }
    }
}

/// clang marks unreachable code with `exit`, so a program's callees may contain it.
fn replace_exits_with_traps(module: &mut ir::Module) {
    let exit = Op::Call(format!("{CUDA_PREFIX}exit").into());
    let blocks = module.functions.values_mut().flat_map(|function| function.blocks.values_mut());
    for inst in blocks.flat_map(|block| &mut block.insts).filter(|inst| inst.op == exit) {
        inst.op = Op::Call("__zrt_trap".into());
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Module({:.8})", blake3::Hash::from(self.hash).to_hex().as_str())
    }
}
