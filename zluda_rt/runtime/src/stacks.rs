//! Where the stacks of threads lie in an arena.

use shaders::abi::{Launch, Thread, limit};
use zluda_rt_core::device::StackRequest;

/// What a thread has beside its neighbours', which is enough for a few levels of most programs.
/// Far stacks lie a page or more apart, and would overflow the TLB.
const NEAR_SIZE: u32 = 2 << 10;
/// The maximum bytes of frames per thread.
const MAX_STACK_DEPTH: u32 = 640 << 10;
/// Every thread that can recurse has capacity for this many of the largest frames.
const MIN_FRAME_COUNT: u32 = 32;
/// Ray generation, intersection, any-hit and a callable: the deepest chain without recursion.
const NON_RECURSIVE_FRAME_COUNT: u32 = 4;
/// Scales `rtContextSetStackSize`, because our frames also hold the ray, the hit and attributes.
const STACK_SIZE_FACTOR: u64 = 2;

fn get_frames_size(launch: &Launch, frame_count: u32) -> u64 {
    u64::from(frame_count) * u64::from(launch.largest_frame + launch.trace_gap)
}

/// Returns the bytes of frames per thread: `available_bytes`, but at least what the application
/// has requested. `request` is `None` if the programs cannot recurse.
pub fn get_stack_depth(
    launch: &Launch,
    request: Option<StackRequest>,
    available_bytes: u64,
) -> u32 {
    let depth = request.map_or(get_frames_size(launch, NON_RECURSIVE_FRAME_COUNT), |request| {
        let frame_count = request.call_depth.saturating_add(NON_RECURSIVE_FRAME_COUNT);
        get_frames_size(launch, frame_count.max(MIN_FRAME_COUNT))
            .max(request.bytes.saturating_mul(STACK_SIZE_FACTOR))
            .max(available_bytes)
    });
    depth.min(MAX_STACK_DEPTH.into()) as u32
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StackLayout {
    /// From one `Thread` to the next.
    pub stride: u32,
    pub arena_size: usize,
}

impl StackLayout {
    /// Lays out stacks for `depth` bytes of the launch's frames, and tells the launch.
    pub fn new(threads: u32, depth: u32, launch: &mut Launch) -> Self {
        // Odd multiples of a cache line spread the same field of all threads over the cache's sets.
        let near = size_of::<Thread>() as u32 + NEAR_SIZE + launch.largest_frame;
        let lines = (near + launch.trace_gap) / limit::FRAME_ALIGN;
        let stride = (lines | 1) * limit::FRAME_ALIGN;
        // A payload that is overrun must not reach the next thread, even if its trace lies far away.
        launch.near_stack_size = stride - launch.trace_gap;
        launch.far_stacks = threads * stride;
        launch.far_stack_size = depth + launch.largest_frame + launch.trace_gap;
        launch.far_stack_scale = launch.far_stack_size.div_ceil(stride) | 1;
        let far_end = launch.far_stacks as usize * (1 + launch.far_stack_scale as usize);
        // Rows are read whole, even from the end of the last frame.
        StackLayout { stride, arena_size: far_end + limit::FRAME_ALIGN as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_launch(largest_frame: u32) -> Launch {
        Launch { largest_frame, trace_gap: 64, ..Launch::default() }
    }

    #[test]
    fn a_stack_takes_the_available_bytes_within_bounds() {
        let get_depth = |frame_size, available_bytes| {
            get_stack_depth(
                &make_launch(frame_size),
                Some(StackRequest::default()),
                available_bytes,
            )
        };
        let depths = [0, 100 << 10, u64::MAX].map(|bytes| get_depth(960, bytes));
        assert_eq!(depths, [32 << 10, 100 << 10, 640 << 10]);
        assert_eq!(get_depth(512 << 10, 0), 640 << 10);
    }

    #[test]
    fn the_request_is_a_lower_bound_only_with_recursion() {
        let get_depth = |request| get_stack_depth(&make_launch(960), request, 0);
        assert_eq!(get_depth(Some(StackRequest { bytes: 128 << 10, call_depth: 0 })), 256 << 10);
        assert_eq!(get_depth(Some(StackRequest { bytes: 0, call_depth: 96 })), 100 << 10);
        assert_eq!(get_stack_depth(&make_launch(960), None, u64::MAX), 4 << 10);
    }
}
