//! Writes staged functions and CUDA kernels as HIP C++, which hiprtc, NVRTC and clang all accept.
//!
//! An instruction becomes a call of its namesake in `shaders/gpu/operations.h`. No name or other
//! text of the application's reaches the source.

mod compute;

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

use cranelift_entity::EntityRef;

use crate::ir::{
    Access, Block, Convert, Denormals, Edge, Function, Input, Inst, Name, Op, Relations,
    Terminator, Type, Value,
};
use crate::kernel::{StagedFunction, subroutine};

/// One function of a megakernel. Functions with equal texts can stand for each other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionText {
    body: String,
    callees: BTreeSet<Name>,
    keeps_denormals: bool,
    flushes_denormals: bool,
    has_tiny_doubles: bool,
}

impl FunctionText {
    pub fn new(staged: &StagedFunction) -> Self {
        FunctionText {
            body: format!("{}{}", Declarations(&staged.function), Body(&staged.function, None)),
            callees: (staged.function.insts())
                .filter_map(
                    |inst| if let Op::Call(name) = &inst.op { Some(name.clone()) } else { None },
                )
                .collect(),
            keeps_denormals: staged.function.needs_denormals(Denormals::Keep),
            flushes_denormals: staged.flushes_denormals,
            has_tiny_doubles: !crate::analysis::tiny_doubles(&staged.function).is_empty(),
        }
    }
}

/// The programs of a megakernel: the definition of `run_function` in `shaders/gpu/platform.h`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Programs {
    pub text: String,
    /// The text must be compiled and run with denormals flushed.
    pub flushes_denormals: bool,
    /// The text is a whole CUDA kernel instead, which needs no frame.
    pub is_kernel: bool,
    /// That mode would change results on a processor which, unlike a GPU, flushes doubles too.
    pub has_tiny_doubles: bool,
}

impl Programs {
    /// A function's number is its position.
    pub fn new<'a>(functions: impl IntoIterator<Item = &'a FunctionText>) -> Self {
        let (mut text, mut cases) = (String::from("#include \"atomics.h\"\n"), String::new());
        let mut defined = BTreeSet::new();
        let (mut keeps, mut flushes, mut has_tiny_doubles) = (false, false, false);
        for (number, function) in functions.into_iter().enumerate() {
            let callees = function.callees.iter().filter(|&name| defined.insert(name));
            text.extend(callees.map(|name| define_subroutine(name)));
            text += &format!("\nINLINE Next function_{number}(const Inputs& in) {{\n");
            text += &function.body;
            text += "}\n";
            cases += &format!("    case {number}: return function_{number}(in);\n");
            keeps |= function.keeps_denormals;
            flushes |= function.flushes_denormals;
            has_tiny_doubles |= function.has_tiny_doubles;
        }
        text += &format!(
            "\nACROSS_UNITS Next run_function(u32 function, const Inputs& in) {{\n    \
             switch (function) {{\n{cases}    \
             default: return {{stage::NONE, in.frame}};\n    }}\n}}\n"
        );
        Programs { text, flushes_denormals: flushes && !keeps, is_kernel: false, has_tiny_doubles }
    }
}

fn define_subroutine(name: &str) -> String {
    let function = subroutine(name).expect("stages call only subroutines");
    let params = list(function.params().iter().map(|param| format!("u32 {param}")));
    let (values, body) = (Declarations(function), Body(function, None));
    format!(
        "\nSUBROUTINE Words {name}(u64 launch, {params}) {{\n    const Inputs in = {{launch}};\n{values}{body}}}\n"
    )
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::B1 => "bool",
        Type::B8 => "u8",
        Type::B16 => "u16",
        Type::B32 => "u32",
        Type::B64 => "u64",
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A `goto` may not pass an initialisation, so all values are declared first.
struct Declarations<'a>(&'a Function);

impl Display for Declarations<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for ty in [Type::B1, Type::B8, Type::B16, Type::B32, Type::B64] {
            let defined = self.0.blocks.values().flat_map(|block| block.definitions());
            let locals = defined.filter(|it| !self.0.params().contains(it));
            let values: Vec<Value> = locals.filter(|&it| self.0.values[it] == ty).collect();
            for line in values.chunks(16) {
                writeln!(f, "    {} {};", type_name(ty), list(line))?;
            }
        }
        Ok(())
    }
}

/// A CUDA kernel has steps.
struct Body<'a>(&'a Function, Option<&'a compute::Steps>);

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (block, data) in self.0.blocks.iter() {
            if block != Block::ENTRY {
                writeln!(f, "{block}:")?;
            }
            for (index, inst) in data.insts.iter().enumerate() {
                if !self.1.map_or(Ok(false), |steps| steps.write_before(f, block, index, inst))? {
                    self.inst(f, inst)?;
                }
            }
            let edge = |edge: &Edge| self.edge(block, edge);
            match &data.end {
                Terminator::Jump(only) => writeln!(f, "    {}", edge(only)),
                Terminator::Branch(condition, [taken, other]) => {
                    writeln!(f, "    if ({condition}) {}\n    {}", edge(taken), edge(other))
                }
                _ if self.1.is_some() => writeln!(f, "    END;"),
                Terminator::Return(next) => writeln!(f, "    return {{{}}};", list(next)),
                Terminator::Unreachable => writeln!(f, "    return {{stage::NONE, in.frame}};"),
            }?;
        }
        Ok(())
    }
}

