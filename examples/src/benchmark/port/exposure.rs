//! Renders a frame in tiles. The paths of a batch take each bounce together, so that packets stay
//! full. Single rays gain a little from that order too.

use std::sync::Mutex;

use glam::{UVec2, Vec3, Vec4, uvec2};

use super::queue::Queue;
use super::{Bounce, Path, Shading, Traversals};
use crate::benchmark::lanes::{Int, Lanes, Packet, Single, Vector};
use crate::benchmark::processor::with_target;
use crate::benchmark::scenes::Shot;
use crate::common::{Bits, Random};

const TILE_SIDE: usize = 32;
const TILE_PIXELS: usize = TILE_SIDE * TILE_SIDE;
const BATCH_PATHS: u32 = TILE_PIXELS as u32;

/// Which of the two ports.
#[derive(Clone, Copy)]
pub enum Tracing {
    SingleRays,
    Packets,
}

impl Tracing {
    pub fn packet_width() -> usize {
        with_target!(T => Packet::<T>::WIDTH)
    }
}

/// A scene that is ready to render.
pub trait Port: Sync {
    /// Fills in each pixel's mean radiance and number of rays, on the current rayon pool, and gives
    /// the shot's cells.
    fn render(&self, tracing: Tracing, shot: &Shot, film: &mut [Vec4]) -> Vec<Vec4>;
}

impl<S: Shading> Port for S {
    fn render(&self, tracing: Tracing, shot: &Shot, film: &mut [Vec4]) -> Vec<Vec4> {
        let work = with_target!(T => match tracing {
            Tracing::SingleRays => expose_tiles::<Single<T>, S>,
            Tracing::Packets => expose_tiles::<Packet<T>, S>,
        });
        on_all_threads(shot, film, &|tiles| work(self, shot, tiles))
    }
}

struct Tile<'film> {
    corner: UVec2,
    rows: Vec<&'film mut [Vec4]>,
}

type Tiles<'a, 'film> = &'a mut dyn Iterator<Item = Tile<'film>>;

/// Each thread takes tiles until there are none, and adds into cells of its own.
fn on_all_threads(
    shot: &Shot,
    film: &mut [Vec4],
    work: &(dyn Fn(Tiles) -> Vec<Vec4> + Sync),
) -> Vec<Vec4> {
    let width = shot.size.x as usize;
    let mut tiles = Vec::new();
    for (band, y) in film.chunks_mut(width * TILE_SIDE).zip((0..).step_by(TILE_SIDE)) {
        let mut rows: Vec<_> =
            band.chunks_mut(width).map(|row| row.chunks_mut(TILE_SIDE)).collect();
        for x in (0..shot.size.x).step_by(TILE_SIDE) {
            let rows = rows.iter_mut().filter_map(Iterator::next).collect();
            tiles.push(Tile { corner: uvec2(x, y), rows });
        }
    }
    let tiles = Mutex::new(tiles.into_iter());
    let shares = rayon::broadcast(|_| work(&mut std::iter::from_fn(|| tiles.lock().ok()?.next())));
    (0..shot.cell_count()).map(|cell| shares.iter().map(|share| share[cell]).sum()).collect()
}

fn expose_tiles<L: Lanes, S: Shading>(shading: &S, shot: &Shot, tiles: Tiles) -> Vec<Vec4> {
    let mut worker = Worker::<L> {
        current: Queue::new(),
        next: Queue::new(),
        sums: vec![Vec4::ZERO; TILE_PIXELS],
        cells: vec![Vec4::ZERO; shot.cell_count()],
    };
    for tile in tiles {
        L::natively(
            #[inline(always)]
            || worker.expose(shading, shot, tile),
        );
    }
    worker.cells
}

struct Worker<L: Lanes> {
    current: Queue<L>,
    next: Queue<L>,
    /// The radiance and the rays of the tile's pixels.
    sums: Vec<Vec4>,
    cells: Vec<Vec4>,
}

impl<L: Lanes> Worker<L> {
    #[inline(always)]
    fn expose(&mut self, shading: &impl Shading, shot: &Shot, mut tile: Tile) {
        for batch in (0..TILE_PIXELS as u32 * shot.samples).step_by(BATCH_PATHS as usize) {
            for first in (batch..batch + BATCH_PATHS).step_by(L::WIDTH) {
                self.start(shading, shot, tile.corner, Int::counting_from(first));
            }
            self.follow(shading, shot);
        }
        let mean = Vec3::splat(1.0 / shot.samples as f32).extend(1.0);
        for (number, sum) in (0..).zip(&mut self.sums) {
            let ([x, y], sum) = (place_in_tile(Int::<L::One>::from(number)), std::mem::take(sum));
            if let Some(pixel) = tile.rows.get_mut(y.index(0)).and_then(|r| r.get_mut(x.index(0))) {
                *pixel = sum * mean;
            }
        }
    }

