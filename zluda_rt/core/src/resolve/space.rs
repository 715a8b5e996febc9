//! Hands out ranges of a table, so that entries keep their indices while others come and go.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A best-fit allocator.
#[derive(Default)]
pub(super) struct Space {
    end: u32,
    /// The gaps, as end by start, and as (length, start).
    gaps: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl Space {
    /// The length that the table needs.
    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn allocate(&mut self, len: u32) -> Range<u32> {
        if len == 0 {
            return 0..0;
        }
        let Some(&(available, start)) = self.by_length.range((len, 0)..).next() else {
            self.end += len;
            return self.end - len..self.end;
        };
        self.close(start..start + available);
        if available > len {
            self.open(start + len..start + available);
        }
        start..start + len
    }

    pub fn free(&mut self, mut range: Range<u32>) {
        if range.is_empty() {
            return;
        }
        if let Some((&start, &end)) = self.gaps.range(..range.start).next_back()
            && end == range.start
        {
            self.close(start..end);
            range.start = start;
        }
        if let Some(&end) = self.gaps.get(&range.end) {
            self.close(range.end..end);
            range.end = end;
        }
        if range.end == self.end { self.end = range.start } else { self.open(range) }
    }

    fn open(&mut self, gap: Range<u32>) {
        self.gaps.insert(gap.start, gap.end);
        self.by_length.insert((gap.end - gap.start, gap.start));
    }

    fn close(&mut self, gap: Range<u32>) {
        self.gaps.remove(&gap.start);
        self.by_length.remove(&(gap.end - gap.start, gap.start));
    }
}

/// A range for each of a changing set of owners.
pub(super) struct Ranges<K> {
    space: Space,
    ranges: FxHashMap<K, Range<u32>>,
}

impl<K> Default for Ranges<K> {
    fn default() -> Self {
        Ranges { space: Space::default(), ranges: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + Hash> Ranges<K> {
    /// Replaces the owners. One that wants the same length as before keeps its range.
    /// Gives the ranges that lost their owner.
    pub fn assign(&mut self, lengths: impl Iterator<Item = (K, u32)>) -> Vec<Range<u32>> {
        let room = FxHashMap::with_capacity_and_hasher(lengths.size_hint().0, FxBuildHasher);
        let (mut old, mut homeless) = (std::mem::replace(&mut self.ranges, room), Vec::new());
        for (owner, len) in lengths {
            match old.entry(owner) {
                Entry::Occupied(kept) if kept.get().len() == len as usize => {
                    self.ranges.insert(owner, kept.remove());
                }
                _ => homeless.push((owner, len)),
            }
        }
        let freed: Vec<_> = old.into_values().collect();
        freed.iter().for_each(|range| self.space.free(range.clone()));
        homeless.into_iter().for_each(|(owner, len)| self.resize(owner, len));
        freed
    }

    /// Gives one owner a range of this length, which is its old one if that has it.
    pub fn resize(&mut self, owner: K, len: u32) {
        let range = self.ranges.entry(owner).or_default();
        if range.len() != len as usize {
            self.space.free(range.clone());
            *range = self.space.allocate(len);
        }
    }

    pub fn get(&self, owner: K) -> Option<Range<u32>> {
        self.ranges.get(&owner).cloned()
    }

    /// The start of the range of a present owner.
    pub fn start(&self, owner: K) -> u32 {
        self.ranges[&owner].start
    }

    pub fn end(&self) -> usize {
        self.space.end() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_merge_and_are_used_again() {
        let mut space = Space::default();
        let [a, b, c, d] = [2, 3, 4, 1].map(|len| space.allocate(len));
        for range in [a, c, b] {
            space.free(range);
        }
        assert_eq!(space.allocate(8), 0..8);
        space.free(d);
        assert_eq!(space.end(), 8);
    }

    #[test]
    fn a_growing_owner_moves_no_other_and_leaves_no_trail() {
        let mut ranges = Ranges::default();
        for len in 1..1000 {
            ranges.assign([('a', len), ('b', 5)].into_iter());
            assert_eq!(ranges.get('b'), Some(1..6));
        }
        assert_eq!(ranges.end(), 6 + 999);
    }
}
