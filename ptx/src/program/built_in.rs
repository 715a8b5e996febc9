//! The programs that the library attaches where the application has none.

use std::sync::{Arc, LazyLock};

use super::{Module, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    /// The attribute program of triangles that have none: it supplies `rtTriangleBarycentrics`.
    DefaultAttribute,
    /// These three run as visit programs; see `shaders/device/gate.cpp` and `moving_triangle.cpp`.
    MatrixMotion,
    SrtMotion,
    MovingTriangle,
}

impl BuiltIn {
    /// In the order of their numbers.
    pub const ALL: [BuiltIn; 4] =
        [Self::DefaultAttribute, Self::MatrixMotion, Self::SrtMotion, Self::MovingTriangle];

    pub fn name(self) -> &'static str {
        match self {
            Self::DefaultAttribute => "default_attribute",
            Self::MatrixMotion => "matrix_motion",
            Self::SrtMotion => "srt_motion",
            Self::MovingTriangle => "moving_triangle",
        }
    }

    pub fn program(self) -> Program {
        static MODULE: LazyLock<Arc<Module>> = LazyLock::new(|| {
            Module::parse(&[include_bytes!("built_in.ptx")]).expect("the module is valid").into()
        });
        Program::new(MODULE.clone(), self.name()).expect("the module has this program")
    }
}
