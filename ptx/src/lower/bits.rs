//! Logic, shifts and bit fields.

use super::function::Lowerer;
use super::integer::is_integer;
use super::opcode::Opcode;
use crate::ir::Binary::{
    And, MinUnsigned, Mul, Or, ShiftLeft, ShiftRightSigned, ShiftRightUnsigned, Sub, Xor,
};
use crate::ir::{Binary, Compare, Op, Type, Unary, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Literal, Operand, Scalar};

/// The modes of `prmt`, each as four ordinary selectors; the first is lowest.
const PERMUTATIONS: [(&str, u64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

fn shift_right(scalar: Scalar) -> Binary {
    if scalar.is_signed() { ShiftRightSigned } else { ShiftRightUnsigned }
}

impl<'a> Lowerer<'a, '_> {
    pub fn bits(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(|scalar| match op.name {
            "and" | "or" | "xor" | "not" => !scalar.is_float(),
            "shf" | "lop3" | "prmt" | "bmsk" | "szext" => scalar.ty == Type::B32,
            _ => is_integer(scalar),
        })?;
        let result = match op.name {
            "and" | "or" | "xor" => {
                let (_, [a, b]) = self.sources(op, [scalar; 2])?;
                let kind = match op.name {
                    "and" => And,
                    "or" => Or,
                    _ => Xor,
                };
                self.b.binary(kind, a, b)
            }
            "shl" | "shr" => {
                let (_, [a, mut count]) = self.sources(op, [scalar, Scalar::U32])?;
                if scalar.ty < Type::B32 {
                    count = self.b.binary_constant(MinUnsigned, count, scalar.ty.bits().into());
                }
                let count = self.b.resize(count, scalar.ty);
                let kind = if op.name == "shl" { ShiftLeft } else { shift_right(scalar) };
                self.b.binary(kind, a, count)
            }
            "shf" => self.funnel_shift(op)?,
            "lop3" => self.truth_table(op)?,
            "prmt" => self.permute(op)?,
            "bfe" | "bfi" | "bmsk" | "szext" => self.bit_field(op, scalar)?,
            _ => {
                let (_, [a]) = self.sources(op, [scalar])?;
                self.unary(op, scalar, a)
            }
        };
        self.write(&op.operands[0], result)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.b.binary_constant(Xor, value, u64::MAX)
    }

    pub fn has_none_of(&mut self, value: Value, mask: u64) -> Value {
        let masked = self.b.binary_constant(And, value, mask);
        let zero = self.b.constant(self.b.type_of(value), 0);
        self.b.compare(Compare::Equal, masked, zero)
    }

    /// The low `length` bits, extended to the whole type.
    pub fn low_bits(&mut self, value: Value, length: Value, scalar: Scalar) -> Value {
        let width = self.b.constant(scalar.ty, scalar.ty.bits().into());
        let length = self.b.binary(MinUnsigned, length, width);
        let unwanted = self.b.binary(Sub, width, length);
        let high = self.b.binary(ShiftLeft, value, unwanted);
        self.b.binary(shift_right(scalar), high, unwanted)
    }

    fn unary(&mut self, op: &mut Opcode, scalar: Scalar, a: Value) -> Value {
        let ty = scalar.ty;
        let count = |this: &mut Self, kind, value| {
            let count = this.b.value(Op::Unary(kind), &[value], ty);
            this.b.resize(count, Type::B32)
        };
        match op.name {
            "not" => self.not(a),
            "cnot" => {
                let is_zero = self.has_none_of(a, u64::MAX);
                self.b.resize(is_zero, ty)
            }
            "brev" => self.b.value(Op::Unary(Unary::ReverseBits), &[a], ty),
            "popc" => count(self, Unary::CountOnes, a),
            "clz" => count(self, Unary::LeadingZeros, a),
            _ => {
                let top = u64::from(ty.bits() - 1);
                let mut bits = a;
                if scalar.is_signed() {
                    let sign = self.b.binary_constant(ShiftRightSigned, a, top);
                    bits = self.b.binary(Xor, a, sign);
                }
                let zeros = count(self, Unary::LeadingZeros, bits);
                let top = self.b.constant(Type::B32, top);
                let position = self.b.binary(Sub, top, zeros);
                if !op.has("shiftamt") {
                    return position;
                }
                let is_empty = self.has_none_of(bits, u64::MAX);
                self.b.select(is_empty, position, zeros)
            }
        }
    }

    /// A count of bits in a word, as `.clamp` or `.wrap` limits it.
    pub fn limited(&mut self, clamps: bool, count: Value) -> Value {
        let (kind, limit) = if clamps { (MinUnsigned, 32) } else { (And, 31) };
        self.b.binary_constant(kind, count, limit)
    }

    fn funnel_shift(&mut self, op: &mut Opcode<'a>) -> Parsed<Value> {
        let is_left = op.require(&[("l", true), ("r", false)])?;
        let clamps = op.require(&[("clamp", true), ("wrap", false)])?;
        let (_, [low, high, count]) = self.sources(op, [Scalar::U32; 3])?;
        let (count, width) = (self.limited(clamps, count), self.b.constant(Type::B32, 32));
        let rest = self.b.binary(Sub, width, count);
        let [up, down] = if is_left { [count, rest] } else { [rest, count] };
        let high = self.b.binary(ShiftLeft, high, up);
        let low = self.b.binary(ShiftRightUnsigned, low, down);
        Ok(self.b.binary(Or, high, low))
    }

    fn truth_table(&mut self, op: &mut Opcode<'a>) -> Parsed<Value> {
        let [_, sources @ .., Operand::Literal(Literal::Integer(table))] = op.operands::<5>()?
        else {
            return Err(op.fault("needs a number as its table"));
        };
        let set = self.read_each(sources, Scalar::U32)?;
        let inputs = [0, 1, 2].map(|index| [self.not(set[index]), set[index]]);
        let mut result = self.b.constant(Type::B32, 0);
        for row in (0..8).filter(|row| table >> row & 1 == 1) {
            let term = self.b.binary(And, inputs[0][row >> 2], inputs[1][row >> 1 & 1]);
            let term = self.b.binary(And, term, inputs[2][row & 1]);
            result = self.b.binary(Or, result, term);
        }
        Ok(result)
    }

    fn permute(&mut self, op: &mut Opcode<'a>) -> Parsed<Value> {
        let (_, [a, b, mut selectors]) = self.sources(op, [Scalar::U32; 3])?;
        if let Some(table) = op.pick(&PERMUTATIONS) {
            let row = self.b.binary_constant(And, selectors, 3);
            let shift = self.b.binary_constant(Mul, row, 16);
            let (table, shift) =
                (self.b.constant(Type::B64, table), self.b.resize(shift, Type::B64));
            let chosen = self.b.binary(ShiftRightUnsigned, table, shift);
            selectors = self.b.resize(chosen, Type::B32);
        }
        let bytes = [0, 4, 8, 12].map(|start| {
            let selector = self.b.binary_constant(ShiftRightUnsigned, selectors, start);
            let is_first = self.has_none_of(selector, 4);
            let word = self.b.select(is_first, a, b);
            let index = self.b.binary_constant(And, selector, 3);
            let shift = self.b.binary_constant(Mul, index, 8);
            let byte = self.b.binary(ShiftRightUnsigned, word, shift);
            let byte = self.b.resize(byte, Type::B8);
            let sign = self.b.binary_constant(ShiftRightSigned, byte, 7);
            let is_copy = self.has_none_of(selector, 8);
            self.b.select(is_copy, byte, sign)
        });
        Ok(self.pack(&bytes, Type::B32))
    }

    fn bit_field(&mut self, op: &mut Opcode<'a>, scalar: Scalar) -> Parsed<Value> {
        let byte = |this: &mut Self, count| {
            let count = this.b.binary_constant(And, count, 0xff);
            this.b.resize(count, scalar.ty)
        };
        let mask = |this: &mut Self, start, length| {
            let ones = this.b.constant(scalar.ty, u64::MAX);
            let above = this.b.binary(ShiftLeft, ones, length);
            let field = this.not(above);
            this.b.binary(ShiftLeft, field, start)
        };
        Ok(match op.name {
            "bfe" => {
                let (_, [a, start, length]) =
                    self.sources(op, [scalar, Scalar::U32, Scalar::U32])?;
                let [start, length] = [start, length].map(|count| byte(self, count));
                let field = self.b.binary(shift_right(scalar), a, start);
                self.low_bits(field, length, scalar)
            }
            "bfi" => {
                let (_, [field, base, start, length]) =
                    self.sources(op, [scalar, scalar, Scalar::U32, Scalar::U32])?;
                let [start, length] = [start, length].map(|count| byte(self, count));
                let (mask, field) =
                    (mask(self, start, length), self.b.binary(ShiftLeft, field, start));
                self.blend(mask, field, base)
            }
            name => {
                let clamps = op.require(&[("clamp", true), ("wrap", false)])?;
                let (_, [a, length]) = self.sources(op, [scalar; 2])?;
                let length = self.limited(clamps, length);
                if name == "szext" {
                    return Ok(self.low_bits(a, length, scalar));
                }
                let start = self.limited(clamps, a);
                mask(self, start, length)
            }
        })
    }

    /// `fns`, as a binary search. A search downwards is a search upwards in the reversed mask.
    pub fn find_nth_set_bit(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        op.scalar(|scalar| scalar.ty == Type::B32)?;
        let (to, [mask, base, offset]) = self.sources(op, [Scalar::U32; 3])?;
        let count_ones =
            |this: &mut Self, bits| this.b.value(Op::Unary(Unary::CountOnes), &[bits], Type::B32);
        let [zero, one, ones] = [0, 1, u64::MAX].map(|bits| self.b.constant(Type::B32, bits));
        let is_downward = self.b.compare(Compare::LessSigned, offset, zero);
        let reversed = self.b.value(Op::Unary(Unary::ReverseBits), &[mask], Type::B32);
        let mask = self.b.select(is_downward, reversed, mask);
        // An exclusive or with 31 mirrors a bit position.
        let mirror = self.b.binary_constant(ShiftRightSigned, offset, 31);
        let mirror = self.b.binary_constant(And, mirror, 31);
        let base = self.b.binary(Xor, base, mirror);
        let tests_base_only = self.has_none_of(offset, u64::MAX);
        let range = self.b.select(tests_base_only, one, ones);
        let range = self.b.binary(ShiftLeft, range, base);
        let candidates = self.b.binary(And, mask, range);
        let rank = self.take_absolute_value(offset);
        let rank = self.b.binary(Binary::MaxUnsigned, rank, one);

        let mut position = zero;
        for step in [16, 8, 4, 2, 1] {
            let next = self.b.binary_constant(Or, position, step);
            let below = self.low_bits(candidates, next, Scalar::U32);
            let count = count_ones(self, below);
            let is_above = self.b.compare(Compare::LessUnsigned, count, rank);
            position = self.b.select(is_above, next, position);
        }
        let position = self.b.binary(Xor, position, mirror);
        let count = count_ones(self, candidates);
        let is_missing = self.b.compare(Compare::LessUnsigned, count, rank);
        let result = self.b.select(is_missing, ones, position);
        self.write(to, result)
    }

    /// Takes each bit from `if_set` or `if_clear`, as the mask has it.
    pub fn blend(&mut self, mask: Value, if_set: Value, if_clear: Value) -> Value {
        let inverse = self.not(mask);
        let set = self.b.binary(And, if_set, mask);
        let clear = self.b.binary(And, if_clear, inverse);
        self.b.binary(Or, set, clear)
    }
}
