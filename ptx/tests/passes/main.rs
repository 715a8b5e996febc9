//! Tests of the IR, its analyses and its passes.

mod analyses;
mod files;
mod machine;
mod random;
mod text;
mod values;
