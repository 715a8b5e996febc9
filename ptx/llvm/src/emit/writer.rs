//! The text of a function's body, and the values in it.

use std::fmt::{self, Display, Write};

use ptx::ir::Type;

use crate::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub ty: Type,
    /// A vector, with a value for each lane.
    pub varying: bool,
}

impl Shape {
    pub const MASK: Shape = Shape::varying(Type::B1);

    pub const fn uniform(ty: Type) -> Self {
        Shape { ty, varying: false }
    }

    pub const fn varying(ty: Type) -> Self {
        Shape { ty, varying: true }
    }

    pub fn scalar(self) -> Self {
        Shape::uniform(self.ty)
    }

    pub fn of(self, ty: Type) -> Self {
        Shape { ty, ..self }
    }
}

/// An LLVM value with no type of ours: a float, a pointer, a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Temporary(u32);

impl Display for Temporary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%v{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Named(Temporary),
    Constant(u64),
    Undefined,
}

/// An integer or a vector of integers. `{}` prints it, and `{:#}` its type as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub shape: Shape,
    ty: LlvmType,
    source: Source,
}

impl Operand {
    pub fn as_constant(self) -> Option<u64> {
        match self.source {
            Source::Constant(bits) => Some(bits),
            Source::Named(_) | Source::Undefined => None,
        }
    }

