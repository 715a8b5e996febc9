//! Device routines that all devices share, and the tables that they read.
//!
//! The routines are freestanding C++ in `device/`. Their PTX is committed in `generated/`, so that
//! building the library needs no clang; `make shaders` updates it, and a test keeps it fresh.

pub mod abi;
pub mod generate;

/// The name and the PTX of each file of routines.
pub const MODULES: &[(&str, &str)] = include!("../generated/modules.rs");

/// The values of MXCSR under which programs run on the CPU. Both round to nearest and have no traps.
pub mod float_mode {
    pub const DEFAULT: u32 = 0x1F80;
    /// Denormal arguments and results are zero.
    pub const FLUSHING: u32 = DEFAULT | 0x8040;
}
