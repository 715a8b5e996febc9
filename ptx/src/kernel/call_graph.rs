//! The functions of a module that one of them reaches.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::ir::{Function, Module, Name, Op};

/// An edge for each call. `follows` is given each callee's name, the line of the call and the
/// module's function of that name, and gives the function to go on with.
pub fn call_graph<'a>(
    module: &'a Module,
    root: &'a str,
    follows: impl Fn(&Name, u32, Option<&'a Function>) -> Result<Option<&'a Function>>,
) -> Result<DiGraph<&'a Function, ()>> {
    let mut graph = DiGraph::new();
    let mut nodes = FxHashMap::from_iter([(root, graph.add_node(&module.functions[root]))]);
    let mut next = 0;
    while next < graph.node_count() {
        let caller = NodeIndex::new(next);
        next += 1;
        let function: &Function = graph[caller];
        for inst in function.insts() {
            if let Op::Call(name) = &inst.op
                && let Some(callee) = follows(name, inst.line, module.functions.get(name))?
            {
                let callee = *nodes.entry(name).or_insert_with(|| graph.add_node(callee));
                graph.add_edge(caller, callee, ());
            }
        }
    }
    Ok(graph)
}
