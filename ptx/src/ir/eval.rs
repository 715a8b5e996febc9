//! The meaning of the arithmetic operations.

use std::cmp::Ordering;

use half::f16;

use super::{Atomic, Binary, Compare, Convert, Denormals, Float, Op, Relations, Type, Unary};

/// The result of an arithmetic operation, or `None` for any other kind. `arg_type` is that of the
/// first argument, and no argument has bits above its type.
///
/// Which NaN an operation gives is up to the device; here it is the one with all ones but the sign.
#[inline]
pub fn eval(op: &Op, args: &[u64], arg_type: Type, result_type: Type) -> Option<u64> {
    let bits = match (op, args) {
        (&Op::Const(bits), []) => bits,
        (&Op::Unary(op), &[a]) => unary(op, a, arg_type),
        (&Op::Binary(op), &[a, b]) => binary(op, a, b, arg_type),
        (&Op::Compare(op), &[a, b]) => compare(op, a, b, arg_type).into(),
        (&Op::Float(op, denormals), _) => {
            let arg = |index: usize| flush(args[index], arg_type, denormals);
            flush(float(op, arg, arg_type), arg_type, denormals)
        }
        (&Op::FloatCompare(Relations(set), denormals), &[a, b]) => {
            let [a, b] = [a, b].map(|bits| decode(flush(bits, arg_type, denormals), arg_type));
            (set & relation(a, b) != 0).into()
        }
        (&Op::Convert(op), &[a]) => convert(op, a, arg_type, result_type),
        (Op::Select, &[0, _, chosen] | &[_, chosen, _]) => chosen,
        (Op::Within(_), &[address]) => address,
        _ => return None,
    };
    Some(bits & result_type.mask())
}

/// What an atomic operation leaves in place of `old`.
pub fn eval_atomic(kind: Atomic, old: u64, operands: &[u64], ty: Type) -> u64 {
    let operand = operands[0];
    let apply = |op| eval(&op, &[old, operand], ty, ty).unwrap_or(old);
    let binary = |op| apply(Op::Binary(op));
    match kind {
        Atomic::Add => binary(Binary::Add),
        Atomic::FloatAdd => apply(Op::Float(Float::Add, Denormals::Either)),
        Atomic::MinSigned => binary(Binary::MinSigned),
        Atomic::MinUnsigned => binary(Binary::MinUnsigned),
        Atomic::MaxSigned => binary(Binary::MaxSigned),
        Atomic::MaxUnsigned => binary(Binary::MaxUnsigned),
        Atomic::And => binary(Binary::And),
        Atomic::Or => binary(Binary::Or),
        Atomic::Xor => binary(Binary::Xor),
        Atomic::Exchange => operand,
        Atomic::CompareExchange if old == operand => operands[1],
        Atomic::CompareExchange => old,
        Atomic::Increment if old >= operand => 0,
        Atomic::Increment => old + 1,
        Atomic::Decrement if old == 0 || old > operand => operand,
        Atomic::Decrement => old - 1,
    }
}

fn unary(op: Unary, a: u64, ty: Type) -> u64 {
    match op {
        Unary::CountOnes => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        Unary::ReverseBits => a.reverse_bits() >> (64 - ty.bits()),
    }
}

fn binary(op: Binary, a: u64, b: u64, ty: Type) -> u64 {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::MulHighSigned => {
            ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64
        }
        Binary::MulHighUnsigned => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Binary::DivSigned | Binary::DivUnsigned if b == 0 => u64::MAX,
        Binary::RemSigned | Binary::RemUnsigned if b == 0 => a,
        Binary::DivSigned => signed_a.wrapping_div(signed_b) as u64,
        Binary::DivUnsigned => a / b,
        Binary::RemSigned => signed_a.wrapping_rem(signed_b) as u64,
        Binary::RemUnsigned => a % b,
        Binary::MinSigned => signed_a.min(signed_b) as u64,
        Binary::MinUnsigned => a.min(b),
        Binary::MaxSigned => signed_a.max(signed_b) as u64,
        Binary::MaxUnsigned => a.max(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a.unbounded_shl(b.min(64) as u32),
        Binary::ShiftRightSigned => (signed_a >> b.min(63)) as u64,
        Binary::ShiftRightUnsigned => a.unbounded_shr(b.min(64) as u32),
    }
}

