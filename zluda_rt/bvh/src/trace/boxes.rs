//! Where rays meet boxes. These tests may err by a hair, but only towards a hit.

use super::rays::Vector;
use crate::lanes::{Lanes, Mask, WIDTH, first_lanes, unrolled};

/// Covers the relative rounding errors of both ends of a span, and of the triangle test.
pub(super) const SLACK: f32 = 8.0 * f32::EPSILON;

/// A range of t in each lane. Its ends may be narrowed as integers, which more of a processor's
/// units can do: negative floats then compare the wrong way round, but that only leaves it wider.
#[derive(Clone, Copy)]
pub(super) struct Span<V> {
    pub enter: V,
    pub leave: V,
}

impl<V: Lanes> Span<V> {
    /// Keeps what lies between two planes, given their offsets from the origin. A ray within one of
    /// the planes gives a NaN, which limits nothing, so boxes are closed.
    #[inline(always)]
    pub fn clip(&mut self, near: V, far: V, inverse: V) {
        self.enter = (near * inverse).max(self.enter);
        self.leave = (far * inverse).min(self.leave);
    }

    /// Keeps what lies in a box.
    #[inline(always)]
    pub fn clip_box(
        &mut self,
        [min, max]: [Vector<V>; 2],
        origin: &Vector<V>,
        inverse: &Vector<V>,
    ) {
        unrolled!(axis in 0 1 2 {
            let (low, high) = (min[axis] - origin[axis], max[axis] - origin[axis]);
            let inverse = inverse[axis];
            self.clip(inverse.if_negative(high, low), inverse.if_negative(low, high), inverse);
        });
    }

    /// The lanes that are not empty, and a t no later than their start. A start at infinity becomes
    /// a NaN, and so a miss.
    #[inline(always)]
    pub fn hits(self) -> (Mask, V) {
        let enter = self.enter.abs().mul_add(V::splat(-SLACK), self.enter);
        (enter.le(self.leave), enter)
    }
}

/// The inverse of a direction. So that nothing overflows, a ray that is parallel to a plane, or
/// nearly, is tilted to get as far as `reach` by t = 2^118. `reach` is at least 1.
#[inline(always)]
pub(super) fn tilted<V: Lanes>(inverse: V, reach: V) -> V {
    // Subtracting bits divides closely enough.
    let steepest = V::splat_bits((118 + 2 * 127) << 23).sub_int(reach);
    inverse.and_or(V::splat(-0.0), inverse.abs().min(steepest))
}

/// The low bits of a key, which say what it belongs to.
pub(super) const KEY_TAG: u32 = 63;

/// A key puts boxes in the order that a ray enters them. Keys are compared as signed integers, which
/// orders those that are not negative, and which no floating-point mode can disturb.
#[inline(always)]
pub(super) fn key<V: Lanes>(enter: V, tag: V) -> V {
    enter.and_or(V::splat_bits(!KEY_TAG), tag)
}

/// The greatest key of a box that a ray ending at `t_max` can meet.
#[inline(always)]
pub(super) fn key_limit<V: Lanes>(t_max: V) -> V {
    t_max.max_int(V::zeroed()) | V::splat_bits(KEY_TAG)
}

/// A link on a stack, and its key.
pub(super) type Entry = [u32; 2];

/// The entries that a stack needs beyond its last, to be read and written in whole vectors.
pub(super) const SPARE_ENTRIES: usize = WIDTH / 2;

/// Drops the entries of a stack whose keys lie beyond `t_max`, and returns how many are left.
///
/// # Safety
///
/// There must be `len + SPARE_ENTRIES` entries.
#[inline(always)]
pub(super) unsafe fn cull<V: Lanes>(entries: *mut Entry, len: usize, t_max: f32) -> usize {
    const KEYS: Mask = 0xAAAA;
    let (limit, words) = (key_limit(V::splat(t_max)), entries.cast::<u32>());
    let (mut read, mut kept) = (0, 0);
    loop {
        // SAFETY: The caller promises room, and no write passes what has been read.
        unsafe {
            let some = words.add(read).cast::<V>().read_unaligned();
            let near = KEYS & V::ALL & first_lanes(2 * len - read) & !limit.lt_int(some);
            some.compress(
                near | near >> 1,
                std::slice::from_raw_parts_mut(words.add(2 * kept), V::LANES),
            );
            kept += near.count_ones() as usize;
        }
        read += V::LANES;
        if read >= 2 * len {
            return kept;
        }
    }
}
