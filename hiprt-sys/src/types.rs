//! The structs and numbers of `hiprt_types.h`.

use std::ffi::c_void;

pub const INVALID_VALUE: u32 = u32::MAX;

pub mod device_type {
    pub const AMD: u32 = 0;
    pub const NVIDIA: u32 = 1;
}

pub mod build_operation {
    pub const BUILD: u32 = 1;
}

pub mod build_flag {
    pub const BALANCED: u32 = 1;
    pub const NO_SPATIAL_SPLITS: u32 = 4;
    pub const NO_TRIANGLE_PAIRS: u32 = 8;
}

#[repr(C)]
pub struct ContextCreationInput {
    /// A HIP or CUDA context, and its device.
    pub context: *mut c_void,
    pub device: i32,
    pub device_type: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct BuildOptions {
    pub flags: u32,
    pub batch_max_primitives: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TriangleMesh {
    pub vertices: u64,
    pub vertex_count: u32,
    pub vertex_stride: u32,
    pub indices: u64,
    pub triangle_count: u32,
    pub triangle_stride: u32,
    pub pair_indices: u64,
    pub pair_count: u32,
}

/// A box's greatest corner lies half a stride after its least.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AabbList {
    pub boxes: u64,
    pub count: u32,
    pub stride: u32,
}

#[repr(C)]
union Primitives {
    triangles: TriangleMesh,
    boxes: AabbList,
}

#[repr(C, align(64))]
pub struct GeometryBuildInput {
    primitive_type: u32,
    geometry_type: u32,
    primitives: Primitives,
    /// Only for imported trees. It has 16 bytes in 2.5, where the rest is padding.
    node_list: [u64; 3],
}

impl GeometryBuildInput {
    /// The device's callbacks are told `geometry_type`.
    pub fn triangles(geometry_type: u32, triangles: TriangleMesh) -> Self {
        let primitives = Primitives { triangles };
        GeometryBuildInput { primitive_type: 0, geometry_type, primitives, node_list: [0; 3] }
    }

    pub fn boxes(geometry_type: u32, boxes: AabbList) -> Self {
        let primitives = Primitives { boxes };
        GeometryBuildInput { primitive_type: 1, geometry_type, primitives, node_list: [0; 3] }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    fn layout<T>() -> (usize, usize) {
        (size_of::<T>(), align_of::<T>())
    }

    #[test]
    fn structs_have_the_layout_of_the_header() {
        assert_eq!(layout::<ContextCreationInput>(), (16, 8));
        assert_eq!(layout::<BuildOptions>(), (8, 4));
        assert_eq!(layout::<TriangleMesh>(), (48, 8));
        assert_eq!(layout::<AabbList>(), (16, 8));
        assert_eq!(layout::<GeometryBuildInput>(), (128, 64));
        assert_eq!(offset_of!(GeometryBuildInput, primitives), 8);
        assert_eq!(offset_of!(GeometryBuildInput, node_list), 56);
    }
}
