//! Each pass has a file of cases, with blank lines between them. A case is a function, a line `=>`,
//! and what the pass makes of it. A case that ends without them must be left alone.
//!
//! `PTX_UPDATE_CASES=1` writes what the passes give into the files.

use ptx::ir::{Function, verify};
use ptx::pass;

/// `pass` also gets the functions of the file's other cases.
fn check(name: &str, pass: impl Fn(&mut Function, &[Function])) {
    let path = format!("{}/tests/passes/cases/{name}.ir", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let cases: Vec<&str> = text.trim_end().split("\n\n").collect();
    let inputs = cases.iter().map(|&case| case.split_once("\n=>\n").map_or(case, |parts| parts.0));
    let functions: Vec<Function> = inputs.clone().map(|input| input.parse().unwrap()).collect();
    let actual: Vec<String> = (inputs.zip(&functions))
        .map(|(input, before)| {
            let mut after = before.clone();
            pass(&mut after, &functions);
            assert_eq!(verify(&after), Ok(()));
            match after.to_string() {
                same if same == before.to_string() => input.to_owned(),
                changed => format!("{input}\n=>\n{}", changed.trim_end()),
            }
        })
        .collect();
    if std::env::var_os("PTX_UPDATE_CASES").is_some() {
        return std::fs::write(path, actual.join("\n\n") + "\n").unwrap();
    }
    for (actual, expected) in actual.iter().zip(cases) {
        assert!(actual == expected, "expected\n{expected}\n\nbut got\n{actual}");
    }
}

#[test]
fn build_ssa() {
    check("build_ssa", |function, _| pass::build_ssa(function));
}

#[test]
fn inline_calls() {
    check("inline_calls", |function, all| {
        pass::inline_calls(function, |name| all.iter().find(|callee| callee.name == *name));
    });
}

#[test]
fn simplify() {
    check("simplify_values", |function, _| pass::simplify(function));
    check("simplify_flow", |function, _| pass::simplify(function));
}

#[test]
fn promote_slots() {
    check("promote_slots", |function, _| {
        if pass::promote_slots(function) {
            pass::simplify(function);
        }
    });
}

#[test]
fn combine_accesses() {
    check("combine_accesses", |function, _| {
        pass::combine_accesses(function);
        pass::simplify(function);
    });
}

#[test]
fn make_reducible() {
    check("make_reducible", |function, _| pass::make_reducible(function));
}

#[test]
fn close_loops() {
    check("close_loops", |function, _| pass::close_loops(function));
}

#[test]
fn hoist_invariants() {
    check("hoist_invariants", |function, _| {
        pass::hoist_invariants(function);
        pass::simplify(function);
    });
}
