//! Built-in triangles, read straight from the application's buffers.

use std::sync::Arc;

use bytemuck::Pod;
use glam::{Affine3A, Vec2, Vec3};
use half::f16;
use shaders::abi::Schedule;

use crate::memory::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexFormat {
    Float3,
    Float2,
    Half3,
    Half2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexFormat {
    U32,
    U16,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrianglesError {
    #[error("{count} {items} need {needed} bytes, but their buffer has {available}")]
    ShortBuffer { items: &'static str, count: u32, needed: u128, available: usize },
    #[error("triangle {triangle} names vertex {vertex}, but there are {vertex_count} vertices")]
    NoVertex { triangle: u32, vertex: u64, vertex_count: u32 },
}

/// Items at even distances in a buffer, with any alignment.
#[derive(Clone)]
pub struct Strided {
    pub memory: Arc<Memory>,
    pub offset: usize,
    pub stride: usize,
}

impl Strided {
    /// Checks that `count` items of `size` bytes lie within the buffer.
    pub(crate) fn check(
        &self,
        items: &'static str,
        count: u32,
        size: usize,
    ) -> Result<(), TrianglesError> {
        let Some(last) = count.checked_sub(1) else { return Ok(()) };
        let needed = self.offset as u128 + u128::from(last) * self.stride as u128 + size as u128;
        let available = self.memory.bytes().len();
        if needed > available as u128 {
            return Err(TrianglesError::ShortBuffer { items, count, needed, available });
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn get<T: Pod>(&self, index: u32) -> T {
        let start = self.offset + index as usize * self.stride;
        bytemuck::pod_read_unaligned(&self.memory.bytes()[start..start + size_of::<T>()])
    }
}

/// Built-in triangles whose indices have been checked.
pub struct Triangles {
    count: u32,
    vertices: (Strided, VertexFormat),
    /// `None` for a soup, in which each triangle has three vertices of its own.
    indices: Option<(Strided, IndexFormat)>,
    pre_transform: Option<Affine3A>,
}

impl Triangles {
    pub fn new(
        count: u32,
        vertex_count: u32,
        vertices: (Strided, VertexFormat),
        indices: Option<(Strided, IndexFormat)>,
        pre_transform: Option<Affine3A>,
    ) -> Result<Self, TrianglesError> {
        let triangles = Triangles { count, vertices, indices, pre_transform };
        if count > 0 {
            triangles.check(vertex_count)?;
        }
        Ok(triangles)
    }

    fn check(&self, vertex_count: u32) -> Result<(), TrianglesError> {
        let vertex_size = match self.vertices.1 {
            VertexFormat::Float3 => 12,
            VertexFormat::Float2 => 8,
            VertexFormat::Half3 => 6,
            VertexFormat::Half2 => 4,
        };
        self.vertices.0.check("vertices", vertex_count, vertex_size)?;
        let stray = if let Some((indices, format)) = &self.indices {
            let size = if *format == IndexFormat::U32 { 12 } else { 6 };
            indices.check("index triples", self.count, size)?;
            (0..self.count)
                .map(|triangle| {
                    let [a, b, c] = self.vertex_indices(triangle);
                    (triangle, u64::from(a.max(b).max(c)))
                })
                .find(|&(_, vertex)| vertex >= u64::from(vertex_count))
        } else {
            let last = 3 * u64::from(self.count) - 1;
            (last >= u64::from(vertex_count)).then_some((self.count - 1, last))
        };
        stray.map_or(Ok(()), |(triangle, vertex)| {
            Err(TrianglesError::NoVertex { triangle, vertex, vertex_count })
        })
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The corners of a triangle, decoded and pre-transformed.
    #[inline]
    pub fn corners(&self, primitive: u32) -> [Vec3; 3] {
        let [a, b, c] = self.vertex_indices(primitive);
        let corners = [self.vertex(a), self.vertex(b), self.vertex(c)];
        match &self.pre_transform {
            Some(matrix) => corners.map(|corner| matrix.transform_point3(corner)),
            None => corners,
        }
    }

    #[inline(always)]
    fn vertex_indices(&self, primitive: u32) -> [u32; 3] {
        match &self.indices {
            Some((indices, IndexFormat::U32)) => indices.get(primitive),
            Some((indices, IndexFormat::U16)) => indices.get::<[u16; 3]>(primitive).map(u32::from),
            None => [3 * primitive, 3 * primitive + 1, 3 * primitive + 2],
        }
    }

    #[inline(always)]
    fn vertex(&self, index: u32) -> Vec3 {
        let (vertices, format) = &self.vertices;
        let widen = |bits| f16::from_bits(bits).to_f32();
        match format {
            VertexFormat::Float3 => vertices.get(index),
            VertexFormat::Float2 => vertices.get::<Vec2>(index).extend(0.0),
            VertexFormat::Half3 => vertices.get::<[u16; 3]>(index).map(widen).into(),
            VertexFormat::Half2 => {
                Vec2::from(vertices.get::<[u16; 2]>(index).map(widen)).extend(0.0)
            }
        }
    }
}

pub type Corners = [Vec3; 3];

/// Built-in triangles with more than one motion step, in the copy that programs read.
pub struct MovingTriangles {
    pub schedule: Schedule,
    pub(crate) memory: Arc<Memory>,
}

impl MovingTriangles {
    /// By triangle, and then by step.
    pub fn corners(&self) -> &[Corners] {
        bytemuck::cast_slice(self.memory.bytes())
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    fn strided<T: Pod>(items: &[T], offset: usize, stride: usize) -> Strided {
        let memory = Arc::new(Memory::copy_of(bytemuck::cast_slice(items)).unwrap());
        Strided { memory, offset, stride }
    }

    #[test]
    fn decodes_indexed_halves_with_a_pre_transform() {
        let halves =
            [9.0, 1.0, 2.0, 9.0, 3.0, 4.0, 9.0, 5.0, 6.0].map(|x| f16::from_f32(x).to_bits());
        let vertices = (strided(&halves, 2, 6), VertexFormat::Half2);
        let indices = (strided(&[2u16, 0, 1], 0, 6), IndexFormat::U16);
        let lift = Affine3A::from_translation(Vec3::Z);
        let triangles = Triangles::new(1, 3, vertices, Some(indices), Some(lift)).unwrap();
        let expected = [vec3(5.0, 6.0, 1.0), vec3(1.0, 2.0, 1.0), vec3(3.0, 4.0, 1.0)];
        assert_eq!(triangles.corners(0), expected);
    }

    #[test]
    fn refuses_what_would_be_read_out_of_bounds() {
        let vertices = || (strided(&[0f32; 9], 0, 12), VertexFormat::Float3);
        let indices = (strided(&[0u32, 3, 1], 0, 12), IndexFormat::U32);
        assert_eq!(
            Triangles::new(1, 3, vertices(), Some(indices), None).err(),
            Some(TrianglesError::NoVertex { triangle: 0, vertex: 3, vertex_count: 3 })
        );
        assert_eq!(
            Triangles::new(2, 3, vertices(), None, None).err(),
            Some(TrianglesError::NoVertex { triangle: 1, vertex: 5, vertex_count: 3 })
        );
        assert_eq!(
            Triangles::new(1, 4, vertices(), None, None).err(),
            Some(TrianglesError::ShortBuffer {
                items: "vertices",
                count: 4,
                needed: 48,
                available: 36
            })
        );
    }
}
