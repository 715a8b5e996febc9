//! Passes keep the meaning of random functions, and give the form that they promise.

use ptx::analysis::{Cfg, Dominators, Loops};
use ptx::ir::{Block, Builder, Function, Op, Terminator, Type, verify};
use ptx::pass::*;

use crate::machine::{random_functions, run};

/// Compares with the original after each pass, and then lets `check` look at the result.
fn preserves_meaning(passes: &[fn(&mut Function)], check: impl Fn(&Function)) {
    for mut function in random_functions() {
        let outcomes = |function: &Function| [0, 1, 2, 3].map(|thread| run(function, thread));
        let expected = outcomes(&function);
        for (index, pass) in passes.iter().enumerate() {
            let before = function.clone();
            pass(&mut function);
            let context = || format!("pass {index} made\n{function}\nof\n{before}");
            assert_eq!(verify(&function), Ok(()), "{}", context());
            assert!(outcomes(&function) == expected, "{}", context());
            assert!(is_reducible(&function) || !is_reducible(&before), "{}", context());
        }
        check(&function);
    }
}

fn is_reducible(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    Dominators::new(&cfg).is_reducible(&cfg)
}

fn assert_ssa(function: &Function) {
    assert!(!function.insts().any(|inst| matches!(inst.op, Op::Get(_) | Op::Set(_))), "{function}");
}

fn assert_loop_closed(function: &Function) {
    assert!(is_reducible(function), "{function}");
    let (cfg, homes) = (Cfg::new(function), function.homes());
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for &block in &cfg.order {
        for value in function.blocks[block].uses() {
            assert!(!loops.leaves(homes[value], block), "{value} in {block} of\n{function}");
        }
    }
}

fn promote(function: &mut Function) {
    promote_slots(function);
}

/// Makes the function call its old self.
fn wrap_and_inline(function: &mut Function) {
    let callee = std::mem::replace(function, Function::new("wrapper".into()));
    function.results = callee.results.clone();
    let mut builder = Builder::new(function, Block::ENTRY);
    let params = [Type::B64, Type::B32].map(|ty| builder.param(Block::ENTRY, ty));
    let words = builder.repack(&params, &[Type::B32; 3]);
    let halves = builder.call(callee.name.clone(), &words, &[Type::B32; 2]);
    let results = builder.repack(&halves, &callee.results);
    builder.end(Terminator::Return(results));
    inline_calls(function, |_| Some(&callee));
}

#[test]
fn ssa_is_built_and_inlined() {
    preserves_meaning(&[build_ssa], assert_ssa);
    preserves_meaning(&[wrap_and_inline], assert_ssa);
}

#[test]
fn passes_work_on_unsimplified_functions() {
    preserves_meaning(
        &[make_reducible, combine_accesses, promote, close_loops],
        assert_loop_closed,
    );
    preserves_meaning(&[build_ssa, make_reducible, combine_accesses], assert_ssa);
}

#[test]
fn the_whole_sequence() {
    let passes = [
        simplify,
        promote,
        simplify,
        combine_accesses,
        optimize,
        make_reducible,
        simplify,
        close_loops,
    ];
    preserves_meaning(&passes, assert_loop_closed);
}

#[test]
fn invariants_are_hoisted() {
    let passes = [build_ssa, make_reducible, hoist_invariants, optimize, hoist_invariants];
    preserves_meaning(&passes, assert_ssa);
}

#[test]
fn some_functions_are_irreducible() {
    assert!(random_functions().any(|function| !is_reducible(&function)));
}
