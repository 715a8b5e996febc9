//! Integer arithmetic.

use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Compare, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Class, Scalar};

/// Which bits of a product are wanted.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Low,
    High,
    Both,
}

pub fn is_integer(scalar: Scalar) -> bool {
    !scalar.is_float() && scalar.ty >= Type::B16
}

impl<'a> Lowerer<'a, '_> {
    pub fn integer(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let scalar = op.scalar(is_integer)?;
        let pick = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        let (min, max) = (
            pick(Binary::MinSigned, Binary::MinUnsigned),
            pick(Binary::MaxSigned, Binary::MaxUnsigned),
        );
        let (to, result) = match op.name {
            "add" | "addc" | "sub" | "subc" => {
                let (to, [a, b]) = self.sources(op, [scalar; 2])?;
                (to, self.sum(op, scalar, a, b))
            }
            "mul" | "mul24" | "mad" | "madc" | "mad24" => return self.multiply(op, scalar),
            "neg" | "abs" => {
                let (to, [a]) = self.sources(op, [scalar])?;
                (to, if op.name == "neg" { self.negate(a) } else { self.take_absolute_value(a) })
            }
            "sad" => {
                let (to, [a, b, c]) = self.sources(op, [scalar; 3])?;
                let (larger, smaller) = (self.b.binary(max, a, b), self.b.binary(min, a, b));
                let distance = self.b.binary(Binary::Sub, larger, smaller);
                (to, self.b.binary(Binary::Add, distance, c))
            }
            name => {
                let kind = match name {
                    "div" => pick(Binary::DivSigned, Binary::DivUnsigned),
                    "rem" => pick(Binary::RemSigned, Binary::RemUnsigned),
                    "min" => min,
                    _ => max,
                };
                let (to, [a, b]) = self.sources(op, [scalar; 2])?;
                (to, self.b.binary(kind, a, b))
            }
        };
        self.write(to, result)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.b.constant(self.b.type_of(value), 0);
        self.b.binary(Binary::Sub, zero, value)
    }

    pub fn take_absolute_value(&mut self, value: Value) -> Value {
        let negated = self.negate(value);
        self.b.binary(Binary::MaxSigned, value, negated)
    }

    /// Adds or subtracts, with the carries and the saturation that the opcode asks for.
    fn sum(&mut self, op: &mut Opcode, scalar: Scalar, a: Value, b: Value) -> Value {
        let kind = if op.name.starts_with("sub") { Binary::Sub } else { Binary::Add };
        let (takes_carry, gives_carry) = (op.name.ends_with('c'), op.has("cc"));
        if !takes_carry && !gives_carry {
            if scalar == Scalar::new(Class::Signed, Type::B32) && op.has("sat") {
                let [a, b] = [a, b].map(|x| self.extend(x, Class::Signed, Type::B64));
                let exact = self.b.binary(kind, a, b);
                return self.saturate(exact, Class::Signed, scalar);
            }
            return self.b.binary(kind, a, b);
        }
        let carry = *self.carry.get_or_insert_with(|| self.b.function.variables.push(Type::B1));
        // A subtraction is `a + !b + 1`, so the flag is the inverse of the borrow.
        let invert_borrow =
            |this: &mut Self, flag| if kind == Binary::Sub { this.not(flag) } else { flag };
        let (mut result, mut overflow) = self.overflowing(kind, a, b);
        if takes_carry {
            let flag = self.get(carry);
            let flag = invert_borrow(self, flag);
            let flag = self.b.resize(flag, self.b.type_of(a));
            let (total, again) = self.overflowing(kind, result, flag);
            (result, overflow) = (total, self.b.binary(Binary::Or, overflow, again));
        }
        if gives_carry {
            let flag = invert_borrow(self, overflow);
            self.set(carry, flag);
        }
        result
    }

    fn overflowing(&mut self, kind: Binary, a: Value, b: Value) -> (Value, Value) {
        let result = self.b.binary(kind, a, b);
        let [lesser, greater] = if kind == Binary::Add { [result, a] } else { [a, b] };
        (result, self.b.compare(Compare::LessUnsigned, lesser, greater))
    }

    fn multiply(&mut self, op: &mut Opcode<'a>, scalar: Scalar) -> Parsed<()> {
        let half = op.require(&[("lo", Half::Low), ("hi", Half::High), ("wide", Half::Both)])?;
        let is_short = op.name.ends_with("24");
        let ty = match (half, scalar.ty, is_short) {
            (Half::Both, Type::B16, false) => Type::B32,
            (Half::Both, Type::B32, false) => Type::B64,
            (Half::Low | Half::High, ty, _) if !is_short || ty == Type::B32 => ty,
            _ => return Err(op.bad_type()),
        };
        let result = Scalar::new(scalar.class, ty);
        let (to, factors, addend) = if op.name.starts_with("mad") {
            let (to, [a, b, c]) = self.sources(op, [scalar, scalar, result])?;
            (to, [a, b], Some(c))
        } else {
            let (to, factors) = self.sources(op, [scalar; 2])?;
            (to, factors, None)
        };
        let product = if is_short {
            let length = self.b.constant(ty, 24);
            let [a, b] = factors.map(|factor| {
                let factor = self.low_bits(factor, length, scalar);
                self.extend(factor, scalar.class, Type::B64)
            });
            let product = self.b.binary(Binary::Mul, a, b);
            self.b.extract(&[(0, product)], if half == Half::High { 2 } else { 0 }, ty)
        } else {
            let kind = match half {
                Half::High if scalar.is_signed() => Binary::MulHighSigned,
                Half::High => Binary::MulHighUnsigned,
                Half::Low | Half::Both => Binary::Mul,
            };
            let [a, b] = factors.map(|factor| self.extend(factor, scalar.class, ty));
            self.b.binary(kind, a, b)
        };
        let value = addend.map_or(product, |addend| self.sum(op, result, product, addend));
        self.write(to, value)
    }

    pub fn dot_product(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let [left, right] = op.types()?;
        let (count, left_type, first) = match op.name {
            "dp4a" => (4, Type::B8, 0),
            _ => (2, Type::B16, op.require(&[("lo", 0), ("hi", 2)])?),
        };
        let (to, [a, b, mut sum]) = self.sources(op, [Scalar::U32; 3])?;
        for index in 0..count {
            let (a, b) = (self.piece(a, index, left_type), self.piece(b, first + index, Type::B8));
            let [a, b] = [(a, left), (b, right)].map(|(x, of)| self.extend(x, of.class, Type::B32));
            let product = self.b.binary(Binary::Mul, a, b);
            sum = self.b.binary(Binary::Add, sum, product);
        }
        self.write(to, sum)
    }

    /// Gives the value of `target` that is nearest to an integer of this class.
    pub fn saturate(&mut self, mut value: Value, class: Class, target: Scalar) -> Value {
        let range = |class, ty: Type| match class {
            Class::Signed => (-1i128 << (ty.bits() - 1), i128::from(ty.mask() >> 1)),
            _ => (0, i128::from(ty.mask())),
        };
        let (own, wanted) = (range(class, self.b.type_of(value)), range(target.class, target.ty));
        if own.0 < wanted.0 {
            value = self.b.binary_constant(Binary::MaxSigned, value, wanted.0 as u64);
        }
        if own.1 > wanted.1 {
            let min = if class == Class::Signed { Binary::MinSigned } else { Binary::MinUnsigned };
            value = self.b.binary_constant(min, value, wanted.1 as u64);
        }
        self.extend(value, class, target.ty)
    }
}
