use std::marker::PhantomData;

use fearless_simd::{f32x4, i32x4, prelude::*};
use glam::Vec4;

use super::{Float, Int, Lanes, Mask};
use crate::benchmark::processor::Target;

/// One ray, in plain scalars.
#[derive(Clone, Copy)]
pub struct Single<T>(PhantomData<T>);

impl<T: Target> Lanes for Single<T> {
    const WIDTH: usize = 1;

    type One = Self;
    type Floats = f32;
    type Ints = u32;
    type Flags = bool;

    #[inline(always)]
    fn natively<R>(work: impl FnOnce() -> R) -> R {
        T::detected().vectorize(work)
    }

    inlined! {
        fn splat(value: f32) -> f32 { value }
        fn min(a: f32, b: f32) -> f32 { if a < b { a } else { b } }
        fn max(a: f32, b: f32) -> f32 { if a > b { a } else { b } }
        fn sqrt(a: f32) -> f32 { a.sqrt() }
        fn floor(a: f32) -> f32 { a.floor() }
        fn mul_add(a: f32, b: f32, c: f32) -> f32 {
            if T::HAS_FMA { a.mul_add(b, c) } else { a * b + c }
        }
        fn less(a: f32, b: f32) -> bool { a < b }
        fn less_or_equal(a: f32, b: f32) -> bool { a <= b }
        fn select(flag: bool, set: f32, clear: f32) -> f32 { if flag { set } else { clear } }

        fn to_bits(a: f32) -> u32 { a.to_bits() }
        fn from_bits(a: u32) -> f32 { f32::from_bits(a) }
        fn to_int(a: f32) -> u32 {
            // Unlike a cast, this spends nothing on saturating.
            f32x4::splat(T::detected(), a).to_int::<i32x4<T>>()[0] as u32
        }
        fn to_float(a: u32) -> f32 { a as i32 as f32 }

        fn lane_numbers() -> u32 { 0 }
        fn lane(a: &f32, _: usize) -> f32 { *a }
        fn int_lane(a: &u32, _: usize) -> u32 { *a }
        fn wrapping_add(a: u32, b: u32) -> u32 { a.wrapping_add(b) }
        fn wrapping_mul(a: u32, b: u32) -> u32 { a.wrapping_mul(b) }
        fn equal(a: u32, b: u32) -> bool { a == b }

        fn to_bitmask(flag: bool) -> u32 { flag.into() }
        fn from_bitmask(bits: u32) -> bool { bits & 1 != 0 }

        fn compress(a: f32, _: bool) -> f32 { a }
        fn expand(a: f32, flag: bool, onto: f32) -> f32 { Self::select(flag, a, onto) }
    }

    #[inline(always)]
    fn gather<const ROWS: usize>(
        _: Mask<Self>,
        rows: impl Fn(usize) -> [Vec4; ROWS],
    ) -> [[Float<Self>; 4]; ROWS] {
        // `array::map` would stay a call.
        let mut columns = [[Float(0.0); 4]; ROWS];
        for (columns, row) in columns.iter_mut().zip(&rows(0)) {
            *columns = [Float(row.x), Float(row.y), Float(row.z), Float(row.w)];
        }
        columns
    }

    #[inline(always)]
    fn accumulate(_: Mask<Self>, row: [Float<Self>; 4], index: Int<Self>, sums: &mut [Vec4]) {
        sums[index.0 as usize] += Vec4::new(row[0].0, row[1].0, row[2].0, row[3].0);
    }
}
