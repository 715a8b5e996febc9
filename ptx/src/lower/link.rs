//! Gives every symbol of every input its name in the module.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::call::Signature;
use super::function::lower_function;
use crate::ir::{Function, Global, GlobalKind, Module, Name};
use crate::limit;
use crate::parse::ast::{Class, Declaration, Linkage, Space, Unit};
use crate::parse::{Fault, Parsed};

/// A symbol as its input spells it. Private symbols that could clash get a suffix after a dot.
pub fn source_name(symbol: &str) -> &str {
    symbol.split_once('.').map_or(symbol, |(name, _)| name)
}

/// The module so far.
pub struct Linker<'a> {
    pub module: Module,
    /// The symbols of the input that is being lowered.
    pub names: FxHashMap<&'a str, Name>,
    pub signatures: FxHashMap<Name, Signature>,
    /// How many more words may be passed to and from functions.
    pub words_left: usize,
}

/// Also returns the fault of each function that cannot be lowered. Such a function has no code.
pub fn link(mut units: Vec<Unit>) -> Parsed<(Module, IndexMap<Name, Fault>)> {
    let mut linker = Linker {
        module: Module::default(),
        names: FxHashMap::default(),
        signatures: FxHashMap::default(),
        words_left: limit::PASSED_WORDS,
    };
    let has_suffixes = units.len() > 1;
    let mut tables = Vec::new();
    let mut globals = Definitions(IndexMap::new());
    for (index, unit) in units.iter_mut().enumerate() {
        linker.names = names(unit, has_suffixes.then_some(index))?;
        for declaration in &mut unit.globals {
            if declaration.linkage != Linkage::Extern || is_provided(declaration) {
                let global = global(declaration, |name| linker.names.get(name).cloned())?;
                let name = &linker.names[declaration.name];
                globals.define(name, declaration.name, declaration.linkage, global)?;
                if declaration.is_aggregate {
                    linker.module.element_sizes.insert(name.clone(), declaration.element_size);
                }
            }
        }
        tables.push(std::mem::take(&mut linker.names));
    }
    linker.module.globals = globals.0.into_iter().map(|(name, kept)| (name, kept.1)).collect();

    let mut bodies = Definitions(IndexMap::new());
    for (input, unit) in units.iter().enumerate() {
        for (index, function) in unit.functions.iter().enumerate() {
            let name = &tables[input][function.name];
            if linker.module.globals.contains_key(name) {
                return Err(defined_twice(function.name));
            }
            if function.body.is_some() {
                bodies.define(name, function.name, function.linkage, (input, index))?;
            }
            let is_kept = bodies.0.get(name).is_none_or(|kept| kept.1 == (input, index));
            if is_kept {
                let signature = Signature::new(&function.prototype, &mut linker.words_left)?;
                linker.signatures.insert(name.clone(), signature);
            }
        }
    }
    let mut faults = IndexMap::new();
    for (name, (_, (input, index))) in bodies.0 {
        std::mem::swap(&mut linker.names, &mut tables[input]);
        let source = &units[input].functions[index];
        let function = lower_function(&mut linker, name.clone(), source).unwrap_or_else(|fault| {
            faults.insert(name.clone(), fault);
            Function { is_entry: source.is_entry, ..Function::new(name.clone()) }
        });
        linker.module.inputs.insert(name.clone(), input);
        linker.module.functions.insert(name, function);
        std::mem::swap(&mut linker.names, &mut tables[input]);
    }
    Ok((linker.module, faults))
}

/// Whether an external global is the library's to define: the `.shared` array whose size a launch
/// gives, or an exception register, which the OptiX 3 headers only declare.
fn is_provided(declaration: &Declaration) -> bool {
    declaration.space == Space::Shared || declaration.name.starts_with("_ZN21rti_internal_register")
}

fn names<'a>(unit: &Unit<'a>, suffix: Option<usize>) -> Parsed<FxHashMap<&'a str, Name>> {
    let globals = unit.globals.iter().map(|global| (global.name, global.linkage));
    // The host finds an entry whatever its linkage.
    let functions = unit.functions.iter().map(|function| {
        (function.name, if function.is_entry { Linkage::Visible } else { function.linkage })
    });
    let name = |(name, linkage): (&'a str, Linkage)| match (linkage, suffix) {
        (Linkage::Private, Some(suffix)) => (name, Name::from(format!("{name}.{suffix}"))),
        _ => (name, Name::from(name)),
    };
    let mut names: FxHashMap<_, _> = globals.chain(functions).map(name).collect();
    for &(alias, function) in &unit.aliases {
        let name = names.get(function).ok_or_else(|| undeclared(function))?;
        names.insert(alias, name.clone());
    }
    Ok(names)
}

/// Takes the initialiser out of the declaration.
pub fn global<'a>(
    declaration: &mut Declaration<'a>,
    resolve: impl Fn(&'a str) -> Option<Name>,
) -> Parsed<Global> {
    let kind = match declaration.space {
        Space::Global if declaration.scalar.class == Class::Image => GlobalKind::Texture,
        Space::Global => GlobalKind::Mutable,
        Space::Constant => GlobalKind::Constant,
        Space::Shared => GlobalKind::Shared,
        Space::Register | Space::Parameter | Space::Local => {
            let name = declaration.name;
            return Err(Fault::new(name, format!("`{name}` must be declared in a function")));
        }
    };
    let relocations = (declaration.relocations.iter())
        .map(|&(offset, name)| Ok((offset, resolve(name).ok_or_else(|| undeclared(name))?)))
        .collect::<Parsed<_>>()?;
    // Compilers differ in whether they write trailing zeros.
    let mut initializer = std::mem::take(&mut declaration.initializer);
    initializer.truncate(initializer.iter().rposition(|&byte| byte != 0).map_or(0, |end| end + 1));
    Ok(Global { kind, size: declaration.size, align: declaration.align, initializer, relocations })
}

struct Definitions<T>(IndexMap<Name, (Linkage, T)>);

impl<T: PartialEq> Definitions<T> {
    /// Equal definitions are one: every input repeats the globals that the OptiX headers define.
    fn define(&mut self, name: &Name, at: &str, linkage: Linkage, item: T) -> Parsed<()> {
        match self.0.get(name) {
            Some(_) if linkage == Linkage::Weak => {}
            None | Some((Linkage::Weak, _)) => drop(self.0.insert(name.clone(), (linkage, item))),
            Some((_, kept)) if *kept == item => {}
            Some(_) => return Err(defined_twice(at)),
        }
        Ok(())
    }
}

pub fn defined_twice(name: &str) -> Fault {
    Fault::new(name, format!("`{name}` is defined twice"))
}

pub fn undeclared(name: &str) -> Fault {
    Fault::new(name, format!("`{name}` is not declared"))
}
