//! The text form, and the verifier.

use ptx::ir::Function;

use crate::machine::random_functions;

#[test]
fn what_is_written_is_read_back() {
    for function in random_functions() {
        assert_eq!(function.to_string().parse(), Ok(function));
    }
}

#[test]
fn faults_are_named() {
    let cases = [
        ("v1: b32 = frobnicate v0", "line 3: `frobnicate` is not an operation"),
        ("v1: b33 = const 0", "line 3: `b33` is unexpected"),
        ("v1: b32 = load", "line 3: the line ends too early"),
        ("jump block99999999999", "line 3: expected `block` with a number below"),
        ("v1: b64 = add v0, v0", "`v1: b64 = add v0, v0` is ill-typed"),
        ("v1: b8 = const 256", "is ill-typed"),
        ("v1: b32 = load +0 v0", "is ill-typed"),
        ("v1: b32 = get var0", "is ill-typed"),
        ("v1: b32 = add v0, v7", "there is no v7"),
        ("v0: b32 = const 0", "v0 is defined twice"),
        ("v1: b32 = add v0, v1", "block0 uses v1 where it may not be defined"),
        ("return v0", "`return v0` is ill-typed"),
        ("jump block0(v0)", "block0 leads to the entry"),
        ("jump block1", "there is no block1"),
        ("jump block1(v0) \n block1:", "`jump block1(v0)` is ill-typed"),
        ("branch v0, block1, block1 \n block1:", "is ill-typed"),
        (
            "v1: b1 = equal v0, v0 \n branch v1, block1(v0), block2 \n\
             block1(v2: b32): \n jump block2 \n block2: \n call g v2",
            "block2 uses v2 where it may not be defined",
        ),
    ];
    for (body, expected) in cases {
        let error =
            format!("function f\nblock0(v0: b32):\n{body}").parse::<Function>().unwrap_err();
        assert!(error.contains(expected), "{body}: {error}");
    }
}
