//! The state of a CUDA kernel's launch, and of one of its blocks.

super::header::shared! {
    mod compute {
        WARP_SIZE = 32;
        MAX_THREADS = 1024;
        BARRIERS = 16;
        /// Where the kernel's parameters lie, counted from the [`Grid`].
        PARAMETERS = 64;
        /// Where shared memory and the threads' local memory lie, counted from the [`Block`].
        SHARED_MEMORY = 512;
        LOCAL_MEMORY = 128 << 10;
    }

    mod fault {
        NONE = 0;
        TRAP = 1;
        ASSERTION = 2;
        SURFACE = 3;
        DEADLOCK = 4;
    }

    /// What a surface access does outside the surface.
    mod outside {
        TRAP = 0;
        CLAMP = 1;
        ZERO = 2;
    }

    ---

    struct Grid {
        block_size: [u32; 3],
        size: [u32; 3],
        dynamic_shared_size: u32,
        total_shared_size: u32,
        /// The address of the module's globals.
        data: u64,
        /// The addresses of the `Launch`, for textures and printing, and of the [`Report`].
        launch: u64,
        report: u64,
    }

    /// The first fault of a launch.
    struct Report {
        fault: u32,
        block: [u32; 3],
        /// Of a failed assertion: two strings and a line.
        condition: u64,
        file: u64,
        line: u32,
        spare: u32,
    }

    /// A barrier for a given number of warps.
    struct Barrier {
        arrivals: u32,
        votes: u32,
        /// How often it has opened, and the votes of the last time.
        openings: u32,
        result: u32,
    }

    /// All but the index starts as zero, and serves `device/barrier.cpp`.
    struct Block {
        index: [u32; 3],
        round: u32,
        /// The last round in which a warp was not at the barrier for all.
        last_apart: u32,
        /// The last round in which a warp polled, or a barrier opened.
        last_progress: u32,
        /// Of the barrier for all: how often it has opened, and the votes by the parity of that.
        openings: u32,
        votes: [u32; 2],
        barriers: [Barrier; compute::BARRIERS as usize],
    }
}

const _: () = assert!(size_of::<Block>() <= compute::SHARED_MEMORY as usize);
