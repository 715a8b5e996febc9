//! One function of a module, with all that it can reach.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;

use super::mangle::host_name;
use super::{Module, Semantic, Variable, VariableKind, uses};
use crate::ir::{self, Name};
use crate::{Error, Result, limit};

/// Equal to another if it is the same function of the same text.
#[derive(Clone)]
pub struct Program(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    module: Arc<Module>,
    function: Name,
    reachable: Vec<Name>,
    variables: Vec<Variable>,
    uses_data: bool,
    may_trace_into_global: bool,
}

impl Program {
    /// `name` is the function's, mangled or not.
    pub fn new(module: Arc<Module>, name: &str) -> Result<Program> {
        let function = module.find(name)?.name.clone();
        let found = uses::reachable(module.ir(), &function);
        found.iter().try_for_each(|name| module.errors.check_function(name))?;
        let is_data = |name: &str| module.data().offset_of(name).is_some();
        let globals = found.iter().filter_map(|&name| module.ir().globals.get_key_value(name));
        for (name, global) in globals {
            let is_unset = |(_, target): &&(u32, Name)| !(is_data(name) && is_data(target));
            if let Some((_, target)) = global.relocations.iter().find(is_unset) {
                return Err(Error::InvalidSource(format!(
                    "`{}` starts as the address of `{}`; only plain data may point to plain data",
                    host_name(name),
                    host_name(target)
                )));
            }
        }
        let variables: Vec<Variable> = (module.variables().iter())
            .filter(|variable| found.contains(&variable.symbol))
            .cloned()
            .collect();
        check_sizes(&variables)?;
        let uses_data = found.iter().any(|name| is_data(name));
        let payload = VariableKind::Semantic(Semantic::Payload);
        let payloads: Vec<_> = variables.iter().filter(|it| it.kind == payload).collect();
        let is_payload = |name: &Name| payloads.iter().any(|it| it.symbol == *name);
        let may_trace_into_global = !(found.iter())
            .filter_map(|&name| module.ir().functions.get(name))
            .all(|function| uses::traces_own_memory(function, &is_payload));
        let reachable = found.into_iter().cloned().collect();
        let inner =
            Inner { module, function, reachable, variables, uses_data, may_trace_into_global };
        Ok(Program(Arc::new(inner)).with_hidden_shapes())
    }

    /// Unoptimised code passes its buffers through calls and locals, which hides their shapes.
    fn with_hidden_shapes(mut self) -> Program {
        if self.variables().iter().any(Variable::has_unknown_shape) {
            // A program that cannot be inlined is refused when it is attached.
            let inlined = crate::kernel::inlined(&self).unwrap_or_default();
            let uses = uses::BufferUses::new(&inlined);
            for Variable { symbol, kind, .. } in &mut Arc::make_mut(&mut self.0).variables {
                if let (VariableKind::Buffer { dimensions, element_size }, Some(found)) =
                    (kind, uses.shape(symbol, true))
                {
                    [*dimensions, *element_size] =
                        [dimensions.or(found[0]), element_size.or(found[1])];
                }
            }
        }
        self
    }

    /// `functions` replace all that the program can run.
    pub(crate) fn with_functions(&self, functions: IndexMap<Name, ir::Function>) -> Program {
        let module = Arc::new(self.0.module.with_functions(functions));
        Program(Arc::new(Inner { module, ..Inner::clone(&self.0) }))
    }

    pub fn module(&self) -> &Arc<Module> {
        &self.0.module
    }

    pub fn function(&self) -> &Name {
        &self.0.function
    }

    /// What the application calls it.
    pub fn name(&self) -> String {
        host_name(self.function())
    }

    /// The functions with a body that the program can run, its own first.
    pub fn functions(&self) -> impl Iterator<Item = &ir::Function> {
        self.0.reachable.iter().filter_map(|name| self.0.module.ir().functions.get(name))
    }

    /// Only those that the program can reach. Attributes come last, sorted by name.
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// Whether it needs the module's [`Data`](super::Data).
    pub fn uses_data(&self) -> bool {
        self.0.uses_data
    }

    /// Whether it may give a trace a payload that lies in a buffer.
    pub fn may_trace_into_global(&self) -> bool {
        self.0.may_trace_into_global
    }

    /// Whether it may do more than to set attributes, if no exception is enabled.
    pub fn has_effects(&self) -> bool {
        let is_attribute = |symbol: &Name| {
            let mut variables = self.variables().iter();
            variables
                .any(|it| it.symbol == *symbol && matches!(it.kind, VariableKind::Attribute(_)))
        };
        self.functions()
            .any(|function| uses::has_effects(self.0.module.ir(), function, is_attribute))
    }

    /// Whether, as an any-hit program, it always terminates the ray and never looks at the hit.
    pub fn ends_any_ray(&self) -> bool {
        use Semantic::{CurrentRay, IntersectionDistance};
        use VariableKind::Attribute;
        let shows_hit = |it: &Variable| {
            matches!(
                it.kind,
                Attribute(_) | VariableKind::Semantic(CurrentRay | IntersectionDistance)
            )
        };
        !self.variables().iter().any(shows_hit) && self.functions().all(uses::only_terminates)
    }

    /// Whether it is a `.func`, not an `.entry`.
    pub fn is_callable(&self) -> bool {
        !self.0.module.ir().functions[self.function()].is_entry
    }

    /// Whether, as a bounds program, it has a parameter between the primitive and the result.
    pub fn takes_motion_step(&self) -> bool {
        self.0.module.ir().functions[self.function()].params().len() == 3
    }

    fn identity(&self) -> ([u8; 32], &Name) {
        (self.0.module.hash(), self.function())
    }
}

fn check_sizes(variables: &[Variable]) -> Result<()> {
    let (mut attributes, mut plain) = (0, 0);
    for Variable { name, kind, size, .. } in variables {
        let (size, most, what) = match kind {
            VariableKind::Attribute(_) => {
                attributes += size;
                (attributes, limit::ATTRIBUTE_SIZE, "the attributes of a program")
            }
            VariableKind::Plain => {
                plain += size;
                (plain, limit::DATA_SIZE, "the variables of a program")
            }
            VariableKind::Semantic(_) => {
                (*size, limit::SEMANTIC_SIZE, "a payload or other semantic")
            }
            _ => continue,
        };
        if size > most {
            let problem = format!("`{name}` is past the limit of {most} bytes for {what}");
            return Err(Error::InvalidSource(problem));
        }
    }
    Ok(())
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} of {:?}", self.function(), self.module())
    }
}
