//! Makes pure operations: folded if a rule applies, else shared with an equal one that dominates.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Dominators;
use crate::ir::{
    Access, Binary, Block, Compare, Convert, Float, Inst, Op, Slot, SlotData, Type, Value, Values,
    eval,
};

/// Rules make operations to which rules apply in turn; this bounds the recursion.
const MAX_DEPTH: u32 = 8;

pub(super) struct Expressions<'a> {
    dominators: &'a Dominators,
    nodes: PrimaryMap<Value, Node>,
    /// The last of each expression. Blocks come in preorder, so an earlier one is of no more use.
    table: FxHashMap<(Op, Values, Type), (Block, Value)>,
    /// The operations without arguments, which belong in the entry block.
    leaves: Vec<Inst>,
    depth: u32,
    pub slots: &'a PrimaryMap<Slot, SlotData>,
    pub block: Block,
    pub insts: Vec<Inst>,
    pub line: u32,
}

struct Node {
    ty: Type,
    /// The bits that may be set. As a number, it is also an upper bound.
    possible: u64,
    definition: Option<(Op, Values)>,
}

impl<'a> Expressions<'a> {
    pub fn new(
        dominators: &'a Dominators,
        slots: &'a PrimaryMap<Slot, SlotData>,
        capacity: usize,
    ) -> Self {
        Expressions {
            dominators,
            nodes: PrimaryMap::with_capacity(capacity),
            table: FxHashMap::default(),
            leaves: Vec::new(),
            depth: 0,
            slots,
            block: Block::ENTRY,
            insts: Vec::new(),
            line: 0,
        }
    }

    /// The types of all values, and the instructions to put first in the entry block.
    pub fn finish(self) -> (PrimaryMap<Value, Type>, Vec<Inst>) {
        (self.nodes.values().map(|node| node.ty).collect(), self.leaves)
    }

    pub fn opaque(&mut self, ty: Type) -> Value {
        self.nodes.push(Node { ty, possible: ty.mask(), definition: None })
    }

    pub fn make(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let possible = self.possible_bits(&op, args, ty);
        if !args.is_empty() && !matches!(op, Op::Within(_)) {
            let known: Option<SmallVec<[u64; 3]>> = args.iter().map(|&v| self.bits(v)).collect();
            if let Some(bits) = known.and_then(|known| eval(&op, &known, self.ty(args[0]), ty)) {
                return self.constant(ty, bits);
            }
            if possible == 0 {
                return self.constant(ty, 0);
            }
        }
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let folded = self.fold(&op, args, ty);
            self.depth -= 1;
            if let Some(value) = folded {
                return value;
            }
        }

        let value = self.nodes.next_key();
        let home = if args.is_empty() { Block::ENTRY } else { self.block };
        let shared = self.share(op.clone(), args, ty, (home, value));
        if shared == value {
            self.nodes.push(Node { ty, possible, definition: Some((op.clone(), args.into())) });
            let (list, line) = match args {
                [] => (&mut self.leaves, 0),
                _ => (&mut self.insts, self.line),
            };
            list.push(Inst { op, args: args.into(), results: [value][..].into(), line });
        }
        shared
    }

    fn fold(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        self.fold_into_select(op, args, ty).or_else(|| match (op, args) {
            (&Op::Binary(op), &[a, b]) => self.fold_binary(op, a, b),
            (&Op::Compare(op), &[a, b]) => self.fold_compare(op, a, b),
            (&Op::Convert(op), &[a]) => self.fold_convert(op, a, ty),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Within(_), &[address]) => self.fold_within(op, address),
            _ => None,
        })
    }

    fn fold_within(&mut self, op: &Op, address: Value) -> Option<Value> {
        if self.definition(address)?.0 == op {
            return Some(address);
        }
        let (base, offset) = self.offset_of(address)?;
        let base = self.make(op.clone(), &[base], Type::B64);
        Some(self.with_constant(Binary::Add, base, offset))
    }

    /// The value that first loaded the same from memory that never changes.
    pub fn share_load(&mut self, address: Value, offset: i32, loaded: Value) -> Value {
        let op = Op::Load(Access { offset, volatile: false });
        self.share(op, &[address], self.ty(loaded), (self.block, loaded))
    }

    fn share(&mut self, op: Op, args: &[Value], ty: Type, new: (Block, Value)) -> Value {
        let mut args: Values = args.into();
        if is_commutative(&op) {
            args[..2].sort_unstable();
        }
        let entry = self.table.entry((op, args, ty)).or_insert(new);
        if !self.dominators.dominates(entry.0, self.block) {
            *entry = new;
        }
        entry.1
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.make(Op::Const(bits & ty.mask()), &[], ty)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.make(Op::Binary(op), &[a, b], self.ty(a))
    }

    pub fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.make(Op::Compare(op), &[a, b], Type::B1)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.make(Op::Select, &[condition, a, b], self.ty(a))
    }

    /// Truncates, or extends with `extend`, or does nothing, as the types require.
    pub fn resize(&mut self, extend: Convert, value: Value, ty: Type) -> Value {
        match self.ty(value) {
            from if from < ty => self.make(Op::Convert(extend), &[value], ty),
            from if from > ty => self.make(Op::Convert(Convert::Truncate), &[value], ty),
            _ => value,
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    pub fn possible(&self, value: Value) -> u64 {
        self.nodes[value].possible
    }

    pub fn definition(&self, value: Value) -> Option<(&Op, &[Value])> {
        self.nodes[value].definition.as_ref().map(|(op, args)| (op, &args[..]))
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        if let (&Op::Const(bits), _) = self.definition(value)? { Some(bits) } else { None }
    }

    pub fn as_binary(&self, value: Value) -> Option<(Binary, Value, Value)> {
        if let (&Op::Binary(op), &[a, b]) = self.definition(value)? {
            Some((op, a, b))
        } else {
            None
        }
    }

    /// The arguments, if the value is this operation with a constant on the right.
    pub fn as_with_constant(&self, op: Binary, value: Value) -> Option<(Value, u64)> {
        let (_, a, b) = self.as_binary(value).filter(|found| found.0 == op)?;
        Some((a, self.bits(b)?))
    }

    pub fn as_convert(&self, op: Convert, value: Value) -> Option<Value> {
        self.definition(value).filter(|found| *found.0 == Op::Convert(op)).map(|found| found.1[0])
    }

    pub fn offset_of(&self, value: Value) -> Option<(Value, u64)> {
        self.as_with_constant(Binary::Add, value)
    }

    /// Of a `B1`.
    pub fn negation_of(&self, condition: Value) -> Option<Value> {
        self.as_with_constant(Binary::Xor, condition).filter(|found| found.1 == 1).map(|v| v.0)
    }
}

/// Whether the first two arguments can change places.
pub(super) fn is_commutative(op: &Op) -> bool {
    use Binary::*;
    match op {
        Op::Binary(op) => matches!(
            op,
            Add | Mul
                | MulHighSigned
                | MulHighUnsigned
                | And
                | Or
                | Xor
                | MinSigned
                | MinUnsigned
                | MaxSigned
                | MaxUnsigned
        ),
        Op::Compare(op) => matches!(op, Compare::Equal | Compare::NotEqual),
        Op::Float(op, _) => matches!(op, Float::Add | Float::Mul | Float::MulAdd),
        _ => false,
    }
}
