//! Any bytes give an error or valid IR.

#![no_main]

use std::sync::Arc;

use ptx::program::{Kind, Module, Program};

/// Declarations for the cases of `instructions.txt`.
const START: &str = ".version 6.4\n.func test() { .reg .pred %p<4>; .reg .b16 %h<4>; \
    .reg .b32 %r<4>; .reg .b64 %l<4>; .reg .f32 %f<4>; .reg .f64 %d<4>; \
    .local .align 16 .b8 scratch[32];\n";
/// Parts the inputs that are linked.
const SEPARATOR: u8 = 1;

fn sow() {
    let cases = include_str!("../../../../ptx/tests/front/instructions.txt").lines();
    let cases = cases.filter_map(|line| line.split_once(" => ")).map(|it| format!("{};", it.0));
    let linked = fuzz::MODULES[..2].join(&char::from(SEPARATOR).to_string());
    fuzz::sow(cases.chain(fuzz::MODULES.map(String::from)).chain([linked]));
}

fn parse(inputs: &[&[u8]]) {
    let Ok(module) = Module::parse(inputs).map(Arc::new) else { return };
    for function in module.ir().functions.values() {
        ptx::ir::verify(function).unwrap();
        let program = Program::new(module.clone(), &function.name);
        program.and_then(|program| program.check_role(Kind::Bindless.into())).ok();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |text: &[u8]| {
    // Most inputs are bare statements, so that mutations fall on instructions.
    if text.windows(8).any(|word| word == b".version") {
        parse(&text.split(|&byte| byte == SEPARATOR).collect::<Vec<_>>());
    } else {
        parse(&[&[START.as_bytes(), text, b"\n}"].concat()]);
    }
});
