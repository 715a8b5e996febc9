//! Gives every loop a single entry, without copying code.

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::edit::{EntryConstants, clear_unreachable};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Builder, Compare, Edge, Function, Terminator, Type, Value};

/// Past this many nested dispatchers, one dispatcher takes all edges to the entries. That is slower
/// to run, but the entries need no further ones, which keeps the growth linear.
const MAX_NESTING: u32 = 4;

/// Puts a dispatcher before each loop with several entries: a new header that is told by a
/// parameter where to go on. Edges from outside go through it, and so do the loop's edges to its
/// first entry. Its other edges stay, so an iteration still takes one trip round the loop.
pub fn make_reducible(function: &mut Function) {
    let cfg = Cfg::new(function);
    if Dominators::new(&cfg).is_reducible(&cfg) {
        return;
    }
    clear_unreachable(function, &cfg);
    let mut constants = EntryConstants::default();
    // Sets of blocks that are entered only at their first, and the dispatchers around each.
    let mut bodies = vec![(cfg.order, 0)];
    while let Some((body, nesting)) = bodies.pop() {
        for cycle in find_cycles(function, body) {
            if cycle.entries.len() == 1 {
                bodies.push((cycle.blocks, nesting));
                continue;
            }
            let mut blocks = dispatch(function, &mut constants, &cycle, nesting >= MAX_NESTING);
            blocks.extend(cycle.blocks);
            bodies.push((blocks, nesting + 1));
        }
    }
    constants.define(function);
}

/// A strongly connected component.
struct Cycle {
    /// The first is also the first entry.
    blocks: Vec<Block>,
    entries: Vec<Block>,
    /// The edges into the component, each by its source and its index there.
    entry_edges: Vec<(Block, usize)>,
}

/// The cycles of `body` that avoid its first block, by Kosaraju's algorithm.
fn find_cycles(function: &Function, body: Vec<Block>) -> Vec<Cycle> {
    let body: IndexSet<Block, FxBuildHasher> = body.into_iter().collect();
    let block_of = |node: Block| body[node.index()];
    let graph = Cfg::from_successors(|node| {
        let targets = function.blocks[block_of(node)].end.targets();
        targets.filter_map(|to| body.get_index_of(&to)).filter(|&index| index != 0).map(Block::new)
    });

    let mut cycles = Vec::new();
    let mut roots = SecondaryMap::<Block, Option<Block>>::new();
    for &root in &graph.order {
        let (mut nodes, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if roots[node].is_none() {
                roots[node] = Some(root);
                nodes.push(node);
                pending.extend(graph.predecessors(node));
            }
        }
        if nodes.len() < 2 {
            continue;
        }
        nodes.sort_by_key(|&node| graph.position(node));
        let blocks = nodes.iter().map(|&node| block_of(node)).collect();
        let mut cycle = Cycle { blocks, entries: Vec::new(), entry_edges: Vec::new() };
        for node in nodes {
            let (target, edge_count) = (block_of(node), cycle.entry_edges.len());
            for sources in graph.predecessors(node).chunk_by(Block::eq) {
                if roots[sources[0]] != Some(root) {
                    let source = block_of(sources[0]);
                    cycle.entry_edges.extend(edges_to(function, source, |to| to == target));
                }
            }
            if cycle.entry_edges.len() > edge_count {
                cycle.entries.push(target);
            }
        }
        cycles.push(cycle);
    }
    cycles
}

fn edges_to(
    function: &Function,
    source: Block,
    picks: impl Fn(Block) -> bool,
) -> impl Iterator<Item = (Block, usize)> {
    let targets = function.blocks[source].end.targets().enumerate();
    targets.filter(move |&(_, target)| picks(target)).map(move |(index, _)| (source, index))
}

/// Builds the dispatcher and gives its blocks, the header first.
fn dispatch(
    function: &mut Function,
    constants: &mut EntryConstants,
    cycle: &Cycle,
    takes_all: bool,
) -> Vec<Block> {
    let mut builder = Builder::new(function, Block::ENTRY);
    let blocks: Vec<Block> = cycle.entries[1..].iter().map(|_| builder.new_block()).collect();
    let selector = builder.param(blocks[0], Type::B32);
    let places = share_params(&mut builder, blocks[0], &cycle.entries);
    let params = builder.function.blocks[blocks[0]].params.clone();
    let edge_to = |number: usize| Edge {
        target: cycle.entries[number],
        args: places[number].iter().map(|&place| params[place]).collect(),
    };
    for (number, &block) in blocks.iter().enumerate() {
        builder.block = block;
        let constant = constants.get(builder.function, Type::B32, number as u64);
        let is_chosen = builder.compare(Compare::Equal, selector, constant);
        let rest = blocks.get(number + 1).map_or_else(|| edge_to(number + 1), |&next| next.into());
        builder.end(Terminator::Branch(is_chosen, [edge_to(number), rest]));
    }

    let numbers: FxHashMap<Block, usize> = cycle.entries.iter().copied().zip(0..).collect();
    let is_taken = |to| numbers.get(&to).is_some_and(|&number| takes_all || number == 0);
    let mut edges = cycle.entry_edges.clone();
    edges.extend(cycle.blocks.iter().flat_map(|&source| edges_to(function, source, is_taken)));
    let zeros: Vec<Value> =
        params.iter().map(|&param| constants.get(function, function.values[param], 0)).collect();
    for (source, index) in edges {
        let edge = &function.blocks[source].end.edges()[index];
        let (number, mut args) = (numbers[&edge.target], zeros.clone());
        places[number].iter().zip(&edge.args).for_each(|(&place, &arg)| args[place] = arg);
        args[0] = constants.get(function, Type::B32, number as u64);
        function.blocks[source].end.edges_mut()[index] = Edge { target: blocks[0], args };
    }
    blocks
}

/// Gives `header` enough parameters to carry those of any one entry, and tells which carry which.
fn share_params(builder: &mut Builder, header: Block, entries: &[Block]) -> Vec<Vec<usize>> {
    // The index of the header's n-th parameter of a type.
    let mut places = FxHashMap::<(Type, usize), usize>::default();
    let mut place_params = |entry: Block| {
        let mut counts = FxHashMap::<Type, usize>::default();
        let params = builder.function.blocks[entry].params.clone();
        let place = |param| {
            let ty = builder.type_of(param);
            let count = counts.entry(ty).or_default();
            *count += 1;
            *places.entry((ty, *count)).or_insert_with(|| {
                builder.param(header, ty);
                builder.function.blocks[header].params.len() - 1
            })
        };
        params.into_iter().map(place).collect()
    };
    entries.iter().map(|&entry| place_params(entry)).collect()
}
