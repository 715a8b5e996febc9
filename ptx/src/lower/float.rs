//! Floating-point arithmetic.

use std::f32::consts::LOG2_E;

use super::function::Lowerer;
use super::opcode::Opcode;
use super::rounding::Rounding;
use crate::ir::{Binary, Denormals, Float, Op, Relations, Type, Value, Values};
use crate::parse::Parsed;
use crate::parse::ast::{Class, Scalar};

/// What the modifiers ask of a result.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub rounding: Rounding,
    pub flush: bool,
    pub saturate: bool,
    /// Negative results become zero.
    pub relu: bool,
}

impl Mode {
    pub fn of(op: &mut Opcode) -> Self {
        Mode {
            rounding: Rounding::of(op),
            flush: op.has("ftz"),
            saturate: op.has("sat"),
            relu: op.has("relu"),
        }
    }
}

pub fn denormals(ty: Type, flush: bool) -> Denormals {
    match ty {
        Type::B64 => Denormals::Either,
        _ if flush => Denormals::Flush,
        _ => Denormals::Keep,
    }
}

pub fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

/// The bits of infinity, which are those of the exponent.
pub fn infinity(ty: Type) -> u64 {
    match ty {
        Type::B16 => 0x7c00,
        Type::B32 => f32::INFINITY.to_bits().into(),
        _ => f64::INFINITY.to_bits(),
    }
}

