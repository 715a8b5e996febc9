//! Moving transforms and geometry.

use bytemuck::Pod;

use crate::object::setters;
use crate::{
    Buffer, Context, Geometry, GeometryTriangles, Handle, Node, Object, Result, Strided, Transform,
};

/// `RTmotionbordermode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    Clamp,
    Vanish,
}

impl From<Border> for u32 {
    fn from(border: Border) -> Self {
        border as u32
    }
}

/// Three rows of four.
pub type MatrixKey = [f32; 12];
/// sx a b pvx sy c pvy sz pvz, qx qy qz qw, tx ty tz.
pub type SrtKey = [f32; 16];

/// # Safety
/// The type is as long as a key of its `RTmotionkeytype`.
pub unsafe trait Key: Pod {
    const TYPE: u32;
}

// SAFETY: RT_MOTIONKEYTYPE_MATRIX_FLOAT12.
unsafe impl Key for MatrixKey {
    const TYPE: u32 = 1;
}

// SAFETY: RT_MOTIONKEYTYPE_SRT_FLOAT16.
unsafe impl Key for SrtKey {
    const TYPE: u32 = 2;
}

impl Context {
    pub fn moving_transform(&self, keys: &[impl Key], child: impl Into<Node>) -> Result<Transform> {
        let transform = self.blank_transform()?;
        transform.set_motion_keys(keys)?;
        transform.set_child(child.into())?;
        Ok(transform)
    }
}

impl Transform {
    setters! {
        set_motion_range(begin: f32, end: f32) = transform_set_motion_range;
        set_motion_borders(before: Border, after: Border) = transform_set_motion_border_mode;
    }

    pub fn set_motion_keys<K: Key>(self, keys: &[K]) -> Result {
        // SAFETY: `Key` vouches for the length of each key.
        self.call(|api, this| unsafe {
            (api.transform_set_motion_keys)(this, keys.len() as u32, K::TYPE, keys.as_ptr().cast())
        })
    }
}

impl Geometry {
    setters! {
        set_motion_steps(steps: u32) = geometry_set_motion_steps;
        set_motion_range(begin: f32, end: f32) = geometry_set_motion_range;
        set_motion_borders(before: Border, after: Border) = geometry_set_motion_border_mode;
    }
}

impl GeometryTriangles {
    setters! {
        set_motion_steps(steps: u32) = geometry_triangles_set_motion_steps;
        set_motion_range(begin: f32, end: f32) = geometry_triangles_set_motion_range;
        set_motion_borders(before: Border, after: Border) = geometry_triangles_set_motion_border_mode;
    }

    /// `vertices` are those of the first step; each further step lies `step_stride` bytes on.
    pub fn set_motion_vertices(self, count: u32, vertices: Strided, step_stride: usize) -> Result {
        let Strided { buffer, offset, stride, format } = vertices;
        self.call(|api, this| {
            let set = api.geometry_triangles_set_motion_vertices;
            set(this, count, buffer.into(), offset, stride, step_stride, format)
        })
    }

    /// Sets a motion step for each buffer. Their elements are the vertices.
    pub fn set_motion_buffers(self, first: Buffer, further: &[Buffer]) -> Result {
        let Strided { offset, stride, format, .. } = Strided::whole(first)?;
        let count = first.get(|api| api.buffer_get_size_1d)? as u32;
        let mut steps: Vec<Handle> =
            [&[first], further].concat().into_iter().map(Into::into).collect();
        self.set_motion_steps(steps.len() as u32)?;
        // SAFETY: the list has as many handles as is said.
        self.call(|api, this| unsafe {
            let set = api.geometry_triangles_set_motion_vertices_multi_buffer;
            set(this, count, steps.as_mut_ptr(), steps.len() as u32, offset, stride, format)
        })
    }
}
