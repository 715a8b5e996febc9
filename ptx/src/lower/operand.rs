//! Reading and writing operands, and `mov`.

use super::function::Lowerer;
use super::link::undeclared;
use super::opcode::Opcode;
use super::scope::Symbol;
use crate::ir::{Binary, Convert, GlobalKind, Op, Type, Value, Values, Variable};
use crate::parse::ast::{Class, Operand, Scalar};
use crate::parse::{Fault, Parsed};

/// Stands for a result that is not wanted.
pub const SINK: &str = "_";

/// The elements of a vector, or a scalar as the only one.
pub fn elements<'a>(operand: &'a Operand<'a>) -> &'a [Operand<'a>] {
    match operand {
        Operand::Vector(elements) => elements,
        scalar => std::slice::from_ref(scalar),
    }
}

impl<'a> Lowerer<'a, '_> {
    pub fn expected(&self, what: &str) -> Fault {
        Fault::new(self.at, format!("`{}` has an operand that is not {what}", self.at))
    }

    /// A register that is wider than the type gives its low bits.
    pub fn read(&mut self, operand: &'a Operand<'a>, scalar: Scalar) -> Parsed<Value> {
        match *operand {
            Operand::Name(name) => self.read_name(name, scalar),
            Operand::Literal(literal) => {
                let bits = literal.bits(scalar).ok_or_else(|| self.expected("of its type"))?;
                Ok(self.b.constant(scalar.ty, bits))
            }
            Operand::Not(name) if scalar == Scalar::PRED => {
                let value = self.read_name(name, scalar)?;
                Ok(self.not(value))
            }
            Operand::Sum(name, offset) if scalar.ty >= Type::B32 => {
                let base = self.read_name(name, scalar)?;
                Ok(self.b.binary_constant(Binary::Add, base, offset))
            }
            Operand::Element(array, register, index) if scalar.ty >= Type::B32 => {
                let (base, offset) = self.locate_element(array, register, index)?;
                let address = self.b.binary_constant(Binary::Add, base, offset);
                Ok(self.b.resize(address, scalar.ty))
            }
            _ => Err(self.expected("a register or a number")),
        }
    }

    /// Returns the address of `array[register + index]` as a base and a constant offset in bytes.
    pub fn locate_element(
        &mut self,
        array: &'a str,
        register: Option<&'a str>,
        index: u64,
    ) -> Parsed<(Value, u64)> {
        let size = match self.symbol(array)? {
            Symbol::Local(slot) | Symbol::Parameter(slot, _) => self.element_sizes[slot],
            Symbol::Global(name) => self.linker.module.element_sizes.get(&name).copied(),
            _ => None,
        };
        let size = size.ok_or_else(|| Fault::new(array, format!("`{array}` is not an array")))?;
        let mut base = self.value_of(array)?;
        if let Some(register) = register {
            let index = self.value_of(register)?;
            let index = self.extend(index, Class::Signed, Type::B64);
            let offset = self.b.binary_constant(Binary::Mul, index, size.into());
            base = self.b.binary(Binary::Add, base, offset);
        }
        Ok((base, index.wrapping_mul(size.into())))
    }

    pub fn read_name(&mut self, name: &'a str, scalar: Scalar) -> Parsed<Value> {
        let value = self.value_of(name)?;
        self.check_width(name, self.b.type_of(value), scalar.ty)?;
        Ok(self.b.resize(value, scalar.ty))
    }

    pub fn read_each(&mut self, operands: &'a [Operand<'a>], scalar: Scalar) -> Parsed<Values> {
        operands.iter().map(|operand| self.read(operand, scalar)).collect()
    }

    /// The destination, and the values of the `N` operands after it.
    pub fn sources<const N: usize>(
        &mut self,
        op: &Opcode<'a>,
        scalars: [Scalar; N],
    ) -> Parsed<(&'a Operand<'a>, [Value; N])> {
        if op.operands.len() != N + 1 {
            return Err(op.bad_count(N + 1));
        }
        let sources = op.operands[1..].iter().zip(scalars);
        let values: Values =
            sources.map(|(source, scalar)| self.read(source, scalar)).collect::<Parsed<_>>()?;
        Ok((&op.operands[0], std::array::from_fn(|index| values[index])))
    }

    /// What a register holds, where memory lies, or the handle of a texture.
    pub fn value_of(&mut self, name: &'a str) -> Parsed<Value> {
        Ok(match self.find(name) {
            Some(Symbol::Register(variable)) => self.get(variable),
            Some(Symbol::Local(slot) | Symbol::Parameter(slot, _)) => {
                self.b.value(Op::SlotAddress(slot), &[], Type::B64)
            }
            Some(Symbol::Global(name)) => {
                let kind = self.linker.module.globals.get(&name).map(|global| global.kind);
                let address = self.b.value(Op::Address(name), &[], Type::B64);
                if kind == Some(GlobalKind::Texture) {
                    let id = self.b.load(Type::B32, address, 0);
                    return Ok(self.b.resize(id, Type::B64));
                }
                address
            }
            Some(_) => return Err(Fault::new(name, format!("the label `{name}` has no value"))),
            None => self.special_register(name).ok_or_else(|| undeclared(name))?,
        })
    }

    pub fn register(&mut self, operand: &'a Operand<'a>) -> Parsed<Variable> {
        self.find_register(self.get_register_name(operand)?)
    }

    fn get_register_name(&self, operand: &Operand<'a>) -> Parsed<&'a str> {
        if let Operand::Name(name) = *operand { Ok(name) } else { Err(self.expected("a register")) }
    }

    fn find_register(&mut self, name: &'a str) -> Parsed<Variable> {
        match self.symbol(name)? {
            Symbol::Register(variable) => Ok(variable),
            _ => Err(Fault::new(name, format!("`{name}` is not a register"))),
        }
    }

    /// A register that is wider than the value gets it extended as `class` says.
    pub fn write_as(&mut self, to: &'a Operand<'a>, value: Value, class: Class) -> Parsed<()> {
        self.write_name(self.get_register_name(to)?, value, class)
    }

    pub fn write_name(&mut self, name: &'a str, value: Value, class: Class) -> Parsed<()> {
        if name == SINK {
            return Ok(());
        }
        let variable = self.find_register(name)?;
        let ty = self.b.function.variables[variable];
        self.check_width(name, ty, self.b.type_of(value))?;
        let value = self.extend(value, class, ty);
        self.set(variable, value);
        Ok(())
    }

    pub fn write(&mut self, to: &'a Operand<'a>, value: Value) -> Parsed<()> {
        self.write_as(to, value, Class::Bits)
    }

    fn check_width(&self, name: &str, given: Type, needed: Type) -> Parsed<()> {
        if given == needed || given > needed && needed != Type::B1 {
            return Ok(());
        }
        let (given, needed, opcode) = (given.bits(), needed.bits(), self.at);
        Err(Fault::new(name, format!("`{name}` has {given} bits where `{opcode}` needs {needed}")))
    }

    /// Truncates, or extends as `class` says.
    pub fn extend(&mut self, value: Value, class: Class, ty: Type) -> Value {
        if class == Class::Signed && ty > self.b.type_of(value) {
            self.b.convert(Convert::SignExtend, value, ty)
        } else {
            self.b.resize(value, ty)
        }
    }

    /// The piece at `index`, counting from the low end.
    pub fn piece(&mut self, whole: Value, index: usize, ty: Type) -> Value {
        self.b.extract(&[(0, whole)], index as i64 * i64::from(ty.bytes()), ty)
    }

    /// Joins pieces of one type, the lowest first.
    pub fn pack(&mut self, pieces: &[Value], ty: Type) -> Value {
        let step = ty.bytes() as usize / pieces.len();
        let pieces: Vec<_> = (0..).step_by(step).zip(pieces.iter().copied()).collect();
        self.b.extract(&pieces, 0, ty)
    }

    pub fn mov(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let [scalar] = op.types()?;
        let part = |parts: &[Operand]| {
            let fits = |ty: &Type| ty.bits() as usize * parts.len() == scalar.ty.bits() as usize;
            let ty = [Type::B8, Type::B16, Type::B32, Type::B64].into_iter().find(fits);
            ty.ok_or_else(|| op.fault(&format!("cannot be {} parts", parts.len())))
        };
        match op.operands()? {
            [Operand::Vector(parts), source] => {
                let (whole, ty) = (self.read(source, scalar)?, part(parts)?);
                parts.iter().enumerate().try_for_each(|(index, to)| {
                    let piece = self.piece(whole, index, ty);
                    self.write(to, piece)
                })
            }
            [to, Operand::Vector(parts)] => {
                let pieces = self.read_each(parts, Scalar::new(Class::Bits, part(parts)?))?;
                let whole = self.pack(&pieces, scalar.ty);
                self.write(to, whole)
            }
            [to, source] => {
                let value = self.read(source, scalar)?;
                self.write(to, value)
            }
        }
    }
}
