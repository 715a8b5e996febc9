//! Errors that are reported only if a program or a kernel reaches the function that has them.

use indexmap::IndexMap;

use crate::Result;
use crate::ir::Name;
use crate::parse::Fault;

#[derive(Default)]
pub struct DeferredErrors {
    /// The inputs that `faults` point into. Rendering is linear in their size, so it is lazy.
    sources: Vec<String>,
    faults: IndexMap<Name, Fault>,
}

impl DeferredErrors {
    pub(super) fn new(sources: Vec<String>, faults: IndexMap<Name, Fault>) -> Self {
        if faults.is_empty() { Self::default() } else { DeferredErrors { sources, faults } }
    }

    /// Fails if `name` is a function that could not be lowered.
    pub fn check_function(&self, name: &str) -> Result<()> {
        let Some(fault) = self.faults.get(name) else { return Ok(()) };
        Err(fault.render(&self.sources.iter().map(AsRef::as_ref).collect::<Vec<_>>()))
    }
}
