//! An instruction being taken apart.

use smallvec::SmallVec;

use crate::parse::ast::{Instruction, Operand, Scalar};
use crate::parse::{Fault, Parsed};

/// Modifiers are used up as they are asked for, so that none is ignored unawares.
pub struct Opcode<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub operands: &'a [Operand<'a>],
    pub types: SmallVec<[Scalar; 2]>,
    pub modifiers: SmallVec<[&'a str; 4]>,
}

impl<'a> Opcode<'a> {
    pub fn new(instruction: &'a Instruction<'a>) -> Self {
        let mut parts = instruction.opcode.split('.');
        let mut opcode = Opcode {
            text: instruction.opcode,
            name: parts.next().unwrap_or_default(),
            operands: &instruction.operands,
            types: SmallVec::new(),
            modifiers: SmallVec::new(),
        };
        for part in parts {
            match Scalar::named(part) {
                Some(scalar) => opcode.types.push(scalar),
                None => opcode.modifiers.push(part),
            }
        }
        opcode
    }

    pub fn has(&mut self, modifier: &str) -> bool {
        let index = self.modifiers.iter().position(|&given| given == modifier);
        index.map(|index| self.modifiers.remove(index)).is_some()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(modifier, _)| self.has(modifier)).map(|&(_, choice)| choice)
    }

    pub fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Parsed<T> {
        self.pick(choices).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.fault(&format!("needs one of .{}", names.join(", .")))
        })
    }

    pub fn ignore(&mut self, modifiers: &[&str]) {
        self.modifiers.retain(|given| !modifiers.contains(given));
    }

    pub fn types<const N: usize>(&self) -> Parsed<[Scalar; N]> {
        self.types[..].try_into().map_err(|_| self.bad_type())
    }

    /// The only type, which must be one that `allows` accepts.
    pub fn scalar(&self, allows: impl Fn(Scalar) -> bool) -> Parsed<Scalar> {
        let [scalar] = self.types()?;
        if allows(scalar) { Ok(scalar) } else { Err(self.bad_type()) }
    }

    pub fn operands<const N: usize>(&self) -> Parsed<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| self.bad_count(N))
    }

    pub fn bad_count(&self, count: usize) -> Fault {
        self.fault(&format!("takes {count} operands, not {}", self.operands.len()))
    }

    pub fn bad_type(&self) -> Fault {
        self.fault("does not have the types that it needs")
    }

    pub fn fault(&self, problem: &str) -> Fault {
        Fault::new(self.text, format!("`{}` {problem}", self.text))
    }

    pub fn finish(&self) -> Parsed<()> {
        self.modifiers.first().map_or(Ok(()), |modifier| {
            Err(Fault::new(modifier, format!("`{}` does not take `.{modifier}` here", self.name)))
        })
    }
}
