//! Writes the text form of a function.

use std::fmt::{self, Display, Formatter};

use super::{Access, Edge, Function, Inst, Op, Terminator, Value};

/// Items with commas between them.
fn list<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        items.clone().enumerate().try_for_each(|(index, item)| match index {
            0 => write!(out, "{item}"),
            _ => write!(out, ", {item}"),
        })
    })
}

impl Function {
    fn definitions(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(move |&value| {
            fmt::from_fn(move |out| match self.values.get(value) {
                Some(ty) => write!(out, "{value}: {ty}"),
                None => write!(out, "{value}"),
            })
        }))
    }

    pub fn display_inst(&self, inst: &Inst) -> impl Display {
        fmt::from_fn(move |out| {
            if !inst.results.is_empty() {
                write!(out, "{} = ", self.definitions(&inst.results))?;
            }
            write!(out, "{}", inst.op)?;
            if !inst.args.is_empty() {
                write!(out, " {}", list(inst.args.iter()))?;
            }
            if inst.line != 0 {
                write!(out, " line {}", inst.line)?;
            }
            Ok(())
        })
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", if self.is_entry { "entry" } else { "function" }, self.name)?;
        if !self.results.is_empty() {
            write!(out, " -> {}", list(self.results.iter()))?;
        }
        writeln!(out)?;
        for (slot, data) in self.slots.iter() {
            writeln!(out, "  {slot}: size {} align {}", data.size, data.align)?;
        }
        for (variable, ty) in self.variables.iter() {
            writeln!(out, "  {variable}: {ty}")?;
        }
        for (block, data) in self.blocks.iter() {
            match data.params.as_slice() {
                [] => writeln!(out, "{block}:")?,
                params => writeln!(out, "{block}({}):", self.definitions(params))?,
            }
            for inst in &data.insts {
                writeln!(out, "  {}", self.display_inst(inst))?;
            }
            writeln!(out, "  {}", data.end)?;
        }
        Ok(())
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Op::Const(bits @ ..1024) => write!(out, "const {bits}"),
            Op::Const(bits) => write!(out, "const {bits:#x}"),
            Op::Unary(op) => write!(out, "{op}"),
            Op::Binary(op) => write!(out, "{op}"),
            Op::Compare(op) => write!(out, "{op}"),
            Op::Float(op, denormals) => write!(out, "float {op} {denormals}"),
            Op::FloatCompare(set, denormals) => write!(out, "float_compare {} {denormals}", set.0),
            Op::Convert(op) => write!(out, "{op}"),
            Op::Select => write!(out, "select"),
            Op::Load(access) => write!(out, "load {access}"),
            Op::Store(access) => write!(out, "store {access}"),
            Op::Atomic(op) => write!(out, "atomic {op}"),
            Op::Fence => write!(out, "fence"),
            Op::Within(region) => write!(out, "within {region}"),
            Op::SlotAddress(slot) => write!(out, "slot_address {slot}"),
            Op::Address(name) => write!(out, "address {name}"),
            Op::Get(variable) => write!(out, "get {variable}"),
            Op::Set(variable) => write!(out, "set {variable}"),
            Op::Call(name) => write!(out, "call {name}"),
            Op::CallIndirect => write!(out, "call_indirect"),
            Op::Clock => write!(out, "clock"),
            Op::Input(input) => write!(out, "input {input}"),
            Op::Suspend => write!(out, "suspend"),
            Op::Leave => write!(out, "leave"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{:+}", if self.volatile { "volatile " } else { "" }, self.offset)
    }
}

impl Display for Edge {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.args.as_slice() {
            [] => write!(out, "{}", self.target),
            args => write!(out, "{}({})", self.target, list(args.iter())),
        }
    }
}

impl Display for Terminator {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Terminator::Jump(edge) => write!(out, "jump {edge}"),
            Terminator::Branch(condition, [a, b]) => write!(out, "branch {condition}, {a}, {b}"),
            Terminator::Return(values) if values.is_empty() => write!(out, "return"),
            Terminator::Return(values) => write!(out, "return {}", list(values.iter())),
            Terminator::Unreachable => write!(out, "unreachable"),
        }
    }
}