fn compare(op: Compare, a: u64, b: u64, ty: Type) -> bool {
    match op {
        Compare::Equal => a == b,
        Compare::NotEqual => a != b,
        Compare::LessSigned => ty.signed(a) < ty.signed(b),
        Compare::LessUnsigned => a < b,
        Compare::LessEqualSigned => ty.signed(a) <= ty.signed(b),
        Compare::LessEqualUnsigned => a <= b,
    }
}

/// Works in `f64`, which has enough digits that rounding again to `f32` is exact for the basic
/// operations. `MulAdd` is the exception.
fn float(op: Float, arg: impl Fn(usize) -> u64, ty: Type) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    let number = |index| decode(arg(index), ty);
    let a = number(0);
    let result = match op {
        Float::Neg => return arg(0) ^ sign,
        Float::Abs => return arg(0) & !sign,
        // The bits of equal numbers differ only for zeros, of which the negative is the smaller.
        Float::Min if a == number(1) => return arg(0) | arg(1),
        Float::Max if a == number(1) => return arg(0) & arg(1),
        Float::Min | Float::Max if a.is_nan() => number(1),
        Float::Min | Float::Max if number(1).is_nan() => a,
        Float::Min => a.min(number(1)),
        Float::Max => a.max(number(1)),
        Float::Add => a + number(1),
        Float::Sub => a - number(1),
        Float::Mul => a * number(1),
        Float::Div | Float::DivApprox => a / number(1),
        Float::MulAdd if ty == Type::B32 => {
            (a as f32).mul_add(number(1) as f32, number(2) as f32).into()
        }
        Float::MulAdd => a.mul_add(number(1), number(2)),
        Float::Sqrt | Float::SqrtApprox => a.sqrt(),
        Float::Floor => a.floor(),
        Float::Ceil => a.ceil(),
        Float::Trunc => a.trunc(),
        Float::RoundEven => a.round_ties_even(),
        Float::RsqrtApprox => a.sqrt().recip(),
        Float::Sin => a.sin(),
        Float::Cos => a.cos(),
        Float::Exp2 => a.exp2(),
        Float::Log2 => a.log2(),
    };
    encode(result, ty)
}

fn relation(a: f64, b: f64) -> u8 {
    match a.partial_cmp(&b) {
        Some(Ordering::Equal) => Relations::EQUAL,
        Some(Ordering::Greater) => Relations::GREATER,
        Some(Ordering::Less) => Relations::LESS,
        None => Relations::UNORDERED,
    }
}

fn convert(op: Convert, a: u64, from: Type, to: Type) -> u64 {
    match (op, to) {
        (Convert::ZeroExtend | Convert::Truncate, _) => a,
        (Convert::SignExtend, _) => from.signed(a) as u64,
        (Convert::SignedToFloat, Type::B32) => (from.signed(a) as f32).to_bits().into(),
        (Convert::SignedToFloat, _) => (from.signed(a) as f64).to_bits(),
        (Convert::UnsignedToFloat, Type::B32) => (a as f32).to_bits().into(),
        (Convert::UnsignedToFloat, _) => (a as f64).to_bits(),
        (Convert::FloatToSigned, Type::B32) => decode(a, from) as i32 as u64,
        (Convert::FloatToSigned, _) => decode(a, from) as i64 as u64,
        (Convert::FloatToUnsigned, _) => (decode(a, from) as u64).min(to.mask()),
        (Convert::FloatToFloat, _) => encode(decode(a, from), to),
    }
}

fn flush(bits: u64, ty: Type, denormals: Denormals) -> u64 {
    let flushes = denormals == Denormals::Flush && ty == Type::B32;
    if flushes && f32::from_bits(bits as u32).is_subnormal() { bits & (1 << 31) } else { bits }
}

fn decode(bits: u64, ty: Type) -> f64 {
    match ty {
        Type::B16 => f16::from_bits(bits as u16).into(),
        Type::B32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn encode(number: f64, ty: Type) -> u64 {
    match ty {
        _ if number.is_nan() => ty.mask() >> 1,
        Type::B16 => f16::from_f32(number as f32).to_bits().into(),
        Type::B32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}
