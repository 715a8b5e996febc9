//! What a warp of a CUDA kernel has beyond a stage: its primitives, and accesses to neighbours.

use ptx::analysis::{Cfg, Uniformity};
use ptx::ir::{Binary, Convert, Function, Input, Inst, Op, Type, Value};
use ptx::kernel::compute::Warp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use super::writer::{Operand, Shape, Temporary, Writer, line, temporary, value};

/// How far ahead of a run of elements memory is fetched for the warps that follow.
const PREFETCH_DISTANCE: i64 = 8192;
const CACHE_LINE: usize = 64;

/// An address that is a uniform base plus a multiple of a 32-bit index.
#[derive(Clone, Copy)]
struct Element {
    base: Value,
    /// After its extension to 64 bits.
    index: Value,
    is_signed: bool,
    scale: u64,
}

/// An address that is a uniform base plus a multiple of the lane's number.
#[derive(Clone, Copy)]
struct Strided {
    base: Value,
    stride: u64,
}

pub struct Elements {
    by_address: FxHashMap<Value, Element>,
    /// What each extension was given. By the time of an access its variable may have changed.
    indices: FxHashMap<Value, Operand>,
    strided: FxHashMap<Value, Strided>,
    /// Addresses in the block's own memory, which is in the cache already.
    in_arena: FxHashSet<Value>,
}

impl Elements {
    pub fn new(function: &Function, uniformity: &Uniformity) -> Self {
        let by_address = find_elements(function, uniformity);
        let (mut strided, mut in_arena) = (FxHashMap::default(), FxHashSet::default());
        let (mut multiples, constants) = (FxHashMap::default(), function.constants());
        let blocks = Cfg::new(function).order.into_iter().map(|block| &function.blocks[block]);
        for Inst { op, args, results, .. } in blocks.flat_map(|data| &data.insts) {
            let multiple = |at: usize| multiples.get(&args[at]).copied();
            let (of_lane, address) = match op {
                _ if Warp::of(op) == Some(Warp::Lane) => (Some(1), None),
                Op::Convert(Convert::ZeroExtend) => (multiple(0).filter(|&it| it == 1), None),
                Op::Binary(Binary::Mul) if multiple(0) == Some(1) => (constants[args[1]], None),
                Op::Binary(Binary::Add) if uniformity.is_uniform(args[0]) => {
                    (None, multiple(1).map(|stride| Strided { base: args[0], stride }))
                }
                Op::Within(_) => (None, strided.get(&args[0]).copied()),
                _ => (None, None),
            };
            multiples.extend(of_lane.map(|factor| (results[0], factor)));
            strided.extend(address.map(|address| (results[0], address)));
            let derives = matches!(op, Op::Binary(Binary::Add) | Op::Within(_));
            if *op == Op::Input(Input::Arena)
                || derives && args.iter().any(|it| in_arena.contains(it))
            {
                in_arena.insert(results[0]);
            }
        }
        Elements { by_address, indices: FxHashMap::default(), strided, in_arena }
    }
}

fn find_elements(function: &Function, uniformity: &Uniformity) -> FxHashMap<Value, Element> {
    let constants = function.constants();
    let definitions: FxHashMap<Value, &Inst> =
        function.insts().filter_map(|inst| Some((*inst.results.first()?, inst))).collect();
    let element = |base: Value, offset: Value| {
        let inst = definitions.get(&offset).filter(|_| uniformity.is_uniform(base))?;
        let (wide, scale) = match inst.op {
            Op::Binary(Binary::Mul) => (inst.args[0], constants[inst.args[1]]?),
            Op::Binary(Binary::ShiftLeft) => (inst.args[0], 1 << constants[inst.args[1]]?.min(63)),
            _ => (offset, 1),
        };
        let extension = definitions.get(&wide)?;
        let Op::Convert(op @ (Convert::SignExtend | Convert::ZeroExtend)) = extension.op else {
            return None;
        };
        let element = Element { base, index: wide, is_signed: op == Convert::SignExtend, scale };
        (function.values[extension.args[0]] == Type::B32).then_some(element)
    };
    let sums = function.insts().filter(|inst| inst.op == Op::Binary(Binary::Add));
    sums.filter_map(|Inst { args, results, .. }| {
        Some((results[0], element(args[0], args[1]).or_else(|| element(args[1], args[0]))?))
    })
    .collect()
}

