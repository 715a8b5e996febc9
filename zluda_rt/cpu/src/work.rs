//! Deals out the threads of a launch, in [squads](crate::squads) of neighbouring tiles.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use shaders::abi::Call;
use zluda_rt_runtime::BoundsPart;

const TILE_SIZE: u32 = 16;
pub const LARGEST_SQUAD: u32 = 4 * TILE_SIZE;
/// A launch with fewer tiles has one in each squad, so that it can still keep many cores busy.
const MANY_TILES: u64 = 4096;
/// Tiles are numbered down the columns of bands this high, so that a run of them is compact.
const BAND_HEIGHT: u64 = 8;
/// The most squads that a gang takes at once. A run keeps its part of the scene in one core's cache.
const LONGEST_RUN: u64 = 64;

pub enum Work<'a> {
    Grid([u32; 3], Call),
    Bounds(&'a [BoundsPart]),
}

pub struct Tiles<'a> {
    work: Work<'a>,
    /// The threads of a layer of the grid and of a tile, and the tiles of a layer.
    size: [u32; 2],
    shape: [u32; 2],
    layer: [u64; 2],
    tiles: u64,
    tiles_per_squad: u64,
    /// Of squads.
    count: u64,
    next: AtomicU64,
    /// How many gangs can have some of the work.
    pub workers: usize,
}

impl<'a> Tiles<'a> {
    pub fn new(work: Work<'a>, cores: usize) -> Self {
        let [width, height, depth] = match work {
            Work::Grid(size, _) => size,
            Work::Bounds(parts) => [parts.last().map_or(0, |part| part.boxes.end), 1, 1],
        };
        let side = |extent: u32| extent.clamp(1, 4).next_power_of_two();
        let tile_width = if width < height { side(width) } else { TILE_SIZE / side(height) };
        let shape = [tile_width, TILE_SIZE / tile_width];
        let layer: [u64; 2] = [width.div_ceil(shape[0]).into(), height.div_ceil(shape[1]).into()];
        let tiles = layer[0] * layer[1] * u64::from(depth);
        let tiles_per_squad =
            if tiles < MANY_TILES { 1 } else { (LARGEST_SQUAD / TILE_SIZE).into() };
        let count = tiles.div_ceil(tiles_per_squad);
        let workers = count.min(cores as u64) as usize;
        Tiles {
            work,
            size: [width, height],
            shape,
            layer,
            tiles,
            tiles_per_squad,
            count,
            next: AtomicU64::new(0),
            workers,
        }
    }

    /// Takes a run of squads, and shorter ones towards the end, so that all gangs finish together.
    pub fn claim(&self) -> Range<u64> {
        let left = self.count.saturating_sub(self.next.load(Ordering::Relaxed));
        let share = LONGEST_RUN.min(left.div_ceil(4 * self.workers.max(1) as u64));
        if share == 0 {
            return 0..0;
        }
        let first = self.next.fetch_add(share, Ordering::Relaxed);
        first..self.count.min(first + share)
    }

    /// The most threads that a squad has.
    pub fn squad_size(&self) -> usize {
        self.tiles_per_squad as usize * TILE_SIZE as usize
    }

    /// Calls `start` with the launch index and the program of each thread of a squad, and gives how
    /// many there are.
    pub fn for_threads(&self, squad: u64, mut start: impl FnMut([u32; 3], Call)) -> usize {
        let (first, mut count) = (squad * self.tiles_per_squad, 0);
        for tile in first..self.tiles.min(first + self.tiles_per_squad) {
            let (xs, ys, z) = self.threads_of(tile);
            count += xs.len() * ys.len();
            match self.work {
                Work::Grid(_, program) => {
                    for y in ys {
                        xs.clone().for_each(|x| start([x, y, z], program));
                    }
                }
                Work::Bounds(parts) => {
                    for index in xs {
                        let part = &parts[parts.partition_point(|part| part.boxes.end <= index)];
                        start(part.launch_index(index), part.program);
                    }
                }
            }
        }
        count
    }

    fn threads_of(&self, tile: u64) -> (Range<u32>, Range<u32>, u32) {
        let [columns, rows] = self.layer;
        let (z, in_layer) = (tile / (columns * rows), tile % (columns * rows));
        let (band, in_band) =
            (in_layer / (columns * BAND_HEIGHT), in_layer % (columns * BAND_HEIGHT));
        let band_height = BAND_HEIGHT.min(rows - band * BAND_HEIGHT);
        let (column, row) = (in_band / band_height, band * BAND_HEIGHT + in_band % band_height);
        let span = |tile: u64, axis: usize| {
            let first = tile as u32 * self.shape[axis];
            first..self.size[axis].min(first.saturating_add(self.shape[axis]))
        };
        (span(column, 0), span(row, 1), z as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_launch_index_is_dealt_once() {
        for size in [
            [1, 1, 1],
            [100, 1, 1],
            [1, 77, 1],
            [3, 2, 5],
            [37, 41, 2],
            [2, 90, 1],
            [0, 4, 1],
            [261, 259, 1],
        ] {
            let tiles = Tiles::new(Work::Grid(size, Call::default()), 3);
            let mut dealt = Vec::new();
            while let Some(claimed) = Some(tiles.claim()).filter(|claimed| !claimed.is_empty()) {
                for squad in claimed {
                    let before = dealt.len();
                    let count = tiles.for_threads(squad, |index, _| dealt.push(index));
                    assert_eq!(before + count, dealt.len());
                }
            }
            dealt.sort_unstable();
            let [width, height, depth] = size;
            let rows = (0..width).flat_map(|x| (0..height).map(move |y| (x, y)));
            let all: Vec<_> = rows.flat_map(|(x, y)| (0..depth).map(move |z| [x, y, z])).collect();
            assert_eq!(dealt, all, "{size:?}");
        }
    }
}
