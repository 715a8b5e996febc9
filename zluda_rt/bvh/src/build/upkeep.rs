//! Refits only the nodes above a few primitives, and tells when refits have worn a tree out.

use std::collections::BTreeSet;

use super::{Source, Tree, boxes_of_children};
use crate::aabb::Aabb;
use crate::node::FANOUT;
use crate::primitive::Primitive;

/// A tree is worn out once the areas of its nodes have on average grown by this share.
const MOST_MEAN_GROWTH: f64 = 0.5;
/// One node counts for no more, so that a single stray primitive does not wear out a large tree.
const MOST_GROWTH: f64 = 7.0;

/// For a tree whose primitives are boxes, all of part 0.
#[derive(Clone, Debug)]
pub(crate) struct Upkeep {
    nodes: Vec<NodeState>,
    /// By the index of a primitive: the node that holds it, and its position in the tree.
    places: Vec<Option<(u32, u32)>>,
    /// The sum over all nodes.
    growth: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct NodeState {
    bounds: Aabb,
    built_area: f64,
    parent: Option<u32>,
}

impl NodeState {
    fn growth(&self) -> f64 {
        let area = if self.bounds.is_empty() { 0.0 } else { self.bounds.half_area() };
        if area > self.built_area { (area / self.built_area - 1.0).min(MOST_GROWTH) } else { 0.0 }
    }
}

impl Upkeep {
    /// The tree is as it was built.
    pub fn new(tree: &Tree) -> Self {
        let mut upkeep = Self {
            nodes: vec![NodeState::default(); tree.nodes.len()],
            places: vec![None; tree.count],
            growth: 0.0,
        };
        for (node, index) in tree.nodes.iter().zip(0..) {
            for child in node.children() {
                if node.holds_primitives() {
                    upkeep.places[tree.primitives[child].index as usize] =
                        Some((index, child as u32));
                } else {
                    upkeep.nodes[child].parent = Some(index);
                }
            }
        }
        upkeep.measure(tree);
        upkeep.nodes.iter_mut().for_each(|node| node.built_area = node.bounds.half_area());
        upkeep.growth = 0.0;
        upkeep
    }

    pub fn is_worn_out(&self) -> bool {
        self.growth > MOST_MEAN_GROWTH * self.nodes.len() as f64
    }

    /// Where the primitive with this index is in the tree, unless it was left out.
    pub fn position(&self, index: u32) -> Option<usize> {
        self.places[index as usize].map(|(_, position)| position as usize)
    }

    /// Follows a refit of the whole tree.
    pub fn measure(&mut self, tree: &Tree) {
        for index in (0..self.nodes.len()).rev() {
            let boxes = self.boxes_of_children(tree, index);
            self.nodes[index].bounds = boxes.into_iter().fold(Aabb::EMPTY, Aabb::union);
        }
        self.growth = self.nodes.iter().map(NodeState::growth).sum();
    }

    /// Refits a tree without motion steps to the primitives with these indices, but for its pieces
    /// and its grain. Tells whether it had a place for each; if not, it must be built again.
    pub fn refit_some(
        &mut self,
        tree: &mut Tree,
        source: &impl Source,
        indices: impl Iterator<Item = u32>,
    ) -> bool {
        let mut stale = BTreeSet::new();
        for index in indices {
            let primitive = source.primitive(0, index);
            if let Some((node, position)) = self.places[index as usize] {
                tree.primitives[position as usize] = primitive;
                stale.insert(node);
            } else if !primitive.is_nothing() {
                return false;
            }
        }
        // A node comes before its children.
        while let Some(index) = stale.pop_last() {
            let boxes = self.boxes_of_children(tree, index as usize);
            let state = &mut self.nodes[index as usize];
            self.growth -= state.growth();
            state.bounds = tree.nodes[index as usize].enclose(&boxes);
            self.growth += state.growth();
            stale.extend(state.parent);
        }
        tree.bounds = self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds);
        true
    }

    fn boxes_of_children(&self, tree: &Tree, index: usize) -> [Aabb; FANOUT] {
        let of_node = |child: usize| self.nodes[child].bounds;
        boxes_of_children(&tree.nodes[index], &tree.primitives, Primitive::bounds, of_node)
    }
}
