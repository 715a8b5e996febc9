//! Reads the primitives of a source, and pairs its triangles.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;
use zluda_rt_os::has_room;

use super::{Source, TASK};
use crate::memory::{self, OutOfMemory};
use crate::node::link;
use crate::primitive::Primitive;

/// What the rest of a build may need for each primitive, in allocations that would abort if they
/// failed. A placement also gets an entrance.
const FURTHER_BYTES_OF_TRIANGLES: usize = 48;
const FURTHER_BYTES_OF_BOXES: usize = 128;

/// Reads twice, first to count, so that no more memory is needed than the result takes.
pub(crate) fn read(source: &impl Source) -> Result<Vec<Primitive>, OutOfMemory> {
    let mut starts = vec![0];
    let mut total = 0;
    starts.extend(source.counts().map(|count| {
        total += count;
        total
    }));
    let out_of_memory = OutOfMemory { primitives: total };
    // Counting takes time, and at best halves the number.
    if total > link::MOST_TARGETS || !has_room(total / 2 * size_of::<Primitive>()) {
        return Err(out_of_memory);
    }
    let positions = |task: usize| task * TASK..total.min((task + 1) * TASK);
    let has_triangles = source.has_triangles();
    let count = |task| {
        if !has_triangles {
            return positions(task).len();
        }
        let mut count = 0;
        for_primitives(source, &starts, positions(task), |_| count += 1);
        count
    };
    let counts: Vec<usize> = (0..total.div_ceil(TASK)).into_par_iter().map(count).collect();
    let mut primitives = memory::zeroed(counts.iter().sum()).ok_or(out_of_memory)?;
    let further = if has_triangles { FURTHER_BYTES_OF_TRIANGLES } else { FURTHER_BYTES_OF_BOXES };
    if !has_room(primitives.len() * further) {
        return Err(out_of_memory);
    }
    let mut rest = &mut primitives[..];
    let chunks: Vec<_> = counts.iter().filter_map(|&count| rest.split_off_mut(..count)).collect();
    chunks.into_par_iter().enumerate().for_each(|(task, chunk)| {
        // If the application changes its vertices meanwhile, the count can be wrong.
        let mut places = chunk.iter_mut();
        for_primitives(source, &starts, positions(task), |primitive| {
            places.next().into_iter().for_each(|place| *place = primitive);
        });
    });
    Ok(primitives)
}

/// Tells whether all pairs still hold together. Those that do not lose their partner.
pub(super) fn read_again(source: &impl Source, primitives: &mut [Primitive]) -> bool {
    /// So many are read before any is paired, so that their waits for memory overlap.
    const BATCH: usize = 32;
    let read_task = |task: &mut [Primitive]| {
        let (mut partners, mut are_whole) = ([(false, Primitive::zeroed()); BATCH], true);
        for batch in task.chunks_mut(BATCH) {
            for (own, (is_paired, partner)) in batch.iter_mut().zip(&mut partners) {
                *is_paired = own.has_partner();
                if *is_paired {
                    *partner = source.primitive(own.part, own.index - 1);
                }
                *own = source.primitive(own.part, own.index);
            }
            for (own, (_, partner)) in batch.iter_mut().zip(&partners).filter(|it| it.1.0) {
                are_whole &= own.with_partner(partner).map(|pair| *own = pair).is_some();
            }
        }
        are_whole
    };
    primitives.par_chunks_mut(TASK).map(read_task).reduce(|| true, |a, b| a && b)
}

/// Positions count through all parts, and `starts` has that of each part's first primitive.
fn for_primitives(
    source: &impl Source,
    starts: &[usize],
    positions: Range<usize>,
    mut take: impl FnMut(Primitive),
) {
    let mut part = starts.partition_point(|&start| start <= positions.start) - 1;
    let mut waiting: Option<Primitive> = None;
    for position in positions {
        while position >= starts[part + 1] {
            part += 1;
        }
        let primitive = source.primitive(part as u32, (position - starts[part]) as u32);
        let Some(before) = waiting.replace(primitive) else { continue };
        match primitive.with_close_partner(&before).filter(|_| before.part == primitive.part) {
            Some(pair) => {
                waiting = None;
                take(pair);
            }
            None => take(before),
        }
    }
    waiting.into_iter().for_each(take);
}
