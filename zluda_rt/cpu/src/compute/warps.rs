//! Runs the warps of a block in turns, for kernels whose barriers could not be compiled away.
//!
//! Each warp is a coroutine, so a barrier is a call: what lives across it is spilled as whole
//! vectors, and what is uniform stays so.

use std::ffi::c_void;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use ptx_llvm::{Inputs, SyncFunction, WarpFunction};
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::STACK_SIZE;

pub struct Warp {
    pub function: WarpFunction,
    pub inputs: Inputs,
    pub count: u32,
}

impl Warp {
    /// # Safety
    /// The inputs are valid, and there is a way to `sync` if the kernel needs one.
    pub unsafe fn run(&self, sync: Option<SyncFunction>, context: *mut c_void) {
        // SAFETY: the caller's promise.
        unsafe { (self.function)(&self.inputs, self.count, sync, context) }
    }
}

#[derive(PartialEq)]
enum Pause {
    AtBarrier,
    /// It starts again for the next block.
    AtEnd,
}

unsafe extern "C" fn hand_over(context: *mut c_void) {
    // SAFETY: the context is the yielder of the running coroutine.
    unsafe { &*context.cast::<Yielder<(), Pause>>() }.suspend(Pause::AtBarrier);
}

#[derive(Default)]
pub struct Stacks(Vec<DefaultStack>);

// SAFETY: between launches the stacks are memory that nothing points into.
unsafe impl Send for Stacks {}

pub struct Turns<'a>(Vec<Coroutine<(), Pause, (), &'a mut DefaultStack>>);

impl<'a> Turns<'a> {
    /// # Safety
    /// As for [`Warp::run`].
    pub unsafe fn new(warps: &'a [Warp], stacks: &'a mut Stacks) -> Result<Self, DeviceError> {
        while stacks.0.len() < warps.len() {
            let (bytes, purpose) = (STACK_SIZE as u64, "the stack of a warp");
            let stack = DefaultStack::new(STACK_SIZE);
            stacks.0.push(stack.map_err(|_| DeviceError::OutOfMemory { bytes, purpose })?);
        }
        let start = |(warp, stack): (&'a Warp, _)| {
            let body = move |yielder: &Yielder<(), Pause>, ()| loop {
                // SAFETY: the caller's promise.
                unsafe { warp.run(Some(hand_over), std::ptr::from_ref(yielder).cast_mut().cast()) };
                yielder.suspend(Pause::AtEnd);
            };
            // SAFETY: the coroutine is reset before the borrows end.
            unsafe { Coroutine::with_stack_unchecked(stack, body) }
        };
        Ok(Turns(warps.iter().zip(&mut stacks.0).map(start).collect()))
    }

    /// After a failure the warps may be anywhere, and must not run again.
    pub fn run_block(&mut self, has_failed: impl Fn() -> bool) {
        let mut alive = u32::MAX >> (u32::BITS as usize - self.0.len());
        while alive != 0 && !has_failed() {
            for (number, warp) in self.0.iter_mut().enumerate() {
                let bit = 1 << number;
                if alive & bit != 0 && warp.resume(()) == CoroutineResult::Yield(Pause::AtEnd) {
                    alive &= !bit;
                }
            }
        }
    }
}

impl Drop for Turns<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing on a warp's stack needs to be dropped.
        self.0.iter_mut().for_each(|warp| unsafe { warp.force_reset() });
    }
}
