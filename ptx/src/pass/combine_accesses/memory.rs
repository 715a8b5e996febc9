//! What an instruction does to memory, and which accesses can touch the same bytes.

use cranelift_entity::SecondaryMap;

use crate::analysis::Regions;
use crate::ir::{Function, Inst, Op, Region, Slot, Type, Value};

pub(super) const WORD: i64 = 4;
pub(super) const ROW: i64 = 16;
/// The most that one access per lane moves.
pub(super) const LINE: i64 = 64;

/// The most items that a pass remembers, which keeps its cost linear.
pub(super) const WINDOW: usize = 256;

/// Addresses with equal bases are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Base {
    root: Root,
    region: Option<Region>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Value(Value),
    Slot(Slot),
}

impl Base {
    pub fn is_constant(self) -> bool {
        self.region == Some(Region::Constant)
    }

    /// Whether what is known of `other` holds here. A constant is the same however it is reached.
    pub fn can_reuse(self, other: Base) -> bool {
        self == other || self.is_constant() && self.root == other.root
    }

    /// Whether a store to one can change the other, at some offsets.
    pub fn may_alias(self, other: Base) -> bool {
        match (self.root, other.root, self.region, other.region) {
            _ if self.is_constant() || other.is_constant() => false,
            (Root::Slot(a), Root::Slot(b), ..) => a == b,
            (.., Some(a), Some(b)) => a == b,
            _ => true,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub base: Base,
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn may_alias(self, other: Span) -> bool {
        self.base.may_alias(other.base)
            && (self.base.root != other.base.root || self.overlaps(other))
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

pub(super) enum Effect {
    None,
    Load(Span),
    Store(Span),
    /// May read and write all memory that is not constant, and may not return.
    Barrier,
}

pub(super) struct Memory {
    regions: Regions,
    roots: SecondaryMap<Value, Option<Root>>,
}

impl Memory {
    pub fn new(function: &Function) -> Self {
        let mut roots = SecondaryMap::new();
        for inst in function.insts() {
            match inst.op {
                Op::SlotAddress(slot) => roots[inst.results[0]] = Some(Root::Slot(slot)),
                Op::Within(_) => roots[inst.results[0]] = Some(Root::Value(inst.args[0])),
                _ => {}
            }
        }
        Memory { regions: Regions::new(function), roots }
    }

    pub fn effect(&self, function: &Function, inst: &Inst) -> Effect {
        let Some(access) = inst.op.access() else {
            let is_harmless = inst.op.is_removable() || matches!(inst.op, Op::Set(_));
            return if is_harmless { Effect::None } else { Effect::Barrier };
        };
        let (address, start) = (inst.args[0], i64::from(access.offset));
        let root = self.roots[address].unwrap_or(Root::Value(address));
        let base = Base { root, region: self.regions.of(address) };
        let span = Span { base, start, end: start + function.size_of(inst.accessed()) };
        match inst.op {
            // The parts of an access must have offsets that fit an `Access` too.
            _ if access.volatile || span.end > i32::MAX.into() => Effect::Barrier,
            Op::Load(_) => Effect::Load(span),
            _ => Effect::Store(span),
        }
    }
}

/// Whether the access consists of whole words, which is the only kind that is merged.
pub(super) fn is_in_words(function: &Function, inst: &Inst, span: Span) -> bool {
    span.start % WORD == 0 && inst.accessed().iter().all(|&v| function.values[v] >= Type::B32)
}
