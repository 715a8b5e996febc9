//! Transformations that keep a function's meaning, and know nothing of OptiX or of a device.

mod build_ssa;
mod close_loops;
mod combine_accesses;
mod edit;
mod hoist_invariants;
mod inline_calls;
mod make_reducible;
mod promote_slots;
mod simplify;

pub use build_ssa::build_ssa;
pub use close_loops::close_loops;
pub use combine_accesses::combine_accesses;
pub use hoist_invariants::hoist_invariants;
pub use inline_calls::inline_calls;
pub use make_reducible::make_reducible;
pub use promote_slots::promote_slots;
pub use simplify::simplify;

use crate::ir::Function;

/// Each round frees the slots whose addresses were kept in the slots of the round before.
const MAX_PROMOTION_ROUNDS: usize = 8;

/// Runs the passes that make a function smaller and faster, in an order that suits them.
pub fn optimize(function: &mut Function) {
    simplify(function);
    for _ in 0..MAX_PROMOTION_ROUNDS {
        if !promote_slots(function) {
            break;
        }
        simplify(function);
    }
    combine_accesses(function);
    simplify(function);
}
