//! HIP RT's node format with four children, which `shaders/gpu/hiprt_nodes.h` checks.

use bytemuck::{Pod, Zeroable};
use hiprt_sys::INVALID_VALUE;
use shaders::abi::Leaf;
use zluda_rt_bvh::Aabb;

/// What the leaves of a tree are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeafType {
    Triangle = 0,
    Instance = 6,
    Custom = 7,
}

impl LeafType {
    /// What the kernel's filter is told.
    pub fn geometry_type(self) -> u32 {
        (self == LeafType::Triangle).into()
    }
}

/// The major version of HIP RT's headers.
#[derive(Clone, Copy)]
pub struct Format(pub u32);

/// The most leaves that links can name.
pub const MOST_LEAVES: usize = 1 << 27;

pub fn box_link(index: usize) -> u32 {
    (index as u32) << 4 | 5
}

impl Format {
    pub fn leaf_link(self, leaves: LeafType, index: u32) -> u32 {
        let shift = if leaves == LeafType::Instance && self.0 >= 3 { 4 } else { 3 };
        index << shift | leaves as u32
    }

    pub fn instance_bits(self) -> u32 {
        if self.0 >= 3 { 24 } else { 21 }
    }

    pub fn header(self, boxes: u64, leaves: u64, leaf_type: LeafType) -> Header {
        let mut header = Header { boxes, leaves, rest: [0; 12] };
        if leaf_type != LeafType::Instance {
            let has_triangles = u32::from(leaf_type == LeafType::Triangle);
            header.rest[if self.0 >= 3 { 5 } else { 4 }] =
                leaf_type.geometry_type() << 1 | has_triangles;
        }
        header
    }

    /// The mark for an identity matrix stays off: with it, a resumed traversal leaves the ray's
    /// inverse direction unset.
    pub fn instance(
        self,
        id: u32,
        object_from_world: [[f32; 4]; 3],
        geometry: u64,
        mask: u32,
    ) -> InstanceNode {
        let is_static = 2 << self.instance_bits();
        InstanceNode { object_from_world, geometry, mask, id_and_flags: id | is_static }
    }
}

/// What the handle of a geometry or a scene points to.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    boxes: u64,
    leaves: u64,
    rest: [u32; 12],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BoxNode {
    links: [u32; 4],
    boxes: [[f32; 6]; 4],
    parent: u32,
    counter: u32,
    count: u32,
    padding: u32,
}

impl BoxNode {
    pub const EMPTY: BoxNode = BoxNode {
        links: [INVALID_VALUE; 4],
        boxes: [[f32::MAX, f32::MAX, f32::MAX, f32::MIN, f32::MIN, f32::MIN]; 4],
        parent: INVALID_VALUE,
        counter: 0,
        count: 0,
        padding: 0,
    };

    pub fn push(&mut self, link: u32, bounds: Aabb) {
        (self.links[self.count as usize], self.boxes[self.count as usize]) = (link, padded(bounds));
        self.count += 1;
    }
}

/// A little larger, so that no ray that touches `bounds` lies within one of the box's faces.
pub fn padded(bounds: Aabb) -> [f32; 6] {
    let room = bounds.min.abs().max(bounds.max.abs()) * (4.0 * f32::EPSILON) + 1e-30;
    Aabb { min: bounds.min - room, max: bounds.max + room }.into()
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct TriangleNode {
    corners: [[f32; 3]; 4],
    padding: u32,
    ids: [u32; 2],
    flags: u32,
}

impl TriangleNode {
    pub fn new(id: u32, leaf: &Leaf) -> Self {
        // The barycentrics are the weights of corners 1 and 2. Equal ids mean a lone triangle.
        let flags = 2 << 2 | 1;
        TriangleNode { corners: [leaf.a, leaf.b, leaf.c, leaf.c], padding: 0, ids: [id; 2], flags }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct InstanceNode {
    object_from_world: [[f32; 4]; 3],
    geometry: u64,
    mask: u32,
    id_and_flags: u32,
}

const _: () = assert!(size_of::<Header>() == 64 && size_of::<BoxNode>() == 128);
const _: () = assert!(size_of::<TriangleNode>() == 64 && size_of::<InstanceNode>() == 64);
