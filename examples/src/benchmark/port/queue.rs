use super::Path;
use crate::benchmark::lanes::{Float, Int, Lanes, Mask, Vector};
use crate::common::{Bits, Random};

type Columns<L> = [Float<L>; 12];

/// Paths without gaps, so that all vectors but the last are full however many paths have ended.
pub struct Queue<L: Lanes> {
    vectors: Vec<Columns<L>>,
    /// The lanes in use in the last vector, or 0 if all are.
    remainder: usize,
}

impl<L: Lanes> Queue<L> {
    pub fn new() -> Self {
        Self { vectors: Vec::new(), remainder: 0 }
    }

    pub fn clear(&mut self) {
        self.vectors.clear();
        self.remainder = 0;
    }

    pub fn vector_count(&self) -> usize {
        self.vectors.len()
    }

    /// A vector's lanes in use, and its paths.
    #[inline(always)]
    pub fn get(&self, index: usize) -> (Mask<L>, Path<L>) {
        let is_full = index + 1 < self.vectors.len() || self.remainder.is_multiple_of(L::WIDTH);
        let [ox, oy, oz, dx, dy, dz, r, g, b, random, time, pixel] = self.vectors[index];
        let path = Path {
            origin: Vector::new(ox, oy, oz),
            direction: Vector::new(dx, dy, dz),
            throughput: Vector::new(r, g, b),
            random: Random(random.to_bits()),
            time,
            pixel: pixel.to_bits(),
        };
        (Mask::first(if is_full { L::WIDTH } else { self.remainder }), path)
    }

    #[inline(always)]
    pub fn push(&mut self, mut mask: Mask<L>, path: &Path<L>) {
        let Path { origin: o, direction: d, throughput: t, random, time, pixel } = *path;
        let (random, pixel) = (random.0.reinterpret(), pixel.reinterpret());
        let mut columns = [o.x, o.y, o.z, d.x, d.y, d.z, t.x, t.y, t.z, random, time, pixel];
        let used = self.remainder % L::WIDTH;
        self.remainder = (used + mask.count()) % L::WIDTH;
        if let Some(last) = self.vectors.last_mut().filter(|_| used > 0) {
            let free = !Mask::<L>::first(used);
            for (last, column) in last.iter_mut().zip(&columns) {
                last.0 = L::expand(L::compress(column.0, mask.0), free.0, last.0);
            }
            let numbers = Int::<L>::counting_from(0).to_float().0;
            let ranks = Float::<L>(L::expand(numbers, mask.0, numbers));
            mask = mask & ranks.ge((L::WIDTH - used) as f32);
        }
        if mask.any() {
            for column in &mut columns {
                column.0 = L::compress(column.0, mask.0);
            }
            self.vectors.push(columns);
        }
    }
}
