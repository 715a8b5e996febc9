//! `bf16` and `tf32`, which are `f32` with a shorter mantissa.

use super::float::sign_bit;
use super::function::Lowerer;
use super::opcode::Opcode;
use super::rounding::Rounding;
use crate::ir::{Binary, Relations, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::Scalar;

/// The low bits of an `f32` that each format lacks.
const BF16_DROPPED_BITS: u64 = 16;
const TF32_DROPPED_BITS: u64 = 13;

impl<'a> Lowerer<'a, '_> {
    pub fn widen_bfloat(&mut self, value: Value) -> Value {
        let bits = self.b.resize(value, Type::B32);
        self.b.binary_constant(Binary::ShiftLeft, bits, BF16_DROPPED_BITS)
    }

    pub fn narrow_to_bfloat(&mut self, single: Value, rounding: Rounding) -> Value {
        let bits = self.drop_mantissa_bits(single, BF16_DROPPED_BITS, Some(rounding));
        self.b.resize(bits, Type::B16)
    }

    pub fn convert_to_tf32(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(|scalar| scalar == Scalar::F32)?;
        let modes =
            [("rna", None), ("rn", Some(Rounding::Nearest)), ("rz", Some(Rounding::TowardZero))];
        let rounding = op.require(&modes)?;
        let (to, [value]) = self.sources(op, [scalar])?;
        let value = self.clamp_negative_if(op.has("relu"), value, false);
        let mut bits = self.drop_mantissa_bits(value, TF32_DROPPED_BITS, rounding);
        if op.has("satfinite") {
            let infinity = u64::from(f32::INFINITY.to_bits()) >> TF32_DROPPED_BITS;
            bits = self.clamp_to_finite(bits, infinity);
        }
        let result = self.b.binary_constant(Binary::ShiftLeft, bits, TF32_DROPPED_BITS);
        self.write(to, result)
    }

    /// Returns the odd one of the two results of `compute` around an inexact value. Rounding that
    /// to at least two bits fewer equals rounding the exact value.
    pub fn round_to_odd(&mut self, compute: impl Fn(&mut Self, Rounding) -> Value) -> Value {
        let [lower, upper] = [Rounding::Down, Rounding::Up].map(|mode| compute(self, mode));
        let is_lower_even = self.has_none_of(lower, 1);
        self.b.select(is_lower_even, upper, lower)
    }

    /// Rounds an `f32` and shifts it right by `count`. `None` rounds ties away from zero.
    fn drop_mantissa_bits(
        &mut self,
        single: Value,
        count: u64,
        rounding: Option<Rounding>,
    ) -> Value {
        let [zero, half, full] =
            [0, 1 << (count - 1), (1 << count) - 1].map(|bits| self.b.constant(Type::B32, bits));
        let is_positive = self.has_none_of(single, sign_bit(Type::B32));
        let bias = match rounding {
            None => half,
            Some(Rounding::TowardZero) => zero,
            Some(Rounding::Up) => self.b.select(is_positive, full, zero),
            Some(Rounding::Down) => self.b.select(is_positive, zero, full),
            Some(Rounding::Nearest) => {
                let is_even = self.has_none_of(single, 1 << count);
                let below_half = self.b.binary_constant(Binary::Sub, half, 1);
                self.b.select(is_even, below_half, half)
            }
        };
        let biased = self.b.binary(Binary::Add, single, bias);
        let is_nan = self.relates(Relations::UNORDERED, single, single, false);
        let nan = self.b.constant(Type::B32, !sign_bit(Type::B32));
        let rounded = self.b.select(is_nan, nan, biased);
        self.b.binary_constant(Binary::ShiftRightUnsigned, rounded, count)
    }
}
