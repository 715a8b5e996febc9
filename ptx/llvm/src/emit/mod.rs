//! Writes a staged function as LLVM IR in which each lane of a vector is a thread.
//!
//! A value that is the same in all lanes stays a scalar. Control flow becomes masks (`control`),
//! and an access whose address differs by lane moves a row per lane and transposes (`rows`).

mod addresses;
mod arithmetic;
mod atomic;
mod control;
mod float;
mod memory;
mod rows;
mod schedule;
mod subroutines;
mod variables;
mod warp;
mod writer;

use std::collections::BTreeSet;
use std::mem::offset_of;

use cranelift_entity::{EntitySet, SecondaryMap};
use ptx::analysis::{Regions, Uniformity, tiny_doubles};
use ptx::ir::{Block, Function, Input, Inst, Op, Type, Value};
use ptx::kernel::{StagedFunction, compute};
use rustc_hash::FxHashSet;

use crate::{Callee, Inputs, Target};
use variables::Variables;
use writer::{LlvmType, Operand, Shape, Temporary, Writer, line, value};

pub(crate) use memory::SCRATCH_REACH;

/// A function in LLVM's text form.
pub struct Text {
    pub text: String,
    /// These must be loaded before it.
    pub callees: BTreeSet<Callee>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Stage,
    /// Tells whether all its lanes are threads.
    Warp(bool),
    /// Tells whether its first argument is uniform.
    Subroutine(bool),
}

/// Gives a [`StageFunction`](crate::StageFunction).
pub fn emit(staged: &StagedFunction, target: Target) -> Text {
    let w = Writer::new(target, target.lanes_of(staged));
    write(w, &staged.function, staged.flushes_denormals, Kind::Stage)
}

/// Gives a [`WarpFunction`](crate::WarpFunction), whose vectors may take several registers.
pub fn emit_warp(kernel: &compute::VectorKernel, target: Target) -> Text {
    let w = Writer::new(target, shaders::abi::compute::WARP_SIZE as usize);
    write(w, &kernel.function, kernel.flushes_denormals, Kind::Warp(kernel.has_whole_warps))
}

pub fn emit_callee(callee: &Callee, target: Target) -> Text {
    let function = ptx::kernel::subroutine(&callee.name).expect("stages call only subroutines");
    write(Writer::new(target, target.lanes()), function, false, Kind::Subroutine(callee.is_uniform))
}

fn write(w: Writer, function: &Function, hardware_flushes: bool, kind: Kind) -> Text {
    let uniformity =
        Uniformity::with_uniform_params(function, (kind == Kind::Subroutine(true)).into());
    let variables = Variables::new(function, &uniformity);
    let mut emitter = Emitter {
        w,
        elements: matches!(kind, Kind::Warp(_)).then(|| warp::Elements::new(function, &uniformity)),
        function,
        regions: Regions::new(function),
        operands: SecondaryMap::new(),
        addresses: addresses::Addresses::new(function, &uniformity, &variables),
        variables,
        places: SecondaryMap::new(),
        uniformity,
        hardware_flushes,
        tiny_doubles: if hardware_flushes { tiny_doubles(function) } else { FxHashSet::default() },
        conjunctions: EntitySet::new(),
        callees: BTreeSet::new(),
    };
    match kind {
        Kind::Subroutine(_) => emitter.serve_call(),
        _ => emitter.run_threads(kind == Kind::Warp(true)),
    }
    let Emitter { mut w, callees, .. } = emitter;
    line!(w, "ret void");
    let (cpu, features) = w.target.cpu();
    let rest = match kind {
        Kind::Stage => "ptr %frames, i32 %count, ptr %next_stages, ptr %next_frames",
        Kind::Warp(_) => "i32 %count, ptr %sync, ptr %context",
        Kind::Subroutine(_) => subroutines::PARAMETERS,
    };
    let mut text = format!(
        "define void @stage(ptr %inputs, {rest}) \
         #0 {{\n{}}}\n\nattributes #0 = {{ nounwind \"target-cpu\"=\"{cpu}\" \
         \"target-features\"=\"{features}\" \
         \"tune-cpu\"=\"generic\" \"prefer-vector-width\"=\"512\" \
         \"min-legal-vector-width\"=\"512\" \"probe-stack\"=\"inline-asm\" }}\n",
        w.finish()
    );
    text.extend(callees.iter().map(|it| format!("declare void @{}(ptr, ptr)\n", it.symbol())));
    Text { text, callees }
}

