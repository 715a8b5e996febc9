//! Compiles stages to x86-64 code that runs one thread in each SIMD lane.
//!
//! [`emit`] writes LLVM's text form, [`compile`] makes an object file of that, and a [`Jit`] loads
//! it. The text decides the object, so it is also the key of the kernel cache.

mod compile;
mod emit;
mod jit;
mod runtime;

use std::ffi::c_void;

use ptx::ir::{Op, Region};
use ptx::kernel::StagedFunction;
use serde::{Deserialize, Serialize};

pub use compile::{compile, compiler_version};
pub use emit::{Text, emit, emit_callee, emit_warp};
pub use jit::{Code, Jit};

#[derive(Debug, thiserror::Error)]
#[error("LLVM could not {action}: {message}")]
pub struct Error {
    action: &'static str,
    message: String,
}

/// The instruction set to compile for. All three come from the same emitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Avx512,
    Avx2,
    Baseline,
}

/// In instructions. Each access to a buffer is a longer wait, and makes up for some.
const SHORT_FUNCTION: usize = 300;
const LONG_FUNCTION: usize = 800;
const PER_ACCESS: usize = 60;

impl Target {
    pub const MOST_LANES: usize = 32;

    /// The threads that a function runs at once. A short one waits more than it computes, so it takes
    /// two registers' worth, whose waits overlap. A long one would only spill, and compile slowly.
    pub fn lanes_of(self, staged: &StagedFunction) -> usize {
        let insts = || staged.function.insts();
        let accesses = insts().filter(|inst| inst.op == Op::Within(Region::Global)).count();
        let is_short = insts().count()
            <= LONG_FUNCTION.min(SHORT_FUNCTION + PER_ACCESS * accesses.saturating_sub(1));
        self.lanes() << usize::from(is_short)
    }

    /// Those of one register.
    pub fn lanes(self) -> usize {
        match self {
            Target::Avx512 => 16,
            Target::Avx2 => 8,
            Target::Baseline => 4,
        }
    }

    /// With further features. Named, not detected, so that a cache can be shared between machines.
    fn cpu(self) -> (&'static str, &'static str) {
        match self {
            Target::Avx512 => ("x86-64-v4", "+prfchw"),
            Target::Avx2 => ("x86-64-v3", "+prfchw"),
            Target::Baseline => ("x86-64", ""),
        }
    }
}

/// One form of a [subroutine](ptx::kernel::subroutine).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Callee {
    name: String,
    /// All lanes have the same first argument, which spares it most masks.
    is_uniform: bool,
}

impl Callee {
    pub fn symbol(&self) -> String {
        format!("{}{}", self.name, if self.is_uniform { ".uniform" } else { "" })
    }
}

/// What a stage reads as its `Input`s.
#[repr(C)]
pub struct Inputs {
    pub launch: *const u8,
    pub arena: *mut u8,
    pub shared: *const u8,
    /// `SCRATCH_SIZE` bytes for the loads and stores of idle lanes.
    pub scratch: *mut u8,
    pub first_stage: u32,
    pub resume: u32,
}

pub const SCRATCH_SIZE: usize = 4 * emit::SCRATCH_REACH as usize;

/// Runs the first `count` of a vector of frames, of which there is at least one. The other lanes
/// must hold frames that can be read. Writes a vector of next stages, and one of next frames.
pub type StageFunction = unsafe extern "C" fn(
    inputs: *const Inputs,
    frames: *const u32,
    count: u32,
    next_stages: *mut u32,
    next_frames: *mut u32,
);

/// Runs the first `count` of a warp's threads to their end, or a whole block.
pub type WarpFunction = unsafe extern "C" fn(
    inputs: *const Inputs,
    count: u32,
    sync: Option<SyncFunction>,
    context: *mut c_void,
);

/// `Warp::Sync`, with the warp's `context`.
pub type SyncFunction = unsafe extern "C" fn(context: *mut c_void);

// LLVM's own dependencies are linked statically too. The application may bring other versions of
// them, and a process can hold only one library of each name.
#[link(name = "stdc++", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
#[link(name = "zstd", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
#[link(name = "z", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
