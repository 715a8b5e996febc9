//! Programs, and the parsed code that they share.

use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock};

use ptx::ir::Op;
use ptx::program::VariableKind::{Attribute, Semantic};
use ptx::program::{BuiltIn, Module};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use crate::Result;

slotmap::new_key_type! { pub(crate) struct CodeKey; }

/// The hash of a module's PTX inputs.
pub(crate) type Digest = [u8; 32];

pub struct Program {
    pub(crate) code: CodeKey,
    /// 0 until the application asks for it.
    pub(crate) id: u32,
}

/// A function of a module. All programs that were made from it share its kernels.
pub(crate) struct Code {
    pub program: ptx::program::Program,
    /// What the application called the function.
    pub name: String,
    /// `None` for our own code.
    pub module: Option<Digest>,
    pub has_attributes: bool,
    /// Itself, or through a callable.
    pub may_read_attributes: bool,
    pub ends_any_ray: bool,
    has_effects: OnceLock<bool>,
    /// Indices into the program's variables, for those that the host can set.
    by_name: FxHashMap<CString, u32>,
    users: usize,
}

impl Code {
    fn new(program: ptx::program::Program, name: &str, module: Option<Digest>) -> Self {
        let by_name = (program.variables().iter().zip(0..))
            .filter(|(variable, _)| !matches!(variable.kind, Attribute(_) | Semantic(_)))
            .filter_map(|(variable, index)| Some((CString::new(&*variable.name).ok()?, index)))
            .collect();
        let has_attributes =
            program.variables().iter().any(|variable| matches!(variable.kind, Attribute(_)));
        let may_read_attributes = has_attributes
            || (program.functions().flat_map(|function| function.insts()))
                .any(|inst| inst.op == Op::CallIndirect);
        let has_effects = OnceLock::new();
        Code {
            ends_any_ray: program.ends_any_ray(),
            program,
            name: name.into(),
            module,
            has_attributes,
            may_read_attributes,
            has_effects,
            by_name,
            users: 0,
        }
    }

    pub fn has_effects(&self) -> bool {
        *self.has_effects.get_or_init(|| self.program.has_effects())
    }

    pub fn variable_index(&self, name: &CStr) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    pub fn settable(&self) -> impl ExactSizeIterator<Item = (&CStr, u32)> {
        self.by_name.iter().map(|(name, &index)| (name.as_c_str(), index))
    }
}

struct Parsed {
    module: Arc<Module>,
    functions: FxHashMap<String, CodeKey>,
}

/// Keeps each module once, for as long as a program uses it.
pub(crate) struct Library {
    modules: FxHashMap<Digest, Parsed>,
    /// The module that was last asked for with each total length of text. Applications pass the same
    /// text for thousands of programs, and comparing it is several times faster than hashing it.
    latest: FxHashMap<usize, Digest>,
    pub codes: SlotMap<CodeKey, Code>,
    /// For each variable name that the host can set, the number of codes that use it.
    variable_use_counts: FxHashMap<CString, usize>,
    built_in: [CodeKey; BuiltIn::ALL.len()],
}

impl Default for Library {
    fn default() -> Self {
        let mut codes = SlotMap::default();
        let built_in =
            BuiltIn::ALL.map(|it| codes.insert(Code::new(it.program(), it.name(), None)));
        let (modules, latest, variable_use_counts) = Default::default();
        Library { modules, latest, codes, variable_use_counts, built_in }
    }
}

impl Library {
    pub fn built_in(&self, program: BuiltIn) -> CodeKey {
        self.built_in[program as usize]
    }

    /// Whether any program, attached or not, uses a variable with this name.
    pub fn uses_variable(&self, name: &CStr) -> bool {
        self.variable_use_counts.contains_key(name)
    }

    /// Finds or parses a function, and counts one more user of it.
    pub fn acquire(&mut self, sources: &[&[u8]], name: &str) -> Result<CodeKey> {
        let length = sources.iter().map(|source| source.len()).sum();
        let is_same = |digest: &Digest| {
            self.modules[digest]
                .module
                .sources()
                .iter()
                .map(|source| &**source)
                .eq(sources.iter().copied())
        };
        let known = self.latest.get(&length).copied().filter(is_same);
        let digest = known.unwrap_or_else(|| Module::hash_of(sources));
        let parsed = self.modules.get(&digest);
        if let Some(&key) = parsed.and_then(|parsed| parsed.functions.get(name)) {
            self.latest.insert(length, digest);
            return Ok(self.share(key));
        }
        let module = match parsed {
            Some(parsed) => parsed.module.clone(),
            None => Arc::new(Module::parse(sources)?),
        };
        let program = ptx::program::Program::new(module.clone(), name)?;
        let key = self.codes.insert(Code::new(program, name, Some(digest)));
        for (name, _) in self.codes[key].settable() {
            *self.variable_use_counts.entry(name.into()).or_default() += 1;
        }
        let new = || Parsed { module, functions: FxHashMap::default() };
        self.latest.insert(length, digest);
        self.modules.entry(digest).or_insert_with(new).functions.insert(name.into(), key);
        Ok(self.share(key))
    }

    pub fn share(&mut self, key: CodeKey) -> CodeKey {
        self.codes[key].users += 1;
        key
    }

    /// Counts one user less. Gives the module's digest if that was its last.
    pub fn release(&mut self, key: CodeKey) -> Option<Digest> {
        self.codes[key].users -= 1;
        if self.codes[key].users > 0 {
            return None;
        }
        let code = self.codes.remove(key)?;
        for (name, _) in code.settable() {
            match self.variable_use_counts.get_mut(name) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.variable_use_counts.remove(name)),
            }
        }
        let digest = code.module?;
        let functions = &mut self.modules.get_mut(&digest)?.functions;
        functions.remove(&code.name);
        if !functions.is_empty() {
            return None;
        }
        let module = self.modules.remove(&digest)?.module;
        self.latest.remove(&module.sources().iter().map(|source| source.len()).sum());
        Some(digest)
    }
}
