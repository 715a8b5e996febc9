//! Bad PTX names its line and its cause.

use ptx::limit;
use ptx::lower::module;

use crate::support::{HEADER, assert_fails, wrapped};

#[test]
fn a_report_shows_the_place() {
    let error = module(wrapped("\tmov.u32 %r0, %q1; // why").as_bytes()).unwrap_err();
    let expected = "\
line 5: `%q1` is not declared
  --> PTX:5:15
  |
5 |  mov.u32 %r0, %q1; // why
  |               ^^^";
    assert_eq!(error, ptx::Error::InvalidSource(expected.into()));
}

#[test]
fn a_report_is_short_and_printable_however_long_the_line() {
    let values = "1, ".repeat(100_000);
    for fault in ["\x1b[2J".to_owned(), "9".repeat(100_000)] {
        let text = format!("{HEADER}.global .b8 t[] = {{{values}{fault}, {values}1}};");
        let message = module(text.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with("line 4: expected a number"), "{message}");
        assert!(message.len() < 1000 && !message.contains('\x1b'), "{message}");
    }
}

#[test]
fn bad_statements() {
    for (body, cause) in [
        ("frob.u32 %r0, 1;", "unknown instruction `frob`"),
        ("add.u32.twice %r0, 1, 1;", "`add` does not take `.twice`"),
        ("add.u32 %r0, 1;", "`add.u32` takes 3 operands, not 2"),
        ("add %r0, 1, 1;", "`add` does not have the types"),
        ("mul.u32 %r0, 1, 1;", "`mul.u32` needs one of .lo, .hi, .wide"),
        ("add.u64 %l0, %r0, 1;", "`%r0` has 32 bits where `add.u64` needs 64"),
        ("@%r0 ret;", "`%r0` has 32 bits where `ret` needs 1"),
        ("mov.u32 %r4, 1;", "`%r4` is not declared"),
        ("mov.u32 scratch, 1;", "`scratch` is not a register"),
        ("mov.u64 %l0, 18446744073709551616;", "expected a number of at most 64 bits"),
        ("ld.v2.u32 %r0, [%l0];", "`ld.v2.u32` moves 2 values, not 1"),
        ("mov.u32 %r0, 1/0;", "`/` is not defined for these constants"),
        ("mov.u64 %l0, %l1[2];", "`%l1` is not an array"),
        ("vadd.u32.u32.u32 %r0, %r1.h2, 1;", "`vadd.u32.u32.u32` has an operand with an invalid"),
        ("vadd4.u32.u32.u32 %r0, %r1.b9, 1, 1;", "`.b9` is not a valid selector"),
        ("bra nowhere;", "`nowhere` is not declared"),
        ("{ inner: } bra inner;", "`inner` is not declared"),
        ("a: a: bra a;", "`a` is defined twice"),
        ("call test, (%r0);", "`test` is called as [B32] -> [] but declared as [] -> []"),
        ("call %l0, (%r0);", "`call` needs a function, or a register and a prototype"),
        ("mov.u32 %r0, 1 ret;", "expected `;`, found `ret`"),
        ("/* ret;", "expected an instruction, found a comment that never ends"),
        (".local .align 3 .b8 x;", "the alignment is no power of two"),
        (".reg .v2 .f32 x;", "vector registers are not supported"),
    ] {
        assert_fails(module(wrapped(body).as_bytes()), &format!("line 5: {cause}"));
    }
}

#[test]
fn bad_modules() {
    assert_fails(module(b""), "line 1: expected PTX, which starts with `.version`");
    assert_fails(module(b"\xff\xfe.\0v\0"), "line 1: expected PTX");
    assert_fails(
        module(HEADER.replace("64", "32").as_bytes()),
        "line 3: expected 64-bit addresses",
    );
    for (text, cause) in [
        (".entry f() { ret;", "expected an instruction, found the end of the text"),
        (".global .u8 x[2] = {1, 2, 3};", "too many values for `x`"),
        (".global .u8 x[2][1] = {{1, 2}};", "too many values for `x`"),
        (".global .u32 x = x;", "an address needs 64 bits"),
        (".global .u8 x[4] = {0xFF(x)};", "an address does not fit into `x`"),
        (".global .u64 x = y;", "`y` is not declared"),
        (".global .q8 x;", "unknown type `.q8`"),
        (".global .u8 x; .func x() {}", "`x` is defined twice"),
        (".local .u8 x;", "`x` must be declared in a function"),
    ] {
        assert_fails(module(format!("{HEADER}{text}").as_bytes()), &format!("line 4: {cause}"));
    }
}

#[test]
fn limits() {
    let nested = |depth| "{".repeat(depth) + &"}".repeat(depth);
    let negations = |count| format!("mov.u32 %r0, {}1;", "-".repeat(count));
    let registers = |count| format!(".reg .b32 %many<{count}>;");
    let parameter = |size| format!(".param .b8 p[{size}];");
    let local = |size| format!(".local .b8 l[{size}];");
    let globals = |size| format!(".global .b8 a[1]; .global .b8 b[{size}];");
    let dimensions = |count| format!(".local .b8 l{};", "[1]".repeat(count));
    for (allowed, refused) in [
        (nested(limit::NESTING - 1), nested(limit::NESTING)),
        (negations(limit::NESTING), negations(limit::NESTING + 1)),
        (dimensions(limit::NESTING), dimensions(limit::NESTING + 1)),
        (registers(limit::REGISTERS), registers(limit::REGISTERS + 1)),
        (parameter(limit::PARAMETER_SIZE), parameter(limit::PARAMETER_SIZE + 1)),
        (local(limit::LOCAL_SIZE - 32), local(limit::LOCAL_SIZE - 31)),
        (globals(limit::DATA_SIZE - 1), globals(limit::DATA_SIZE)),
    ] {
        module(wrapped(&allowed).as_bytes()).unwrap();
        assert_fails(module(wrapped(&refused).as_bytes()), "past the limit");
    }
    let product = ".global .b64 x[1073741824][1073741824];";
    let calls = parameter(limit::PARAMETER_SIZE) + &"call f, (p);".repeat(1000);
    for body in [product, &calls] {
        assert_fails(module(wrapped(body).as_bytes()), "past the limit");
    }
    assert_fails(module(&vec![0; limit::SOURCE_SIZE + 1]), "past the limit");
}
