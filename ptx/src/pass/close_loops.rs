//! Puts a function in loop-closed form.

use super::build_ssa::{build_ssa, build_ssa_with};
use super::edit::{add_preheaders, clear_unreachable, demote};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::ir::Function;

/// Makes each value that is defined in a loop leave it only as an argument of an exit edge, which
/// is where a lane's own last value can be kept. The function must be reducible. `simplify` undoes
/// this.
pub fn close_loops(function: &mut Function) {
    build_ssa(function);
    let (cfg, loops) = find_loops(function);
    if loops.headers.is_empty() {
        return;
    }
    clear_unreachable(function, &cfg);
    // A new parameter of a header would be a value of that loop, and need closing in its turn.
    add_preheaders(function, &cfg, |entries, header| {
        entries.len() > 1 || loops.leaves(entries[0], header)
    });

    let (cfg, loops) = find_loops(function);
    let homes = demote(function, |home, user| loops.leaves(home, user));
    let is_exit = |variable, block| {
        let mut left = cfg.predecessors(block).iter().flat_map(|&from| loops.left(from, block));
        homes[variable].is_some_and(|home| left.any(|header| loops.contains(header, home)))
    };
    build_ssa_with(function, Some(&is_exit));
}

fn find_loops(function: &Function) -> (Cfg, Loops) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    (cfg, loops)
}
