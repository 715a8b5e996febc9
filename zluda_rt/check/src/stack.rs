//! What is known of one thread's stack: which variables are alive, and which bytes are unset.

use std::collections::BTreeSet;
use std::ops::Range;

use shaders::abi::Launch;

use crate::areas::{covers, span};
use crate::word::{Place, Word};

#[derive(Default)]
pub struct Stack {
    near: Range<u64>,
    far: Range<u64>,
    /// The start and the end of each, and the frame that it lives as long as.
    objects: BTreeSet<(u64, u64, u32)>,
    /// For each byte, from the near part on into the far part. Those past the end are set.
    unset: Vec<u8>,
    /// For each four bytes of `unset`; no place if they have not been read yet.
    origins: Vec<Place>,
    /// The last line of the application's that the thread has run.
    pub place: Place,
}

impl Stack {
    pub fn new(launch: &Launch, arena: u64, thread: u32) -> Self {
        let far = u64::from(launch.far_stacks) + u64::from(thread * launch.far_stack_scale);
        let near = span(arena + u64::from(thread), launch.near_stack_size + launch.trace_gap);
        Stack { near, far: span(arena + far, launch.far_stack_size), ..Stack::default() }
    }

    /// The index in `unset` of a range that lies in the stack.
    pub fn index(&self, range: &Range<u64>) -> Option<usize> {
        if covers(&self.near, range) {
            return Some((range.start - self.near.start) as usize);
        }
        let near_size = self.near.end - self.near.start;
        covers(&self.far, range).then(|| (near_size + range.start - self.far.start) as usize)
    }

    /// A function starts or resumes in this frame, so all above it have ended.
    pub fn enter(&mut self, frame: u32, resumes: bool) {
        self.objects.retain(|&(.., owner)| owner < frame + u32::from(resumes));
    }

    /// For memory that the device is about to write by itself.
    pub fn forget_from(&mut self, address: u64) {
        if let Some(index) = self.index(&(address..address)) {
            self.unset.truncate(index);
        }
    }

    pub fn declare(&mut self, range: &Range<u64>, frame: u32) {
        self.objects.insert((range.start, range.end, frame));
    }

    /// Those that start at or before the address, the nearest first.
    pub fn objects_before(&self, address: u64) -> impl Iterator<Item = Range<u64>> {
        self.objects.range(..=(address, u64::MAX, u32::MAX)).rev().map(|it| it.0..it.1)
    }

    pub fn mark_unset(&mut self, index: usize, size: usize) {
        self.mark(index, size, Place::default()).fill(0xFF);
    }

    fn mark(&mut self, index: usize, size: usize, origin: Place) -> &mut [u8] {
        let end = index + size;
        self.unset.resize(self.unset.len().max(end), 0);
        self.origins.resize(self.origins.len().max(end.div_ceil(4)), Place::default());
        self.origins[index / 4..end.div_ceil(4)].fill(origin);
        &mut self.unset[index..end]
    }

    fn known(&mut self, index: usize, size: usize) -> &mut [u8] {
        let len = self.unset.len();
        &mut self.unset[index.min(len)..len.min(index + size)]
    }

    pub fn write(&mut self, index: usize, size: usize, word: Word) {
        if word.unset == 0 {
            self.known(index, size).fill(0);
        } else {
            self.mark(index, size, word.origin).copy_from_slice(&word.unset.to_le_bytes()[..size]);
        }
    }

    /// Adds to bits that were read there what is known of them.
    pub fn read(&mut self, index: usize, size: usize, bits: u64) -> Word {
        let bytes = self.known(index, size).iter().rev();
        let unset = bytes.fold(0, |mask, &byte| mask << 8 | u64::from(byte));
        if unset == 0 {
            return bits.into();
        }
        let origin = self.origins[(index + unset.trailing_zeros() as usize / 8) / 4];
        Word { bits, unset, origin: if origin == Place::default() { self.place } else { origin } }
    }
}
