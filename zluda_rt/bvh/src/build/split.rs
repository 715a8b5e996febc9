//! Splits primitives into clusters by the surface area heuristic, with bins.

use glam::{Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::TASK;
use super::collapse::{Binary, Subtree};
use super::partition::{CHUNK, partition};
use crate::aabb::Aabb;
use crate::node::FANOUT;
use crate::primitive::Primitive;

const MOST_BINS: usize = 16;

/// Of a large set of small primitives, about this many are enough to choose a split by.
const SAMPLE: usize = 256;

/// Below this depth sets are simply halved, which bounds the depth of the tree.
const HEURISTIC_DEPTH: u32 = 48;

/// Reorders the primitives, of which there must be some, so that each cluster is consecutive.
pub(super) fn subdivide(primitives: &mut [Primitive]) -> Binary {
    subtree(primitives, 0, 0).binary
}

fn subtree(primitives: &mut [Primitive], first: usize, depth: u32) -> Subtree {
    let count = primitives.len();
    if count <= FANOUT {
        let bounds = primitives.iter().map(Primitive::bounds).fold(Aabb::EMPTY, Aabb::union);
        return Subtree::cluster(first, count, bounds);
    }
    let spread = summarise(primitives, Spread::of, Spread::union);
    let split = match count {
        _ if depth >= HEURISTIC_DEPTH => None,
        ..64 => best_split::<{ MOST_BINS / 2 }>(primitives, &spread),
        _ => best_split::<MOST_BINS>(primitives, &spread),
    };
    let middle = match split {
        Some(Split { grid, axis, bin }) => {
            partition(primitives, |primitive| grid.bins(primitive.bounds())[axis] < bin)
        }
        None => (count / 2).next_multiple_of(FANOUT),
    };
    let (left, right) = primitives.split_at_mut(middle);
    let mut left = || subtree(left, first, depth + 1);
    let mut right = || subtree(right, first + middle, depth + 1);
    let (left, right) = if count > TASK { rayon::join(left, right) } else { (left(), right()) };
    Subtree::fork(left, right)
}

fn summarise<T: Send>(
    primitives: &[Primitive],
    of: impl Fn(&[Primitive]) -> T + Sync + Send,
    merge: impl Fn(T, T) -> T + Sync + Send,
) -> T {
    if primitives.len() <= CHUNK {
        return of(primitives);
    }
    primitives.par_chunks(CHUNK).map(&of).reduce(|| of(&[]), merge)
}

/// What primitives are sorted by: three axes of position, and size. The last takes a floor or a
/// sky away from the small things around its centre.
fn features(bounds: Aabb) -> Vec4 {
    (bounds.min + bounds.max).extend(bounds.extent().max_element())
}

struct Spread {
    bounds: Aabb,
    least: Vec4,
    greatest: Vec4,
}

impl Spread {
    fn of(primitives: &[Primitive]) -> Self {
        let none = Self { bounds: Aabb::EMPTY, least: Vec4::MAX, greatest: Vec4::MIN };
        primitives.iter().map(Primitive::bounds).fold(none, |spread, bounds| {
            spread.union(Self { bounds, least: features(bounds), greatest: features(bounds) })
        })
    }

    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

struct Grid {
    start: Vec4,
    bins_per_unit: Vec4,
}

impl Grid {
    fn over(spread: &Spread, bins: usize) -> Self {
        let range = (spread.greatest - spread.least).max(Vec4::splat(1e-30));
        Self { start: spread.least, bins_per_unit: (bins as f32 - 0.02) / range }
    }

    fn bins(&self, bounds: Aabb) -> [usize; 4] {
        // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
        let rounded = (features(bounds) - self.start) * self.bins_per_unit - 0.49 + 12_582_912.0;
        rounded.to_array().map(|x| x.to_bits() as usize % MOST_BINS)
    }
}

#[derive(Clone, Copy, Default)]
struct Bin {
    bounds: Aabb,
    count: u32,
}

impl Bin {
    fn add(&mut self, other: Self) {
        *self = Self { bounds: self.bounds.union(other.bounds), count: self.count + other.count };
    }

    /// Counts nodes and not primitives, which favours full nodes. `scale` keeps areas finite.
    fn cost(&self, scale: f32) -> f32 {
        let extent = self.bounds.extent() * scale;
        extent.dot(extent.yzx()) * self.count.div_ceil(FANOUT as u32) as f32
    }
}

/// The bins before `bin` go to the left.
struct Split {
    grid: Grid,
    axis: usize,
    bin: usize,
}

fn best_split<const BINS: usize>(primitives: &[Primitive], spread: &Spread) -> Option<Split> {
    let grid = Grid::over(spread, BINS);
    let longest = spread.bounds.extent().max_element();
    let all_are_small = spread.greatest.w < longest / 8.0;
    let stride = if all_are_small { (primitives.len() / SAMPLE).min(16) | 1 } else { 1 };
    let fill = |primitives: &[Primitive]| {
        let mut axes = [[Bin::default(); BINS]; 4];
        for bounds in primitives.iter().step_by(stride).map(Primitive::bounds) {
            for (bins, bin) in axes.iter_mut().zip(grid.bins(bounds)) {
                bins[bin % BINS].add(Bin { bounds, count: stride as u32 });
            }
        }
        axes
    };
    let axes = summarise(primitives, fill, |mut sum, other| {
        for (sum, other) in sum.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
            sum.add(*other);
        }
        sum
    });

    // An empty side costs a NaN. Comparing bits puts that last, and needs no branch.
    let scale = longest.max(1e-30).recip();
    let mut best = u64::MAX;
    for (axis, bins) in axes.iter().enumerate() {
        let (mut left, mut right) = (Bin::default(), Bin::default());
        let mut right_costs = [0.0; BINS];
        for bin in (1..BINS).rev() {
            right.add(bins[bin]);
            right_costs[bin] = right.cost(scale);
        }
        for bin in 1..BINS {
            left.add(bins[bin - 1]);
            let cost = left.cost(scale) + right_costs[bin];
            best = best.min(u64::from(cost.to_bits()) << 32 | (axis * BINS + bin) as u64);
        }
    }
    let (cost, choice) = (f32::from_bits((best >> 32) as u32), best as u32 as usize);
    cost.is_finite().then_some(Split { grid, axis: choice / BINS, bin: choice % BINS })
}
