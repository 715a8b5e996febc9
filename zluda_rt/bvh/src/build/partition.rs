//! Partitions a slice in place and in parallel, always into the same order.

use rayon::prelude::*;

/// The items that one task of a parallel pass takes.
pub(super) const CHUNK: usize = 1 << 15;

/// Moves the items that go left to the front, and returns their number.
pub(super) fn partition<T: Copy + Send>(
    items: &mut [T],
    goes_left: impl Fn(&T) -> bool + Sync,
) -> usize {
    if items.len() <= CHUNK {
        return partition_chunk(items, &goes_left);
    }
    let lefts: Vec<usize> =
        items.par_chunks_mut(CHUNK).map(|chunk| partition_chunk(chunk, &goes_left)).collect();
    let middle: usize = lefts.iter().sum();

    // Each chunk has at most one run on the wrong side of the middle.
    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (index, (chunk, left)) in items.chunks_mut(CHUNK).zip(lefts).enumerate() {
        let boundary = middle.saturating_sub(index * CHUNK).min(chunk.len());
        if left < boundary {
            too_early.push(&mut chunk[left..boundary]);
        } else if boundary < left {
            too_late.push(&mut chunk[boundary..left]);
        }
    }
    let mut swaps = Vec::new();
    while let (Some(early), Some(late)) = (too_early.pop(), too_late.pop()) {
        let common = early.len().min(late.len());
        let ((early, more_early), (late, more_late)) =
            (early.split_at_mut(common), late.split_at_mut(common));
        swaps.push((early, late));
        too_early.extend((!more_early.is_empty()).then_some(more_early));
        too_late.extend((!more_late.is_empty()).then_some(more_late));
    }
    swaps.into_par_iter().for_each(|(early, late)| early.swap_with_slice(late));
    middle
}

/// Swaps always, because a branch here would be mispredicted half the time.
fn partition_chunk<T: Copy>(items: &mut [T], goes_left: impl Fn(&T) -> bool) -> usize {
    let mut middle = 0;
    for index in 0..items.len() {
        let left = goes_left(&items[index]);
        items.swap(middle, index);
        middle += usize::from(left);
    }
    middle
}
