//! Atomic operations, which run for one active lane after the other.
//!
//! Lanes that add to one place, such as a counter, do so with one locked instruction. Each gets what
//! it would have got on its own.

use ptx::ir::{Atomic, Inst};

use super::Emitter;
use super::addresses::Pointers;
use super::writer::{Operand, Shape, Temporary, Writer, line, temporary, value};

/// A vector in stack memory.
#[derive(Clone, Copy)]
struct Array(Temporary, Shape);

impl Array {
    fn element(self, w: &mut Writer, lane: Temporary) -> Temporary {
        let ty = w.ty(self.1);
        temporary!(w, "getelementptr {ty}, ptr {}, i32 {lane}", self.0)
    }

    fn get(self, w: &mut Writer, lane: Temporary) -> Operand {
        let (element, ty) = (self.element(w, lane), w.ty(self.1));
        value!(w, self.1, "load {ty}, ptr {element}")
    }

    fn set(self, w: &mut Writer, lane: Temporary, to: Operand) {
        let element = self.element(w, lane);
        line!(w, "store {to:#}, ptr {element}");
    }
}

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, inst: &Inst, op: Atomic, mask: Operand) -> Operand {
        let vectors: Vec<Operand> = inst.args.iter().map(|&arg| self.widened(arg, true)).collect();
        let spill = |&it: &Operand| Array(self.addresses.spill(&mut self.w, it), it.shape.scalar());
        let args: Vec<Array> = vectors.iter().map(spill).collect();
        let is_scattered = self.shape(inst.args[0]).varying;
        let (w, ty) = (&mut self.w, vectors[1].llvm_type());
        let olds = Array(w.allocate(ty), args[1].1);
        // A locked instruction waits for its line with all else stopped, so the lines are sent for first.
        for lane in (0..w.lanes()).filter(|_| is_scattered) {
            let pointer = Pointers::Whole(args[0].0).lane(w, lane, 0);
            line!(w, "call void @llvm.prefetch(ptr {pointer}, i32 1, i32 3, i32 1)");
        }
        let lanes = w.lane_bits(mask);
        for_lanes(w, lanes, |w, lanes, first| {
            let own: Vec<Operand> = args.iter().map(|array| array.get(w, first)).collect();
            if !matches!(op, Atomic::Add | Atomic::FloatAdd) {
                let old = update(w, op, &own);
                olds.set(w, first, old);
                return without_first(w, lanes);
            }
            let place = w.splat(own[0]);
            let alike = w.compare("eq", vectors[0], place);
            let alike = w.lane_bits(alike);
            let sum = Sum { lanes: w.binary("and", lanes, alike), terms: args[1], olds };
            match op {
                Atomic::Add => sum.add_integers(w, own[0]),
                _ => sum.add_floats(w, own[0]),
            }
            w.binary("xor", lanes, sum.lanes)
        });
        value!(w, vectors[1].shape, "load {ty}, ptr {}, align 64", olds.0)
    }
}

/// Repeats `body` until no lane is left. It takes those that are, with the first of them, and gives
/// those that it leaves. There is at least one to begin with.
fn for_lanes(
    w: &mut Writer,
    lanes: Operand,
    body: impl FnOnce(&mut Writer, Operand, Temporary) -> Operand,
) {
    repeat(w, lanes, |w, lanes| {
        let first = temporary!(w, "call i32 @llvm.cttz({lanes:#}, i1 true)");
        let rest = body(w, lanes, first);
        (rest, w.compare_constant("ne", rest, 0))
    });
}

/// `body` takes a value, and gives the next with whether to go on.
fn repeat(
    w: &mut Writer,
    initial: Operand,
    body: impl FnOnce(&mut Writer, Operand) -> (Operand, Operand),
) {
    let (before, top, end) = (w.label, w.new_label(), w.new_label());
    line!(w, "br label {top}");
    w.start(top);
    let (phi, name) = (w.gap(), w.fresh());
    let (next, goes_on) = body(w, w.named(initial.shape, name));
    let (ty, last) = (initial.llvm_type(), w.label);
    w.fill(phi, format_args!("{name} = phi {ty} [{initial}, {before}], [{next}, {last}]"));
    line!(w, "br {goes_on:#}, label {top}, label {end}");
    w.start(end);
}

fn without_first(w: &mut Writer, lanes: Operand) -> Operand {
    let below = w.binary_constant("sub", lanes, 1);
    w.binary("and", lanes, below)
}

/// Some lanes that add to the same place.
#[derive(Clone, Copy)]
struct Sum {
    lanes: Operand,
    terms: Array,
    olds: Array,
}

impl Sum {
    /// Adds the terms to `start` one by one, and notes what each lane finds.
    fn run(self, w: &mut Writer, start: Operand, op: Atomic) -> Operand {
        let (ty, cell) = (start.llvm_type(), w.allocate(start.llvm_type()));
        line!(w, "store {start:#}, ptr {cell}");
        for_lanes(w, self.lanes, |w, lanes, lane| {
            let (old, term) =
                (value!(w, start.shape, "load {ty}, ptr {cell}"), self.terms.get(w, lane));
            self.olds.set(w, lane, old);
            let new = match op {
                Atomic::Add => w.binary("add", old, term),
                _ => super::float::add(w, old, term),
            };
            line!(w, "store {new:#}, ptr {cell}");
            without_first(w, lanes)
        });
        value!(w, start.shape, "load {ty}, ptr {cell}")
    }

    fn add_integers(self, w: &mut Writer, address: Operand) {
        let total = self.run(w, w.constant(self.terms.1, 0), Atomic::Add);
        let old = update(w, Atomic::Add, &[address, total]);
        self.run(w, old, Atomic::Add);
    }

    fn add_floats(self, w: &mut Writer, address: Operand) {
        let (pointer, ty) = (temporary!(w, "inttoptr {address:#} to ptr"), w.ty(self.terms.1));
        let seen = value!(w, self.terms.1, "load volatile {ty}, ptr {pointer}, align 1");
        repeat(w, seen, |w, seen| {
            let total = self.run(w, seen, Atomic::FloatAdd);
            let found = update(w, Atomic::CompareExchange, &[address, seen, total]);
            (found, w.compare("ne", found, seen))
        });
    }
}

fn update(w: &mut Writer, op: Atomic, args: &[Operand]) -> Operand {
    let pointer = temporary!(w, "inttoptr {:#} to ptr", args[0]);
    let (operand, ty) = (args[1], args[1].llvm_type());
    let name = match op {
        Atomic::Add => "add",
        Atomic::MinSigned => "min",
        Atomic::MinUnsigned => "umin",
        Atomic::MaxSigned => "max",
        Atomic::MaxUnsigned => "umax",
        Atomic::And => "and",
        Atomic::Or => "or",
        Atomic::Xor => "xor",
        Atomic::Exchange => "xchg",
        Atomic::Increment => "uinc_wrap",
        Atomic::Decrement => "udec_wrap",
        Atomic::FloatAdd => unreachable!("floats are added by exchange"),
        Atomic::CompareExchange => {
            let new = args[2];
            let pair = temporary!(w, "cmpxchg ptr {pointer}, {operand:#}, {new:#} seq_cst seq_cst");
            return value!(w, operand.shape, "extractvalue {{{ty}, i1}} {pair}, 0");
        }
    };
    value!(w, operand.shape, "atomicrmw {name} ptr {pointer}, {operand:#} seq_cst")
}
