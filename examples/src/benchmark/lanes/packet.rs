use std::marker::PhantomData;

use fearless_simd::prelude::*;
use glam::Vec4;

use super::{Float, Int, Lanes, Mask, Single};
use crate::benchmark::processor::Target;

const WIDEST: usize = 16;
const LANE_NUMBERS: [u32; WIDEST] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// As many rays as a register holds.
#[derive(Clone, Copy)]
pub struct Packet<T>(PhantomData<T>);

/// One row for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Rows([Vec4; WIDEST]);

impl Rows {
    #[inline(always)]
    fn columns<T: Target>(&self) -> [Float<Packet<T>>; 4] {
        let (floats, width) = (bytemuck::cast_slice::<_, f32>(&self.0), T::f32s::LEN);
        let part = {
            #[inline(always)]
            |index: usize| T::f32s::from_slice(T::detected(), &floats[index * width..][..width])
        };
        let (low, high) = (part(0).deinterleave(part(1)), part(2).deinterleave(part(3)));
        let ((x, z), (y, w)) = (low.0.deinterleave(high.0), low.1.deinterleave(high.1));
        [Float(x), Float(y), Float(z), Float(w)]
    }

    #[inline(always)]
    fn from_columns<T: Target>([x, y, z, w]: [Float<Packet<T>>; 4]) -> Self {
        let (even, odd) = (x.0.interleave(z.0), y.0.interleave(w.0));
        let ((a, b), (c, d)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
        let mut rows = Self([Vec4::ZERO; WIDEST]);
        let floats = bytemuck::cast_slice_mut::<_, f32>(&mut rows.0);
        for (index, part) in [a, b, c, d].iter().enumerate() {
            part.store_slice(&mut floats[index * T::f32s::LEN..][..T::f32s::LEN]);
        }
        rows
    }
}

impl<T: Target> Lanes for Packet<T> {
    const WIDTH: usize = T::f32s::LEN;

    type One = Single<T>;
    type Floats = T::f32s;
    type Ints = T::u32s;
    type Flags = T::mask32s;

    #[inline(always)]
    fn natively<R>(work: impl FnOnce() -> R) -> R {
        T::detected().vectorize(work)
    }

    inlined! {
        fn splat(value: f32) -> T::f32s { T::f32s::splat(T::detected(), value) }
        fn min(a: T::f32s, b: T::f32s) -> T::f32s { a.min(b) }
        fn max(a: T::f32s, b: T::f32s) -> T::f32s { a.max(b) }
        fn sqrt(a: T::f32s) -> T::f32s { a.sqrt() }
        fn floor(a: T::f32s) -> T::f32s { a.floor() }
        fn mul_add(a: T::f32s, b: T::f32s, c: T::f32s) -> T::f32s { a.mul_add(b, c) }
        fn less(a: T::f32s, b: T::f32s) -> T::mask32s { a.simd_lt(b) }
        fn less_or_equal(a: T::f32s, b: T::f32s) -> T::mask32s { a.simd_le(b) }
        fn select(flags: T::mask32s, set: T::f32s, clear: T::f32s) -> T::f32s {
            flags.select(set, clear)
        }

        fn to_bits(a: T::f32s) -> T::u32s { a.bitcast() }
        fn from_bits(a: T::u32s) -> T::f32s { a.bitcast() }
        fn to_int(a: T::f32s) -> T::u32s { a.to_int::<T::i32s>().bitcast() }
        fn to_float(a: T::u32s) -> T::f32s { a.bitcast::<T::i32s>().to_float() }

        fn lane_numbers() -> T::u32s {
            T::u32s::from_slice(T::detected(), &LANE_NUMBERS[..Self::WIDTH])
        }
        fn lane(a: &T::f32s, lane: usize) -> f32 { a[lane % Self::WIDTH] }
        fn int_lane(a: &T::u32s, lane: usize) -> u32 { a[lane % Self::WIDTH] }
        fn wrapping_add(a: T::u32s, b: T::u32s) -> T::u32s { a + b }
        fn wrapping_mul(a: T::u32s, b: T::u32s) -> T::u32s { a * b }
        fn equal(a: T::u32s, b: T::u32s) -> T::mask32s { a.simd_eq(b) }

        fn to_bitmask(flags: T::mask32s) -> u32 { flags.to_bitmask() as u32 }
        fn from_bitmask(bits: u32) -> T::mask32s {
            T::mask32s::from_bitmask(T::detected(), bits.into())
        }

        fn compress(a: T::f32s, flags: T::mask32s) -> T::f32s { a.compress(flags) }
        fn expand(a: T::f32s, flags: T::mask32s, onto: T::f32s) -> T::f32s {
            a.expand_merge(flags, onto)
        }
    }

    #[inline(always)]
    fn gather<const ROWS: usize>(
        mask: Mask<Self>,
        rows: impl Fn(usize) -> [Vec4; ROWS],
    ) -> [[Float<Self>; 4]; ROWS] {
        let mut tables = [Rows([Vec4::ZERO; WIDEST]); ROWS];
        for lane in mask.lanes() {
            for (table, row) in tables.iter_mut().zip(rows(lane)) {
                table.0[lane] = row;
            }
        }
        let mut columns = [[0.0.into(); 4]; ROWS];
        for (columns, table) in columns.iter_mut().zip(&tables) {
            *columns = table.columns();
        }
        columns
    }

    #[inline(always)]
    fn accumulate(mask: Mask<Self>, row: [Float<Self>; 4], index: Int<Self>, sums: &mut [Vec4]) {
        let rows = Rows::from_columns(row);
        for lane in mask.lanes() {
            sums[index.index(lane)] += rows.0[lane];
        }
    }
}
