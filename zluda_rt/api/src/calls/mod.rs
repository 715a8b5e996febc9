//! The exported functions, by the kind of object that they concern.

mod attributes;
mod buffers;
mod commands;
mod context;
mod geometry;
mod nodes;
mod objects;
mod opengl;
mod programs;
mod progressive;
mod samplers;
mod triangles;
mod unsupported;
mod variables;

use std::ffi::c_char;

use zluda_rt_core::format::Format;
use zluda_rt_core::graph::*;
use zluda_rt_core::{Error, Result, require};

use crate::guard::{TheContext, entry_points};
use crate::pointer::{Argument, In, Out, Text, write_each};
use crate::result::lend;
use crate::session::{Handle, Session};

/// `RTsize`.
type Size = u64;
type OutText = Out<*const c_char>;

fn format(raw: u32) -> Result<Format> {
    Format::from_raw(raw)
        .ok_or_else(|| Error::bad("the format", format_args!("{raw:#x}"), "an RTformat"))
}

/// `RTobjecttype`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct ObjectType(u32);

const TYPE_UNKNOWN: u32 = 0x200;

impl Out<ObjectType> {
    fn clear_output(&self) {
        self.write_if_wanted(ObjectType(TYPE_UNKNOWN));
    }
}

fn object_type(object: Object) -> u32 {
    match object.kind() {
        Kind::Group => 0x201,
        Kind::GeometryGroup => 0x202,
        Kind::Transform => 0x203,
        Kind::Selector => 0x204,
        Kind::Buffer => 0x206,
        Kind::Sampler => 0x207,
        Kind::Program => 0x21F,
        _ => TYPE_UNKNOWN,
    }
}

/// Turns a matrix of `rows` rows, stored row by row, into its transpose if the flag is set.
fn transposed_if<const N: usize>(flag: i32, rows: usize, matrix: [f32; N]) -> [f32; N] {
    if flag == 0 {
        matrix
    } else {
        std::array::from_fn(|i| matrix[i % rows * (N / rows) + i / rows])
    }
}
