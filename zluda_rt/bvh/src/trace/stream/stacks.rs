//! The links that each ray has yet to follow, nearest on top.

use super::children::Children;
use super::tickets::{SLOTS, Tickets, ticket};
use crate::lanes::{Lanes, Row, WIDTH, inlined};
use crate::trace::boxes::{Entry, SPARE_ENTRIES, cull};
use crate::trace::cursor::END;

/// The stacks of all slots.
#[derive(Default)]
pub(super) struct Stacks {
    entries: Vec<Entry>,
    /// The entries of one stack.
    stride: usize,
    /// Fewer than all if the stacks are deep, since a ticket must be able to name their entries.
    pub slots: usize,
}

impl Stacks {
    /// Empty stacks for `size` links each. A stack also has its `END`, and entries to spare.
    pub fn new(size: usize) -> Self {
        // An odd number of cache lines spreads the stacks over all sets of the cache.
        let line = WIDTH / 2;
        let stride = ((1 + size + SPARE_ENTRIES).div_ceil(line) | 1) * line;
        let slots = SLOTS.min(ticket::TOP_UNIT as usize / stride);
        assert!(slots >= WIDTH, "depth is bounded");
        Self { entries: vec![[END, 0]; slots * stride], stride, slots }
    }

    /// The ticket of a slot whose stack is empty.
    #[inline(always)]
    pub fn emptied(&self, ticket: u32) -> u32 {
        ticket & ticket::SLOT
            | ((ticket::slot(ticket) * self.stride + 1) as u32) << ticket::TOP_SHIFT
    }

    /// Where the next entry goes.
    #[inline(always)]
    fn above(&mut self, ticket: u32) -> *mut Entry {
        self.entries.as_mut_ptr().wrapping_add((ticket >> ticket::TOP_SHIFT) as usize)
    }

    /// Pushes the first `count` of each ray's children, which is at most six, and returns the new
    /// tickets.
    ///
    /// # Safety
    ///
    /// Here and below, the tickets must be current, and their stacks must hold what is pushed.
    #[inline(always)]
    pub unsafe fn push<V: Lanes>(
        &mut self,
        tickets: Tickets,
        children: &Children<V>,
        count: V,
    ) -> V {
        let entries = self.entries.as_mut_ptr();
        // SAFETY: The caller promises room, and a stack has entries to spare.
        let write = |lane: usize, rank: usize, two: Row| unsafe {
            entries.add(tickets.top(lane) + rank).cast::<Row>().write(two);
        };
        let columns = inlined!(|rank: usize| {
            let (first, second) = (children.keys[rank], children.keys[rank + 1]);
            [children.link(first), first, children.link(second), second]
        });
        V::for_rows(columns(0), inlined!(|lane, two| write(lane, 0, two)));
        V::for_rows(columns(2), inlined!(|lane, two| write(lane, 2, two)));
        if V::splat_bits(4).lt_int(count) != 0 {
            V::for_rows(columns(4), inlined!(|lane, two| write(lane, 4, two)));
        }
        tickets.vector::<V>().add_int(count.shift_bits_left(V::splat_bits(ticket::TOP_SHIFT)))
    }

    /// Pushes a link that is never culled. The caller adds it to the ticket.
    #[inline(always)]
    pub unsafe fn push_one(&mut self, ticket: u32, link: u32) {
        // SAFETY: The caller promises room.
        unsafe { *self.above(ticket) = [link, 0] }
    }

    /// Writes the link on top of each lane's stack.
    #[inline(always)]
    pub unsafe fn tops(&self, tickets: Tickets, links: &mut [u32]) {
        let below = self.entries.as_ptr().wrapping_sub(1);
        for (lane, link) in links.iter_mut().enumerate() {
            // SAFETY: A stack holds at least its `END` until the ray is done. A volatile write keeps
            // the compiler from gathering the links in a vector, one by one.
            unsafe { std::ptr::write_volatile(link, (*below.wrapping_add(tickets.top(lane)))[0]) };
        }
    }

    /// Drops the links that lie beyond `t_max`, and returns the new ticket.
    #[inline(always)]
    pub unsafe fn cull<V: Lanes>(&mut self, ticket: u32, t_max: f32) -> u32 {
        let empty = self.emptied(ticket);
        let len = (ticket >> ticket::TOP_SHIFT) - (empty >> ticket::TOP_SHIFT);
        // SAFETY: A stack has entries to spare.
        let kept = unsafe { cull::<V>(self.above(empty), len as usize, t_max) };
        empty + kept as u32 * ticket::TOP_UNIT
    }

    /// Gives a slot a stack of the first `len` entries, and returns its ticket. Spare ones follow.
    #[inline(always)]
    pub fn fill(&mut self, ticket: u32, entries: &[Entry], len: usize) -> u32 {
        let ticket = self.emptied(ticket);
        let stack = &mut self.entries[(ticket >> ticket::TOP_SHIFT) as usize..];
        for start in (0..len).step_by(SPARE_ENTRIES) {
            stack[start..][..SPARE_ENTRIES].copy_from_slice(&entries[start..][..SPARE_ENTRIES]);
        }
        ticket + len as u32 * ticket::TOP_UNIT
    }
}
