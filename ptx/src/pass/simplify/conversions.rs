//! Identities of extensions and truncations. They prefer 32 bits, of which a vector holds twice as
//! many as of 64.

use super::expressions::Expressions;
use crate::ir::Binary::{self, *};
use crate::ir::Convert::{self, SignExtend, Truncate, ZeroExtend};
use crate::ir::{Type, Value};

impl Expressions<'_> {
    pub fn fold_convert(&mut self, op: Convert, a: Value, ty: Type) -> Option<Value> {
        match op {
            ZeroExtend | SignExtend => self.fold_extend(op, a, ty),
            Truncate => self.fold_truncate(a, ty),
            _ => None,
        }
    }

    fn fold_extend(&mut self, op: Convert, a: Value, ty: Type) -> Option<Value> {
        let from = self.ty(a);
        if from == Type::B1 {
            let set = self.constant(ty, if op == SignExtend { u64::MAX } else { 1 });
            let clear = self.constant(ty, 0);
            return Some(self.select(a, set, clear));
        }
        if let Some(source) = self.as_convert(op, a) {
            return Some(self.resize(op, source, ty));
        }
        if op == SignExtend {
            return self.is_non_negative(a).then(|| self.resize(ZeroExtend, a, ty));
        }
        if let Some(whole) = self.as_convert(Truncate, a)
            && self.possible(whole) <= from.mask()
        {
            return Some(self.resize(ZeroExtend, whole, ty));
        }
        // A constant that is added without a carry out can be added after the extension.
        let disjoint = |&(x, bits): &(Value, u64)| self.possible(x) & bits == 0;
        let (x, added) = self.offset_of(a).or(self.as_with_constant(Or, a).filter(disjoint))?;
        (ty == Type::B64 && self.possible(x) + added <= from.mask()).then(|| {
            let wide = self.resize(ZeroExtend, x, ty);
            self.with_constant(Add, wide, added)
        })
    }

    fn fold_truncate(&mut self, a: Value, ty: Type) -> Option<Value> {
        for op in [ZeroExtend, SignExtend, Truncate] {
            if let Some(source) = self.as_convert(op, a) {
                return Some(self.resize(op, source, ty));
            }
        }
        let (op, x, y) = self.as_binary(a)?;
        let keeps_low_bits = |other: Value| match op {
            Add | Or | Xor => self.possible(other) & ty.mask() == 0,
            And => self.bits(other).is_some_and(|bits| !bits & ty.mask() == 0),
            _ => false,
        };
        if let Some((kept, _)) = [(x, y), (y, x)].into_iter().find(|pair| keeps_low_bits(pair.1)) {
            return Some(self.resize(ZeroExtend, kept, ty));
        }
        let is_narrow = |value: Value| {
            self.is_extended(ZeroExtend, value) || self.is_extended(SignExtend, value)
        };
        let is_modular = matches!(op, Add | Sub | Mul | And | Or | Xor)
            || op == ShiftLeft && self.possible(y) <= ty.mask();
        (ty == Type::B32 && is_modular && is_narrow(x) && is_narrow(y)).then(|| {
            let [x, y] = self.low_words([x, y]);
            self.binary(op, x, y)
        })
    }

    /// Does a 64-bit operation on extended words in 32 bits, where that is exact.
    pub fn narrow_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if !self.is_extended(ZeroExtend, a) || !self.is_extended(ZeroExtend, b) {
            return None;
        }
        let (left, right) = (self.possible(a), self.possible(b));
        let bound = match op {
            And | Or | Xor | MinUnsigned | MaxUnsigned | ShiftRightUnsigned | RemUnsigned => 0,
            DivUnsigned if self.bits(b).is_some_and(|divisor| divisor != 0) => 0,
            Add if self.bits(b).is_none() => left + right,
            Mul => left * right,
            ShiftLeft if right < 32 => left << right,
            _ => return None,
        };
        (bound <= Type::B32.mask()).then(|| {
            let [a, b] = self.low_words([a, b]);
            let narrow = self.binary(op, a, b);
            self.resize(ZeroExtend, narrow, Type::B64)
        })
    }

    /// Whether the value has 64 bits, and is plainly this extension of its low word.
    pub fn is_extended(&self, op: Convert, value: Value) -> bool {
        let fits = |bits: u64| match op {
            SignExtend => i32::try_from(bits as i64).is_ok(),
            _ => u32::try_from(bits).is_ok(),
        };
        self.ty(value) == Type::B64
            && (self.as_convert(op, value).is_some() || self.bits(value).is_some_and(fits))
    }

    pub fn low_words(&mut self, values: [Value; 2]) -> [Value; 2] {
        values.map(|value| self.resize(ZeroExtend, value, Type::B32))
    }
}
