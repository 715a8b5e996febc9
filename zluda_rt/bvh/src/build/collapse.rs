//! Collapses a binary tree into the wide nodes of least total area, by dynamic programming.

use std::ops::Range;

use crate::aabb::Aabb;

use crate::memory;
use crate::node::{FANOUT, Node, link};

pub(super) enum Binary {
    /// Primitives that share a node.
    Cluster {
        first: u32,
        count: u8,
    },
    Fork(Box<Fork>),
}

pub(super) struct Fork {
    sides: [Binary; 2],
    /// At `n - 1`: how many of `n` slots in a wide node go to the left side.
    left_slots: [u8; FANOUT],
    /// How many slots the two sides can fill.
    slots: u8,
}

/// A binary tree, with what its parent needs to know.
pub(super) struct Subtree {
    pub binary: Binary,
    bounds: Aabb,
    /// At `n - 1`: the least area of the wide nodes that it needs if it fills `n` slots of its
    /// parent. Clusters are left out, since they are the same in every choice.
    costs: [f64; FANOUT],
}

impl Subtree {
    pub fn cluster(first: usize, count: usize, bounds: Aabb) -> Self {
        let binary = Binary::Cluster { first: first as u32, count: count as u8 };
        Self { binary, bounds, costs: [0.0; FANOUT] }
    }

    pub fn fork(left: Self, right: Self) -> Self {
        let bounds = left.bounds.union(right.bounds);
        let (most_left, most_right) = (left.slots_within(bounds), right.slots_within(bounds));
        let slots = (most_left + most_right).min(FANOUT);
        let (mut costs, mut left_slots) = ([f64::INFINITY; FANOUT], [0; FANOUT]);
        for on_left in 1..=most_left {
            for on_right in 1..=most_right.min(FANOUT - on_left) {
                let cost = left.costs[on_left - 1] + right.costs[on_right - 1];
                let both = on_left + on_right - 1;
                if cost < costs[both] {
                    (costs[both], left_slots[both]) = (cost, on_left as u8);
                }
            }
        }
        costs[0] = bounds.half_area() + costs[slots - 1];
        let fork = Fork { sides: [left.binary, right.binary], left_slots, slots: slots as u8 };
        Self { binary: Binary::Fork(Box::new(fork)), bounds, costs }
    }

    /// The slots that it may fill in a node as large as `parent`. The steps of a much larger node
    /// are too coarse to tell its pieces apart, so there it stays whole.
    fn slots_within(&self, parent: Aabb) -> usize {
        let blurred = Aabb { max: self.bounds.max + parent.extent() / 256.0, ..self.bounds };
        if blurred.half_area() > 1.1 * self.bounds.half_area() { 1 } else { self.binary.slots() }
    }
}

impl Binary {
    fn slots(&self) -> usize {
        match self {
            Self::Cluster { .. } => 1,
            Self::Fork(fork) => fork.slots.into(),
        }
    }

    /// Appends the subtrees that fill `slots` slots.
    fn spread<'a>(&'a self, slots: usize, subtrees: &mut Vec<&'a Self>) {
        match self {
            Self::Fork(fork) if slots > 1 => {
                let on_left = usize::from(fork.left_slots[slots - 1]);
                fork.sides[0].spread(on_left, subtrees);
                fork.sides[1].spread(slots - on_left, subtrees);
            }
            _ => subtrees.push(self),
        }
    }

    /// The wide nodes, still without boxes, and the range of each level. Links to nodes get the
    /// first bits, and those to primitives the second.
    pub fn widen(
        &self,
        [node_bits, leaf_bits]: [u32; 2],
    ) -> Option<(Vec<Node>, Vec<Range<usize>>)> {
        let mut subtrees = vec![self];
        let mut levels = Vec::new();
        let mut level = 0..1;
        while !level.is_empty() {
            for index in level.clone() {
                if let subtree @ Self::Fork(_) = subtrees[index] {
                    subtree.spread(subtree.slots(), &mut subtrees);
                }
            }
            levels.push(level.clone());
            level = level.end..subtrees.len();
        }

        let mut nodes = memory::zeroed(subtrees.len())?;
        let mut next_node = 1;
        for (node, subtree) in nodes.iter_mut().zip(subtrees) {
            let (first, count) = match subtree {
                &Self::Cluster { first, count } => ((first * link::NEXT) | leaf_bits, count),
                Self::Fork(fork) => {
                    let first = (next_node * link::NEXT) | node_bits;
                    next_node += u32::from(fork.slots);
                    (first, fork.slots)
                }
            };
            *node = Node::new(first, count);
        }
        Some((nodes, levels))
    }
}
