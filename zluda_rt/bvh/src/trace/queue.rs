//! Lists that are filled and emptied a vector at a time.

use crate::lanes::{Lanes, Mask, WIDTH, first_lanes};

/// Holds up to `N - WIDTH` entries of `C` words, in a column for each word.
#[repr(C, align(64))]
pub(super) struct Queue<const N: usize, const C: usize> {
    columns: [[u32; N]; C],
    len: usize,
}

impl<const N: usize, const C: usize> Default for Queue<N, C> {
    fn default() -> Self {
        Self { columns: [[0; N]; C], len: 0 }
    }
}

impl<const N: usize, const C: usize> Queue<N, C> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[u32] {
        &self.columns[column][..self.len]
    }

    #[inline(always)]
    pub fn extend<V: Lanes>(&mut self, entries: [V; C], lanes: Mask) {
        let len = self.len;
        assert!(len <= N - WIDTH, "a queue has room for all rays in flight");
        for (column, words) in self.columns.iter_mut().zip(entries) {
            words.compress(lanes, &mut column[len..][..V::LANES]);
        }
        self.len = len + lanes.count_ones() as usize;
    }

    /// Adds `count` entries, and gives a vector of each column to write them in.
    #[inline(always)]
    pub fn append<V: Lanes>(&mut self, count: usize) -> [&mut [u32]; C] {
        let start = self.len;
        self.len += count;
        self.columns.each_mut().map(|column| &mut column[start..][..V::LANES])
    }

    #[inline(always)]
    pub fn push(&mut self, entry: [u32; C]) {
        for (column, word) in self.columns.iter_mut().zip(entry) {
            column[self.len] = word;
        }
        self.len += 1;
    }

    /// Gives the first column of what it has taken from the end.
    #[inline(always)]
    pub fn pop_many(&mut self, count: usize) -> &[u32] {
        self.len -= count;
        &self.columns[0][self.len..][..count]
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Less than a vector may be left.
    #[inline(always)]
    pub fn remove_first(&mut self, count: usize) {
        self.len -= count;
        assert!(self.len <= WIDTH);
        // Copying a fixed size needs no call.
        self.columns.iter_mut().for_each(|column| column.copy_within(count..count + WIDTH, 0));
    }

    /// Makes whole vectors of the first `count` entries, which are all unless they are whole
    /// already. A vector's first entry stands in for those that are missing.
    #[inline(always)]
    pub fn pad<V: Lanes>(&mut self, count: usize) {
        let (last, rest) = (count - count % V::LANES, count % V::LANES);
        if rest != 0 {
            for column in &mut self.columns {
                let (words, first) = (V::from_bits(&column[last..]), V::splat_bits(column[last]));
                V::select(first_lanes(rest), words, first).store(&mut column[last..]);
            }
        }
    }

    /// The vector that begins at `start`, and those of its lanes that lie before `end`.
    #[inline(always)]
    pub fn vector<V: Lanes>(&self, start: usize, end: usize) -> ([&[u32]; C], Mask) {
        assert!(start <= N - WIDTH);
        let columns = self.columns.each_ref().map(|column| &column[start..][..V::LANES]);
        (columns, V::ALL & first_lanes(end - start))
    }

    /// All those of a range of entries.
    #[inline(always)]
    pub fn vectors<V: Lanes>(
        &self,
        start: usize,
        end: usize,
    ) -> impl Iterator<Item = ([&[u32]; C], Mask)> + Clone {
        (0..(end - start).div_ceil(V::LANES))
            .map(move |index| self.vector::<V>(start + index * V::LANES, end))
    }
}

/// Volatile, or the compiler would load a whole vector and take it apart, which is slower.
#[inline(always)]
pub(super) fn read<T: Copy>(item: &T) -> T {
    // SAFETY: It is a reference.
    unsafe { std::ptr::read_volatile(item) }
}

/// The first `WIDTH` words. If there are fewer, the first of them stands in for the rest.
#[inline(always)]
pub(super) fn padded(words: &[u32]) -> [u32; WIDTH] {
    match words.first_chunk() {
        Some(full) => *full,
        None => std::array::from_fn(|lane| words[if lane < words.len() { lane } else { 0 }]),
    }
}
