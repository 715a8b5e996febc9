//! Turns a CUDA kernel into one function that the threads of a warp run together.
//!
//! Its inputs: `Shared` is the `Grid` and the parameters, `Arena` the `Block` with its shared
//! memory, `Resume` the warp's number, and `Launch` has the textures and the print buffer. It calls
//! only the primitives in [`Warp`].

mod instructions;
mod lanes;
mod link;
mod matches;
mod memory;
mod sections;
mod spaces;
mod vectors;
pub(super) mod waits;
mod warp_loops;

use strum::{AsRefStr, EnumString};
pub use vectors::{Assumptions, VectorKernel};
pub use waits::Waits;

pub use self::link::is_optix_intrinsic;
use super::rewrite::{input, rewrite};
use super::{finish, flushes_denormals, invalid, primitives};
use crate::ir::{
    self, Block, Builder, Function, GlobalKind, Input, Op, SlotData, Terminator, Type,
};
use crate::program::Data;
use crate::{Error, Result, lower, pass};

/// The most bytes of shared memory that a block can have.
pub const MAX_SHARED_SIZE: u32 = 96 << 10;

/// The primitives that a device provides. `shaders/device/grid.h` declares them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum Warp {
    #[strum(serialize = "__zrt_warp_lane")]
    Lane,
    #[strum(serialize = "__zrt_warp_ballot")]
    Ballot,
    #[strum(serialize = "__zrt_warp_shuffle")]
    Shuffle,
    #[strum(serialize = "__zrt_warp_sync")]
    Sync,
    #[strum(serialize = "__zrt_warp_order")]
    Order,
    #[strum(serialize = "__zrt_warp_stop")]
    Stop,
    /// On a GPU, the address of the thread's local memory.
    #[strum(serialize = "__zrt_warp_local")]
    Local,
}

impl Warp {
    pub fn of(op: &Op) -> Option<Self> {
        if let Op::Call(name) = op { name.parse().ok() } else { None }
    }

    fn call(self) -> Op {
        Op::Call(self.as_ref().into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    Cpu,
    Gpu,
}

pub struct Module {
    ir: ir::Module,
    errors: lower::DeferredErrors,
    data: Data,
}

impl Module {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (ir, errors) = lower::link_deferring_errors(&[text])?;
        let globals = ir.globals.iter().filter(|(_, global)| global.kind != GlobalKind::Shared);
        let data = Data::new(&globals.collect::<Vec<_>>())?;
        Ok(Module { ir, errors, data })
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// A global, with its offset in the data.
    pub fn global(&self, name: &str) -> Option<(&ir::Global, u32)> {
        self.ir.globals.get(name).zip(self.data.offset_of(name))
    }
}

pub struct Kernel {
    /// Reducible and loop-closed, with no parameters, results, slots or variables.
    pub function: Function,
    /// Where each parameter lies among the bytes of all.
    pub parameters: Vec<std::ops::Range<usize>>,
    /// The bytes of shared memory that come before those that the launch asks for.
    pub shared_size: u32,
    /// For each thread.
    pub local_memory: SlotData,
    pub waits: Waits,
    pub flushes_denormals: bool,
}

impl Kernel {
    pub fn new(module: &Module, name: &str, processor: Processor) -> Result<Self> {
        module.errors.check_function(name)?;
        let declared = module.ir.kernel_parameters.get(name);
        let declared = declared.ok_or_else(|| Error::NoSuchProgram(name.to_owned()))?;
        let mut function = link::inline_callees(module, name)?;
        let parameters = memory::read_parameters(&mut function, declared);
        let shared_size = memory::bind_globals(&mut function, module)?;
        spaces::expand_shared_tests(&mut function);
        instructions::normalize(&mut function);
        pass::optimize(&mut function);
        let waits = waits::choose_routines(&mut function, processor);
        link_routines(&mut function, processor);
        let local_memory = memory::bind_slots(&mut function, processor)?;
        link_routines(&mut function, processor);
        check_supported(&function)?;
        finish(&mut function);

        let flushes_denormals = flushes_denormals(&function);
        Ok(Kernel { function, parameters, shared_size, local_memory, waits, flushes_denormals })
    }
}

fn link_routines(function: &mut Function, processor: Processor) {
    link::inline_routines(function, processor);
    // Texture lookups and printing ask for these.
    primitives::replace(function, &primitives::Context::FRAMELESS);
    bind_inputs(function);
    for block in function.blocks.values_mut() {
        if block.end == Terminator::Unreachable {
            block.end = Terminator::Return(Vec::new());
        }
    }
    pass::optimize(function);
}

/// Passes do not move or share calls, so the lane is asked for once, before all else.
fn bind_inputs(function: &mut Function) {
    let lane = function.values.push(Type::B32);
    rewrite(function, |builder, inst| {
        let Op::Call(name) = &inst.op else { return None };
        Some(vec![match &**name {
            "__zrt_grid" => input(builder, Input::Shared),
            "__zrt_warp_number" => input(builder, Input::Resume),
            name if name == Warp::Lane.as_ref() => lane,
            _ => return None,
        }])
    });
    let mut builder = Builder::new(function, Block::ENTRY);
    let rest = builder.take_insts();
    builder.define(lane, Warp::Lane.call(), &[]);
    rest.into_iter().for_each(|inst| builder.push(inst));
}

fn check_supported(function: &Function) -> Result<()> {
    function.insts().try_for_each(|inst| {
        let what = match &inst.op {
            op if Warp::of(op).is_some() => return Ok(()),
            Op::Call(name) => match name.strip_prefix(lower::CUDA_PREFIX) {
                Some(instruction) => format!("`{}`", instruction.replace('_', ".")),
                None => format!("a call of `{name}`"),
            },
            Op::CallIndirect => "a call through a pointer".into(),
            Op::Address(name) => format!("the address of `{name}`"),
            _ => return Ok(()),
        };
        Err(unsupported(inst.line, what))
    })
}

fn unsupported(line: u32, what: impl std::fmt::Display) -> Error {
    invalid(line, format_args!("{what} is not supported in a kernel"))
}
