//! The state of a launch and of its threads.
//!
//! A thread is a stack of frames in an arena. Frames are named by their byte offset in the arena,
//! are aligned to `limit::FRAME_ALIGN`, and never move.

use super::Call;

super::header::shared! {
    mod limit {
        FRAME_ALIGN = 64;
        /// Where the arguments and results of a call lie in the callee's frame.
        ARGUMENTS = 32;
        /// The most bytes that a buffer element or an attribute can have and still read as zero
        /// when it does not exist.
        ZEROS = 1 << 20;
        /// How many traversals a thread may have in progress. One more is a stack overflow.
        NESTED_TRAVERSALS = 256;
    }

    mod hit_flag {
        TRIANGLE = 1;
        /// The triangle's vertices run counter-clockwise as seen from the ray's origin.
        FRONT_FACE = 2;
        /// Set on the closest hit by a program that ends the traversal.
        STOP = 4;
        /// The closest hit lies below a gate, and so has an [`Approach`](crate::abi::Approach).
        BELOW_GATE = 8;
    }

    /// What the running program is; `ptx::program::Kind` describes them.
    mod kind {
        RAY_GENERATION = 0;
        EXCEPTION = 1;
        BOUNDS = 2;
        INTERSECTION = 3;
        TRIANGLE_CANDIDATE = 4;
        ATTRIBUTE = 5;
        ANY_HIT = 6;
        CLOSEST_HIT = 7;
        MISS = 8;
        VISIT = 9;
        BINDLESS = 10;
    }

    mod hit_instance {
        MISS = u32::MAX;
    }

    ---

    /// `optix::Ray`.
    struct Ray {
        origin: [f32; 3],
        direction: [f32; 3],
        ray_type: u32,
        t_min: f32,
        t_max: f32,
    }

    struct Hit {
        /// An index into the instances, or `hit_instance::MISS`.
        instance: u32,
        placement: u32,
        /// Without the geometry's index offset.
        primitive: u32,
        /// The weights of a triangle's second and third vertex.
        barycentrics: [f32; 2],
        /// The material that an intersection program reported; unused for triangles.
        material: u32,
        flags: u32,
    }

    /// A ray that ends at a hit. One cache line.
    struct RayHit {
        ray: Ray,
        hit: Hit,
    }

    /// The start of every frame.
    struct Frame {
        /// The frame and the stage to return to.
        parent: u32,
        return_stage: u32,
        thread: u32,
        /// The innermost [`Trace`].
        trace: u32,
        /// The record of the program that runs in this frame.
        record: u32,
        /// How many traces enclose this frame.
        depth: u32,
    }

    /// The frame of one `rtTrace`, in which its intersection, attribute, closest-hit and miss
    /// programs run. The hit's attributes lie just below it.
    struct Trace {
        frame: Frame,
        payload: u64,
        /// The index of the root to start at.
        root: u32,
        flags: u32,
        mask: u32,
        time: f32,
        payload_size: u32,
        /// The frame of the running any-hit program, which its callees may have to end.
        any_hit_frame: u32,
        verdict: u32,
        /// Not 0 if a gate started this traversal, whose world is then the space below the gate.
        is_below_gate: u32,
        /// The ray in world space, shortened to the closest hit so far.
        closest: RayHit,
        /// The ray in object space, and the primitive that traversal wants judged.
        candidate: RayHit,
    }

    /// The bottom of a thread's stack. Its first frame, a [`Trace`] with no ray, follows.
    struct Thread {
        /// For a bounds program: the primitive, the index of its box, and the motion step.
        launch_index: [u32; 3],
        /// The code of the exception that was raised, or 0.
        exception: u32,
        /// The device's note that the exception program has started.
        is_handling: u32,
        spare: u32,
        details: [u32; 10],
        wide_details: [u64; 8],
    }

    /// What all threads of a launch share. Tables are given by their addresses on the device.
    struct Launch {
        size: [u32; 3],
        entry_point: u32,
        subframe: u32,
        ray_type_count: u32,
        /// The exceptions that are enabled; see [`check_bit`](super::check_bit).
        checks: u32,
        /// The depth past which a trace raises an exception.
        max_trace_depth: u32,
        /// The ray generation program.
        start: Call,
        exception: Call,
        /// The stage that takes a finished traversal to its closest-hit or miss program.
        finish_stage: u32,
        root_count: u32,
        /// The largest set of attributes of any program. A candidate's lie this far below the
        /// closest hit's.
        attribute_size: u32,
        /// The largest frame of any stage.
        largest_frame: u32,

        /// A stack starts with this many bytes after its [`Thread`], close to its neighbours.
        near_stack_size: u32,
        /// It goes on at `far_stacks + thread * far_stack_scale`, for `far_stack_size` bytes.
        far_stacks: u32,
        far_stack_scale: u32,
        far_stack_size: u32,

        /// Bytes: the variables of all programs.
        records: u64,
        /// A [`Call`] per callable id, per ray type.
        callables: u64,
        miss_programs: u64,
        /// A [`BufferView`](super::BufferView) per buffer id, per level of a sampler.
        buffers: u64,
        levels: u64,
        samplers: u64,
        instances: u64,
        hit_groups: u64,
        placements: u64,
        /// A [`Dynamics`](super::Dynamics) per instance, if there are gates or moving geometry.
        dynamics: u64,
        /// Rows of four floats; root indices.
        motion_keys: u64,
        child_roots: u64,
        has_gates: u32,
        /// Whether any custom geometry is hidden at some times.
        has_vanishing_geometry: u32,
        callable_count: u32,
        buffer_count: u32,
        sampler_count: u32,

        /// The launch index that may print; `u32::MAX` matches any.
        print_index: [u32; 3],
        /// The size of the print buffer, or 0 if printing is off.
        print_capacity: u32,
        /// The room below a [`Trace`]: for both sets of attributes, and for a program that writes
        /// a larger payload than was traced.
        trace_gap: u32,
        print_buffer: u64,

        /// `limit::ZEROS` bytes of zeros, and as many that may be overwritten.
        zeros: u64,
        discard: u64,
        /// Where a bounds program's boxes go: six floats each.
        boxes: u64,
        /// 0 if every placement is the identity, which saves programs from reading it.
        has_transforms: u32,
        spare: u32,
    }
}
