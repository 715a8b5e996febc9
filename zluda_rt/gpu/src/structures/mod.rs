//! Acceleration structures in HIP RT's node format: its geometries (BLAS) and scenes (TLAS).
//!
//! The CPU's SAH builder builds and refits them, and this module encodes and uploads the result.

mod blas;
mod library;
mod nodes;
mod pool;
mod regroup;
mod tlas;

use std::ops::Range;
use std::sync::Arc;

use blas::Blas;
use bytemuck::{Pod, bytes_of, cast_slice};
pub use library::Library;
use nodes::{Format, Header, LeafType};
pub use pool::MemoryPool;
use pool::Region;
use shaders::abi::{Leaf, Placement};
use tlas::Tlas;
use zluda_rt_bvh::outline::Outline;
use zluda_rt_bvh::{Aabb, Bvh, Part};
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::{Builder, too_large};

use crate::backend::Backend;
use crate::{Result, read_setting};

/// The environment variables that choose the triangle test and the builder.
pub const SETTINGS: [&str; 2] = ["ZLUDA_RT_GPU_TRIANGLES", "ZLUDA_RT_GPU_BUILDER"];

pub struct BvhBuilder {
    memory: Arc<MemoryPool>,
    format: Format,
    has_triangle_nodes: bool,
    library: Option<Arc<Library>>,
}

struct UploadedBvh {
    /// Starts with the header, so its address is the HIP RT handle.
    region: Region,
    /// The address of the table that follows the nodes.
    table: u64,
    bounds: Aabb,
}

impl BvhBuilder {
    pub fn new(backend: &Arc<dyn Backend>, memory: Arc<MemoryPool>) -> Result<Self> {
        let [uses_triangle_nodes, uses_library] =
            SETTINGS.map(|name| read_setting(name, [("hiprt", true), ("own", false)]));
        let library = uses_library?.unwrap_or(false).then(|| backend.library()).transpose();
        let library = library.map_err(|reason| {
            DeviceError::Unavailable(format!("libhiprt cannot be used: {reason}"))
        })?;
        Ok(BvhBuilder {
            memory,
            format: Format(backend.hiprt().major),
            has_triangle_nodes: uses_triangle_nodes?.unwrap_or(backend.has_ray_hardware()),
            library,
        })
    }

    /// Writes a header, the box nodes, a node for each leaf, and `table`.
    fn upload<T: Pod>(
        &self,
        outline: &Outline,
        leaf_type: LeafType,
        encode_leaf: impl Fn(u32, &Leaf) -> T,
        table: &[impl Pod],
    ) -> Result<UploadedBvh> {
        let (box_nodes, bounds) =
            regroup::box_nodes(outline, |leaf| self.format.leaf_link(leaf_type, leaf));
        let mut leaf_nodes: Vec<T> =
            (0..).zip(&outline.leaves).map(|(id, leaf)| encode_leaf(id, leaf)).collect();
        // The kernel loads the table's entries in aligned rows of 16 bytes.
        let row_length = 16usize.div_ceil(size_of::<T>());
        leaf_nodes.resize(leaf_nodes.len().next_multiple_of(row_length), T::zeroed());

        let leaf_offset = pool::ALIGNMENT + size_of_val(&*box_nodes);
        let table_offset = leaf_offset + size_of_val(&*leaf_nodes);
        let region = self.memory.allocate(table_offset + size_of_val(table))?;
        let [box_address, leaf_address, table_address] =
            [pool::ALIGNMENT, leaf_offset, table_offset].map(|at| region.address() + at as u64);
        region.write(&[
            bytes_of(&self.format.header(box_address, leaf_address, leaf_type)),
            &[0; pool::ALIGNMENT - size_of::<Header>()],
            cast_slice(&box_nodes),
            cast_slice(&leaf_nodes),
            cast_slice(table),
        ])?;
        Ok(UploadedBvh { region, table: table_address, bounds })
    }
}

fn build_or_refit(parts: &[Part], previous: Option<Bvh>) -> Result<Bvh> {
    let bvh = match previous {
        Some(mut bvh) => bvh.refit(parts).map(|()| bvh),
        None => Bvh::build(parts),
    };
    bvh.map_err(too_large)
}

impl Builder for BvhBuilder {
    type Tree = Blas;
    type World = Tlas;

    fn tree(&self, parts: &[Part], old: Option<Blas>) -> Result<Blas> {
        self.build_blas(parts, old)
    }

    fn bounds(blas: &Blas) -> Aabb {
        blas.bounds
    }

    fn world(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        blases: &[Option<Blas>],
        old: Option<Tlas>,
    ) -> Result<Tlas> {
        self.build_tlas(placements, range, blases, old)
    }
}
