//! Several inputs make one module.

use ptx::ir::Module;

use crate::support::{HEADER, assert_fails, run};

fn linked(inputs: [&str; 2]) -> ptx::Result<Module> {
    let [first, second] = inputs.map(|input| format!("{HEADER}{input}"));
    ptx::lower::linked(&[first.as_bytes(), second.as_bytes()])
}

fn constant(linkage: &str, value: u32) -> String {
    format!("{linkage} .func (.reg .b32 r) f() {{ mov.b32 r, {value}; }}")
}

#[test]
fn external_symbols_are_shared_and_private_ones_are_not() {
    let first = ".global .u32 own = 1; .extern .global .u32 both; .extern .func (.reg .b32 r) f();
        .visible .func (.reg .b32 a, .reg .b32 b, .reg .b32 c) test() {
            ld.u32 a, [own]; ld.u32 b, [both]; call (c), f; }";
    let second = ".global .u32 own = 2; .visible .global .u32 both = 3;
        .visible .func (.reg .b32 r) f() { ld.u32 r, [own]; }";
    assert_eq!(run(&linked([first, second]).unwrap(), "test", &[]), [1, 3, 2]);
}

#[test]
fn a_weak_definition_gives_way() {
    let (weak, other, strong) =
        (constant(".weak", 1), constant(".weak", 2), constant(".visible", 3));
    for (inputs, kept) in [([&weak, &other], 1), ([&weak, &strong], 3), ([&strong, &weak], 3)] {
        assert_eq!(run(&linked(inputs.map(String::as_str)).unwrap(), "f", &[]), [kept]);
    }
}

#[test]
fn only_equal_globals_may_be_defined_twice() {
    let global = ".visible .global .u8 g[2] = {1, 0};";
    assert_eq!(linked([global, ".visible .global .u8 g[2] = {1};"]).unwrap().globals.len(), 1);
    assert_fails(linked([global, ".visible .global .u8 g[2];"]), "`g` is defined twice");
    assert_fails(linked([&constant(".visible", 1), &constant(".visible", 1)]), "PTX 2:4:");
}

#[test]
fn a_call_must_fit_the_definition_in_another_input() {
    let caller = ".extern .func f(); .func test() { call f; }";
    assert_fails(linked([caller, &constant(".visible", 1)]), "but declared as [] -> [B32]");
    assert_fails(linked([&constant(".visible", 1), caller]), "but declared as [] -> [B32]");
}
