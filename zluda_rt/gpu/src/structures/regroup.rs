//! Regroups our builder's tree into nodes of four children, whatever its own nodes have.
//!
//! The children of each node are joined in pairs, closest first, which makes the whole tree binary.
//! A box node then opens its largest descendants until it has four.

use zluda_rt_bvh::Aabb;
use zluda_rt_bvh::outline::{self, Children, Outline};

use super::nodes::{BoxNode, box_link};

#[derive(Clone, Copy)]
struct Subtree {
    bounds: Aabb,
    content: Content,
}

#[derive(Clone, Copy)]
enum Content {
    Leaf(u32),
    Pair(u32),
}

/// The root comes first. There are no nodes if no leaf can be hit.
pub fn box_nodes(tree: &Outline, leaf_link: impl Fn(u32) -> u32) -> (Vec<BoxNode>, Aabb) {
    let mut pairs = Vec::with_capacity(tree.leaves.len());
    let mut subtrees: Vec<Option<Subtree>> = vec![None; tree.nodes.len()];
    let mut open = Vec::new();
    for (index, children) in tree.nodes.iter().enumerate().rev() {
        match children {
            Children::Nodes(nodes) => open.extend(subtrees[nodes.clone()].iter().flatten()),
            Children::Leaves(leaves) => open.extend(leaves.clone().map(|leaf| Subtree {
                bounds: outline::bounds(&tree.leaves[leaf]),
                content: Content::Leaf(leaf as u32),
            })),
        }
        subtrees[index] = join(&mut open, &mut pairs);
    }
    let Some(&Some(root)) = subtrees.first() else { return (Vec::new(), Aabb::EMPTY) };

    let (mut nodes, mut waiting) = (vec![BoxNode::EMPTY], vec![(0, root)]);
    while let Some((index, subtree)) = waiting.pop() {
        open.push(subtree);
        while open.len() < 4 && open_largest(&mut open, &pairs) {}
        for child in open.drain(..) {
            let link = match child.content {
                Content::Leaf(leaf) => leaf_link(leaf),
                Content::Pair(_) => {
                    waiting.push((nodes.len(), child));
                    nodes.push(BoxNode::EMPTY);
                    box_link(nodes.len() - 1)
                }
            };
            nodes[index].push(link, child.bounds);
        }
    }
    (nodes, root.bounds)
}

/// Empties `open` into one subtree.
fn join(open: &mut Vec<Subtree>, pairs: &mut Vec<[Subtree; 2]>) -> Option<Subtree> {
    loop {
        let choices =
            (0..open.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let choices =
            choices.map(|(a, b)| (open[a].bounds.union(open[b].bounds).half_area(), a, b));
        let Some((_, first, second)) = choices.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return open.pop();
        };
        let pair = [open[first], open.remove(second)];
        let bounds = pair[0].bounds.union(pair[1].bounds);
        open[first] = Subtree { bounds, content: Content::Pair(pairs.len() as u32) };
        pairs.push(pair);
    }
}

/// Tells whether there was a pair to open.
fn open_largest(open: &mut Vec<Subtree>, pairs: &[[Subtree; 2]]) -> bool {
    let choices = open.iter().enumerate().filter_map(|(index, subtree)| match subtree.content {
        Content::Pair(pair) => Some((subtree.bounds.half_area(), index, pairs[pair as usize])),
        Content::Leaf(_) => None,
    });
    let Some((_, index, [first, second])) = choices.max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return false;
    };
    open[index] = first;
    open.push(second);
    true
}
