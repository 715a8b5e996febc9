//! Random arithmetic, with a liking for the shapes and the constants that rules are written for.

use strum::VariantArray;

use super::{Generator, TYPES};
use ptx::ir::Binary::{self, *};
use ptx::ir::{Compare, Convert, Denormals, Float, Op, Relations, Type, Unary, Value};

const WORDS: [Type; 2] = [Type::B32, Type::B64];
const DENORMALS: [Denormals; 2] = [Denormals::Keep, Denormals::Flush];

impl Generator<'_> {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let value = match self.rng.u32(..16) {
            0 => self.leaf(ty),
            1 => {
                let [condition, a, b] = [Type::B1, ty, ty].map(|ty| self.operand(ty, depth));
                self.builder.select(condition, a, b)
            }
            2..5 => self.conversion(ty, depth),
            5..12 if ty == Type::B1 => self.comparison(depth),
            5 => {
                let (op, a) = (self.pick(Unary::VARIANTS), self.expression(ty, depth));
                self.builder.value(Op::Unary(op), &[a], ty)
            }
            6..8 if ty >= Type::B32 => self.float(ty, depth),
            8 => self.reassembled(ty, depth),
            _ => {
                let op = match ty {
                    Type::B1 => self.pick(&[And, Or, Xor]),
                    _ if self.rng.bool() => self.pick(Binary::VARIANTS),
                    _ => self.pick(&[Add, Add, Sub, Mul, And, Or, ShiftLeft, ShiftRightUnsigned]),
                };
                let [a, b] = self.operands(ty, depth);
                self.builder.binary(op, a, b)
            }
        };
        self.recent.push(value);
        value
    }

    fn operand(&mut self, ty: Type, depth: u32) -> Value {
        if self.one_in(4) { self.constant(ty) } else { self.expression(ty, depth) }
    }

    fn operands(&mut self, ty: Type, depth: u32) -> [Value; 2] {
        if ty == Type::B64 && self.one_in(3) {
            let extend = self.pick(&[Convert::ZeroExtend, Convert::SignExtend]);
            return [(); 2].map(|()| {
                let from = self.pick(&TYPES[1..4]);
                let narrow = self.operand(from, depth);
                self.builder.convert(extend, narrow, ty)
            });
        }
        let a = self.operand(ty, depth);
        [a, if self.one_in(3) { self.constant(ty) } else { self.expression(ty, depth) }]
    }

    fn leaf(&mut self, ty: Type) -> Value {
        if self.one_in(6) {
            return self.table_entry(ty);
        }
        let mut recent = self.recent.iter().rev().filter(|&&v| self.builder.type_of(v) == ty);
        if let Some(&value) = recent.nth(self.rng.usize(..3))
            && !self.is_uniform
            && self.one_in(3)
        {
            return value;
        }
        let pool = if self.is_uniform { &self.uniform_variables } else { &self.variables };
        let mut pool = pool.clone();
        pool.retain(|&variable| self.builder.function.variables[variable] == ty);
        let variable = self.pick(&pool);
        self.builder.get(variable)
    }

    fn constant(&mut self, ty: Type) -> Value {
        let bit = 1u64 << self.rng.u32(..ty.bits());
        let bits = match self.rng.u32(..6) {
            0 => self.rng.u64(..),
            1 => self.pick(&[bit, bit - 1, bit.wrapping_neg()]),
            2 => self.pick(&[0xFF, 0xFFFF, 0xFFFF_FFFF, 1 << 31, 1 << 32, u64::MAX]),
            3 => self.pick(&[8, 16, 24, 31, 32, 63, 64]),
            _ => self.rng.u64(..5),
        };
        self.builder.constant(ty, bits)
    }

    fn comparison(&mut self, depth: u32) -> Value {
        if self.one_in(5) {
            let op = Op::FloatCompare(Relations(self.rng.u8(..16)), self.pick(&DENORMALS));
            let ty = self.pick(&WORDS);
            let args = [(); 2].map(|()| self.number(ty, depth));
            return self.builder.value(op, &args, Type::B1);
        }
        let (op, ty) = (self.pick(Compare::VARIANTS), self.pick(&TYPES));
        let [a, b] = self.operands(ty, depth);
        self.builder.compare(op, a, b)
    }

    fn conversion(&mut self, to: Type, depth: u32) -> Value {
        let (op, from) = loop {
            let (op, from) = (self.pick(Convert::VARIANTS), self.pick(&TYPES));
            if op.accepts(from, to) {
                break (op, from);
            }
        };
        let value = match op {
            Convert::FloatToSigned | Convert::FloatToUnsigned => self.number(from, depth),
            _ => self.expression(from, depth),
        };
        let converted = self.builder.convert(op, value, to);
        if op == Convert::FloatToFloat { self.without_nan(converted) } else { converted }
    }

    /// Takes a value apart and puts it together again, perhaps with one part changed.
    fn reassembled(&mut self, ty: Type, depth: u32) -> Value {
        let (whole, part_type) = (self.expression(ty, depth), self.pick(&TYPES[1..4]));
        let part = |start: u32| match self.one_in(8) {
            true => (start.into(), self.operand(part_type, 0)),
            false => (start.into(), self.builder.extract(&[(0, whole)], start.into(), part_type)),
        };
        let parts: Vec<_> = (0..ty.bytes()).step_by(part_type.bytes() as usize).map(part).collect();
        let start = self.pick(&[0, 0, 0, 1, 4]);
        self.builder.extract(&parts, start, ty)
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        let exact: Vec<Float> =
            Float::VARIANTS.iter().copied().filter(|op| !op.is_approximate()).collect();
        let (op, denormals) = (self.pick(&exact), self.pick(&DENORMALS));
        let args: Vec<Value> = (0..op.arity()).map(|_| self.number(ty, depth)).collect();
        let denormals = if ty == Type::B64 { Denormals::Either } else { denormals };
        let result = self.builder.value(Op::Float(op, denormals), &args, ty);
        self.without_nan(result)
    }

    /// Any bits, or a float of a moderate size.
    fn number(&mut self, ty: Type, depth: u32) -> Value {
        if self.one_in(3) {
            return self.operand(ty, depth);
        }
        let small = self.expression(Type::B8, depth);
        let integer = self.builder.convert(Convert::SignExtend, small, Type::B32);
        let number = self.builder.convert(Convert::SignedToFloat, integer, ty);
        let quarter = if ty == Type::B32 { 0.25f32.to_bits().into() } else { 0.25f64.to_bits() };
        let quarter = self.builder.constant(ty, quarter);
        self.builder.value(Op::Float(Float::Mul, Denormals::Either), &[number, quarter], ty)
    }

    /// Devices may differ in which NaN they give.
    fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.builder.type_of(value);
        let wide = match ty {
            Type::B16 => self.builder.convert(Convert::FloatToFloat, value, Type::B32),
            _ => value,
        };
        let op = Op::FloatCompare(Relations(Relations::UNORDERED), Denormals::Either);
        let is_nan = self.builder.value(op, &[wide, wide], Type::B1);
        let stand_in = self.builder.constant(ty, 1);
        self.builder.select(is_nan, stand_in, value)
    }
}
