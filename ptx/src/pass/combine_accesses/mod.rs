//! Makes fewer and wider memory accesses.
//!
//! An access whose address differs between lanes costs about as much for 16 bytes as for 4, and far
//! more than any arithmetic that takes its words apart.

mod forward;
mod loads;
mod memory;
mod stores;

use super::edit::clear_unreachable;
use crate::analysis::Cfg;
use crate::ir::Function;
use forward::{UnchangedStores, forward};
use memory::Memory;

/// Reuses what was loaded or stored before, drops the stores that have no effect, and joins the
/// word accesses at neighbouring offsets of one address. Expects offsets as `simplify` folds them,
/// and leaves conversions for it to fold.
///
/// A load from `Region::Constant` may read any word of the 16-byte rows, counted from its address,
/// that it touches.
pub fn combine_accesses(function: &mut Function) {
    let cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    // Dropping a store before the merge could split a run of words in two.
    forward(function, &cfg, &Memory::new(function), UnchangedStores::Keep);
    loads::merge_constant_rows(function, &cfg, &Memory::new(function));
    loads::merge_neighbours(function, &cfg, &Memory::new(function));
    let memory = Memory::new(function);
    stores::merge_neighbours(function, &cfg, &memory);
    forward(function, &cfg, &memory, UnchangedStores::Drop);
}
