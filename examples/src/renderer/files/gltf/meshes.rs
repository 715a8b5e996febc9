//! Converts mesh primitives to triangles.

use anyhow::Result;
use glam::{UVec3, Vec3, Vec4, uvec3};
use gltf::accessor::Dimensions;
use gltf::mesh::Mode;
use gltf::{Primitive, Semantic};

use super::buffers::Buffers;
use super::deformation::Pose;
use super::materials::MaterialConverter;
use crate::common::Mesh;
use crate::renderer::files::{POINTS_AND_LINES_WARNING, validate_part};
use crate::renderer::scene::{Part, Scene};

/// Returns `None` for a primitive without triangles.
pub fn read_primitive(
    primitive: &Primitive,
    pose: &Pose,
    buffers: &Buffers,
    materials: &mut MaterialConverter,
    scene: &mut Scene,
) -> Result<Option<Part>> {
    let positions: Vec<Vec3> = buffers.read_attribute(primitive.get(&Semantic::Positions))?;
    let indices = match primitive.indices() {
        Some(accessor) => buffers.read_indices(&accessor)?,
        None => (0..positions.len() as u32).collect(),
    };
    let Some(triangles) = assemble_triangles(primitive.mode(), &indices) else {
        scene.add_warning(POINTS_AND_LINES_WARNING);
        return Ok(None);
    };
    if positions.is_empty() {
        scene.add_warning("primitives without positions are not rendered");
    }
    if positions.is_empty() || triangles.is_empty() {
        return Ok(None);
    }

    let material = materials.add_material(&primitive.material(), scene);
    let read_texcoords = |slot: usize| {
        let set = material.texcoord_sets.get(slot);
        buffers.read_attribute(set.and_then(|set| primitive.get(&Semantic::TexCoords(*set))))
    };
    let normals = buffers.read_attribute(primitive.get(&Semantic::Normals))?;
    let mut mesh = Mesh { positions, normals, texcoords: read_texcoords(0)?, triangles };
    pose.deform_mesh(&mut mesh, primitive, buffers)?;
    let mut part = Part {
        mesh,
        second_texcoords: read_texcoords(1)?,
        colours: read_colours(primitive, buffers)?,
        material: material.index,
    };
    validate_part(&mut part)?;
    Ok(Some(part))
}

fn read_colours(primitive: &Primitive, buffers: &Buffers) -> Result<Vec<Vec4>> {
    match primitive.get(&Semantic::Colors(0)) {
        Some(accessor) if accessor.dimensions() == Dimensions::Vec3 => {
            let colours: Vec<Vec3> = buffers.read_floats(&accessor)?;
            Ok(colours.into_iter().map(|colour| colour.extend(1.0)).collect())
        }
        accessor => buffers.read_attribute(accessor),
    }
}

/// Returns `None` for points and lines.
fn assemble_triangles(mode: Mode, indices: &[u32]) -> Option<Vec<UVec3>> {
    let windows = indices.array_windows().copied();
    Some(match mode {
        Mode::Triangles => indices.as_chunks().0.iter().copied().map(UVec3::from).collect(),
        Mode::TriangleFan => windows.map(|[_, b, c]| uvec3(indices[0], b, c)).collect(),
        Mode::TriangleStrip => {
            let restore_winding = |(index, [a, b, c]): (usize, [u32; 3])| {
                if index % 2 == 0 { uvec3(a, b, c) } else { uvec3(b, a, c) }
            };
            windows.enumerate().map(restore_winding).collect()
        }
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => return None,
    })
}