    pub fn llvm_type(self) -> LlvmType {
        self.ty
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if f.alternate() {
            write!(f, "{} ", self.ty)?;
        }
        match self.source {
            Source::Named(name) => write!(f, "{name}"),
            Source::Undefined => f.write_str("undef"),
            Source::Constant(bits) => {
                let number = self.shape.ty.signed(bits);
                match self.ty.lanes {
                    None => write!(f, "{number}"),
                    Some(_) => write!(f, "splat ({} {number})", self.ty.element),
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LlvmType {
    pub element: &'static str,
    pub lanes: Option<usize>,
}

impl LlvmType {
    pub fn words(count: usize) -> Self {
        LlvmType { element: "i32", lanes: Some(count) }
    }

    pub fn of(self, element: &'static str) -> Self {
        LlvmType { element, ..self }
    }
}

impl Display for LlvmType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            None => f.write_str(self.element),
            Some(lanes) => write!(f, "<{lanes} x {}>", self.element),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%b{}", self.0)
    }
}

/// A place in the text that can be written to later.
#[derive(Clone, Copy)]
pub struct Gap(usize);

pub struct Writer {
    pub target: Target,
    lanes: usize,
    /// The text, in pieces that end at gaps. The first holds the `alloca`s.
    pieces: Vec<String>,
    names: u32,
    /// The block that is being written.
    pub label: Label,
    /// The mask that the function starts with, which includes lane 0.
    pub first_lanes: Option<Operand>,
}

/// Writes an instruction that has no result.
macro_rules! line {
    ($w:expr, $($format:tt)*) => { $w.line(format_args!($($format)*)) };
}

/// Writes an instruction, and gives its result as a [`Temporary`].
macro_rules! temporary {
    ($w:expr, $($format:tt)*) => { $w.temporary(format_args!($($format)*)) };
}

/// Writes an instruction, and gives its result as an [`Operand`] of this shape.
macro_rules! value {
    ($w:expr, $shape:expr, $($format:tt)*) => {{
        let name = $w.temporary(format_args!($($format)*));
        $w.named($shape, name)
    }};
}
pub(super) use {line, temporary, value};

impl Writer {
    pub fn new(target: Target, lanes: usize) -> Self {
        Writer {
            target,
            lanes,
            pieces: vec!["b0:\n".into(), String::new()],
            names: 1,
            label: Label(0),
            first_lanes: None,
        }
    }

    pub fn finish(self) -> String {
        self.pieces.concat()
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn line(&mut self, text: fmt::Arguments) {
        self.fill(Gap(self.pieces.len() - 1), text);
    }

    pub fn gap(&mut self) -> Gap {
        self.pieces.push(String::new());
        Gap(self.pieces.len() - 2)
    }

    pub fn fill(&mut self, gap: Gap, text: fmt::Arguments) {
        writeln!(self.pieces[gap.0], "  {text}").expect("a string takes any text");
    }

    pub fn fresh(&mut self) -> Temporary {
        self.names += 1;
        Temporary(self.names)
    }

    pub fn temporary(&mut self, text: fmt::Arguments) -> Temporary {
        let name = self.fresh();
        line!(self, "{name} = {text}");
        name
    }

    pub fn allocate(&mut self, ty: LlvmType) -> Temporary {
        let name = self.fresh();
        self.fill(Gap(0), format_args!("{name} = alloca {ty}, align 64"));
        name
    }

    pub fn new_label(&mut self) -> Label {
        Label(self.fresh().0)
    }

    pub fn start(&mut self, label: Label) {
        self.label = label;
        self.pieces.push(format!("b{}:\n", label.0));
    }

    /// Goes on in a new block. LLVM would merge blocks that a plain branch joins, but not these.
    pub fn split_block(&mut self) {
        let next = self.new_label();
        line!(self, "callbr void asm sideeffect \"\", \"\"() to label {next} []");
        self.start(next);
    }

    /// Hides where integers came from. LLVM has a fence only for `floats`, which are as wide.
    pub fn fence(&mut self, bits: impl Display, ty: LlvmType, floats: LlvmType) -> Temporary {
        let open = temporary!(self, "bitcast {ty} {bits} to {floats}");
        let fenced = temporary!(self, "call {floats} @llvm.arithmetic.fence({floats} {open})");
        temporary!(self, "bitcast {floats} {fenced} to {ty}")
    }

    /// LLVM's time for a block grows with the square of its length.
    pub fn split_long_block(&mut self) {
        const LONGEST_TEXT: usize = 256 << 10;
        if self.pieces.last().is_some_and(|piece| piece.len() > LONGEST_TEXT) {
            self.split_block();
        }
    }

    /// Without mask registers, a mask is a vector of full words: LLVM would otherwise pack it to
    /// bytes at the end of each block.
    pub fn has_mask_registers(&self) -> bool {
        self.target == Target::Avx512
    }

    pub fn ty(&self, shape: Shape) -> LlvmType {
        let element = match shape.ty {
            Type::B1 if shape.varying && !self.has_mask_registers() => "i32",
            Type::B1 => "i1",
            Type::B8 => "i8",
            Type::B16 => "i16",
            Type::B32 => "i32",
            Type::B64 => "i64",
        };
        LlvmType { element, lanes: shape.varying.then(|| self.lanes()) }
    }

    pub fn named(&self, shape: Shape, name: Temporary) -> Operand {
        Operand { shape, ty: self.ty(shape), source: Source::Named(name) }
    }

    pub fn constant(&self, shape: Shape, bits: u64) -> Operand {
        Operand { shape, ty: self.ty(shape), source: Source::Constant(bits & shape.ty.mask()) }
    }

    pub fn undefined(&self, shape: Shape) -> Operand {
        Operand { shape, ty: self.ty(shape), source: Source::Undefined }
    }

    /// A field of the `Inputs`.
    pub fn input(&mut self, offset: usize, ty: Type) -> Operand {
        let (shape, field) = (Shape::uniform(ty), self.byte_offset("%inputs", offset as i64));
        let ty = self.ty(shape);
        value!(self, shape, "load {ty}, ptr {field}")
    }

    pub fn byte_offset(&mut self, pointer: impl Display, bytes: i64) -> Temporary {
        temporary!(self, "getelementptr i8, ptr {pointer}, i64 {bytes}")
    }

    pub fn splat(&mut self, scalar: Operand) -> Operand {
        let shape = Shape::varying(scalar.shape.ty);
        let ty = self.ty(shape);
        match scalar.source {
            _ if scalar.shape.varying => scalar,
            Source::Constant(_) | Source::Undefined => Operand { shape, ty, ..scalar },
            Source::Named(_) if shape == Shape::MASK => {
                let (all, none) = (self.constant(shape, 1), self.constant(shape, 0));
                value!(self, shape, "select {scalar:#}, {all:#}, {none:#}")
            }
            Source::Named(_) => {
                let first = temporary!(self, "insertelement {ty} poison, {scalar:#}, i32 0");
                let indices = ty.of("i32");
                value!(
                    self,
                    shape,
                    "shufflevector {ty} {first}, {ty} poison, {indices} zeroinitializer"
                )
            }
        }
    }

    /// A `B1` as the `i1`s that LLVM selects and extends by, with their type.
    pub fn bits(&mut self, condition: Operand) -> String {
        let ty = condition.ty.of("i1");
        if condition.ty == ty {
            return format!("{condition:#}");
        }
        format!("{ty} {}", temporary!(self, "icmp slt {condition:#}, zeroinitializer"))
    }

    /// The other way round: writes an instruction that gives `i1`s.
    pub fn condition(&mut self, varying: bool, text: fmt::Arguments) -> Operand {
        let (shape, bits) = (Shape { ty: Type::B1, varying }, self.temporary(text));
        let ty = self.ty(shape);
        match ty.element {
            "i1" => self.named(shape, bits),
            _ => value!(self, shape, "sext {} {bits} to {ty}", ty.of("i1")),
        }
    }

    /// A scalar with a bit for each lane of a mask.
    pub fn lane_bits(&mut self, mask: Operand) -> Operand {
        let (bits, lanes) = (self.bits(mask), self.lanes());
        let packed = temporary!(self, "bitcast {bits} to i{lanes}");
        let op = if lanes < 32 { "zext" } else { "bitcast" };
        value!(self, Shape::uniform(Type::B32), "{op} i{lanes} {packed} to i32")
    }

    /// The value in the first lane of a mask that is not empty.
    pub fn first_active(&mut self, vector: Operand, mask: Operand) -> Operand {
        let (shape, ty) = (vector.shape.scalar(), vector.ty);
        if self.first_lanes == Some(mask) {
            return value!(self, shape, "extractelement {vector:#}, i32 0");
        }
        // LLVM 22 splits a compress that is wider than a register into code that crashes.
        if self.has_mask_registers() && self.lanes == self.target.lanes() {
            let packed = temporary!(
                self,
                "call {ty} @llvm.experimental.vector.compress({vector:#}, {mask:#}, {ty} undef)"
            );
            return value!(self, shape, "extractelement {ty} {packed}, i32 0");
        }
        let bits = self.lane_bits(mask);
        let lane = temporary!(self, "call i32 @llvm.cttz({bits:#}, i1 true)");
        value!(self, shape, "extractelement {vector:#}, i32 {lane}")
    }

    pub fn any(&mut self, mask: Operand) -> Operand {
        let bits = self.lane_bits(mask);
        self.compare("ne", bits, self.constant(bits.shape, 0))
    }

    pub fn binary(&mut self, op: &str, a: Operand, b: Operand) -> Operand {
        value!(self, a.shape, "{op} {a:#}, {b}")
    }

    pub fn binary_constant(&mut self, op: &str, a: Operand, bits: u64) -> Operand {
        self.binary(op, a, self.constant(a.shape, bits))
    }

    pub fn compare(&mut self, predicate: &str, a: Operand, b: Operand) -> Operand {
        self.condition(a.shape.varying, format_args!("icmp {predicate} {a:#}, {b}"))
    }

    pub fn compare_constant(&mut self, predicate: &str, a: Operand, bits: u64) -> Operand {
        self.compare(predicate, a, self.constant(a.shape, bits))
    }

    pub fn select(&mut self, condition: Operand, if_set: Operand, if_clear: Operand) -> Operand {
        if if_set == if_clear || if_clear.source == Source::Undefined {
            return if_set;
        }
        let condition = self.bits(condition);
        value!(self, if_set.shape, "select {condition}, {if_set:#}, {if_clear:#}")
    }

    pub fn cast(&mut self, op: &str, operand: Operand, ty: Type) -> Operand {
        let shape = operand.shape.of(ty);
        let to = self.ty(shape);
        match (operand.shape.ty, ty) {
            (from, _) if from == ty => operand,
            (_, Type::B1) => {
                self.condition(shape.varying, format_args!("trunc {operand:#} to {}", to.of("i1")))
            }
            (Type::B1, _) => {
                let bits = self.bits(operand);
                value!(self, shape, "{op} {bits} to {to}")
            }
            _ => value!(self, shape, "{op} {operand:#} to {to}"),
        }
    }

    pub fn resize(&mut self, operand: Operand, ty: Type) -> Operand {
        self.cast(if ty < operand.shape.ty { "trunc" } else { "zext" }, operand, ty)
    }

    /// Takes lanes from two vectors of the type `ty`; indices into the second follow the first's.
    pub fn shuffle(
        &mut self,
        ty: LlvmType,
        [a, b]: [impl Display; 2],
        indices: impl IntoIterator<Item = usize>,
    ) -> Temporary {
        let list: Vec<String> = indices.into_iter().map(|index| format!("i32 {index}")).collect();
        let (indices, list) = (LlvmType::words(list.len()), list.join(", "));
        temporary!(self, "shufflevector {ty} {a}, {ty} {b}, {indices} <{list}>")
    }
}