impl Emitter<'_> {
    /// Writes the instruction if a warp has its own way to run it.
    pub(super) fn warp_inst(&mut self, inst: &Inst, mask: Operand) -> bool {
        let result = match &inst.op {
            Op::Call(_) => {
                self.primitive(Warp::of(&inst.op).expect("a kernel calls only these"), inst, mask)
            }
            Op::Load(access) | Op::Store(access) if self.moves_runs(inst) => {
                for (offset, value) in self.function.lay_out(access.offset.into(), inst.accessed())
                {
                    let stored = inst.results.is_empty().then(|| self.widened(value, true));
                    let ty = self.function.values[value];
                    if let Some(loaded) = self.access(inst.args[0], offset, ty, stored, mask) {
                        self.operands[value] = Some(loaded);
                    }
                }
                return true;
            }
            Op::Convert(Convert::SignExtend | Convert::ZeroExtend) => {
                let index = self.operand(inst.args[0]);
                if let Some(elements) = &mut self.elements {
                    elements.indices.insert(inst.results[0], index);
                }
                return false;
            }
            _ => return false,
        };
        if let Some(&defined) = inst.results.first() {
            self.operands[defined] = result;
        }
        true
    }

    fn primitive(&mut self, primitive: Warp, inst: &Inst, mask: Operand) -> Option<Operand> {
        let result = match primitive {
            Warp::Lane => counting(&mut self.w, Type::B32, 1),
            Warp::Ballot => {
                let votes = self.widened(inst.args[0], true);
                let w = &mut self.w;
                let votes = value!(w, votes.shape, "freeze {votes:#}");
                let is_set = w.compare_constant("ne", votes, 0);
                let is_set = w.binary("and", is_set, mask);
                w.lane_bits(is_set)
            }
            Warp::Shuffle => {
                let [values, lanes] = [0, 1].map(|at| self.widened(inst.args[at], true));
                let values = value!(self.w, values.shape, "freeze {values:#}");
                let array = self.addresses.spill(&mut self.w, values);
                let pointers = temporary!(self.w, "getelementptr i32, ptr {array}, {lanes:#}");
                gather(&mut self.w, pointers, Type::B32, mask)
            }
            Warp::Sync => {
                line!(self.w, "call void %sync(ptr %context)");
                return None;
            }
            Warp::Local => unreachable!("local memory is in the arena"),
            Warp::Order => return None,
            Warp::Stop => {
                line!(self.w, "ret void");
                let never = self.w.new_label();
                self.w.start(never);
                return None;
            }
        };
        Some(self.w.splat(result))
    }

    /// Several values at once are mostly the fields of a struct, which rows move faster.
    fn moves_runs(&self, inst: &Inst) -> bool {
        let strided = self.elements.as_ref().and_then(|it| it.strided.get(&inst.args[0]));
        let is_element = |&value: &Value| {
            strided.is_some_and(|it| it.stride == self.function.values[value].bytes().into())
        };
        self.operand(inst.args[0]).shape.varying
            && (inst.accessed().len() == 1 || inst.accessed().iter().all(is_element))
    }

    /// Neighbouring threads mostly use neighbouring elements, which one plain access then moves.
    fn access(
        &mut self,
        address: Value,
        offset: i64,
        ty: Type,
        stored: Option<Operand>,
        mask: Operand,
    ) -> Option<Operand> {
        let (start, strays) = self.run_of(address, ty.bytes().into());
        let addresses = self.operand(address);
        let is_cached = self.elements.as_ref().is_some_and(|it| it.in_arena.contains(&address));
        let w = &mut self.w;
        // Without mask registers a partial move is no faster than one for each lane.
        let strays = if w.has_mask_registers() {
            w.binary("and", strays, mask)
        } else {
            let idle = w.binary_constant("xor", mask, 1);
            w.binary("or", strays, idle)
        };
        let is_scattered = w.any(strays);
        let [scattered, together, end] = [(); 3].map(|()| w.new_label());
        line!(w, "br {is_scattered:#}, label {scattered}, label {together}");

        w.start(together);
        let start = temporary!(w, "inttoptr {start:#} to ptr");
        let start = w.byte_offset(start, offset);
        let fetched = if is_cached { 0 } else { i64::from(ty.bytes()) * w.lanes() as i64 };
        for offset in (0..fetched).step_by(CACHE_LINE) {
            let ahead = w.byte_offset(start, PREFETCH_DISTANCE + offset);
            line!(w, "call void @llvm.prefetch(ptr {ahead}, i32 0, i32 3, i32 1)");
        }
        let run = move_run(w, start, ty, stored, mask);
        line!(w, "br label {end}");

        w.start(scattered);
        let addresses = w.binary_constant("add", addresses, offset as u64);
        let pointer_type = addresses.llvm_type().of("ptr");
        let pointers = temporary!(w, "inttoptr {addresses:#} to {pointer_type}");
        let gathered = stored.is_none().then(|| gather(w, pointers, ty, mask));
        if let Some(values) = stored {
            let bits = w.bits(mask);
            line!(
                w,
                "call void @llvm.masked.scatter({values:#}, {pointer_type} align 1 {pointers}, {bits})"
            );
        }
        line!(w, "br label {end}");
        w.start(end);
        let (run, gathered) = run.zip(gathered)?;
        let ty = run.llvm_type();
        Some(value!(w, run.shape, "phi {ty} [{run}, {together}], [{gathered}, {scattered}]"))
    }

    /// The first lane's address, and the lanes that do not follow on from it, `size` bytes apart.
    fn run_of(&mut self, address: Value, size: u64) -> (Operand, Operand) {
        let strided = self.elements.as_ref().and_then(|it| it.strided.get(&address));
        if let Some(&Strided { base, .. }) = strided.filter(|it| it.stride == size) {
            return (self.operand(base), self.w.constant(Shape::MASK, 0));
        }
        let found = self.elements.as_ref().and_then(|Elements { by_address, indices, .. }| {
            let element = *by_address.get(&address).filter(|it| size.is_multiple_of(it.scale))?;
            Some((element, *indices.get(&element.index)?))
        });
        let Some((element, indices)) = found else {
            let addresses = self.operand(address);
            return run(&mut self.w, addresses, size);
        };
        let base = self.operand(element.base);
        let (w, step) = (&mut self.w, size / element.scale);
        let (first, strays) = run(w, indices, step);
        // Indices that wrap around look consecutive, and their addresses are not.
        let (above, highest) =
            if element.is_signed { ("sgt", i32::MAX as u64) } else { ("ugt", u32::MAX.into()) };
        let wraps = w.compare_constant(above, first, highest - step * w.lanes() as u64);
        let all = w.constant(Shape::MASK, 1);
        let strays = w.select(wraps, all, strays);
        let first = w.cast(if element.is_signed { "sext" } else { "zext" }, first, Type::B64);
        let offset = w.binary_constant("mul", first, element.scale);
        (w.binary("add", base, offset), strays)
    }
}

