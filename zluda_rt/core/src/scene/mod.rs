//! The validated object graph as flat tables. It lives between launches and is patched in place.

mod tables;
mod triangles;

use std::ops::Range;
use std::sync::Arc;

use shaders::abi::{
    BufferView, Call, Dynamics, HitGroup, Instance, Placement, SamplerView, Schedule,
};
pub use tables::{Change, PAGE_SIZE, Pages, Table};
pub use triangles::{
    Corners, IndexFormat, MovingTriangles, Strided, Triangles, TrianglesError, VertexFormat,
};

use crate::graph::{BufferKey, Ids, MotionKeys};
use crate::memory::Mirrors;

/// Stands for one state of something. No number is used twice in a context.
pub type Revision = u64;

/// A row of variables; gives records their alignment.
#[repr(C, align(16))]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Row(pub [u8; 16]);

#[derive(Default)]
pub struct Scene {
    /// The shared blocks of kernels and the records of attachments.
    pub records: Vec<Row>,
    /// By id. These three tables always have an all-zero entry 0; addresses are the device's.
    pub callables: Vec<Call>,
    pub buffers: Vec<BufferView>,
    pub samplers: Vec<SamplerView>,
    pub levels: Vec<BufferView>,
    /// By ray type.
    pub miss_programs: Vec<Call>,
    /// These two keep their indices while other parts of the graph change, and so have unused gaps.
    pub instances: Vec<Instance>,
    pub placements: Vec<Placement>,
    pub hit_groups: Vec<HitGroup>,
    /// As long as `instances`, or empty if nothing moves or selects.
    pub dynamics: Vec<Dynamics>,
    pub motion_keys: Vec<Row>,
    pub child_roots: Vec<u32>,
    pub has_gates: bool,
    pub has_vanishing_geometry: bool,
    /// One for each gate, and each acceleration of a geometry group; `None` is a free index.
    pub structures: Vec<Option<Structure>>,
    /// One for each node that a variable or a gate names; one with no placements may be unused.
    pub roots: Vec<Root>,
    /// Changes whenever a structure or a root does.
    pub geometry_revision: Revision,
    /// The largest `Layout::attribute_size` of any kernel, and with gates the size of an `Approach`.
    pub attribute_size: u32,
    /// Internal buffers have ids too, but no key.
    pub(crate) buffer_ids: Ids<BufferKey>,
    pub(crate) edits: tables::Edits,
    /// Whatever memory a table names must have been given to these.
    pub(crate) mirrors: Mirrors,
}

impl Scene {
    pub(crate) fn next_revision(&mut self) -> Revision {
        self.edits.geometry = true;
        self.geometry_revision += 1;
        self.geometry_revision
    }

    pub(crate) fn table_bytes(&self) -> usize {
        self.tables().map(|table| table.bytes.len()).sum()
    }

    pub(crate) fn set_buffer(&mut self, id: u32, view: BufferView) {
        *grow_to(&mut self.buffers, id) = view;
        self.edits.buffers.note(id as usize * size_of_val(&view), size_of_val(&view));
    }
}

/// The entry at `index`, after adding default ones up to it.
pub(crate) fn grow_to<T: Default>(table: &mut Vec<T>, index: u32) -> &mut T {
    table.resize_with(table.len().max(index as usize + 1), T::default);
    &mut table[index as usize]
}

/// The geometry of a geometry group.
pub struct Structure {
    pub revision: Revision,
    /// The last revision may be updated in place: the application allows it, and the parts have
    /// the same kinds and counts.
    pub refit: bool,
    /// One for each child. They may be read only in the launch that first shows this revision.
    pub parts: Vec<Part>,
}

pub enum Part {
    Triangles(Triangles),
    /// To a device these are custom primitives.
    MovingTriangles(MovingTriangles),
    /// `bounds` gives a box for each primitive and each of the schedule's steps.
    Custom {
        bounds: Call,
        first_primitive: u32,
        count: u32,
        schedule: Schedule,
    },
    /// The only part of its structure. It can be read in any launch.
    Gate(Gate),
}

/// A selector or a moving transform: one custom primitive, whose box holds all that is below it.
#[derive(PartialEq)]
pub struct Gate {
    pub roots: Vec<u32>,
    pub motion: Option<(Arc<MotionKeys>, Schedule)>,
    /// Greater than that of each gate in those roots.
    pub height: u32,
}

/// A graph node, flattened to the geometry groups and gates below it.
#[derive(Clone, Default)]
pub struct Root {
    /// Changes with its placements, and with the structures that they name.
    pub revision: Revision,
    /// Stays while each placement has the same path and structure, whatever their contents.
    pub shape_revision: Revision,
    pub placements: Range<u32>,
}
