//! Compares what the library computes with what PTX means. See `docs/reliability.md`.

mod approximate;
mod cpp_generator;
mod device;
mod generator;
mod host_compiler;
mod random;
mod seeds;
mod values;