struct Emitter<'a> {
    w: Writer,
    function: &'a Function,
    uniformity: Uniformity,
    regions: Regions,
    operands: SecondaryMap<Value, Option<Operand>>,
    addresses: addresses::Addresses,
    variables: Variables,
    /// The stack memory of each variable, until LLVM makes values of it.
    places: SecondaryMap<Value, Option<Temporary>>,
    hardware_flushes: bool,
    /// The results that the hardware's flushing could change, until they are written.
    tiny_doubles: FxHashSet<Value>,
    /// The results of `And` so far.
    conjunctions: EntitySet<Value>,
    callees: BTreeSet<Callee>,
    /// Only a warp has these.
    elements: Option<warp::Elements>,
}

impl Emitter<'_> {
    fn run_threads(&mut self, is_full: bool) {
        let mask = if is_full { self.w.constant(Shape::MASK, 1) } else { self.active_lanes() };
        self.w.first_lanes = Some(mask);
        for (results, to) in self.body(mask, &[]).iter().zip(["%next_stages", "%next_frames"]) {
            line!(self.w, "store {results:#}, ptr {to}, align 4");
        }
    }

    fn active_lanes(&mut self) -> Operand {
        let w = &mut self.w;
        let ty = LlvmType::words(w.lanes());
        let indices = value!(w, Shape::varying(Type::B32), "call {ty} @llvm.stepvector()");
        let count = value!(w, Shape::uniform(Type::B32), "add i32 %count, 0");
        let count = w.splat(count);
        w.compare("slt", indices, count)
    }

    fn shape(&self, value: Value) -> Shape {
        Shape { ty: self.function.values[value], varying: !self.uniformity.is_uniform(value) }
    }

    fn operand(&self, value: Value) -> Operand {
        self.operands[value].expect("definitions come before uses")
    }

    /// The value, as a vector if `varying`.
    fn widened(&mut self, value: Value, varying: bool) -> Operand {
        let operand = self.operand(value);
        if varying { self.w.splat(operand) } else { operand }
    }

    fn place(&mut self, variable: Value) -> Temporary {
        let ty = self.w.ty(self.shape(variable));
        *self.places[variable].get_or_insert_with(|| self.w.allocate(ty))
    }

    fn read(&mut self, variable: Value) -> Operand {
        let (shape, place) = (self.shape(variable), self.place(variable));
        let ty = self.w.ty(shape);
        value!(self.w, shape, "load {ty}, ptr {place}")
    }

    /// Reads what a block uses of the variables, before it sets any.
    fn read_variables(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let mut seen: FxHashSet<Value> =
            data.insts.iter().flat_map(|inst| &inst.results).copied().collect();
        for value in data.uses().filter(|&value| seen.insert(value)) {
            if let Some(variable) = self.variables.of(value) {
                self.operands[value] = Some(self.read(variable));
            }
        }
    }

    fn inst(&mut self, inst: &Inst, mask: Operand) {
        self.w.split_long_block();
        if inst.results.first().is_some_and(|result| self.tiny_doubles.remove(result)) {
            return self.without_flushing(inst, mask);
        }
        if self.elements.is_some() && self.warp_inst(inst, mask) {
            return;
        }
        let result = match &inst.op {
            Op::Load(access) => return self.load(inst, *access, mask),
            Op::Store(access) => return self.store(inst, *access, mask),
            Op::Call(name) => return self.call(name, inst, mask),
            Op::Fence => return line!(self.w, "fence seq_cst"),
            Op::Atomic(op) => self.atomic(inst, *op, mask),
            Op::Const(bits) => self.w.constant(self.shape(inst.results[0]).scalar(), *bits),
            Op::Within(_) => self.operand(inst.args[0]),
            Op::Input(input) => self.input(*input),
            Op::Clock => {
                let now =
                    value!(self.w, Shape::uniform(Type::B64), "call i64 @llvm.readcyclecounter()");
                self.w.resize(now, self.function.values[inst.results[0]])
            }
            _ => self.arithmetic(inst),
        };
        self.operands[inst.results[0]] = Some(result);
    }

    fn input(&mut self, input: Input) -> Operand {
        let offset = match input {
            Input::Launch => offset_of!(Inputs, launch),
            Input::Arena => offset_of!(Inputs, arena),
            Input::Shared => offset_of!(Inputs, shared),
            Input::FirstStage => offset_of!(Inputs, first_stage),
            Input::Resume => offset_of!(Inputs, resume),
            Input::Frame => {
                let shape = Shape::varying(Type::B32);
                let ty = self.w.ty(shape);
                return value!(self.w, shape, "load {ty}, ptr %frames, align 4");
            }
            Input::FrameSize => unreachable!("cutting stages makes it a constant"),
        };
        self.w.input(offset, input.ty())
    }
}