    /// The samples of a pixel have consecutive numbers.
    #[inline(always)]
    fn start(&mut self, shading: &impl Shading, shot: &Shot, corner: UVec2, number: Int<L>) {
        let (pixel, sample) = (number >> shot.samples.ilog2(), number & (shot.samples - 1));
        let [x, y] = place_in_tile(pixel);
        let (x, y) = (x + corner.x, y + corner.y);
        let mut path = Path {
            origin: Vector::from(0.0),
            direction: Vector::from(0.0),
            throughput: Vector::from(1.0),
            random: Random::of_sample(y * shot.size.x + x, sample),
            time: 0.0.into(),
            pixel,
        };
        let (x, y, size) = (x.to_float(), y.to_float(), shot.size.as_vec2());
        shading.start(shot, [x, y], &mut path);
        self.next.push(x.lt(size.x) & y.lt(size.y), &path);
    }

    #[inline(always)]
    fn follow(&mut self, shading: &impl Shading, shot: &Shot) {
        let Self { current, next, sums, cells } = self;
        let (mut current, mut next) = (current, next);
        for depth in 0..shot.max_depth {
            (current, next) = (next, current);
            let Traversals { camera, first_shadows, later } = shot.traversals;
            let traversals = if depth == 0 { [camera, first_shadows] } else { [later; 2] };
            for index in 0..current.vector_count() {
                let (active, path) = current.get(index);
                let (is_last, rays) = (depth + 1 == shot.max_depth, 0.0.into());
                let mut bounce = Bounce { depth, is_last, cells, traversals, active, rays, next };
                let radiance = shading.shade(&mut bounce, path);
                L::accumulate(active, radiance.extend(bounce.rays), path.pixel, sums);
            }
            current.clear();
        }
        next.clear();
    }
}

/// Pixels are numbered along a Z curve, so that those of a packet are close together.
#[inline(always)]
fn place_in_tile<L: Lanes>(number: Int<L>) -> [Int<L>; 2] {
    let even_bits = {
        #[inline(always)]
        |mut bits: Int<L>| {
            bits = bits & 0x5555;
            bits = (bits ^ (bits >> 1)) & 0x3333;
            bits = (bits ^ (bits >> 2)) & 0x0f0f;
            (bits ^ (bits >> 4)) & 0x00ff
        }
    };
    [even_bits(number), even_bits(number >> 1)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::benchmark::lanes::{Float, gather};
    use crate::benchmark::scenes::SCENES;

    const COLOURS: [Vec4; 2] = [Vec4::new(1.0, 2.0, 3.0, 0.0), Vec4::new(8.0, 0.0, 4.0, 0.0)];
    const SURVIVAL: f32 = 0.6;

    /// Traces nothing: each path adds a colour, then ends, goes on or forks, all by chance.
    struct Chance;

    impl Shading for Chance {
        fn start<L: Lanes>(&self, _: &Shot, _: [Float<L>; 2], _: &mut Path<L>) {}

        fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
            let choice = (path.random.uniform() * 2.0).to_int();
            let [colour] = gather!(bounce.active, |lane| [COLOURS[choice.index(lane)]]);
            L::accumulate(bounce.active, colour, choice, bounce.cells);
            for _ in 0..2 {
                let goes_on = path.random.uniform().lt(SURVIVAL);
                bounce.go_on(bounce.active & goes_on, &path);
            }
            colour.into()
        }
    }

    fn follow_chance(mut random: Random, depth: u32) -> Vec4 {
        let mut sum = COLOURS[(random.uniform() * 2.0) as usize];
        for _ in 0..2 {
            if random.uniform() < SURVIVAL && depth > 1 {
                sum += follow_chance(random, depth - 1);
            }
        }
        sum
    }

    #[test]
    fn both_ports_follow_every_path_once() {
        let (size, cells) = (uvec2(37, 35), uvec2(2, 1));
        let shot = Shot { size, cells, samples: 2, max_depth: 5, ..(SCENES[0].create)().0 };
        let mean = |pixel| {
            (0..2).map(|sample| follow_chance(Random::new(pixel, sample), 5)).sum::<Vec4>() / 2.0
        };
        let expected: Vec<_> = (0..size.element_product()).map(mean).collect();
        for tracing in [Tracing::SingleRays, Tracing::Packets] {
            let mut film = vec![Vec4::NAN; expected.len()];
            let cells = Chance.render(tracing, &shot, &mut film);
            assert_eq!(film, expected);
            assert_eq!(cells[0] + cells[1], 2.0 * expected.iter().sum::<Vec4>());
        }
    }
}
