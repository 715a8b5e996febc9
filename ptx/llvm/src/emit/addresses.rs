//! How the scalar half of the processor learns each lane's address.
//!
//! A vector of addresses is written to the stack, from where scalar loads get them faster than any
//! instruction can extract them.

use ptx::analysis::Uniformity;
use ptx::ir::{Binary, Convert, Function, Input, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::variables::Variables;
use super::writer::{Operand, Shape, Temporary, Writer, line, temporary};

/// An address that is a uniform base plus a multiple of a varying 32-bit index.
#[derive(Clone, Copy)]
pub struct Entry {
    pub base: Value,
    /// Extended to 64 bits.
    pub index: Value,
    pub scale: u64,
    /// The index is the thread's frame, which the stage was given in memory.
    pub is_own_frame: bool,
}

pub struct Addresses {
    pub entries: FxHashMap<Value, Entry>,
    /// By address and whether it is for stores. They hold for one block, whose mask they include.
    pub spilled: FxHashMap<(Value, bool), Temporary>,
    arrays: Vec<Temporary>,
    arrays_in_use: usize,
}

impl Addresses {
    pub fn new(function: &Function, uniformity: &Uniformity, variables: &Variables) -> Self {
        let constants = function.constants();
        let definitions: FxHashMap<Value, &Inst> =
            function.insts().filter_map(|inst| Some((*inst.results.first()?, inst))).collect();
        let args_of = |value: Value, op: Op| {
            definitions.get(&value).filter(|inst| inst.op == op).map(|inst| &inst.args[..])
        };
        let entry = |base: Value, offset: Value| {
            let by_constant = |op| {
                let args = args_of(offset, Op::Binary(op))?;
                Some((args[0], constants[args[1]]?))
            };
            let shifted = by_constant(Binary::ShiftLeft).filter(|&(_, count)| count < 32);
            let (wide, scale) = (by_constant(Binary::Mul))
                .filter(|&(_, scale)| scale <= u32::MAX.into())
                .or(shifted.map(|(wide, count)| (wide, 1 << count)))
                .unwrap_or((offset, 1));
            let index = args_of(wide, Op::Convert(Convert::ZeroExtend))?[0];
            let is_own_frame = args_of(index, Op::Input(Input::Frame)).is_some();
            // A variable may have been set again by the time of the access.
            let is_plain = function.values[index] == Type::B32 && variables.of(wide).is_none();
            let entry = Entry { base, index: wide, scale, is_own_frame };
            (uniformity.is_uniform(base) && is_plain).then_some(entry)
        };
        let entries = (function.insts().filter(|inst| matches!(inst.op, Op::Within(_))))
            .filter_map(|inst| {
                let &[a, b] = args_of(inst.args[0], Op::Binary(Binary::Add))? else { return None };
                Some((inst.results[0], entry(a, b).or_else(|| entry(b, a))?))
            })
            .collect();
        Addresses { entries, spilled: FxHashMap::default(), arrays: Vec::new(), arrays_in_use: 0 }
    }

    pub fn start_block(&mut self) {
        self.spilled.clear();
        self.arrays_in_use = 0;
    }

    /// Writes a vector to stack memory that is its own until the block ends.
    pub fn spill(&mut self, w: &mut Writer, vector: Operand) -> Temporary {
        if self.arrays_in_use == self.arrays.len() {
            self.arrays.push(w.allocate(w.ty(Shape::varying(Type::B64))));
        }
        let array = self.arrays[self.arrays_in_use];
        self.arrays_in_use += 1;
        line!(w, "store volatile {vector:#}, ptr {array}, align 64");
        array
    }
}

#[derive(Clone, Copy)]
pub enum Pointers {
    /// An array of addresses.
    Whole(Temporary),
    /// An array of indices into a table. They are ready sooner than addresses, which take two
    /// vectors and several steps more.
    Indices { base: Temporary, array: Temporary, scale: u64 },
}

impl Pointers {
    /// The loads are volatile, or LLVM would turn them back into extractions, or keep more of them
    /// alive than there are registers.
    pub fn lane(self, w: &mut Writer, lane: usize, offset: i64) -> Temporary {
        let start = match self {
            Pointers::Whole(array) => {
                let element = w.byte_offset(array, 8 * lane as i64);
                temporary!(w, "load volatile ptr, ptr {element}")
            }
            Pointers::Indices { base, array, scale } => {
                let element = w.byte_offset(array, 4 * lane as i64);
                let index = temporary!(w, "load volatile i32, ptr {element}");
                let index = temporary!(w, "zext i32 {index} to i64");
                temporary!(w, "getelementptr [{scale} x i8], ptr {base}, i64 {index}")
            }
        };
        w.byte_offset(start, offset)
    }
}