/// The first lane's number, and the lanes that do not count on from it in steps.
fn run(w: &mut Writer, numbers: Operand, step: u64) -> (Operand, Operand) {
    let shape = numbers.shape;
    let numbers = value!(w, shape, "freeze {numbers:#}");
    let first = value!(w, shape.scalar(), "extractelement {numbers:#}, i32 0");
    let (start, steps) = (w.splat(first), counting(w, shape.ty, step));
    let expected = w.binary("add", start, steps);
    (first, w.compare("ne", numbers, expected))
}

/// Each lane's number, times `step`.
fn counting(w: &mut Writer, ty: Type, step: u64) -> Operand {
    let shape = Shape::varying(ty);
    let ty = w.ty(shape);
    let steps = (0..w.lanes() as u64).map(|lane| format!("{} {}", ty.element, lane * step));
    let steps = steps.collect::<Vec<_>>().join(", ");
    value!(w, shape, "add {ty} zeroinitializer, <{steps}>")
}

/// Stores `stored`, or else loads.
fn move_run(
    w: &mut Writer,
    start: Temporary,
    ty: Type,
    stored: Option<Operand>,
    mask: Operand,
) -> Option<Operand> {
    let shape = Shape::varying(ty);
    let ty = w.ty(shape);
    match (stored, w.has_mask_registers()) {
        (Some(values), true) => {
            line!(w, "call void @llvm.masked.store({values:#}, ptr align 1 {start}, {mask:#})");
            None
        }
        (Some(values), false) => {
            line!(w, "store {values:#}, ptr {start}, align 1");
            None
        }
        (None, true) => Some(value!(
            w,
            shape,
            "call {ty} @llvm.masked.load(ptr align 1 {start}, {mask:#}, {ty} zeroinitializer)"
        )),
        (None, false) => Some(value!(w, shape, "load {ty}, ptr {start}, align 1")),
    }
}

fn gather(w: &mut Writer, pointers: Temporary, ty: Type, mask: Operand) -> Operand {
    let (shape, bits) = (Shape::varying(ty), w.bits(mask));
    let ty = w.ty(shape);
    let from = ty.of("ptr");
    value!(
        w,
        shape,
        "call {ty} @llvm.masked.gather({from} align 1 {pointers}, {bits}, {ty} zeroinitializer)"
    )
}
