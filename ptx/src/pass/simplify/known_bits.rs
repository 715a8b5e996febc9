//! Which bits of a result can be set.

use shaders::abi::limit::FRAME_ALIGN;

use super::expressions::Expressions;
use crate::ir::{Binary, Convert, Input, Op, Type, Unary, Value, eval};

impl Expressions<'_> {
    pub fn possible_bits(&self, op: &Op, args: &[Value], ty: Type) -> u64 {
        let arg = |index: usize| self.possible(args[index]);
        let possible = match *op {
            Op::Const(bits) => bits,
            Op::Binary(op) => self.possible_binary(op, args[0], args[1]),
            Op::Unary(Unary::CountOnes | Unary::LeadingZeros) => up_to(ty.bits().into()),
            Op::Convert(Convert::ZeroExtend | Convert::Truncate) | Op::Within(_) => arg(0),
            Op::Convert(Convert::SignExtend) => self.ty(args[0]).signed(arg(0)) as u64,
            Op::Select => arg(1) | arg(2),
            Op::SlotAddress(slot) => u64::from(self.slots[slot].align.max(1)).wrapping_neg(),
            Op::Input(Input::Frame) => u64::from(FRAME_ALIGN).wrapping_neg(),
            _ => u64::MAX,
        };
        possible & ty.mask()
    }

    fn possible_binary(&self, op: Binary, left: Value, right: Value) -> u64 {
        let (a, b, ty) = (self.possible(left), self.possible(right), self.ty(left));
        let multiples = |low_zeros: u32| u64::MAX.unbounded_shl(low_zeros);
        match (op, self.bits(right)) {
            (Binary::And, _) => a & b,
            (Binary::Or | Binary::Xor | Binary::MaxUnsigned, _) => a | b,
            (Binary::MinUnsigned, _) => up_to(a.min(b)),
            (Binary::Add, _) if a & b == 0 => a | b,
            (Binary::Add, _) => up_to(a.saturating_add(b)) & multiples((a | b).trailing_zeros()),
            (Binary::Mul, _) => {
                up_to(a.saturating_mul(b)) & multiples(a.trailing_zeros() + b.trailing_zeros())
            }
            (
                Binary::ShiftLeft | Binary::ShiftRightSigned | Binary::ShiftRightUnsigned,
                Some(count),
            ) => eval(&Op::Binary(op), &[a, count], ty, ty).unwrap_or(u64::MAX),
            (Binary::RemUnsigned, Some(divisor @ 1..)) => up_to(a.min(divisor - 1)),
            (Binary::DivUnsigned, Some(divisor @ 1..)) => up_to(a / divisor),
            (Binary::ShiftRightUnsigned | Binary::RemUnsigned, _) => up_to(a),
            _ => u64::MAX,
        }
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.ty(value).signed(self.possible(value)) >= 0
    }
}

/// The bits that the numbers from zero to `bound` have.
fn up_to(bound: u64) -> u64 {
    u64::MAX.unbounded_shr(bound.leading_zeros())
}
