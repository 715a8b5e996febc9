//! The application's functions that a program reaches, and which of them are inlined.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::call_graph::call_graph;
use super::rewrite::rewrite;
use super::{invalid, library};
use crate::ir::{Function, Inst, Name, Op};
use crate::program::{Kind, Program, Role};
use crate::{Result, pass, watch};

/// A function is called, not inlined, if its further copies would add more instructions than this.
const COPY_BUDGET: usize = 2_000;
/// One this small is inlined at any number of places: the call would be as long.
const ALWAYS_INLINED: usize = 150;

struct Source {
    /// With the functions that it inlines already in place, unless it is large and has one caller.
    function: Function,
    /// About how many instructions it has with all of those in place.
    size: usize,
    is_outlined: bool,
}

pub struct Sources<'a> {
    program: &'a Program,
    role: Role,
    functions: FxHashMap<Name, Source>,
}

impl<'a> Sources<'a> {
    pub fn new(program: &'a Program, role: Role) -> Result<Self> {
        let graph = callees_of(program)?;
        let mut sources = Sources { program, role, functions: FxHashMap::default() };
        // Callees come before their callers.
        for component in kosaraju_scc(&graph) {
            for &node in &component {
                let mut function = graph[node].clone();
                pass::build_ssa(&mut function);
                let calls = graph.edges_directed(node, petgraph::Incoming).count();
                let is_recursive = component.len() > 1 || graph.contains_edge(node, node);
                // Its caller then inlines the callees too, so a chain is not copied at every link.
                if is_recursive || calls != 1 || sources.size_of(&function) <= COPY_BUDGET {
                    sources.inline_callees(&mut function);
                }
                pass::optimize(&mut function);
                let size = sources.size_of(&function);
                let is_outlined = is_recursive
                    || (size > ALWAYS_INLINED && size * calls.saturating_sub(1) > COPY_BUDGET);
                let source = Source { function, size, is_outlined };
                sources.functions.insert(source.function.name.clone(), source);
            }
        }
        Ok(sources)
    }

    fn size_of(&self, function: &Function) -> usize {
        let size =
            |inst: &Inst| match &inst.op {
                Op::Call(name) if let Some(callee) = self.functions.get(name) => {
                    if callee.is_outlined { ALWAYS_INLINED } else { callee.size }
                }
                _ => 1,
            };
        function.insts().map(size).sum()
    }

    fn inline_callees(&self, function: &mut Function) {
        pass::inline_calls(function, |name| {
            let source = self.functions.get(name)?;
            (!source.is_outlined).then_some(&source.function)
        });
    }

    pub fn function(&self, name: &Name) -> Option<&Function> {
        self.functions.get(name).map(|source| &source.function)
    }

    /// Whether code of the application's runs in frames other than the program's own.
    pub fn has_callees(&self) -> bool {
        self.functions.values().any(|source| {
            source.is_outlined || source.function.insts().any(|inst| inst.op == Op::CallIndirect)
        })
    }

    /// The program, inside the routine that runs a program of its kind.
    pub fn outermost(&self) -> Function {
        let body = &self.functions[self.program.function()].function;
        let runner = match self.role.kind {
            Kind::Bindless => None,
            _ if self.role.is_bound => None,
            Kind::RayGeneration | Kind::Exception => Some("__zrt_run_and_end"),
            Kind::ClosestHit | Kind::Miss => Some("__zrt_run_and_return"),
            Kind::Bounds => Some("__zrt_run_bounds"),
            Kind::Intersection => Some("__zrt_run_intersection"),
            Kind::TriangleCandidate => Some("__zrt_run_triangle_candidate"),
            Kind::Attribute => Some("__zrt_run_attribute"),
            Kind::AnyHit => Some("__zrt_run_any_hit"),
            Kind::Visit => Some("__zrt_run_visit"),
        };
        let mut function = runner.map_or(body, |name| library::required(name)).clone();
        if self.role.kind == Kind::Bounds && !self.program.takes_motion_step() {
            rewrite(&mut function, |_, inst| {
                if inst.op == Op::Call("__zrt_program_with_box".into()) {
                    inst.args.remove(1);
                }
                None
            });
        }
        pass::inline_calls(&mut function, |name| name.starts_with("__zrt_program").then_some(body));
        // A recursive call to the program is to a function of its own, with another name.
        function.name = format!("{} as {:?}", body.name, self.role.kind).into();
        function
    }
}

/// The program's functions, optimised and with their callees in place.
pub fn inlined(program: &Program) -> Result<Vec<Function>> {
    let sources = Sources::new(program, Kind::Bindless.into())?;
    Ok(sources.functions.into_values().map(|source| source.function).collect())
}

fn callees_of(program: &Program) -> Result<DiGraph<&Function, ()>> {
    call_graph(program.module().ir(), program.function(), |name, line, callee| match callee {
        _ if library::routine(name).is_some() || **name == *watch::HOOK => Ok(None),
        None => Err(invalid(line, format!("`{name}` is not defined"))),
        callee => Ok(callee),
    })
}