impl Body<'_> {
    /// One statement. All arguments are read before any parameter is written.
    fn edge(&self, from: Block, edge: &Edge) -> String {
        let target = self.1.and_then(|steps| steps.latch(from, edge.target));
        let target = target.unwrap_or_else(|| edge.target.to_string());
        if edge.args.is_empty() {
            return format!("goto {target};");
        }
        let (mut reads, mut writes) = (String::new(), String::new());
        for (param, arg) in self.0.blocks[edge.target].params.iter().zip(&edge.args) {
            reads += &format!("auto next{} = {arg}; ", param.index());
            writes += &format!("{param} = next{}; ", param.index());
        }
        format!("{{ {reads}{writes}goto {target}; }}")
    }

    fn inst(&self, f: &mut Formatter, inst: &Inst) -> Result {
        let Inst { op, args, results, .. } = inst;
        let flushed = |denormals, text: String| match denormals {
            Denormals::Flush if self.0.values[args[0]] == Type::B32 => format!("op::flush({text})"),
            _ => text,
        };
        let floats = |denormals| list(args.iter().map(|arg| flushed(denormals, arg.to_string())));
        let result_type = results.first().map(|&result| self.0.values[result]);
        let value = match *op {
            Op::Load(access) => return self.access(f, "load", access, inst),
            Op::Store(access) => return self.access(f, "store", access, inst),
            Op::Fence => return writeln!(f, "    native::fence();"),
            Op::Call(ref name) => {
                write!(f, "    {{ const Words got = {name}(in.launch, {}); ", list(args))?;
                for (index, result) in results.iter().enumerate() {
                    write!(f, "{result} = got.at[{index}]; ")?;
                }
                return writeln!(f, "}}");
            }
            Op::Const(bits) => format!("{bits:#x}u"),
            Op::Unary(op) => format!("op::unary_{op}({})", list(args)),
            Op::Binary(op) => format!("op::binary_{op}({})", list(args)),
            Op::Compare(op) => format!("op::compare_{op}({})", list(args)),
            Op::Atomic(op) => format!("op::atomic_{op}({})", list(args)),
            Op::Float(op, mode) => flushed(mode, format!("op::float_{op}({})", floats(mode))),
            Op::FloatCompare(Relations(set), mode) => {
                format!("op::relates<{set}>({})", floats(mode))
            }
            Op::Convert(Convert::Truncate) if result_type == Some(Type::B1) => {
                format!("{} & 1", args[0])
            }
            Op::Convert(op) => {
                format!("op::convert_{op}<{}>({})", type_name(self.0.values[results[0]]), args[0])
            }
            Op::Select => format!("{} ? {} : {}", args[0], args[1], args[2]),
            Op::Within(_) => args[0].to_string(),
            Op::Clock => "native::clock()".into(),
            Op::Input(Input::Launch) => "in.launch".into(),
            Op::Input(Input::Arena) => "in.arena".into(),
            Op::Input(Input::Shared) => "in.shared".into(),
            Op::Input(Input::FirstStage) => "in.first_stage".into(),
            Op::Input(Input::Resume) => "in.resume".into(),
            Op::Input(Input::Frame) => "in.frame".into(),
            Op::Input(Input::FrameSize)
            | Op::SlotAddress(_)
            | Op::Address(_)
            | Op::Get(_)
            | Op::Set(_)
            | Op::CallIndirect
            | Op::Suspend
            | Op::Leave => unreachable!("a staged function has no {op:?}"),
        };
        writeln!(f, "    {} = {value};", results[0])
    }

    fn access(&self, f: &mut Formatter, verb: &str, access: Access, inst: &Inst) -> Result {
        let suffix = if access.volatile { "_volatile" } else { "" };
        let mut rest = &self.0.lay_out(access.offset.into(), inst.accessed())[..];
        while let Some(&(offset, _)) = rest.first() {
            let is_word = |&(_, value): &(i64, Value)| self.0.values[value] == Type::B32;
            let is_row = rest.get(..4).is_some_and(|row| row.iter().all(is_word));
            let count = if is_row && offset % 16 == 0 && !access.volatile { 4 } else { 1 };
            let values = list(rest[..count].iter().map(|(_, value)| value));
            writeln!(f, "    op::{verb}{suffix}({}, {offset}, {values});", inst.args[0])?;
            rest = &rest[count..];
        }
        Ok(())
    }
}
