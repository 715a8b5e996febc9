//! What the tests share.

use std::sync::LazyLock;

use ptx::interpret::{Interpreter, Sandbox};
use ptx::ir::{self, Module};

pub const HEADER: &str = ".version 6.4\n.target sm_75\n.address_size 64\n";
const REGISTERS: &str = ".reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>; .reg .b64 %l<4>; \
    .reg .f32 %f<4>; .reg .f64 %d<4>; .local .align 16 .b8 scratch[32];";

pub static ARITHMETIC: LazyLock<Module> = LazyLock::new(|| {
    let (_, text) = shaders::MODULES.iter().find(|(name, _)| *name == "arithmetic").unwrap();
    ptx::lower::library(text.as_bytes()).unwrap()
});

/// A function `test` with this body, which is on line 5, and some registers and memory.
pub fn wrapped(body: &str) -> String {
    format!("{HEADER}.func test() {{ {REGISTERS}\n{body}\n}}")
}

/// Verified, and with the arithmetic routines.
pub fn lowered(text: impl AsRef<[u8]>) -> Module {
    let mut module = ptx::lower::module(text.as_ref()).unwrap_or_else(|error| panic!("{error}"));
    module.functions.values().for_each(|function| ir::verify(function).unwrap());
    module.functions.extend(ARITHMETIC.functions.clone());
    module
}

/// A function `test` with three arguments in `%a`, `%b` and `%c`, that returns `%out`.
pub fn operation(body: &str, [argument_bits, result_bits]: [u32; 2]) -> Module {
    let (result, argument) = (format!(".reg .b{result_bits}"), format!(".reg .b{argument_bits}"));
    let parameters = format!("{argument} %a, {argument} %b, {argument} %c");
    lowered(format!("{HEADER}.func ({result} %out) test({parameters}) {{ {body} }}"))
}

pub fn interpreter(module: &Module) -> Interpreter<'_> {
    Interpreter::new(module, Sandbox::default(), ()).unwrap()
}

pub fn run(module: &Module, name: &str, args: &[u64]) -> Vec<u64> {
    interpreter(module).run(&module.functions[name], args).unwrap()
}

#[track_caller]
pub fn assert_fails<T>(result: ptx::Result<T>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(message.contains(words), "{words:?} is not in:\n{message}");
}
