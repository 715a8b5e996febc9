//! Folds, shares and removes operations, and tidies the control flow.

mod arithmetic;
mod compact;
mod conditions;
mod conversions;
mod dead_code;
mod expressions;
mod flow;
mod known_bits;
mod params;
mod rewrite;
mod thread_jumps;

use super::build_ssa;
use crate::ir::Function;

/// A round is linear, and real programs settle in a few.
const MAX_ROUNDS: usize = 12;

/// Also replaces variables by values, cuts off what follows a `Leave`, and numbers blocks, values
/// and slots in order of appearance. Operations without arguments move to the entry block. A
/// reducible function stays reducible.
pub fn simplify(function: &mut Function) {
    build_ssa(function);
    flow::merge_blocks(function);
    params::remove_redundant(function);
    for _ in 0..MAX_ROUNDS {
        let mut changed = rewrite::rewrite(function);
        dead_code::remove(function);
        changed |= params::remove_redundant(function);
        changed |= flow::skip_empty_blocks(function);
        changed |= flow::merge_blocks(function);
        changed |= thread_jumps::thread_jumps(function);
        if !changed {
            break;
        }
    }
    compact::compact(function);
}
