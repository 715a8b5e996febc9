//! Functions, blocks and instructions.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use strum::{Display, EnumString};

use super::{Denormals, Float, Name, Op};

macro_rules! entities {
    ($($(#[$meta:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// Defined once, by an instruction or as a block parameter.
    Value "v";
    Block "block";
    /// A register that may be set many times. `build_ssa` replaces all of them by values.
    Variable "var";
    /// Memory of the function's own, with one address for as long as the call lasts.
    Slot "slot";
}

impl Block {
    /// No edge leads here, and its parameters are the function's.
    pub const ENTRY: Block = Block(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    B1,
    B8,
    B16,
    B32,
    B64,
}

impl Type {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::B1 => 1,
            Type::B8 => 8,
            Type::B16 => 16,
            Type::B32 => 32,
            Type::B64 => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The value with all of this type's bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads the low bits of `value` as a signed number of this type.
    #[inline]
    pub fn signed(self, value: u64) -> i64 {
        ((value << (64 - self.bits())) as i64) >> (64 - self.bits())
    }
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    /// The line of the application's PTX that this came from, or 0.
    pub line: u32,
}

impl Inst {
    /// The values that a store writes or a load gives.
    #[inline]
    pub fn accessed(&self) -> &[Value] {
        if let Op::Store(_) = self.op { &self.args[1..] } else { &self.results }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Edge { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition is 1, else the second.
    Branch(Value, [Edge; 2]),
    Return(Vec<Value>),
    /// Follows an instruction that does not return.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) | Terminator::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) | Terminator::Unreachable => &mut [],
        }
    }

    pub fn targets(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.edges().iter().map(|edge| edge.target)
    }

    /// Every value read, the arguments of edges included.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let own: &[Value] = match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (own, edges): (&mut [Value], &mut [Edge]) = match self {
            Terminator::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Terminator::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Terminator::Return(values) => (values, &mut []),
            Terminator::Unreachable => (&mut [], &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub end: Terminator,
}

impl BlockData {
    /// The parameters, then the results of the instructions.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub fn definitions_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.params.iter_mut().chain(self.insts.iter_mut().flat_map(|inst| &mut inst.results))
    }

    /// Every value read, once for each time.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.insts.iter().flat_map(|inst| &inst.args).copied().chain(self.end.uses())
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.end.uses_mut())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u32,
    pub align: u32,
}

/// Parameters and results are `B32` or `B64`. A struct goes as its 32-bit words, the last padded.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    /// Declared `.entry`, not `.func`.
    pub is_entry: bool,
    pub results: Vec<Type>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Type>,
    pub variables: PrimaryMap<Variable, Type>,
    pub slots: PrimaryMap<Slot, SlotData>,
}

impl Function {
    /// A function with only an empty entry block.
    pub fn new(name: Name) -> Self {
        Function {
            name,
            is_entry: false,
            results: Vec::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            values: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            slots: PrimaryMap::new(),
        }
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[Block::ENTRY].params
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// Whether the result of some `f32` operation depends on this treatment of denormals.
    pub fn needs_denormals(&self, treatment: Denormals) -> bool {
        self.insts().any(|inst| match inst.op {
            // These two only touch the sign bit, in any mode.
            Op::Float(Float::Neg | Float::Abs, _) => false,
            Op::Float(_, mode) | Op::FloatCompare(_, mode) => {
                mode == treatment && self.values[inst.args[0]] == Type::B32
            }
            _ => false,
        })
    }

    /// The bytes that the values take in memory.
    pub fn size_of(&self, values: &[Value]) -> i64 {
        values.iter().map(|&value| i64::from(self.values[value].bytes())).sum()
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.values[value]).collect()
    }

    /// Each value with its offset, if they lie one after the other from `start`.
    pub fn lay_out(&self, mut start: i64, values: &[Value]) -> SmallVec<[(i64, Value); 4]> {
        let place = |&value: &Value| {
            let offset = start;
            start += self.size_of(&[value]);
            (offset, value)
        };
        values.iter().map(place).collect()
    }

    /// The block that defines each value.
    pub fn homes(&self) -> SecondaryMap<Value, Block> {
        let mut homes = SecondaryMap::with_default(Block::ENTRY);
        for (block, data) in self.blocks.iter() {
            data.definitions().for_each(|value| homes[value] = block);
        }
        homes
    }

    /// The bits of each value that is a constant.
    pub fn constants(&self) -> SecondaryMap<Value, Option<u64>> {
        let mut constants = SecondaryMap::new();
        for inst in self.insts() {
            if let Op::Const(bits) = inst.op {
                constants[inst.results[0]] = Some(bits);
            }
        }
        constants
    }
}
