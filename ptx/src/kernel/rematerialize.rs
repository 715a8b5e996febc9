//! Computes values again where that is cheaper than saving them across a suspension.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Cfg, Dominators, Loops, Regions};
use crate::ir::{Function, Input, Inst, Op, Region, Value};

/// In vector operations: enough for a load from the frame and an address made from it.
const BUDGET: u32 = 9;
const LOAD_COST: u32 = 4;
/// A value that all threads share is worth much more, because a saved one is no longer uniform.
const MOST_INSTRUCTIONS: u32 = 64;

#[derive(Clone, Copy, Default)]
struct Cost {
    /// 0 for a value that all threads share.
    vector: u32,
    instructions: u32,
}

/// Gives each block that uses one of `values` its own copy of the computation, if that is cheap.
pub fn rematerialize(function: &mut Function, values: &FxHashSet<Value>) {
    let (recipes, homes) = (recipes(function), function.homes());
    for block in function.blocks.keys() {
        let mut copier = Copier { recipes: &recipes, copies: FxHashMap::default(), insts: vec![] };
        let mut data = std::mem::take(&mut function.blocks[block]);
        let mut renew = |copier: &mut Copier, value: &mut Value| {
            if values.contains(value) && homes[*value] != block && recipes.contains_key(value) {
                *value = copier.copy(function, *value);
            }
        };
        for mut inst in std::mem::take(&mut data.insts) {
            inst.args.iter_mut().for_each(|arg| renew(&mut copier, arg));
            copier.insts.push(inst);
        }
        data.end.uses_mut().for_each(|value| renew(&mut copier, value));
        data.insts = copier.insts;
        function.blocks[block] = data;
    }
    remove_unused(function);
}

/// Does so for the values that are used after the loop that defines them. Lanes leave a loop at
/// different times, so such a value would otherwise count as varying, and cost a blend each round.
pub fn rematerialize_after_loops(function: &mut Function) {
    let (cfg, homes) = (Cfg::new(function), function.homes());
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let leaving = cfg.order.iter().flat_map(|&block| {
        let (loops, homes) = (&loops, &homes);
        function.blocks[block].uses().filter(move |&value| loops.leaves(homes[value], block))
    });
    let leaving = leaving.collect();
    rematerialize(function, &leaving);
}

/// Drops the originals of what was rematerialised, which would keep their arguments alive. Unlike
/// `simplify`, it does not merge the copies again.
fn remove_unused(function: &mut Function) {
    let mut used: FxHashSet<Value> =
        function.blocks.values().flat_map(|block| block.end.uses()).collect();
    for &block in Cfg::new(function).order.iter().rev() {
        let insts = &mut function.blocks[block].insts;
        insts.reverse();
        insts.retain(|inst| {
            let is_needed =
                !inst.op.is_removable() || inst.results.iter().any(|result| used.contains(result));
            if is_needed {
                used.extend(&inst.args);
            }
            is_needed
        });
        insts.reverse();
    }
}

/// The instruction that defines each cheap value.
fn recipes(function: &Function) -> FxHashMap<Value, Inst> {
    let regions = Regions::new(function);
    let mut costs: SecondaryMap<Value, Option<Cost>> = SecondaryMap::new();
    let mut recipes = FxHashMap::default();
    for inst in Cfg::new(function).order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let own = match inst.op {
            Op::Load(access)
                if !access.volatile && regions.of(inst.args[0]) == Some(Region::Constant) =>
            {
                LOAD_COST
            }
            Op::Within(_) => 0,
            _ if inst.op.is_pure() => 1,
            _ => continue,
        };
        let args = inst.args.iter().try_fold(Cost::default(), |sum, &arg| {
            let Cost { vector, instructions } = costs[arg]?;
            Some(Cost {
                vector: sum.vector + vector,
                instructions: sum.instructions + instructions,
            })
        });
        let Some(mut cost) = args else { continue };
        if cost.vector > 0
            || matches!(inst.op, Op::Input(Input::Frame) | Op::SlotAddress(_) | Op::Address(_))
        {
            cost.vector += own;
        }
        cost.instructions += 1;
        if cost.vector <= BUDGET && cost.instructions <= MOST_INSTRUCTIONS {
            for &result in &inst.results {
                costs[result] = Some(cost);
                recipes.insert(result, inst.clone());
            }
        }
    }
    recipes
}

struct Copier<'a> {
    recipes: &'a FxHashMap<Value, Inst>,
    copies: FxHashMap<Value, Value>,
    insts: Vec<Inst>,
}

impl Copier<'_> {
    /// Recurses at most `MOST_INSTRUCTIONS` deep.
    fn copy(&mut self, function: &mut Function, value: Value) -> Value {
        if !self.copies.contains_key(&value) {
            let mut inst = self.recipes[&value].clone();
            for arg in &mut inst.args {
                *arg = self.copy(function, *arg);
            }
            for result in &mut inst.results {
                let copy = function.values.push(function.values[*result]);
                self.copies.insert(std::mem::replace(result, copy), copy);
            }
            self.insts.push(inst);
        }
        self.copies[&value]
    }
}
