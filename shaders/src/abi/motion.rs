//! Motion and selectors.
//!
//! Flattening stops at a *gate*: a selector or a moving transform. To a device that is one custom
//! primitive, whose program traverses the roots of the gate's children.

use super::Call;

super::header::shared! {
    /// Where a motion's `RTmotionbordermode` is VANISH.
    mod vanishes {
        BEFORE = 1;
        AFTER = 2;
    }

    mod group_child {
        /// The last group on the path is above the gate that leads to the root.
        INHERITED = u32::MAX;
    }

    ---

    /// When the keys or steps of a motion are reached. All zero for what stands still.
    struct Schedule {
        /// The times of the first and the last key.
        begin: f32,
        end: f32,
        /// The number of keys, less one.
        segments: u32,
        vanishes: u32,
    }

    /// What the [`Instance`](super::Instance) with the same index needs to move or to select.
    struct Dynamics {
        schedule: Schedule,
        /// Where a transform's keys start among the rows of all keys, and the root of its child.
        first_key_row: u32,
        child_root: u32,
        /// Where the roots of a selector's children are listed.
        first_child: u32,
        child_count: u32,
        /// The id of a buffer with the corners of moving triangles, by triangle and then by step.
        corners: u32,
        spare: u32,
        /// The program in the role `TriangleCandidate` that judges a hit on one of them.
        triangle_candidate: Call,
    }

    /// What the gates on a path, and the nodes above them, add to a placement below them. In a
    /// scene with gates, each set of attributes starts with one.
    struct Approach {
        /// Row-major.
        root_from_world: [[f32; 4]; 3],
        world_from_root: [[f32; 4]; 3],
        group_child: u32,
        spare: [u32; 3],
    }
}
