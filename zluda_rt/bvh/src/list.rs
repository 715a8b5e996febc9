//! All primitives of a world that is too small to gain from a tree.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use shaders::abi::Placement;

use crate::aabb::Aabb;
use crate::lanes::Row;
use crate::primitive::{Primitive, kind};
use crate::structure::Bvh;
use crate::world::tree_of;

pub(crate) const LONGEST_LIST: usize = 64;

/// The half side from which a box is not allowed for in `List::reach`.
const VAST: f32 = 1e12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// Without a partner.
    pub primitive: Primitive,
    /// The placement, its first instance, and the instance and the index of the primitive.
    pub placed: Row,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct List {
    pub entries: Vec<Entry>,
    /// The [`extents`] of each entry, in object space.
    pub boxes: Vec<[Vec3; 2]>,
    /// The greatest half side that is not vast.
    pub reach: f32,
    /// Whether any entry is a triangle, or has a vast box, whose extents are loose.
    pub needs_second_look: bool,
    /// Each placement, with the range of its entries.
    pub runs: Vec<(u32, Range<usize>)>,
}

/// The centre and the half sides of a box around `bounds`, with room for the rounding of a ray's
/// origin. A vast box that comes near zero is centred there, so the t of a centre overflows only
/// for a ray that misses.
fn extents(bounds: Aabb) -> [Vec3; 2] {
    let farthest = bounds.min.abs().max(bounds.max.abs());
    let (centre, half) = (0.5 * (bounds.min + bounds.max), 0.5 * bounds.extent());
    let is_vast = half.cmpgt(0.25 * centre.abs()) & half.cmpgt(Vec3A::splat(VAST));
    let half = Vec3A::select(is_vast, farthest, half) + 16.0 * f32::EPSILON * farthest + 1e-15;
    [Vec3A::select(is_vast, Vec3A::ZERO, centre).into(), half.into()]
}

impl List {
    /// Gives nothing if there are too many primitives. `first` is the number of `placements[0]`.
    pub fn new(placements: &[Placement], first: u32, structures: &[Option<Bvh>]) -> Option<Self> {
        let mut list = Self::default();
        for (number, placement) in (first..).zip(placements) {
            let Some(tree) = tree_of(placement.structure, structures) else { continue };
            let start = list.entries.len();
            for primitive in tree.primitives.iter().flat_map(Primitive::separated) {
                if list.entries.len() == LONGEST_LIST {
                    return None;
                }
                let bounds = primitive.bounds();
                let first = placement.first_instance;
                let placed = [number, first, first + primitive.part, primitive.index];
                list.entries.push(Entry { primitive, placed });
                let &mut [_, half] = list.boxes.push_mut(extents(bounds));
                list.needs_second_look |=
                    primitive.kind() != kind::BOX || half.max_element() > VAST;
                let sides = half.to_array().into_iter().filter(|&half| half <= VAST);
                list.reach = sides.fold(list.reach, f32::max);
            }
            list.runs.push((number, start..list.entries.len()));
        }
        Some(list)
    }
}
