//! The BLAS of one geometry group.
//!
//! Triangles become triangle nodes only where hardware tests them, because HIP RT's software test
//! is not watertight. Elsewhere they are custom primitives.

use std::sync::Arc;

use hiprt_sys::{AabbList, GeometryBuildInput, TriangleMesh};
use shaders::abi::Leaf;
use zluda_rt_bvh::{Aabb, Bvh, Part, outline};
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::too_large;

use super::library::{Geometry, Library};
use super::nodes::{self, LeafType, MOST_LEAVES, TriangleNode};
use super::pool::Region;
use super::{BvhBuilder, UploadedBvh, build_or_refit};
use crate::Result;
use crate::memory::Block;

/// For fewer primitives, libhiprt's allocations and kernel launches take longer than our build.
const MIN_LIBRARY_PRIMITIVES: usize = 512;
/// Beyond this coordinate, the surface areas that libhiprt adds up overflow.
const MAX_LIBRARY_COORDINATE: f32 = 1e15;

pub struct Blas {
    /// A `hiprtGeometry`.
    pub handle: u64,
    /// The address of the table of [`Leaf`]s.
    pub leaves: u64,
    /// If this is empty, there are no nodes.
    pub bounds: Aabb,
    storage: Storage,
}

enum Storage {
    Own { bvh: Bvh, _region: Region },
    Library { _geometry: Geometry, _leaves: Block },
}

fn count_primitives(part: &Part) -> usize {
    match part {
        Part::Triangles { count, .. } => *count as usize,
        Part::Boxes(boxes) | Part::MovingBoxes { boxes, .. } => boxes.len(),
    }
}

/// libhiprt sizes its node array for full nodes, but does not open a subtree without surface area,
/// and then writes past the array.
fn is_valid_for_library(bounds: Aabb) -> bool {
    bounds.half_area() >= f32::MIN_POSITIVE.into()
        && bounds.min.abs().max(bounds.max.abs()).max_element() < MAX_LIBRARY_COORDINATE
}

impl BvhBuilder {
    /// `previous` is given for a refit, which libhiprt 2.5 applies only to the lowest nodes. So it
    /// gets only first builds, and the first refit of one of those is a build of ours.
    pub(super) fn build_blas(&self, parts: &[Part], previous: Option<Blas>) -> Result<Blas> {
        let primitive_count = parts.iter().map(count_primitives).sum();
        if primitive_count >= MOST_LEAVES {
            return Err(DeviceError::StructureTooLarge(primitive_count));
        }
        let is_mesh = parts.iter().all(|part| matches!(part, Part::Triangles { .. }));
        let leaf_type =
            if is_mesh && self.has_triangle_nodes { LeafType::Triangle } else { LeafType::Custom };
        if let Some(library) = &self.library
            && previous.is_none()
            && let Some(blas) = self.build_with_library(library, parts, leaf_type)?
        {
            return Ok(blas);
        }

        let previous = previous.and_then(|blas| match blas.storage {
            Storage::Own { bvh, .. } => Some(bvh),
            Storage::Library { .. } => None,
        });
        let bvh = build_or_refit(parts, previous)?;
        let outline = bvh.outline();
        let UploadedBvh { region, table, bounds } = match leaf_type {
            LeafType::Triangle => {
                self.upload(&outline, leaf_type, TriangleNode::new, &outline.leaves)
            }
            _ => self.upload(&outline, leaf_type, |id, _| id, &outline.leaves),
        }?;
        let handle = region.address();
        Ok(Blas { handle, leaves: table, bounds, storage: Storage::Own { bvh, _region: region } })
    }

    /// Returns `None` for an input that our builder must take.
    fn build_with_library(
        &self,
        library: &Arc<Library>,
        parts: &[Part],
        leaf_type: LeafType,
    ) -> Result<Option<Blas>> {
        let leaves = outline::leaves(parts).map_err(too_large)?;
        let boxes = || leaves.iter().map(outline::bounds);
        if leaves.len() < MIN_LIBRARY_PRIMITIVES || !boxes().all(is_valid_for_library) {
            return Ok(None);
        }
        let (mut table, count) = (self.memory.create_block(0)?, leaves.len() as u32);
        let (vertices, mut box_list) = (table.set(&leaves)?, self.memory.create_block(0)?);
        let input = if leaf_type == LeafType::Triangle {
            // The vertices of all leaves have a constant stride, and so serve as a triangle soup.
            let mesh = TriangleMesh {
                vertices,
                vertex_count: 3 * count,
                vertex_stride: size_of::<Leaf>() as u32 / 3,
                triangle_count: count,
                ..Default::default()
            };
            GeometryBuildInput::triangles(leaf_type.geometry_type(), mesh)
        } else {
            let boxes = box_list.set(&boxes().map(nodes::padded).collect::<Vec<_>>())?;
            let list = AabbList { boxes, count, stride: size_of::<[f32; 6]>() as u32 };
            GeometryBuildInput::boxes(leaf_type.geometry_type(), list)
        };
        // SAFETY: the arrays have just been uploaded, and are not empty.
        let geometry = unsafe { library.build_geometry(&input, &self.memory) }?;
        Ok(Some(Blas {
            handle: geometry.handle,
            leaves: vertices,
            bounds: boxes().fold(Aabb::EMPTY, Aabb::union),
            storage: Storage::Library { _geometry: geometry, _leaves: table },
        }))
    }
}
