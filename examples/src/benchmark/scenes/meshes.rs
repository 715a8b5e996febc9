//! What the scenes of triangles share, on both sides.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3A, Vec4};
use optix_client::{Format, Geometry, GeometryTriangles, Program, Result, Scope};

use crate::benchmark::embree::Hit;
use crate::benchmark::lanes::Lanes;
use crate::common::{Mesh, Session};

/// Built-in triangles, whose attributes are those of `outdoors.h`.
pub fn upload_triangles(session: &Session, mesh: &Mesh) -> Result<GeometryTriangles> {
    let positions = session.input_buffer(Format::FLOAT3, &mesh.positions)?;
    let triangles = session.input_buffer(Format::UNSIGNED_INT3, &mesh.triangles)?;
    let geometry = session.triangles(positions, Some(triangles))?;
    let attributes = session.shared_program(super::outdoors::PTX, "triangle_attributes")?;
    geometry.set_attribute_program(attributes)?;
    geometry.set("positions", positions)?;
    geometry.set("triangles", triangles)?;
    geometry.set("normals", session.input_buffer(Format::FLOAT3, &mesh.normals)?)?;
    geometry.set("texcoords", session.input_buffer(Format::FLOAT2, &mesh.texcoords)?)?;
    Ok(geometry)
}

/// Triangles as OptiX 5 has them: custom primitives.
pub fn upload_custom_triangles(
    session: &Session,
    mesh: &Mesh,
    [bounds, intersection]: [Program; 2],
) -> Result<Geometry> {
    let geometry = session.geometry(mesh.triangles.len() as u32, bounds, intersection)?;
    geometry.set("positions", session.input_buffer(Format::FLOAT3, &mesh.positions)?)?;
    geometry.set("triangles", session.input_buffer(Format::UNSIGNED_INT3, &mesh.triangles)?)?;
    geometry.set("normals", session.input_buffer(Format::FLOAT3, &mesh.normals)?)?;
    Ok(geometry)
}

/// The attributes of one lane's hit, as rows to gather. Blending three rows in each lane costs
/// less than transposing them all.
impl Mesh {
    #[inline(always)]
    pub(super) fn normal_at<L: Lanes>(&self, hit: &Hit<L>, lane: usize) -> Vec4 {
        self.interpolate::<_, Vec3A, L>(&self.normals, hit, lane).extend(0.0)
    }

    #[inline(always)]
    pub(super) fn texcoord_at<L: Lanes>(&self, hit: &Hit<L>, lane: usize) -> Vec4 {
        self.interpolate::<_, Vec2, L>(&self.texcoords, hit, lane).extend(0.0).extend(0.0)
    }

    /// `values` has one for each vertex.
    #[inline(always)]
    pub(super) fn interpolate<V, T, L: Lanes>(&self, values: &[V], hit: &Hit<L>, lane: usize) -> T
    where
        V: Copy + Into<T>,
        T: Mul<f32, Output = T> + Add<Output = T>,
    {
        let corners = self.triangles[hit.primitive.index(lane)];
        let (u, v) = (hit.u.lane(lane), hit.v.lane(lane));
        let at = |corner: u32| values[corner as usize].into();
        at(corners.x) * (1.0 - u - v) + at(corners.y) * u + at(corners.z) * v
    }
}
