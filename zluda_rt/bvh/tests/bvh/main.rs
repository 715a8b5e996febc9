//! Tests of building and tracing, on every instruction set that this processor has.

mod agreement;
mod brute_force;
mod building;
mod closed_meshes;
mod motion;
mod odd_input;
mod scene;
mod shapes;
mod watertight;
