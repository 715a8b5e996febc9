//! `cvt`.

use super::float::{Mode, infinity, sign_bit};
use super::function::Lowerer;
use super::opcode::Opcode;
use super::rounding::Rounding;
use crate::ir::{Binary, Convert, Float, Relations, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Class, Scalar};

const BF16_INFINITY: u64 = 0x7f80;
const TO_INTEGRAL: [(&str, Float); 4] =
    [("rzi", Float::Trunc), ("rni", Float::RoundEven), ("rmi", Float::Floor), ("rpi", Float::Ceil)];

impl<'a> Lowerer<'a, '_> {
    pub fn convert(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        if op.has("tf32") {
            return self.convert_to_tf32(op);
        }
        let [target, source] = op.types()?;
        if [target, source].contains(&Scalar::PRED)
            || source.is_pair()
            || target.is_pair() && source != Scalar::F32
        {
            return Err(op.bad_type());
        }
        let operand_count = 2 + usize::from(target.is_pair());
        if op.operands.len() != operand_count {
            return Err(op.bad_count(operand_count));
        }
        let integral = match (source.is_float(), target.is_float()) {
            (true, false) => Some(op.require(&TO_INTEGRAL)?),
            (true, true) => op.pick(&TO_INTEGRAL),
            (false, _) => None,
        };
        let mode = Mode::of(op);
        let element = match target.class {
            Class::HalfPair => Scalar::new(Class::Float, Type::B16),
            Class::BFloat => Scalar::new(Class::BFloat, Type::B16),
            _ => target,
        };
        let is_finite = element.is_float() && element.ty == Type::B16 && op.has("satfinite");
        let mut results = self.read_each(&op.operands[1..], source)?;
        // The first operand becomes the upper half of a pair.
        results.reverse();
        for value in &mut results {
            *value = self.convert_value(*value, [element, source], integral, mode);
            if is_finite {
                let is_bfloat = element.class == Class::BFloat;
                let infinity = if is_bfloat { BF16_INFINITY } else { infinity(Type::B16) };
                *value = self.clamp_to_finite(*value, infinity);
            }
        }
        let result = self.pack(&results, target.ty);
        self.write_as(&op.operands[0], result, target.class)
    }

    /// `integral` rounds a float to an integral value first.
    fn convert_value(
        &mut self,
        value: Value,
        [target, source]: [Scalar; 2],
        integral: Option<Float>,
        mode: Mode,
    ) -> Value {
        if source.class == Class::BFloat {
            let single = self.widen_bfloat(value);
            return self.convert_value(single, [target, Scalar::F32], integral, mode);
        }
        if target.class == Class::BFloat {
            let single = self.round_to_odd(|this, rounding| {
                this.convert_value(
                    value,
                    [Scalar::F32, source],
                    integral,
                    Mode { rounding, ..mode },
                )
            });
            return self.narrow_to_bfloat(single, mode.rounding);
        }
        match (source.is_float(), target.is_float()) {
            (false, false) if mode.saturate => self.saturate(value, source.class, target),
            (false, false) => self.extend(value, source.class, target.ty),
            (false, true) => self.integer_to_float(value, source, target.ty, mode),
            (true, false) => {
                self.float_to_integer(value, target, integral.unwrap_or(Float::Trunc), mode)
            }
            (true, true) => self.float_to_float(value, target.ty, integral, mode),
        }
    }

    /// An `f16` as an `f32`, and wider floats as they are.
    fn computable(&mut self, value: Value) -> Value {
        self.resize_float(value, self.b.type_of(value).max(Type::B32), Rounding::Nearest)
    }

    fn float_to_float(
        &mut self,
        value: Value,
        to: Type,
        whole: Option<Float>,
        mode: Mode,
    ) -> Value {
        let result = self.computable(value);
        let mut result = self.clamp_negative_if(mode.relu, result, mode.flush);
        if let Some(kind) = whole {
            result = self.float_op(kind, &[result], mode.flush);
        }
        if mode.saturate {
            result = self.clamp_to_unit(result, mode.flush);
        } else if whole.is_none() && self.b.type_of(value) == Type::B32 {
            result = self.flush_if(mode.flush, result);
        }
        result = self.resize_float(result, to, mode.rounding);
        self.flush_if(mode.flush && self.b.type_of(value) == Type::B64 && to == Type::B32, result)
    }

    fn float_to_integer(
        &mut self,
        value: Value,
        target: Scalar,
        whole: Float,
        mode: Mode,
    ) -> Value {
        let mut float = self.computable(value);
        if whole != Float::Trunc {
            float = self.float_op(whole, &[float], mode.flush);
        }
        let kind =
            if target.is_signed() { Convert::FloatToSigned } else { Convert::FloatToUnsigned };
        let integer = self.b.convert(kind, float, target.ty.max(Type::B32));
        let integer = self.saturate(integer, target.class, target);
        if self.b.type_of(float).max(target.ty) < Type::B64 {
            return integer;
        }
        // With 64 bits on either side, PTX turns NaN into the top bit and not into zero.
        let is_nan = self.relates(Relations::UNORDERED, float, float, mode.flush);
        let top = self.b.constant(target.ty, sign_bit(target.ty));
        self.b.select(is_nan, top, integer)
    }

    fn integer_to_float(&mut self, value: Value, source: Scalar, to: Type, mode: Mode) -> Value {
        let kind =
            if source.is_signed() { Convert::SignedToFloat } else { Convert::UnsignedToFloat };
        let value = self.extend(value, source.class, source.ty.max(Type::B32));
        let float = if mode.rounding == Rounding::Nearest {
            // An integer that is no `f32` is too large for an `f16` anyway.
            self.b.convert(kind, value, to.max(Type::B32))
        } else if source.ty < Type::B64 {
            self.b.convert(kind, value, Type::B64)
        } else {
            // Each part has at most 53 digits, so that only their sum is rounded.
            let parts = [!0x7ff, 0x7ff].map(|mask| {
                let part = self.b.binary_constant(Binary::And, value, mask);
                self.b.convert(kind, part, Type::B64)
            });
            self.rounded(Float::Add, &parts, mode)
        };
        let float = if mode.saturate { self.clamp_to_unit(float, mode.flush) } else { float };
        self.resize_float(float, to, mode.rounding)
    }
}
