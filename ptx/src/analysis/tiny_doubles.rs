//! Which `f64` operations can meet or make a denormal.
//!
//! A processor that flushes `f32` denormals flushes those of `f64` too. Most doubles in programs
//! come from a literal such as `1.0` beside floats, and stay far above that range.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Cfg;
use crate::ir::{Atomic, Convert, Float, Function, Inst, Op, Type, Value};

/// Unless a double is zero, infinite or NaN, its size lies between these two powers of two.
#[derive(Clone, Copy)]
struct Exponents(i32, i32);

const DIGITS: i32 = f64::MANTISSA_DIGITS as i32;
const OF_FLOATS: Exponents = Exponents(f32::MIN_EXP - f32::MANTISSA_DIGITS as i32, f32::MAX_EXP);
const OF_INTEGERS: Exponents = Exponents(0, 64);

impl Exponents {
    fn union(self, other: Self) -> Self {
        Exponents(self.0.min(other.0), self.1.max(other.1))
    }

    /// A sum is a multiple of its terms' last digits.
    fn sum(self, other: Self) -> Self {
        let Exponents(low, high) = self.union(other);
        Exponents(low - DIGITS, high + 1)
    }

    fn product(self, other: Self) -> Self {
        Exponents(self.0 + other.0, self.1 + other.1)
    }

    fn if_normal(self) -> Option<Self> {
        (self.0 >= f64::MIN_EXP).then_some(Exponents(self.0, self.1.min(f64::MAX_EXP)))
    }
}

/// Gives the results of those operations.
pub fn tiny_doubles(function: &Function) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    let cfg = Cfg::new(function);
    // `None` may be anything. So is what comes round a loop, because it has not been seen yet.
    let mut known = SecondaryMap::<Value, Option<Exponents>>::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            let args = cfg.incoming(function, block).map(|(_, edge)| known[edge.args[index]]);
            known[param] = args.reduce(|a, b| Some(a?.union(b?))).flatten();
        }
        for inst in &data.insts {
            let Some(&result) = inst.results.first() else { continue };
            known[result] = exponents(function, inst, |index| known[inst.args[index]]);
            let is_safe = match inst.op {
                Op::Float(Float::Neg | Float::Abs, _) => continue,
                Op::Float(..) => known[result].is_some(),
                Op::FloatCompare(..) => inst.args.iter().all(|&arg| known[arg].is_some()),
                Op::Atomic(Atomic::FloatAdd) => false,
                _ => continue,
            };
            if !is_safe && inst.args.last().is_some_and(|&arg| function.values[arg] == Type::B64) {
                found.insert(result);
            }
        }
    }
    found
}

fn exponents(
    function: &Function,
    inst: &Inst,
    arg: impl Fn(usize) -> Option<Exponents>,
) -> Option<Exponents> {
    if function.values[inst.results[0]] != Type::B64 {
        return None;
    }
    let exponents = match inst.op {
        Op::Const(bits) => match f64::from_bits(bits).abs() {
            size if size == 0.0 || !size.is_finite() => Exponents(0, 0),
            size => Exponents(size.log2() as i32 - 1, size.log2() as i32 + 1),
        },
        Op::Convert(Convert::FloatToFloat) => OF_FLOATS,
        Op::Convert(Convert::SignedToFloat | Convert::UnsignedToFloat) => OF_INTEGERS,
        Op::Select => arg(1)?.union(arg(2)?),
        Op::Float(op, _) => match op {
            Float::Add | Float::Sub => arg(0)?.sum(arg(1)?),
            Float::Mul => arg(0)?.product(arg(1)?),
            Float::Div => arg(0)?.product(Exponents(-arg(1)?.1, -arg(1)?.0)),
            // The product is not rounded, and so has twice the digits.
            Float::MulAdd => arg(0)?.product(arg(1)?).product(Exponents(-DIGITS, 0)).sum(arg(2)?),
            Float::Min | Float::Max => arg(0)?.union(arg(1)?),
            Float::Neg | Float::Abs => arg(0)?,
            // Each of these moves its argument towards 1, or to the next whole number.
            Float::Sqrt | Float::Floor | Float::Ceil | Float::Trunc | Float::RoundEven => {
                arg(0)?.union(Exponents(0, 0))
            }
            _ => return None,
        },
        _ => return None,
    };
    exponents.if_normal()
}
