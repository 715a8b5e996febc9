//! The flat tables of a scene. Device code only reads them.

super::header::shared! {
    /// Stage numbers that ask the device for a service. Kernels' stages start at `FIRST`.
    mod stage {
        /// No program. A thread that goes here has ended.
        NONE = 0;
        /// Traverse the [`Trace`](crate::abi::Trace) that is the thread's frame.
        TRAVERSE = 1;
        /// A candidate has been judged; go on with its traversal.
        CONTINUE_TRAVERSAL = 2;
        /// The thread has raised an exception: end its traversals, then start its exception
        /// program in its first frame, unless that is what raised it.
        RAISE = 3;
        /// The thread is waiting for another one: let the others run, then return from its frame.
        YIELD = 4;
        FIRST = 5;
    }

    /// `RTrayflags`.
    mod ray_flag {
        DISABLE_ANY_HIT = 1;
        FORCE_ANY_HIT = 2;
        TERMINATE_ON_FIRST_HIT = 4;
        DISABLE_CLOSEST_HIT = 8;
        CULL_BACK_FACES = 16;
        CULL_FRONT_FACES = 32;
        CULL_DISABLED_ANY_HIT = 64;
        CULL_ENABLED_ANY_HIT = 128;
        /// With one of these, every triangle hit is a candidate for a program to judge.
        CULLING = CULL_BACK_FACES | CULL_FRONT_FACES | CULL_DISABLED_ANY_HIT | CULL_ENABLED_ANY_HIT;
        /// With one of these, an any-hit program may not run for a hit.
        OVERRIDING = CULLING | DISABLE_ANY_HIT;
    }

    /// `RTinstanceflags`.
    mod instance_flag {
        DISABLE_FACE_CULLING = 1;
        FLIP_FACES = 2;
        DISABLE_ANY_HIT = 4;
        FORCE_ANY_HIT = 8;
    }

    /// `RTgeometryflags`.
    mod geometry_flag {
        DISABLE_ANY_HIT = 1;
    }

    /// `RTexception`.
    mod exception {
        PAYLOAD_BOUNDS = 0x3EB;
        USER_CODE_BOUNDS = 0x3EC;
        TRACE_DEPTH = 0x3ED;
        PROGRAM_ID = 0x3EE;
        TEXTURE_ID = 0x3EF;
        BUFFER_ID = 0x3FA;
        INDEX = 0x3FB;
        STACK_OVERFLOW = 0x3FC;
        BUFFER_INDEX = 0x3FD;
        INVALID_RAY = 0x3FE;
        INTERNAL = 0x3FF;
        /// The first user code. An exception's bit in a set of checks is
        /// `min(code, USER) - PAYLOAD_BOUNDS`.
        USER = 0x400;
        LAST_USER = 0xFFFF;
    }

    /// The state of a page of a demand-loaded buffer.
    mod page {
        ABSENT = 0;
        REQUESTED = 1;
        RESIDENT = 2;
    }

    ---

    /// A program together with its variables.
    struct Call {
        /// The entry stage of the program's kernel, or `stage::NONE`.
        stage: u32,
        /// Where this attachment's variables start, in bytes into the records.
        record: u32,
    }

    /// One level of a buffer. Extents past its dimension count are 1. The view of id 0, and of any
    /// id that is not in use, is all zero.
    struct BufferView {
        address: u64,
        size: [u32; 3],
        element_size: u32,
        /// The address of the level's [`PageTable`] if it is demand-loaded, or else 0.
        pages: u64,
    }

    /// Followed by a byte for each page, x fastest, which is one of [`page`].
    struct PageTable {
        /// The logarithms of a page's extents.
        shifts: [u32; 3],
        /// The pages along x and along y.
        counts: [u32; 2],
    }

    /// One child of a geometry group.
    struct Instance {
        /// What a candidate hit runs: the intersection program, or for triangles a program in the
        /// role `TriangleCandidate`.
        candidate: Call,
        /// The attribute program that runs for the closest hit, if there is one.
        attribute: Call,
        primitive_offset: u32,
        /// Bit `min(ray type, 31)` is set if a material has an any-hit program for that ray type.
        any_hit_ray_types: u32,
        /// The same bit is set if any hit just ends such a ray, as for the usual shadow: the any-hit
        /// programs terminate it without a look at the hit, and nothing follows them. A ray with no
        /// `ray_flag::OVERRIDING` then stops at once, and that program is its `HitGroup::first`.
        ending_ray_types: u32,
        /// What defines a candidate's attributes: an index into the tables of attribute offsets
        /// that bindless callables have in the records.
        candidate_producer: u32,
        /// Material `m` has its hit group for ray type `r` at this plus `m * ray types + r`.
        first_hit_group: u32,
        material_count: u32,
        /// The id of a buffer with the material of each triangle as a `u16`, or 0.
        material_buffer: u32,
        /// As `candidate_producer`, for the closest hit.
        closest_producer: u32,
    }

    /// A material as one instance sees it, for one ray type.
    struct HitGroup {
        /// What the closest hit runs first: the attribute program if it is needed, or else the next.
        /// See also `Instance::ending_ray_types`.
        first: Call,
        closest_hit: Call,
        any_hit: Call,
        geometry_flags: u32,
        spare: u32,
    }

    /// One path from a root to a geometry group, with its transforms multiplied out.
    struct Placement {
        /// Row-major.
        object_from_world: [[f32; 4]; 3],
        world_from_object: [[f32; 4]; 3],
        /// Child `i` of the geometry group is the instance at this index plus `i`.
        first_instance: u32,
        /// Which of the scene's acceleration structures holds the geometry.
        structure: u32,
        instance_flags: u32,
        /// The slot taken in the last group on the path.
        group_child: u32,
        /// Bit `m` is set if a ray with the mask `m` passes every group on the path.
        visible_to: [u32; 8],
    }
}

/// The bit of an exception code in [`Launch::checks`](super::Launch::checks).
pub fn check_bit(code: u32) -> u32 {
    1 << (code.min(exception::USER) - exception::PAYLOAD_BOUNDS)
}
