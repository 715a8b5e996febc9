//! Floating-point `min` and `max`.

use super::float::sign_bit;
use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Float, Relations, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::Scalar;

impl<'a> Lowerer<'a, '_> {
    pub fn lower_float_extremum(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(Scalar::is_float)?;
        let kind = if op.name == "min" { Float::Min } else { Float::Max };
        let (flush, propagates_nan, compares_magnitudes) =
            (op.has("ftz"), op.has("NaN"), op.has("abs"));
        let has_three_inputs = op.operands.len() == 4 && scalar == Scalar::F32;
        if op.operands.len() != 3 && !has_three_inputs {
            return Err(op.bad_count(3));
        }
        let combines_signs = compares_magnitudes && !has_three_inputs && op.has("xorsign");
        let args = self.read_each(&op.operands[1..], scalar)?;
        let result = self.by_halves(&args, scalar, Type::B32, flush, |this, args| {
            let ty = this.b.type_of(args[0]);
            let mut inputs = args.to_vec();
            if compares_magnitudes {
                inputs.iter_mut().for_each(|x| *x = this.float_op(Float::Abs, &[*x], flush));
            }
            let choose = |a: Value, &b: &Value| {
                let chosen = this.float_op(kind, &[a, b], flush);
                if !propagates_nan {
                    return chosen;
                }
                let has_nan = this.relates(Relations::UNORDERED, a, b, flush);
                let nan = this.b.constant(ty, !sign_bit(ty));
                this.b.select(has_nan, nan, chosen)
            };
            let result = inputs[1..].iter().fold(inputs[0], choose);
            if !combines_signs {
                return result;
            }
            let signs = this.b.binary(Binary::Xor, args[0], args[1]);
            let mask = this.b.constant(ty, sign_bit(ty));
            let signed = this.blend(mask, signs, result);
            let is_nan = this.relates(Relations::UNORDERED, result, result, flush);
            this.b.select(is_nan, result, signed)
        });
        self.write(&op.operands[0], result)
    }
}
