//! Comparisons and choices.

use super::float::{infinity, sign_bit};
use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Compare, Relations, Type, Value, Values};
use crate::parse::Parsed;
use crate::parse::ast::{Class, Operand, Scalar};

const EQUAL: u8 = Relations::EQUAL;
const LESS: u8 = Relations::LESS;
const GREATER: u8 = Relations::GREATER;
const UNORDERED: u8 = Relations::UNORDERED;

pub const ORDERED: [(&str, u8); 6] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
];
const UNSIGNED_ONLY: [(&str, u8); 4] =
    [("lo", LESS), ("ls", LESS | EQUAL), ("hi", GREATER), ("hs", GREATER | EQUAL)];
const FLOAT_ONLY: [(&str, u8); 8] = [
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | GREATER | EQUAL),
    ("nan", UNORDERED),
];

impl<'a> Lowerer<'a, '_> {
    /// `setp` and `set`.
    pub fn set_condition(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let [target, source] =
            if op.name == "set" { op.types()? } else { [Scalar::PRED, op.types::<1>()?[0]] };
        let logic = op.pick(&[("and", Binary::And), ("or", Binary::Or), ("xor", Binary::Xor)]);
        let (to, a, b, other) = match logic {
            Some(logic) => {
                let (to, [a, b, c]) = self.sources(op, [source, source, Scalar::PRED])?;
                (to, a, b, Some((logic, c)))
            }
            None => self.sources(op, [source; 2]).map(|(to, [a, b])| (to, a, b, None))?,
        };
        let mut answers = self.answers(op, source, a, b)?;
        let places =
            if let Operand::Pair(pair) = to { &pair[..] } else { std::slice::from_ref(to) };
        if places.len() > answers.len() {
            answers.push(self.not(answers[0]));
        }
        if let Some((logic, other)) = other {
            answers.iter_mut().for_each(|answer| *answer = self.b.binary(logic, *answer, other));
        }
        if op.name == "setp" {
            return places.iter().zip(answers).try_for_each(|(to, answer)| self.write(to, answer));
        }
        let (ty, truth) = match (answers.len(), target.class, target.ty) {
            (1, Class::Float, Type::B16) | (2, Class::HalfPair, _) => (Type::B16, 0x3c00),
            (1, Class::BFloat, Type::B16) | (2, Class::BFloat, Type::B32) => (Type::B16, 0x3f80),
            (1, Class::Float, Type::B32) => (Type::B32, 1f32.to_bits().into()),
            (1, Class::Signed | Class::Unsigned, ty) => (ty, u64::MAX),
            (2, Class::Signed | Class::Unsigned, Type::B32) => (Type::B16, u64::MAX),
            _ => return Err(op.bad_type()),
        };
        let [truth, zero] = [truth, 0].map(|bits| self.b.constant(ty, bits));
        let parts: Values = answers.iter().map(|&is| self.b.select(is, truth, zero)).collect();
        let result = self.pack(&parts, target.ty);
        self.write(to, result)
    }

    /// One answer, or one for each `f16` of a pair.
    fn answers(&mut self, op: &mut Opcode, scalar: Scalar, a: Value, b: Value) -> Parsed<Values> {
        if scalar.is_float() {
            let relations = op.pick(&FLOAT_ONLY).map_or_else(|| op.require(&ORDERED), Ok)?;
            let flush = op.has("ftz");
            if matches!(scalar, Scalar::F32 | Scalar::F64) {
                return Ok([self.relates(relations, a, b, flush)][..].into());
            }
            let answer = |index| {
                let [a, b] =
                    [a, b].map(|halves| self.half(halves, index, scalar, Type::B32, flush));
                self.relates(relations, a, b, flush)
            };
            return Ok((0..scalar.ty.bytes() as usize / 2).map(answer).collect());
        }
        let (relations, is_signed) = match op.pick(&UNSIGNED_ONLY) {
            Some(relations) => (relations, false),
            None => (op.require(&ORDERED)?, scalar.is_signed()),
        };
        Ok([self.compare_integers(relations, is_signed, a, b)][..].into())
    }

    pub fn compare_integers(
        &mut self,
        relations: u8,
        is_signed: bool,
        a: Value,
        b: Value,
    ) -> Value {
        let kind = match (relations & EQUAL != 0, is_signed) {
            _ if relations == EQUAL => Compare::Equal,
            _ if relations == LESS | GREATER => Compare::NotEqual,
            (false, true) => Compare::LessSigned,
            (false, false) => Compare::LessUnsigned,
            (true, true) => Compare::LessEqualSigned,
            (true, false) => Compare::LessEqualUnsigned,
        };
        let [a, b] = if relations & !EQUAL == GREATER { [b, a] } else { [a, b] };
        self.b.compare(kind, a, b)
    }

    /// `selp` and `slct`.
    pub fn choose(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let [scalar, chooser] =
            if op.name == "slct" { op.types()? } else { [op.types::<1>()?[0], Scalar::PRED] };
        let (to, [a, b, c]) = self.sources(op, [scalar, scalar, chooser])?;
        let condition = match chooser {
            Scalar::PRED => c,
            Scalar::F32 => {
                let zero = self.float_constant(Type::B32, 0.0);
                self.relates(GREATER | EQUAL, c, zero, op.has("ftz"))
            }
            Scalar { class: Class::Signed, ty } => self.has_none_of(c, sign_bit(ty)),
            _ => return Err(op.bad_type()),
        };
        let result = self.b.select(condition, a, b);
        self.write(to, result)
    }

    pub fn test_float(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(|scalar| scalar.class == Class::Float)?;
        let (infinity, sign) = (infinity(scalar.ty), sign_bit(scalar.ty));
        let least_normal = 1 << infinity.trailing_zeros();
        // Each class is a range of magnitudes. PTX counts zero as normal.
        let (start, end, with_zero) = op.require(&[
            ("finite", (0, infinity, false)),
            ("infinite", (infinity, infinity + 1, false)),
            ("number", (0, infinity + 1, false)),
            ("notanumber", (infinity + 1, sign, false)),
            ("normal", (least_normal, infinity, true)),
            ("subnormal", (1, least_normal, false)),
        ])?;
        let (to, [value]) = self.sources(op, [scalar])?;
        let magnitude = self.b.binary_constant(Binary::And, value, !sign);
        let place = self.b.binary_constant(Binary::Sub, magnitude, start);
        let length = self.b.constant(scalar.ty, end - start);
        let mut answer = self.b.compare(Compare::LessUnsigned, place, length);
        if with_zero {
            let is_zero = self.has_none_of(value, !sign);
            answer = self.b.binary(Binary::Or, answer, is_zero);
        }
        self.write(to, answer)
    }
}