impl<'a> Lowerer<'a, '_> {
    pub fn float(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(Scalar::is_float)?;
        let is_approximate = (op.has("approx") || op.has("full")) && scalar != Scalar::F64;
        let kind = match op.name {
            "add" => Float::Add,
            "sub" => Float::Sub,
            "mul" => Float::Mul,
            "fma" | "mad" => Float::MulAdd,
            "neg" => Float::Neg,
            "abs" => Float::Abs,
            "div" | "rcp" if is_approximate => Float::DivApprox,
            "div" | "rcp" => Float::Div,
            "sqrt" if is_approximate => Float::SqrtApprox,
            "sqrt" => Float::Sqrt,
            "rsqrt" if is_approximate => Float::RsqrtApprox,
            "sin" if is_approximate => Float::Sin,
            "cos" if is_approximate => Float::Cos,
            "ex2" if is_approximate => Float::Exp2,
            "lg2" if is_approximate => Float::Log2,
            _ => return self.composite(op, scalar),
        };
        let is_reciprocal = op.name == "rcp";
        let count = 1 + kind.arity() - usize::from(is_reciprocal);
        if op.operands.len() != count {
            return Err(op.bad_count(count));
        }
        let mut args = self.read_each(&op.operands[1..], scalar)?;
        let mode = Mode::of(op);
        let is_half = !matches!(scalar, Scalar::F32 | Scalar::F64);
        if is_half && (is_reciprocal || mode.rounding != Rounding::Nearest) {
            return Err(op.bad_type());
        }
        if is_reciprocal {
            args.insert(0, self.float_constant(scalar.ty, 1.0));
        }
        let result = self.float_of_any_width(kind, &args, scalar, mode);
        self.write(&op.operands[0], result)
    }

    /// The instructions that are several operations.
    fn composite(&mut self, op: &mut Opcode<'a>, scalar: Scalar) -> Parsed<()> {
        let (to, result) = match op.name {
            "copysign" if scalar.class == Class::Float => {
                let (to, [sign, magnitude]) = self.sources(op, [scalar; 2])?;
                let mask = self.b.constant(scalar.ty, sign_bit(scalar.ty));
                (to, self.blend(mask, sign, magnitude))
            }
            "rsqrt" if scalar == Scalar::F64 => {
                op.has("ftz");
                let (to, [a]) = self.sources(op, [scalar])?;
                let root = self.float_op(Float::Sqrt, &[a], false);
                let one = self.float_constant(scalar.ty, 1.0);
                (to, self.float_op(Float::Div, &[one, root], false))
            }
            "tanh" if scalar != Scalar::F64 => {
                let (to, [a]) = self.sources(op, [scalar])?;
                let tanh = |this: &mut Self, args: &[Value]| this.tanh(args[0]);
                (to, self.by_halves(&[a], scalar, Type::B32, false, tanh))
            }
            _ => return Err(op.fault("needs `.approx` and `.f32`")),
        };
        self.write(to, result)
    }

    fn tanh(&mut self, x: Value) -> Value {
        let [one, two, scale, small] =
            [1.0, 2.0, 2.0 * LOG2_E, 1.0 / 64.0].map(|c| self.float_constant(Type::B32, c));
        let exponent = self.float_op(Float::Mul, &[x, scale], false);
        let power = self.float_op(Float::Exp2, &[exponent], false);
        let sum = self.float_op(Float::Add, &[power, one], false);
        let quotient = self.float_op(Float::Div, &[two, sum], false);
        let result = self.float_op(Float::Sub, &[one, quotient], false);
        // Near zero that difference cancels, and x itself is well within the allowed 2^-11.
        let size = self.float_op(Float::Abs, &[x], false);
        let is_small = self.relates(Relations::LESS, size, small, false);
        self.b.select(is_small, x, result)
    }

    pub fn float_of_any_width(
        &mut self,
        kind: Float,
        args: &[Value],
        scalar: Scalar,
        mode: Mode,
    ) -> Value {
        // Rounding twice is harmless if the first rounding has more than twice the digits.
        // For a fused `bf16` result, whose terms can be far apart, only rounding to odd is.
        let is_fused = kind == Float::MulAdd;
        let rounds_to_odd = is_fused && scalar.class == Class::BFloat;
        let wide = if is_fused && !rounds_to_odd { Type::B64 } else { Type::B32 };
        self.by_halves(args, scalar, wide, mode.flush, |this, args| {
            let compute =
                |this: &mut Self, rounding| this.rounded(kind, args, Mode { rounding, ..mode });
            let result = if rounds_to_odd {
                this.round_to_odd(compute)
            } else {
                compute(this, mode.rounding)
            };
            let result = this.clamp_negative_if(mode.relu, result, mode.flush);
            if mode.saturate { this.clamp_to_unit(result, mode.flush) } else { result }
        })
    }

    /// Applies `operation` to the arguments or, as values of `wide`, to their 16-bit floats.
    pub fn by_halves(
        &mut self,
        args: &[Value],
        scalar: Scalar,
        wide: Type,
        flush: bool,
        operation: impl Fn(&mut Self, &[Value]) -> Value,
    ) -> Value {
        if matches!(scalar, Scalar::F32 | Scalar::F64) {
            return operation(self, args);
        }
        let halves: Values = (0..scalar.ty.bytes() as usize / 2)
            .map(|index| {
                let args: Values =
                    args.iter().map(|&x| self.half(x, index, scalar, wide, flush)).collect();
                let result = operation(self, &args);
                if scalar.class == Class::BFloat {
                    return self.narrow_to_bfloat(result, Rounding::Nearest);
                }
                let result = self.resize_float(result, Type::B16, Rounding::Nearest);
                self.flush_if(flush, result)
            })
            .collect();
        self.pack(&halves, scalar.ty)
    }

    /// The `f16` at `index` as a float of type `wide`, or the `bf16` as an `f32`.
    pub fn half(
        &mut self,
        halves: Value,
        index: usize,
        scalar: Scalar,
        wide: Type,
        flush: bool,
    ) -> Value {
        let half = self.piece(halves, index, Type::B16);
        if scalar.class == Class::BFloat {
            return self.widen_bfloat(half);
        }
        let half = self.flush_if(flush, half);
        self.resize_float(half, wide, Rounding::Nearest)
    }

    pub fn float_op(&mut self, kind: Float, args: &[Value], flush: bool) -> Value {
        let ty = self.b.type_of(args[0]);
        self.b.value(Op::Float(kind, denormals(ty, flush)), args, ty)
    }

    pub fn relates(&mut self, relations: u8, a: Value, b: Value, flush: bool) -> Value {
        let op = Op::FloatCompare(Relations(relations), denormals(self.b.type_of(a), flush));
        self.b.value(op, &[a, b], Type::B1)
    }

    pub fn float_constant(&mut self, ty: Type, value: f32) -> Value {
        let is_wide = ty == Type::B64;
        self.b
            .constant(ty, if is_wide { f64::from(value).to_bits() } else { value.to_bits().into() })
    }

    /// NaN gives zero.
    pub fn clamp_to_unit(&mut self, value: Value, flush: bool) -> Value {
        let [zero, one] = [0.0, 1.0].map(|end| self.float_constant(self.b.type_of(value), end));
        let positive = self.float_op(Float::Max, &[value, zero], flush);
        self.float_op(Float::Min, &[positive, one], flush)
    }

    /// `.relu`. A NaN stays a NaN.
    pub fn clamp_negative_if(&mut self, clamps: bool, value: Value, flush: bool) -> Value {
        if !clamps {
            return value;
        }
        let zero = self.float_constant(self.b.type_of(value), 0.0);
        let is_clamped = self.relates(Relations::LESS | Relations::EQUAL, value, zero, flush);
        self.b.select(is_clamped, zero, value)
    }

    /// `.satfinite`, for a format in which positive infinity has the bits `infinity`.
    pub fn clamp_to_finite(&mut self, bits: Value, infinity: u64) -> Value {
        let difference = self.b.binary_constant(Binary::Xor, bits, infinity);
        let is_infinite = self.has_none_of(difference, infinity.next_power_of_two() - 1);
        let largest = self.b.binary_constant(Binary::Sub, bits, 1);
        self.b.select(is_infinite, largest, bits)
    }

    pub fn flush_if(&mut self, flush: bool, value: Value) -> Value {
        let ty = self.b.type_of(value);
        if !flush || ty == Type::B64 {
            return value;
        }
        let is_tiny = self.has_none_of(value, infinity(ty));
        let zero = self.b.binary_constant(Binary::And, value, sign_bit(ty));
        self.b.select(is_tiny, zero, value)
    }
}
