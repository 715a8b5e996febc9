//! Moves consecutive words between each lane's own address and vectors.
//!
//! Gathers and scatters cost a memory operation per lane and word. Here a lane's words are one row,
//! moved at once, and shuffles turn rows into vectors. Shuffles are cheap within a quad of four
//! words, so lanes `k`, `k + 4`, `k + 8`... share a register, one quad each.

use ptx::ir::Type;

use super::addresses::Pointers;
use super::writer::{LlvmType, Operand, Shape, Temporary, Writer, line, temporary};

const QUAD: usize = 4;

pub struct Rows {
    pub pointers: Pointers,
    pub offset: i64,
    /// In bytes.
    pub size: usize,
}

/// The part of the rows that is moved by one instruction per lane.
#[derive(Clone, Copy)]
struct Chunk {
    /// In bytes, from the start of the row.
    start: usize,
    size: usize,
    /// The words of the register that holds it: a power of two, from a quad to a whole vector.
    width: usize,
}

impl Rows {
    fn chunks(&self, lanes: usize) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        let mut start = 0;
        while start < self.size {
            let quads = (self.size - start).div_ceil(4 * QUAD).min(lanes / QUAD);
            let width = QUAD * quads.next_power_of_two();
            chunks.push(Chunk { start, size: (self.size - start).min(4 * width), width });
            start += 4 * width;
        }
        chunks
    }

    /// With `is_padded`, reading past the rows' end is harmless.
    pub fn load(&self, w: &mut Writer, is_padded: bool) -> Vec<Operand> {
        let (lanes, width) = (w.lanes(), w.target.lanes());
        let parts: Vec<_> =
            (0..lanes).step_by(width).map(|base| self.load_register(w, base, is_padded)).collect();
        let words = (0..parts[0].len()).map(|word| {
            let whole = concatenate(w, parts.iter().map(|part| part[word]).collect(), width, lanes);
            w.named(Shape::varying(Type::B32), whole[0])
        });
        words.collect()
    }

    /// The lanes from `base` on that share a register.
    fn load_register(&self, w: &mut Writer, base: usize, is_padded: bool) -> Vec<Temporary> {
        let mut words = Vec::new();
        for chunk in self.chunks(w.target.lanes()) {
            let registers: [Vec<Temporary>; QUAD] = std::array::from_fn(|first| {
                let rows = (first..w.target.lanes()).step_by(QUAD).map(|lane| {
                    let pointer =
                        self.pointers.lane(w, base + lane, self.offset + chunk.start as i64);
                    let size = if is_padded { 4 * chunk.width } else { chunk.size };
                    load_row(w, pointer, size, chunk.width)
                });
                let rows = rows.collect();
                let registers = concatenate(w, rows, chunk.width, w.target.lanes());
                sort_by_quad(w, registers)
            });
            for quad in 0..chunk.width / QUAD {
                let columns = transpose(w, registers.each_ref().map(|sorted| sorted[quad]));
                words.extend(columns);
            }
        }
        words
    }

    pub fn store(&self, w: &mut Writer, words: &[Operand]) {
        let (lanes, width) = (w.lanes(), w.target.lanes());
        for base in (0..lanes).step_by(width) {
            let part = words.iter().map(|word| {
                w.shuffle(LlvmType::words(lanes), [word; 2], base..base + width).to_string()
            });
            let part: Vec<String> = part.collect();
            self.store_register(w, base, &part);
        }
    }

    fn store_register(&self, w: &mut Writer, base: usize, words: &[String]) {
        for chunk in self.chunks(w.target.lanes()) {
            let quads: Vec<[Temporary; QUAD]> = (0..chunk.width / QUAD)
                .map(|quad| {
                    let first = chunk.start / 4 + QUAD * quad;
                    transpose(
                        w,
                        std::array::from_fn(|at| {
                            words.get(first + at).map_or("undef", String::as_str)
                        }),
                    )
                })
                .collect();
            for first in 0..QUAD {
                let registers = sort_by_lane(w, quads.iter().map(|quad| quad[first]).collect());
                let rows_per_register = w.target.lanes() / chunk.width;
                for (row, lane) in (first..w.target.lanes()).step_by(QUAD).enumerate() {
                    let pointer =
                        self.pointers.lane(w, base + lane, self.offset + chunk.start as i64);
                    let start = row % rows_per_register * chunk.width;
                    let register = registers[row / rows_per_register];
                    let ty = LlvmType::words(w.target.lanes());
                    let row = w.shuffle(ty, [register; 2], start..start + chunk.width);
                    store_row(w, pointer, row, chunk);
                }
            }
        }
    }
}

/// The largest element that divides `size` bytes, and how many of them fill `width` words.
fn elements(size: usize, width: usize) -> (LlvmType, LlvmType) {
    let (element, bytes) =
        [("i32", 4), ("i16", 2), ("i8", 1)][2 - size.trailing_zeros().min(2) as usize];
    let vector = |size: usize| LlvmType { element, lanes: Some(size / bytes) };
    (vector(size), vector(4 * width))
}

/// A mask for the first elements of `whole`, if the target moves those in one instruction and a
/// plain move would take several.
fn partial_mask(w: &Writer, size: usize, used: LlvmType, whole: LlvmType) -> Option<String> {
    (w.has_mask_registers() && !size.is_power_of_two()).then(|| {
        let bits = (0..whole.lanes.unwrap_or(1)).map(|at| format!("i1 {}", Some(at) < used.lanes));
        format!("{} <{}>", whole.of("i1"), bits.collect::<Vec<_>>().join(", "))
    })
}

