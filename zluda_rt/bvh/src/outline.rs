//! A hierarchy apart from its encoding, for a device that writes nodes of another kind.

use std::ops::Range;

use glam::Vec3A;
use shaders::abi::Leaf;

use crate::primitive::Primitive;
use crate::{Aabb, Bvh, OutOfMemory, Part};

/// The children of a node, as indices.
pub enum Children {
    Nodes(Range<usize>),
    Leaves(Range<usize>),
}

pub struct Outline {
    /// The root comes first, and every node before its children.
    pub nodes: Vec<Children>,
    pub leaves: Vec<Leaf>,
}

impl Bvh {
    pub fn outline(&self) -> Outline {
        let mut leaves = Vec::new();
        let nodes = self.tree.nodes.iter().map(|node| {
            if !node.holds_primitives() {
                return Children::Nodes(node.children());
            }
            let first = leaves.len();
            leaves.extend(self.tree.primitives[node.children()].iter().flat_map(Primitive::leaves));
            Children::Leaves(first..leaves.len())
        });
        Outline { nodes: nodes.collect(), leaves }
    }
}

/// The primitives that a hierarchy over `parts` would hold, in their own order.
pub fn leaves(parts: &[Part]) -> Result<Vec<Leaf>, OutOfMemory> {
    Ok(crate::build::read(&parts)?.iter().flat_map(Primitive::leaves).collect())
}

pub fn bounds(leaf: &Leaf) -> Aabb {
    let [a, b, c] = [leaf.a, leaf.b, leaf.c].map(Vec3A::from);
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}
