//! Values that know which of their bits came from memory that was never set.
//!
//! Compilers copy the padding and the unused members of structs, so reading such memory is no fault
//! yet. It becomes one where the bits decide something.

use ptx::ir::{Binary, Compare, Convert, Op, Type, eval};

/// A line of a kernel's PTX. The default is no place.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    /// Its first stage.
    pub kernel: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u64,
    pub unset: u64,
    /// Where the unset bits were first read.
    pub origin: Place,
}

impl From<u64> for Word {
    fn from(bits: u64) -> Self {
        Word { bits, ..Word::default() }
    }
}

/// The unset bits of an operation's result, and their origin. Some argument has such bits.
#[cold]
pub fn spread(op: &Op, args: &[Word], from: Type, to: Type) -> (u64, Place) {
    let any = args.iter().fold(0, |any, arg| any | arg.unset);
    let moved = |masks: &[u64]| eval(op, masks, from, to).unwrap_or(u64::MAX);
    let unset = match (op, args) {
        (Op::Select, [condition, a, b]) if condition.unset == 0 => {
            let chosen = if condition.bits == 0 { b } else { a };
            return (chosen.unset, chosen.origin);
        }
        (Op::Select, [_, a, b]) => a.unset | b.unset | (a.bits ^ b.bits),
        (Op::Binary(Binary::And), [a, b]) => any & (a.unset | a.bits) & (b.unset | b.bits),
        (Op::Binary(Binary::Or), [a, b]) => any & (a.unset | !a.bits) & (b.unset | !b.bits),
        (Op::Binary(Binary::Xor) | Op::Within(_), _) => any,
        // Carries only go up.
        (Op::Binary(Binary::Add | Binary::Sub | Binary::Mul), _) => any | any.wrapping_neg(),
        (
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRightSigned | Binary::ShiftRightUnsigned),
            [value, count],
        ) if count.unset == 0 => moved(&[value.unset, count.bits]),
        (Op::Convert(Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate), _) => {
            moved(&[any])
        }
        (Op::Compare(Compare::Equal | Compare::NotEqual), [a, b])
            if (a.bits ^ b.bits) & !any != 0 =>
        {
            0
        }
        _ => u64::MAX,
    };
    let first = args.iter().find(|arg| arg.unset != 0);
    (unset & to.mask(), first.map(|arg| arg.origin).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn no_bit_that_counts_as_set_depends_on_an_unset_one() {
        let ops = (Binary::VARIANTS.iter().map(|&op| (Op::Binary(op), 2, Type::B8)))
            .chain(Compare::VARIANTS.iter().map(|&op| (Op::Compare(op), 2, Type::B1)))
            .chain([(Op::Convert(Convert::SignExtend), 1, Type::B32), (Op::Select, 3, Type::B8)]);
        let rng = &mut fastrand::Rng::with_seed(1);
        for (op, count, to) in ops {
            for _ in 0..2000 {
                let words = (0..count).map(|index| {
                    let mask = if op == Op::Select && index == 0 { 1 } else { 0xFF >> rng.u8(..6) };
                    let unset = rng.u64(..) & rng.u64(..) & rng.u64(..) & mask;
                    Word { unset, ..(rng.u64(..) & mask).into() }
                });
                let words: Vec<Word> = words.collect();
                let [first, second] = [0, rng.u64(..)].map(|noise| {
                    let bits: Vec<_> = words.iter().map(|it| it.bits ^ it.unset & noise).collect();
                    eval(&op, &bits, Type::B8, to).unwrap()
                });
                assert_eq!((first ^ second) & !spread(&op, &words, Type::B8, to).0, 0, "{op:?}");
            }
        }
    }
}
