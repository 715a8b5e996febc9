//! A ticket stands for a ray in a queue.
//!
//! Its lower half names the ray's slot and the space that it is in, as the byte offset of a row. Its
//! upper half is the top of its stack. So each takes one load and no arithmetic.

use crate::lanes::{Lanes, Row};
use crate::trace::queue::read;

pub(super) const SLOTS: usize = 512;

pub(super) mod ticket {
    pub const SLOT_UNIT: u32 = size_of::<super::Row>() as u32;
    pub const SLOT: u32 = WORLD - SLOT_UNIT;
    pub const WORLD: u32 = super::SLOTS as u32 * SLOT_UNIT;
    pub const TOP_SHIFT: u32 = u16::BITS;
    pub const TOP_UNIT: u32 = 1 << TOP_SHIFT;

    #[inline(always)]
    pub fn slot(ticket: u32) -> usize {
        ((ticket & SLOT) / SLOT_UNIT) as usize
    }

    /// Object spaces come first, then world spaces.
    #[inline(always)]
    pub fn space(ticket: u32) -> usize {
        ((ticket & (SLOT | WORLD)) / SLOT_UNIT) as usize
    }
}

/// The tickets of one vector, in their queue.
#[derive(Clone, Copy)]
pub(super) struct Tickets<'a>(pub &'a [u32]);

impl Tickets<'_> {
    #[inline(always)]
    fn half(self, lane: usize, half: usize) -> usize {
        read(&bytemuck::cast_ref::<_, [u16; 2]>(&self.0[lane])[half]).into()
    }

    #[inline(always)]
    pub fn top(self, lane: usize) -> usize {
        self.half(lane, 1)
    }

    #[inline(always)]
    pub fn slot(self, lane: usize) -> usize {
        ticket::slot(read(&self.0[lane]))
    }

    /// What an array has for the space that a lane is in.
    #[inline(always)]
    pub fn in_space<T>(self, lane: usize, items: &[T; 2 * SLOTS]) -> &T {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<Row>())) };
        // SAFETY: The lower half of a ticket has no bits but those of its slot and space.
        unsafe {
            &*items.as_ptr().byte_add(self.half(lane, 0) * (size_of::<T>() / size_of::<Row>()))
        }
    }

    #[inline(always)]
    pub fn vector<V: Lanes>(self) -> V {
        V::from_bits(self.0)
    }
}
