//! The names that a function declares.

use rustc_hash::FxHashMap;

use super::call::Words;
use super::link::defined_twice;
use crate::ir::{Block, Function, Name, Slot, Type, Variable};
use crate::parse::Parsed;
use crate::parse::ast::Prototype;

#[derive(Clone)]
pub enum Symbol<'a> {
    Register(Variable),
    Local(Slot),
    Parameter(Slot, Words),
    /// A global or a function.
    Global(Name),
    Label(Block),
    Prototype(&'a Prototype<'a>),
    Targets(&'a [&'a str]),
}

#[derive(Default)]
pub struct Scope<'a> {
    symbols: FxHashMap<&'a str, Symbol<'a>>,
    /// Registers such as `%r<100>`, which get their variables when they are first used.
    families: FxHashMap<&'a str, (Type, u32)>,
}

impl<'a> Scope<'a> {
    pub fn declare(&mut self, name: &'a str, symbol: Symbol<'a>) -> Parsed<()> {
        self.symbols.insert(name, symbol).map_or(Ok(()), |_| Err(defined_twice(name)))
    }

    pub fn declare_family(&mut self, prefix: &'a str, ty: Type, count: u32) -> Parsed<()> {
        self.families.insert(prefix, (ty, count)).map_or(Ok(()), |_| Err(defined_twice(prefix)))
    }

    pub fn find(&mut self, name: &'a str, function: &mut Function) -> Option<Symbol<'a>> {
        if let Some(symbol) = self.symbols.get(name) {
            return Some(symbol.clone());
        }
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let &(ty, count) = self.families.get(prefix)?;
        name[prefix.len()..].parse().ok().filter(|&number: &u32| number < count)?;
        let symbol = Symbol::Register(function.variables.push(ty));
        self.symbols.insert(name, symbol.clone());
        Some(symbol)
    }
}
