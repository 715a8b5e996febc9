//! The functions that LLVM calls where an instruction set lacks an operation.

use std::ffi::CStr;

use half::f16;

macro_rules! from_libm {
    ($($name:ident($($arg:ident),*): $ty:ty;)*) => {
        [$({
            extern "C" fn function($($arg: $ty),*) -> $ty {
                libm::$name($($arg),*)
            }
            (concat!(stringify!($name), "\0"), function as *const ())
        }),*]
    };
}

/// The hardware's flushing of denormals reaches a product, but not libm's integer code.
fn obeying_mode(number: f32) -> f32 {
    number * std::hint::black_box(1.0)
}

extern "C" fn floor_single(number: f32) -> f32 {
    libm::floorf(obeying_mode(number))
}

extern "C" fn ceil_single(number: f32) -> f32 {
    libm::ceilf(obeying_mode(number))
}

// An `f16` travels in the low bits of a vector register, which is where an `f32` is.
extern "C" fn extend_half(half: f32) -> f32 {
    f16::from_bits(half.to_bits() as u16).to_f32()
}

extern "C" fn truncate_to_half(float: f32) -> f32 {
    f32::from_bits(f16::from_f32(float).to_bits().into())
}

pub fn symbols() -> impl Iterator<Item = (&'static CStr, *const ())> {
    let math = from_libm! {
        fmaf(a, b, c): f32; fma(a, b, c): f64;
        floor(a): f64; ceil(a): f64;
        truncf(a): f32; trunc(a): f64;
        roundevenf(a): f32; roundeven(a): f64;
        fminf(a, b): f32; fmin(a, b): f64;
        fmaxf(a, b): f32; fmax(a, b): f64;
    };
    let math = math.into_iter().map(|(name, address)| {
        (CStr::from_bytes_with_nul(name.as_bytes()).expect("the macro adds the NUL"), address)
    });
    math.chain([
        (c"floorf", floor_single as *const ()),
        (c"ceilf", ceil_single as *const ()),
        (c"__extendhfsf2", extend_half as *const ()),
        (c"__truncsfhf2", truncate_to_half as *const ()),
    ])
}
