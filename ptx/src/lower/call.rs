//! Calls, parameters and results.

use super::function::Lowerer;
use super::opcode::Opcode;
use super::operand::SINK;
use super::scope::Symbol;
use crate::ir::{Access, Block, Name, Op, Terminator, Type, Value};
use crate::limit;
use crate::parse::ast::{Class, Declaration, Literal, Operand, Prototype, Scalar, Space};
use crate::parse::{Fault, Parsed};

#[derive(Clone, PartialEq)]
pub struct Signature {
    params: Vec<Type>,
    results: Vec<Type>,
}

impl Signature {
    pub fn new(prototype: &Prototype, words_left: &mut usize) -> Parsed<Self> {
        let mut words = |declarations: &[Declaration]| {
            let mut all = Vec::new();
            for declaration in declarations {
                let words = Words::of(declaration)?;
                spend(words_left, words.count.max(1), declaration.name)?;
                all.extend(words.types());
            }
            Ok(all)
        };
        Ok(Signature { params: words(&prototype.params)?, results: words(&prototype.results)? })
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} -> {:?}", self.params, self.results)
    }
}

/// How one parameter is passed.
#[derive(Clone, Copy)]
pub struct Words {
    ty: Type,
    count: usize,
}

impl Words {
    pub fn of(declaration: &Declaration) -> Parsed<Self> {
        let &Declaration { name, space, scalar, size, .. } = declaration;
        if !matches!(space, Space::Register | Space::Parameter) {
            Err(Fault::new(name, "a parameter must be `.param` or `.reg`"))
        } else if size > limit::PARAMETER_SIZE {
            let limit = limit::PARAMETER_SIZE;
            Err(Fault::new(name, format!("`{name}` is past the limit of {limit} bytes")))
        } else if declaration.is_aggregate {
            Ok(Words { ty: Type::B32, count: size.div_ceil(4) as usize })
        } else {
            Ok(Words::one(scalar.ty))
        }
    }

    fn one(ty: Type) -> Self {
        Words { ty: ty.max(Type::B32), count: 1 }
    }

    fn types(self) -> Vec<Type> {
        vec![self.ty; self.count]
    }
}

fn spend(words_left: &mut usize, count: usize, at: &str) -> Parsed<()> {
    *words_left = words_left.checked_sub(count).ok_or_else(|| {
        let limit = limit::PASSED_WORDS;
        Fault::new(at, format!("arguments and branch targets are past the limit of {limit} words"))
    })?;
    Ok(())
}

