//! Identities of the binary operations.
//!
//! A constant goes to the right. In 64 bits it is also moved outwards, where a load or a store can
//! take it as its offset.

use super::expressions::{Expressions, is_commutative};
use crate::ir::Binary::{self, *};
use crate::ir::{Convert, Op, Type, Value, eval};

impl Expressions<'_> {
    pub fn fold_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if is_commutative(&Op::Binary(op)) && self.bits(a).is_some() {
            return Some(self.binary(op, b, a));
        }
        let folded = match self.bits(b) {
            Some(bits) => {
                self.fold_identity(op, a, b, bits).or_else(|| self.fold_nested(op, a, bits))
            }
            None => self.fold_variables(op, a, b),
        };
        folded.or_else(|| self.narrow_binary(op, a, b))
    }

    fn fold_identity(&mut self, op: Binary, a: Value, b: Value, bits: u64) -> Option<Value> {
        let (ty, possible) = (self.ty(a), self.possible(a));
        let log = bits.is_power_of_two().then(|| u64::from(bits.ilog2()));
        Some(match (op, bits, log) {
            (Add | Or | Xor | ShiftLeft | ShiftRightSigned | ShiftRightUnsigned, 0, _) => a,
            (DivSigned, 1, _) => a,
            (And, ..) if possible & !bits == 0 => a,
            (Or, ..) if possible & !bits == 0 => b,
            (MinUnsigned, ..) if possible <= bits => a,
            (Or, ..) if ty == Type::B64 && possible & bits == 0 => self.binary(Add, a, b),
            (Sub, ..) => self.with_constant(Add, a, bits.wrapping_neg()),
            (Mul, _, Some(log)) => self.with_constant(ShiftLeft, a, log),
            (DivUnsigned, _, Some(log)) => self.with_constant(ShiftRightUnsigned, a, log),
            (RemUnsigned, _, Some(_)) => self.with_constant(And, a, bits - 1),
            (ShiftRightSigned, ..) if self.is_non_negative(a) => {
                self.binary(ShiftRightUnsigned, a, b)
            }
            _ => return None,
        })
    }

    /// `(x inner y) op bits`.
    fn fold_nested(&mut self, op: Binary, a: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(a);
        let (inner, x, y) = self.as_binary(a)?;
        let apply = |a: u64, b: u64| eval(&Op::Binary(op), &[a, b], ty, ty);
        Some(match (inner, op, self.bits(y)) {
            (_, Add | Mul | And | Or | Xor, Some(first)) if inner == op => {
                self.with_constant(op, x, apply(first, bits)?)
            }
            (_, ShiftLeft | ShiftRightUnsigned, Some(first)) if inner == op => {
                self.with_constant(op, x, first.saturating_add(bits).min(64))
            }
            (ShiftLeft, ShiftRightUnsigned, Some(first))
            | (ShiftRightUnsigned, ShiftLeft, Some(first))
                if first == bits =>
            {
                self.with_constant(And, x, apply(ty.mask(), bits)?)
            }
            (Add, Mul | ShiftLeft, Some(added)) if ty == Type::B64 => {
                let scaled = self.with_constant(op, x, bits);
                self.with_constant(Add, scaled, apply(added, bits)?)
            }
            (Or | Add, And | ShiftRightUnsigned, _) => {
                let read =
                    if op == And { bits } else { u64::MAX.unbounded_shl(bits.min(64) as u32) };
                let part = self.part_with(a, read)?;
                self.with_constant(op, part, bits)
            }
            _ => return None,
        })
    }

    /// The one operand of a packing `Or` or `Add` that has any of the bits `read`.
    pub fn part_with(&self, value: Value, read: u64) -> Option<Value> {
        let (op @ (Or | Add), x, y) = self.as_binary(value)? else { return None };
        [(x, y), (y, x)].into_iter().find_map(|(kept, other)| {
            let (kept_bits, other_bits) = (self.possible(kept), self.possible(other));
            // A sum must split cleanly, or the halves of an address would lose their common source.
            let is_packed = op == Or || kept_bits & !read == 0;
            (is_packed && other_bits & read == 0).then_some(kept)
        })
    }

    fn fold_variables(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        match op {
            And | Or | MinSigned | MinUnsigned | MaxSigned | MaxUnsigned if a == b => Some(a),
            Sub | Xor if a == b => Some(self.constant(ty, 0)),
            Sub if let Some((Add, x, y)) = self.as_binary(a)
                && (x == b || y == b) =>
            {
                Some(if x == b { y } else { x })
            }
            Add | Sub if ty == Type::B64 => {
                let [(x, first), (y, second)] = [a, b].map(|v| self.offset_of(v).unwrap_or((v, 0)));
                let offset = eval(&Op::Binary(op), &[first, second], ty, ty)?;
                ((x, y) != (a, b)).then(|| {
                    let inner = self.binary(op, x, y);
                    self.with_constant(Add, inner, offset)
                })
            }
            Or => {
                let [(x, first), (y, second)] = [a, b].map(|part| self.as_masked(part));
                (x == y).then(|| self.with_constant(And, x, first | second))
            }
            _ => None,
        }
    }

    /// Sees the value as some bits of another, which is how unpacked parts are put together again.
    fn as_masked(&self, value: Value) -> (Value, u64) {
        let ty = self.ty(value);
        let unshifted = |value: Value| {
            let low_part = || {
                let part = self.as_convert(Convert::ZeroExtend, value)?;
                let whole = self.as_convert(Convert::Truncate, part)?;
                (self.ty(whole) == ty).then(|| (whole, self.ty(part).mask()))
            };
            self.as_with_constant(And, value).or_else(low_part).unwrap_or((value, ty.mask()))
        };
        if let Some((part, count @ ..64)) = self.as_with_constant(ShiftLeft, value)
            && let (shifted, mask) = unshifted(part)
            && let Some((whole, back)) = self.as_with_constant(ShiftRightUnsigned, shifted)
            && back == count
        {
            return (whole, mask << count);
        }
        unshifted(value)
    }
}
