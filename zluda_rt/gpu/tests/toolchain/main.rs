//! The GPU device's use of the real compilers and of the real libhiprt, with no GPU.

mod library;
mod operations;