impl<'a> Lowerer<'a, '_> {
    /// Accounts for code that is longer than the text that asks for it.
    pub fn spend_words(&mut self, count: usize) -> Parsed<()> {
        spend(&mut self.linker.words_left, count, self.at)
    }

    /// Declares the function's own parameters and results.
    pub fn receive(&mut self, prototype: &Prototype<'a>) -> Parsed<()> {
        for declaration in &prototype.params {
            let symbol = self.declare(declaration)?;
            let types = self.words(&symbol)?.into_iter();
            let params: Vec<Value> = types.map(|ty| self.b.param(Block::ENTRY, ty)).collect();
            self.fill(&symbol, &params);
        }
        for declaration in &prototype.results {
            let symbol = self.declare(declaration)?;
            let types = self.words(&symbol)?;
            self.b.function.results.extend(types);
            self.results.push(symbol);
        }
        Ok(())
    }

    pub fn ret(&mut self) -> Parsed<()> {
        let mut values = Vec::new();
        for symbol in self.results.clone() {
            self.drain(&symbol, &mut values)?;
        }
        self.end(Terminator::Return(values));
        Ok(())
    }

    pub fn call(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        op.has("uni");
        let (results, rest) = leading_list(op.operands);
        let [Operand::Name(callee), rest @ ..] = rest else {
            return Err(op.fault("needs a function"));
        };
        let (arguments, rest) = leading_list(rest);
        let (call, mut args, declared) = match (self.find(callee), rest) {
            (Some(Symbol::Register(_)), [Operand::Name(label)]) => {
                let declared = match self.symbol(label)? {
                    Symbol::Prototype(prototype) => {
                        Some(Signature::new(prototype, &mut self.linker.words_left)?)
                    }
                    _ => None,
                };
                (Op::CallIndirect, vec![self.read_name(callee, Scalar::U64)?], declared)
            }
            (Some(Symbol::Global(name)), []) if self.linker.signatures.contains_key(&name) => {
                (Op::Call(name.clone()), Vec::new(), self.linker.signatures.get(&name).cloned())
            }
            // Intrinsics are never declared.
            (None, []) if !callee.starts_with('%') => (Op::Call(Name::from(*callee)), vec![], None),
            _ => return Err(op.fault("needs a function, or a register and a prototype")),
        };

        let first = args.len();
        for argument in arguments {
            let ty = declared.as_ref().and_then(|callee| callee.params.get(args.len() - first));
            self.argument(argument, ty.copied(), &mut args)?;
        }
        let (mut places, mut types) = (Vec::new(), Vec::new());
        for result in results {
            let symbol = match *result {
                Operand::Name(SINK) => Symbol::Register(self.b.function.variables.push(Type::B32)),
                Operand::Name(name) => self.symbol(name)?,
                _ => return Err(self.expected("a register or a parameter")),
            };
            let start = types.len();
            types.extend(self.words(&symbol)?);
            places.push((symbol, start..types.len()));
        }
        let params = args[first..].iter().map(|&arg| self.b.type_of(arg)).collect();
        let given = Signature { params, results: types };
        if let Some(declared) = declared.filter(|declared| *declared != given) {
            let problem = format!("`{callee}` is called as {given} but declared as {declared}");
            return Err(Fault::new(callee, problem));
        }
        let values = self.b.inst(call, &args, &given.results);
        places.into_iter().for_each(|(symbol, range)| self.fill(&symbol, &values[range]));
        Ok(())
    }

    /// Appends the words of an argument. A number has the `declared` type, or the one it needs.
    pub fn argument(
        &mut self,
        operand: &'a Operand<'a>,
        declared: Option<Type>,
        words: &mut Vec<Value>,
    ) -> Parsed<()> {
        let ty = match *operand {
            Operand::Name(name) => match self.find(name) {
                Some(symbol @ (Symbol::Register(_) | Symbol::Parameter(..))) => {
                    return self.drain(&symbol, words);
                }
                _ => return self.value_of(name).map(|value| words.push(value)),
            },
            Operand::Not(_) => Type::B1,
            Operand::Literal(Literal::F32(_)) => declared.unwrap_or(Type::B32),
            Operand::Literal(Literal::Integer(bits))
                if u32::try_from(bits).is_ok() || i32::try_from(bits as i64).is_ok() =>
            {
                declared.unwrap_or(Type::B32)
            }
            _ => declared.unwrap_or(Type::B64),
        };
        let value = self.read(operand, Scalar::new(Class::Bits, ty))?;
        words.push(self.b.resize(value, ty.max(Type::B32)));
        Ok(())
    }

    fn words(&mut self, symbol: &Symbol) -> Parsed<Vec<Type>> {
        let words = match *symbol {
            Symbol::Register(variable) => Words::one(self.b.function.variables[variable]),
            Symbol::Parameter(_, words) => words,
            _ => return Err(self.expected("a register or a parameter")),
        };
        self.spend_words(words.count.max(1))?;
        Ok(words.types())
    }

    /// Appends the words that a register or a parameter holds.
    fn drain(&mut self, symbol: &Symbol, words: &mut Vec<Value>) -> Parsed<()> {
        let types = self.words(symbol)?;
        match *symbol {
            Symbol::Register(variable) => {
                let value = self.get(variable);
                words.push(self.b.resize(value, types[0]));
            }
            Symbol::Parameter(slot, _) if !types.is_empty() => {
                let address = self.b.value(Op::SlotAddress(slot), &[], Type::B64);
                words.extend(self.b.inst(Op::Load(Access::default()), &[address], &types));
            }
            _ => {}
        }
        Ok(())
    }

    /// The reverse of `drain`.
    pub fn fill(&mut self, symbol: &Symbol, words: &[Value]) {
        match *symbol {
            Symbol::Register(variable) => {
                let value = self.b.resize(words[0], self.b.function.variables[variable]);
                self.set(variable, value);
            }
            Symbol::Parameter(slot, _) if !words.is_empty() => {
                let address = self.b.value(Op::SlotAddress(slot), &[], Type::B64);
                self.b.store(address, 0, words);
            }
            _ => {}
        }
    }
}

/// The list in parentheses that may come first, and the operands after it.
fn leading_list<'a>(operands: &'a [Operand<'a>]) -> (&'a [Operand<'a>], &'a [Operand<'a>]) {
    match operands {
        [Operand::List(list), rest @ ..] => (list, rest),
        _ => (&[], operands),
    }
}