fn load_row(w: &mut Writer, pointer: Temporary, size: usize, width: usize) -> Temporary {
    let (used, whole) = elements(size, width);
    let row = if let Some(mask) = partial_mask(w, size, used, whole) {
        temporary!(
            w,
            "call {whole} @llvm.masked.load(ptr align 1 {pointer}, {mask}, {whole} zeroinitializer)"
        )
    } else {
        let row = temporary!(w, "load {used}, ptr {pointer}, align 1");
        if used == whole {
            return row;
        }
        let past = used.lanes.unwrap_or(1);
        let indices = (0..whole.lanes.unwrap_or(1)).map(|at| at.min(past));
        w.shuffle(used, [&row.to_string(), "zeroinitializer"], indices)
    };
    temporary!(w, "bitcast {whole} {row} to {}", LlvmType::words(width))
}

fn store_row(w: &mut Writer, pointer: Temporary, row: Temporary, Chunk { size, width, .. }: Chunk) {
    let (used, whole) = elements(size, width);
    let mut row = temporary!(w, "bitcast {} {row} to {whole}", LlvmType::words(width));
    if let Some(mask) = partial_mask(w, size, used, whole) {
        return line!(
            w,
            "call void @llvm.masked.store({whole} {row}, ptr align 1 {pointer}, {mask})"
        );
    }
    if used != whole {
        row = w.shuffle(whole, [row; 2], 0..used.lanes.unwrap_or(1));
    }
    line!(w, "store {used} {row}, ptr {pointer}, align 1");
}

/// Puts rows of `width` words side by side, into whole vectors.
fn concatenate(
    w: &mut Writer,
    mut rows: Vec<Temporary>,
    mut width: usize,
    lanes: usize,
) -> Vec<Temporary> {
    while width < lanes {
        let ty = LlvmType::words(width);
        width *= 2;
        rows = rows.chunks(2).map(|pair| w.shuffle(ty, [pair[0], pair[1]], 0..width)).collect();
    }
    rows
}

/// A shuffle of two vectors in whole quads.
fn pick_quads(w: &mut Writer, pair: [Temporary; 2], quad: impl Fn(usize) -> usize) -> Temporary {
    let indices = (0..w.target.lanes()).map(|at| QUAD * quad(at / QUAD) + at % QUAD);
    sealed_shuffle(w, pair, indices)
}

/// A shuffle of whole vectors, which LLVM does not try to merge with those around it. With AVX-512
/// that search takes a quarter of all compiling, and finds next to nothing.
fn sealed_shuffle(
    w: &mut Writer,
    pair: [impl std::fmt::Display; 2],
    indices: impl Iterator<Item = usize>,
) -> Temporary {
    let words = LlvmType::words(w.target.lanes());
    let shuffled = w.shuffle(words, pair, indices);
    if w.has_mask_registers() { w.fence(shuffled, words, words.of("float")) } else { shuffled }
}

/// From registers that hold whole rows, to register `q` holding quad `q` of every row.
fn sort_by_quad(w: &mut Writer, mut registers: Vec<Temporary>) -> Vec<Temporary> {
    for _ in 0..registers.len().ilog2() {
        let halves = [0, 1].map(|odd| {
            let pairs = registers.chunks(2);
            pairs
                .map(|pair| pick_quads(w, [pair[0], pair[1]], |at| 2 * at + odd))
                .collect::<Vec<_>>()
        });
        registers = halves.concat();
    }
    registers
}

/// The inverse of `sort_by_quad`.
fn sort_by_lane(w: &mut Writer, mut registers: Vec<Temporary>) -> Vec<Temporary> {
    let quads = w.target.lanes() / QUAD;
    if registers.len() == quads {
        // A square is transposed back the same way, whose shuffles need no table of indices.
        return sort_by_quad(w, registers);
    }
    for _ in 0..registers.len().ilog2() {
        let (even, odd) = registers.split_at(registers.len() / 2);
        let pairs = even.iter().zip(odd).flat_map(|(&a, &b)| [([a, b], 0), ([a, b], quads / 2)]);
        registers = pairs
            .map(|(pair, start)| pick_quads(w, pair, |at| start + at / 2 + at % 2 * quads))
            .collect();
    }
    registers
}

/// Transposes each 4 by 4 block of four vectors.
fn transpose(w: &mut Writer, [a, b, c, d]: [impl std::fmt::Display + Copy; 4]) -> [Temporary; 4] {
    let lanes = w.target.lanes();
    // In a pattern, 0 to 3 are the first vector's quad and 4 to 7 the second's.
    let indices = |pattern: [usize; QUAD]| {
        (0..lanes).map(move |at| {
            let pick = pattern[at % QUAD];
            at / QUAD * QUAD + pick % QUAD + pick / QUAD * lanes
        })
    };
    let [low, high] = [[0, 4, 1, 5], [2, 6, 3, 7]]
        .map(|pattern| [[a, b], [c, d]].map(|pair| sealed_shuffle(w, pair, indices(pattern))));
    let (front, back) = ([0, 1, 4, 5], [2, 3, 6, 7]);
    [(low, front), (low, back), (high, front), (high, back)]
        .map(|(pair, pattern)| sealed_shuffle(w, pair, indices(pattern)))
}
