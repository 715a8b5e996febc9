//! The CPU's acceleration structures.

use std::ops::Range;

use shaders::abi::Placement;
use zluda_rt_bvh::{Aabb, Bvh, Part, World};
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::{Builder, too_large};

/// A share of the last level that a core can count on.
const CACHE_SIZE: usize = 6 << 20;

pub fn fit_in_cache(trees: &[Option<Bvh>], placements: &[Placement]) -> bool {
    let mut sums = trees.iter().flatten().scan(size_of_val(placements), |sum, tree| {
        *sum += tree.size_in_bytes();
        Some(*sum)
    });
    sums.all(|sum| sum <= CACHE_SIZE)
}

pub struct WideTrees;

impl Builder for WideTrees {
    type Tree = Bvh;
    type World = World;

    fn tree(&self, parts: &[Part], old: Option<Bvh>) -> Result<Bvh, DeviceError> {
        match old {
            Some(mut old) => old.refit(parts).map(|()| old),
            None => Bvh::build(parts),
        }
        .map_err(too_large)
    }

    fn bounds(tree: &Bvh) -> Aabb {
        tree.bounds()
    }

    fn pieces(tree: &Bvh) -> Option<&[Aabb]> {
        Some(tree.pieces())
    }

    fn world(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        trees: &[Option<Bvh>],
        old: Option<World>,
    ) -> Result<World, DeviceError> {
        match old {
            Some(mut old) => old.refit(placements, range, trees).map(|()| old),
            None => World::build(placements, range, trees),
        }
        .map_err(too_large)
    }

    fn patch_world(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        trees: &[Option<Bvh>],
        mut old: World,
        changed: &[u32],
    ) -> Result<World, DeviceError> {
        old.refit_some(placements, range, trees, changed).map(|()| old).map_err(too_large)
    }
}
