//! The mode of a thread's floating-point hardware.

use std::arch::asm;

use shaders::float_mode::{DEFAULT, FLUSHING};

const STICKY_FLAGS: u32 = 0x3F;

/// While this lives, the thread has the default mode, whatever the application chose. Threads that
/// it starts inherit that.
pub struct DefaultFloatMode {
    /// The caller's mode, with its sticky flags.
    saved: u32,
}

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let saved = read();
        if saved & !STICKY_FLAGS != DEFAULT {
            write(DEFAULT);
        }
        DefaultFloatMode { saved }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if read() != self.saved {
            write(self.saved);
        }
    }
}

/// Sets whether this thread treats denormals as zero. The rest of the mode is the default one. The
/// thread must be one of ours, or have a [`DefaultFloatMode`].
#[inline]
pub fn flush_denormals(flush: bool) {
    write(if flush { FLUSHING } else { DEFAULT });
}

#[inline]
fn read() -> u32 {
    let mut mode = 0;
    // SAFETY: stores four bytes into `mode`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
    mode
}

#[inline]
fn write(mode: u32) {
    // SAFETY: the mode is the one that Rust assumes, or the application's on the way back to it, or
    // one that flushes for traversal, which is written for that.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack, readonly)) };
}
