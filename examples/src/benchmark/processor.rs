//! Gives the ports what `-march=native` and Embree's manual would: the processor's own
//! instructions, and no denormals.

use std::arch::asm;

use fearless_simd::{Level, Simd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InstructionSet {
    Baseline,
    Avx2,
    Avx512,
}

impl InstructionSet {
    /// The processor's widest, within the limit that also binds our library.
    pub fn chosen() -> Self {
        Self::detected().min(Self::limit())
    }

    /// The same, but for the first processors with AVX-512, on which `fearless_simd` keeps to AVX2.
    pub(super) fn of_shading() -> Self {
        Self::chosen().min(match Level::new() {
            Level::Avx512(_) => Self::Avx512,
            Level::Avx2(_) => Self::Avx2,
            _ => Self::Baseline,
        })
    }

    fn limit() -> Self {
        match std::env::var("ZLUDA_RT_CPU_ISA").as_deref() {
            Ok("baseline") => Self::Baseline,
            Ok("avx2") => Self::Avx2,
            _ => Self::Avx512,
        }
    }

    fn detected() -> Self {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if !has!("avx2", "fma", "bmi1", "bmi2") {
            Self::Baseline
        } else if has!("avx512f", "avx512vl", "avx512dq", "avx512bw") {
            Self::Avx512
        } else {
            Self::Avx2
        }
    }
}

/// An instruction set that shading is compiled for. Only [`with_target`] names these types, so
/// code that is generic over one runs only on a processor that has it.
pub trait Target: Simd {
    const HAS_FMA: bool;

    fn detected() -> Self;
}

macro_rules! targets {
    ($($target:ident $has_fma:literal),*) => {$(
        impl Target for fearless_simd::$target {
            const HAS_FMA: bool = $has_fma;

            #[inline(always)]
            fn detected() -> Self {
                let token: unsafe fn() -> Self = Self::assume_supported;
                // SAFETY: `with_target` has found the instructions.
                unsafe { token() }
            }
        }
    )*};
}

targets!(Avx512 true, Avx2 true, Sse2 false);

/// Evaluates an expression with a name for the chosen [`Target`].
macro_rules! with_target {
    ($name:ident => $result:expr) => {{
        use $crate::benchmark::processor::InstructionSet;
        match InstructionSet::of_shading() {
            InstructionSet::Avx512 => {
                type $name = fearless_simd::Avx512;
                $result
            }
            InstructionSet::Avx2 => {
                type $name = fearless_simd::Avx2;
                $result
            }
            InstructionSet::Baseline => {
                type $name = fearless_simd::Sse2;
                $result
            }
        }
    }};
}

pub(super) use with_target;

/// For the rest of this thread's life.
pub fn flush_denormals() {
    const EXCEPTIONS_MASKED: u32 = 0x1f80;
    const FLUSH_TO_ZERO: u32 = 0x8000;
    const DENORMALS_ARE_ZERO: u32 = 0x40;
    let control = EXCEPTIONS_MASKED | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO;
    // SAFETY: the thread runs nothing but shading, which never depends on a denormal's value.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &control, options(nostack, readonly)) };
}
