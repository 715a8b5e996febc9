//! What the GPU device tells its megakernel. `gpu/job.h` is generated from this module.

use super::{Call, Launch};

super::header::shared! {
    mod megakernel {
        /// The threads of a block, and of a tile of the launch.
        BLOCK_SIZE = 64;
        /// The entries of a thread's node stack that lie in shared memory.
        NEAR_NODES = 16;
        /// The bit of HIP RT's masks that stands for the OptiX mask 0, which some paths let pass.
        MASK_OF_ZERO = 1 << 8;
    }

    mod leaf_kind {
        TRIANGLE = 1;
        BOX = 2;
    }

    ---

    /// The inputs of a stage, and which function of the megakernel it belongs to.
    struct StageEntry {
        function: u32,
        first_stage: u32,
        resume: u32,
        /// In bytes into the records.
        shared: u32,
    }

    /// A triangle, or a box from `a` to `b`. HIP RT's primitive id is an index into these.
    struct Leaf {
        a: [f32; 3],
        /// The child of the geometry group.
        part: u32,
        b: [f32; 3],
        primitive: u32,
        c: [f32; 3],
        kind: u32,
    }

    /// A placement that is not empty. HIP RT's instance id is an index into these.
    struct Placed {
        leaves: u64,
        placement: u32,
        first_instance: u32,
    }

    struct RootView {
        /// A `hiprtScene`, or 0 if there is nothing to hit.
        scene: u64,
        placed: u64,
    }

    /// A geometry whose boxes are wanted. Those of a job follow one another without gaps.
    struct BoundsRun {
        program: Call,
        first_primitive: u32,
        first_box: u32,
        /// The boxes of each primitive.
        steps: u32,
    }

    /// The state of a job that its threads update, and that the host reads after each time slice.
    struct Progress {
        /// Work items are numbered tile by tile. This is the first that no thread has claimed.
        next_item: u64,
        /// The number of threads that were preempted at the end of the time slice.
        preempted_count: u32,
        padding: u32,
    }

    /// One launch of the megakernel, which runs in one or more time slices.
    struct Job {
        launch: Launch,
        arena: u64,
        /// The deep parts of the node stacks, with the same entry of all threads side by side.
        far_nodes: u64,
        /// A [`StageEntry`] per stage and a [`RootView`] per root.
        stages: u64,
        roots: u64,
        /// If there are any, the job runs bounds programs, and the launch's width counts boxes.
        bounds_runs: u64,
        /// The stage and frame at which each preempted thread resumes.
        resume_points: u64,
        item_count: u64,
        /// In ticks of `native::read_timer`.
        slice_duration: u64,
        progress: Progress,
        /// The tiles of a layer of the launch.
        columns: u32,
        rows: u32,
        /// A tile is `1 << tile_shift` wide.
        tile_shift: u32,
        bounds_run_count: u32,
        /// The resident threads, and the distance between their stacks in the arena.
        thread_count: u32,
        thread_stride: u32,
        /// The entries of a node stack, near and far.
        node_capacity: u32,
        /// Not 0 if an earlier time slice has written `resume_points`.
        is_resumed: u32,
    }
}
