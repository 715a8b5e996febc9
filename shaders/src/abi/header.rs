//! Declares structs and constants once, for Rust and for C++.

/// A type that C++ can spell.
pub(super) trait Declare {
    fn declare(name: &str) -> String;
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl Declare for $ty {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($ty))
            }
        }
    )*};
}
scalars!(u32, i32, u64, f32);

impl<T: Declare, const N: usize> Declare for [T; N] {
    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{N}]"))
    }
}

/// Defines structs and groups of `u32` constants, and a function `cpp` that gives them as C++.
macro_rules! shared {
    (
        $($(#[$group_meta:meta])* mod $group:ident {
            $($(#[$const_meta:meta])* $constant:ident = $value:expr;)*
        })*
        ---
        $($(#[$meta:meta])* struct $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $ty:ty,)*
        })*
    ) => {
        $($(#[$group_meta])* pub mod $group {
            $($(#[$const_meta])* pub const $constant: u32 = $value;)*
        })*
        $(
            $(#[$meta])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name {
                $($(#[$field_meta])* pub $field: $ty,)*
            }

            impl super::header::Declare for $name {
                fn declare(name: &str) -> String {
                    format!("{} {name}", stringify!($name))
                }
            }
        )*

        pub(super) fn cpp() -> String {
            let mut text = String::new();
            $(
                text += &format!("\nnamespace {} {{\n", stringify!($group));
                $(text += &format!(
                    "constexpr u32 {} = {:#x};\n", stringify!($constant), $group::$constant
                );)*
                text += "}\n";
            )*
            $(
                let name = stringify!($name);
                text += &format!("\nstruct {name} {{\n");
                $(text += &format!(
                    "  {};\n", <$ty as super::header::Declare>::declare(stringify!($field))
                );)*
                text += &format!("}};\nstatic_assert(sizeof({name}) == {});\n", size_of::<$name>());
            )*
            text
        }
    };
}
pub(super) use shared;

const PREAMBLE: &str = "\
// Generated from shaders/src/abi, where each field is described. Update with `make shaders`.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;
";

/// The text of `device/abi.h`.
pub fn header() -> String {
    [
        PREAMBLE,
        &super::print::cpp(),
        &super::grid::cpp(),
        &super::scene::cpp(),
        &super::motion::cpp(),
        &super::texture::cpp(),
        &super::thread::cpp(),
    ]
    .concat()
}

/// The text of `gpu/job.h`.
pub fn gpu_header() -> String {
    let notice = PREAMBLE.lines().next().unwrap_or_default();
    format!("{notice}\n#pragma once\n\n#include \"abi.h\"\n{}", super::gpu::cpp())
}
