//! The inner nodes of a tree.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

use crate::aabb::Aabb;

/// The children of a node: as many as fit in one cache line.
pub(crate) const FANOUT: usize = 7;

/// A link names a node or a primitive: it is an index into their array, above three bits.
pub(crate) mod link {
    pub const PRIMITIVE: u32 = 1;
    /// It is in the tree of a world, whose primitives are placements.
    pub const WORLD: u32 = 2;
    /// A ray that gets this far is likely to meet the primitive, and its partner is not meant.
    pub const DIRECT: u32 = 4;
    /// The difference between the links of neighbours.
    pub const NEXT: u32 = 8;
    pub const BARE: u32 = !(NEXT - 1);
    pub const MOST_TARGETS: usize = (u32::MAX / NEXT) as usize;
}

/// The planes that bound the children along one axis. A plane lies at `origin + step * byte`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Axis {
    pub low: [u8; FANOUT],
    /// The step is the float with this exponent field.
    pub exponent: u8,
    pub high: [u8; FANOUT],
    /// Along x: `link::NEXT` for each child, or 0 if all are empty. Along y: a bit for each child
    /// that is not empty. Along z: the number of children.
    pub children: u8,
}

/// Consecutive nodes, or consecutive primitives, with their boxes.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Node {
    pub axes: [Axis; 3],
    pub origin: Vec3,
    /// The link to child 0.
    pub first: u32,
}

/// The steps by which a plane at least clears its box. It covers rounding, both here and in the
/// part of a ray's test that grows with the size of the node.
const CLEARANCE: f32 = 1.0 / 64.0;

impl Node {
    /// A node whose boxes are yet to be filled in.
    pub fn new(first: u32, count: u8) -> Self {
        let mut node = Self { first, ..Self::zeroed() };
        node.axes[2].children = count;
        node
    }

    pub fn holds_primitives(&self) -> bool {
        self.first & link::PRIMITIVE != 0
    }

    /// At least the length of its longest side, and at most about twice that.
    #[inline(always)]
    pub fn length(&self) -> f32 {
        let [x, y, z] = &self.axes;
        256.0 * step(x.exponent.max(y.exponent).max(z.exponent))
    }

    /// The indices of the children, among the nodes or among the primitives.
    pub fn children(&self) -> std::ops::Range<usize> {
        let first = (self.first / link::NEXT) as usize;
        first..first + usize::from(self.axes[2].children)
    }

    /// Stores the boxes of the children, rounded outwards, and returns their union.
    pub fn enclose(&mut self, children: &[Aabb; FANOUT]) -> Aabb {
        let bounds = children.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        let least_margin = (bounds.min.abs() * f32::EPSILON).max(Vec3A::splat(1e-15));
        let origin = bounds.min - (bounds.extent() / 1024.0).max(least_margin);
        let least_step = (bounds.max - origin) / 254.0;
        let exponents = least_step.to_array().map(|step| ((step.to_bits() >> 23) + 1) as u8);
        let steps_per_unit = Vec3A::from(exponents.map(step)).recip();
        // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
        let nearest = |steps: Vec3A| (steps + 12_582_912.0).to_array().map(|x| x.to_bits() as u8);

        self.origin = origin.into();
        let mut occupied = 0;
        for (slot, child) in children.iter().enumerate() {
            let low = nearest((child.min - origin) * steps_per_unit - (0.5 + CLEARANCE));
            let high = nearest((child.max - origin) * steps_per_unit + (0.5 + CLEARANCE));
            let (low, high) = if child.is_empty() { ([u8::MAX; 3], [0; 3]) } else { (low, high) };
            for (index, axis) in self.axes.iter_mut().enumerate() {
                (axis.low[slot], axis.high[slot], axis.exponent) =
                    (low[index], high[index], exponents[index]);
            }
            occupied |= u8::from(!child.is_empty()) << slot;
        }
        let links = if occupied == 0 { 0 } else { self.axes[2].children * link::NEXT as u8 };
        (self.axes[0].children, self.axes[1].children) = (links, occupied);
        bounds
    }
}

#[inline(always)]
pub(crate) fn step(exponent: u8) -> f32 {
    f32::from_bits(u32::from(exponent) << 23)
}
