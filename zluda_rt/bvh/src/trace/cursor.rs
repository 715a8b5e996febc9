//! Where a ray or a beam is in the scene.

use bytemuck::{Pod, Zeroable};

use super::View;
use crate::build::Tree;
use crate::node::{Node, link};
use crate::world::{Entrance, World, tree_of};

/// The link at the bottom of every stack. No other link to a node has this bit.
pub(super) const END: u32 = link::DIRECT;

/// The addresses of the two arrays that the links of a tree point into.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Arrays {
    pub nodes: usize,
    pub leaves: usize,
}

impl Arrays {
    #[inline(always)]
    pub fn new<T>(nodes: &[Node], leaves: &[T]) -> Self {
        const { assert!(size_of::<T>() == size_of::<Node>()) };
        Self {
            nodes: nodes.as_ptr().expose_provenance(),
            leaves: leaves.as_ptr().expose_provenance(),
        }
    }

    #[inline(always)]
    pub fn of_world(world: &World) -> Self {
        Self::new(&world.tree.nodes, &world.entrances)
    }

    #[inline(always)]
    pub fn of_structure(tree: &Tree) -> Self {
        Self::new(&tree.nodes, &tree.primitives)
    }
}

/// `bare` is a link without its three bits.
#[inline(always)]
pub(super) fn address(array: usize, bare: u32) -> usize {
    array + bare as usize * (size_of::<Node>() / link::NEXT as usize)
}

/// # Safety
///
/// The address must be that of a `T` in a tree that outlives `'a`.
#[inline(always)]
pub(super) unsafe fn follow<'a, T>(address: usize) -> &'a T {
    // SAFETY: The caller says so.
    unsafe { &*std::ptr::with_exposed_provenance(address) }
}

/// The tree behind an entrance, unless it is empty, or has outgrown a world that is out of date.
#[inline(always)]
pub(super) fn tree_behind<'a>(
    scene: &View<'a>,
    entrance: &Entrance,
    stack_size: usize,
) -> Option<&'a Tree> {
    tree_of(entrance.structure, scene.structures).filter(|tree| tree.stack_size() <= stack_size)
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Cursor {
    /// Of the placement, and of the world.
    pub arrays: [Arrays; 2],
    pub placement: u32,
    pub first_instance: u32,
}

impl Cursor {
    /// In a world, which must not be empty.
    #[inline(always)]
    pub fn new(world: &World) -> Self {
        Self { arrays: [Arrays::of_world(world); 2], placement: 0, first_instance: 0 }
    }

    #[inline(always)]
    pub fn enter(&mut self, entrance: &Entrance, tree: &Tree) {
        self.arrays[0] = Arrays::of_structure(tree);
        (self.placement, self.first_instance) = (entrance.placement, entrance.first_instance);
    }

    #[inline(always)]
    pub fn address(&self, next: u32) -> usize {
        let arrays: &[usize; 4] = bytemuck::cast_ref(&self.arrays);
        address(arrays[(next & (link::PRIMITIVE | link::WORLD)) as usize], next & link::BARE)
    }
}
