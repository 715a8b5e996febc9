//! Brings the many spellings of CUDA's instructions to those that have a routine.

use shaders::abi::outside;

use super::matches::expand_match;
use crate::ir::{Access, Builder, Function, Inst, Op, Type, Value};
use crate::kernel::rewrite::rewrite;
use crate::lower::CUDA_PREFIX;

pub fn normalize(function: &mut Function) {
    rewrite(function, |builder, inst| {
        let Op::Call(name) = inst.op.clone() else { return None };
        let mut words: Vec<&str> = name.strip_prefix(CUDA_PREFIX)?.split('_').collect();
        match words[0] {
            "bar" | "barrier" => {
                words[0] = "bar";
                words.retain(|word| !matches!(*word, "aligned" | "cta"));
                // The count of threads, which may be left out, comes before the predicate.
                if words.contains(&"red") && inst.args.len() == 2 {
                    inst.args.insert(1, builder.constant(Type::B32, 0));
                }
            }
            // A warp is always together.
            "shfl" | "vote" => words.retain(|word| *word != "sync"),
            "match" => return expand_match(builder, inst, &words),
            "suld" | "sust" => return access_surface(builder, inst, &words),
            _ => return None,
        }
        inst.op = Op::Call(format!("{CUDA_PREFIX}{}", words.join("_")).into());
        None
    });
}

/// Gives `None` for a form that we lack, which is refused later.
fn access_surface(builder: &mut Builder, inst: &Inst, words: &[&str]) -> Option<Vec<Value>> {
    fn pick<T: Copy>(words: &[&str], choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(word, _)| words.contains(word)).map(|&(_, choice)| choice)
    }
    // How many coordinates there are, and which of them x, y and z are. A layer comes first.
    let geometries = [
        ("1d", (1, [Some(0), None, None])),
        ("2d", (2, [Some(0), Some(1), None])),
        ("3d", (4, [Some(0), Some(1), Some(2)])),
        ("a1d", (2, [Some(1), None, Some(0)])),
        ("a2d", (4, [Some(1), Some(2), Some(0)])),
    ];
    let (coordinate_count, axes) = pick(words, &geometries)?;
    let types = [("b8", Type::B8), ("b16", Type::B16), ("b32", Type::B32), ("b64", Type::B64)];
    let ty = pick(words, &types).filter(|_| words.contains(&"b"))?;
    let count = pick(words, &[("v2", 2), ("v4", 4)]).unwrap_or(1);
    let modes = [("trap", outside::TRAP), ("clamp", outside::CLAMP), ("zero", outside::ZERO)];
    let (mode, is_store) = (pick(words, &modes)?, words[0] == "sust");
    let (&surface, operands) = inst.args.split_first()?;
    let (coordinates, values) = operands.split_at_checked(coordinate_count)?;
    if (values.len(), inst.results.len()) != if is_store { (count, 0) } else { (0, count) } {
        return None;
    }

    let zero = builder.constant(Type::B32, 0);
    let place = axes.map(|axis| axis.map_or(zero, |axis: usize| coordinates[axis]));
    let mut args: Vec<Value> =
        [surface].into_iter().chain(place).map(|arg| builder.resize(arg, Type::B32)).collect();
    let constants = [ty.bytes() * count as u32, mode, is_store.into()];
    args.extend(constants.map(|word| builder.constant(Type::B32, word.into())));
    let address = builder.call("__zrt_surface_address", &args, &[Type::B64])[0];
    if is_store {
        let values: Vec<Value> = values.iter().map(|&value| builder.resize(value, ty)).collect();
        builder.store(address, 0, &values);
        return Some(Vec::new());
    }
    let loaded = builder.inst(Op::Load(Access::default()), &[address], &vec![ty; count]);
    let results = loaded.into_iter().zip(&inst.results);
    Some(results.map(|(value, &to)| builder.resize(value, builder.type_of(to))).collect())
}
