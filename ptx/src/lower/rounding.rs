//! Rounding other than to nearest, built on the routines of `shaders/device/arithmetic.cpp`.

use super::float::Mode;
use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Convert, Float, Relations, Type, Value, Values};

/// The routines know the directions by the same numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rounding {
    TowardZero = 0,
    Down = 1,
    Up = 2,
    #[default]
    Nearest,
}

impl Rounding {
    pub fn of(op: &mut Opcode) -> Self {
        use Rounding::{Down, Nearest, TowardZero, Up};
        op.pick(&[("rn", Nearest), ("rz", TowardZero), ("rm", Down), ("rp", Up)]).unwrap_or(Nearest)
    }
}

impl Lowerer<'_, '_> {
    /// An operation on `f32` or `f64`, rounded and flushed as the mode says.
    pub fn rounded(&mut self, kind: Float, args: &[Value], mode: Mode) -> Value {
        let (ty, rounding) = (self.b.type_of(args[0]), mode.rounding);
        let is_inexact = matches!(
            kind,
            Float::Add | Float::Sub | Float::Mul | Float::MulAdd | Float::Div | Float::Sqrt
        );
        if rounding == Rounding::Nearest || !is_inexact {
            return self.float_op(kind, args, mode.flush);
        }
        let args: Values = args.iter().map(|&arg| self.flush_if(mode.flush, arg)).collect();
        let fma = if ty == Type::B64 { "fma_f64" } else { "fma_f32" };
        let result = match kind {
            Float::Add | Float::Sub => {
                let sign = self.float_constant(ty, if kind == Float::Add { 1.0 } else { -1.0 });
                self.directed(fma, &[args[1], sign, args[0]], ty, rounding)
            }
            Float::MulAdd => self.directed(fma, &args, ty, rounding),
            // The `f64` result of these is an `f32` only if the exact one is.
            _ if ty == Type::B32 => {
                let widen = |&arg| self.b.convert(Convert::FloatToFloat, arg, Type::B64);
                let args: Values = args.iter().map(widen).collect();
                let wide = self.float_op(kind, &args, false);
                self.resize_float(wide, ty, rounding)
            }
            Float::Mul => {
                // The zero that leaves the sign of a zero product alone.
                let zero =
                    self.float_constant(ty, if rounding == Rounding::Down { 0.0 } else { -0.0 });
                self.directed(fma, &[args[0], args[1], zero], ty, rounding)
            }
            Float::Div => self.directed("div_f64", &args, ty, rounding),
            _ => self.directed("sqrt_f64", &args, ty, rounding),
        };
        self.flush_if(mode.flush, result)
    }

    fn directed(&mut self, routine: &str, args: &[Value], ty: Type, rounding: Rounding) -> Value {
        let mut args = Values::from(args);
        args.push(self.b.constant(Type::B32, rounding as u64));
        self.b.call(format!("__zrt_directed_{routine}"), &args, &[ty])[0]
    }

    /// Between any two of `f16`, `f32` and `f64`.
    pub fn resize_float(&mut self, value: Value, to: Type, rounding: Rounding) -> Value {
        let convert = |this: &mut Self, value, ty| {
            let is_done = this.b.type_of(value) == ty;
            if is_done { value } else { this.b.convert(Convert::FloatToFloat, value, ty) }
        };
        match (self.b.type_of(value), to, rounding) {
            (from, ..) if from == to => value,
            (Type::B64, Type::B16, Rounding::Nearest) => {
                // A last bit that tells whether any were lost keeps the second rounding right.
                let cut = self.resize_float(value, Type::B32, Rounding::TowardZero);
                let kept = convert(self, cut, Type::B64);
                let is_inexact =
                    self.relates(Relations::LESS | Relations::GREATER, kept, value, false);
                let sticky = self.b.resize(is_inexact, Type::B32);
                let odd = self.b.binary(Binary::Or, cut, sticky);
                convert(self, odd, to)
            }
            (from, ..) if from < to || rounding == Rounding::Nearest => {
                let single = convert(self, value, Type::B32);
                convert(self, single, to)
            }
            (_, Type::B32, _) => self.directed("narrow_f32", &[value], to, rounding),
            _ => {
                let single = self.resize_float(value, Type::B32, rounding);
                let nearest = convert(self, single, to);
                let kept = convert(self, nearest, Type::B32);
                let excess = self.float_op(Float::Sub, &[single, kept], false);
                let args = [self.b.resize(nearest, Type::B32), excess];
                let bits = self.directed("step_f16", &args, Type::B32, rounding);
                self.b.resize(bits, to)
            }
        }
    }
}
