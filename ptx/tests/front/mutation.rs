//! Damaged PTX gives an error or valid IR, and never a panic.

use std::sync::Arc;

use fastrand::Rng;
use ptx::program::{Kind, Module, Program};

use crate::support::wrapped;
use crate::syntax::SAMPLE;

/// Words, each with the dot before it, and single characters.
fn pieces(text: &str) -> Vec<&str> {
    let is_inner = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%".contains(byte);
    let continues = |a: &u8, b: &u8| (is_inner(a) || *a == b'.') && is_inner(b);
    text.as_bytes().chunk_by(continues).map(|piece| str::from_utf8(piece).unwrap()).collect()
}

/// Replaces a piece by one of its kind more often than not, so that much gets past the parser.
fn mutated(rng: &mut Rng, text: &str, pool: &[&str]) -> String {
    let mut pieces = pieces(text);
    let kind = |piece: &str| piece.chars().next().filter(|c| !c.is_alphanumeric() && *c != '%');
    for _ in 0..rng.usize(1..=2) {
        let at = rng.usize(..pieces.len());
        let action = rng.u8(..8);
        let mut candidates = std::iter::repeat_with(|| pool[rng.usize(..pool.len())]).take(100);
        match action {
            0 => pieces[at] = "",
            1 => pieces.splice(at..at, candidates.next()).for_each(drop),
            _ => pieces[at] = candidates.find(|c| kind(c) == kind(pieces[at])).unwrap_or("\u{e9}"),
        }
    }
    pieces.concat()
}

fn is_accepted(text: &str) -> bool {
    let outcome = std::panic::catch_unwind(|| match Module::parse(&[text.as_bytes()]) {
        Ok(module) => {
            let module = Arc::new(module);
            for function in module.ir().functions.values() {
                ptx::ir::verify(function).unwrap();
                let program = Program::new(module.clone(), &function.name);
                program.and_then(|program| program.check_role(Kind::Bindless.into())).ok();
            }
            // This also reports the errors that `Module::parse` defers.
            let errors = ptx::lower::module(text.as_bytes()).err();
            errors
                .inspect(|error| assert!(error.to_string().starts_with("line "), "{error}"))
                .is_none()
        }
        Err(error) => {
            assert!(error.to_string().starts_with("line "), "{error}");
            false
        }
    });
    outcome.unwrap_or_else(|_| panic!("the input was:\n{text}"))
}

#[test]
fn damaged_instructions_and_modules() {
    let cases = include_str!("instructions.txt").lines().filter_map(|line| line.split_once(" => "));
    let cases: Vec<String> = cases.map(|(code, _)| format!("{code};")).collect();
    let mut pool: Vec<&str> = cases.iter().flat_map(|case| pieces(case)).collect();
    pool.extend(pieces(SAMPLE));
    let (mut rng, mut accepted, rounds) = (Rng::with_seed(1), 0, 10_000);
    for round in 0..rounds {
        let text = match round % 10 {
            0 => mutated(&mut rng, SAMPLE, &pool),
            _ => wrapped(&mutated(&mut rng, &cases[round / 10 % cases.len()], &pool)),
        };
        accepted += usize::from(is_accepted(&text));
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn a_module_cut_off_anywhere() {
    let start = SAMPLE.find(".visible .entry").unwrap();
    let inside = start + 1..SAMPLE.find("}\n.file").unwrap() + 1;
    for end in (0..SAMPLE.len()).step_by(3) {
        assert!(!(is_accepted(&SAMPLE[..end]) && inside.contains(&end)), "cut at {end}");
    }
}
