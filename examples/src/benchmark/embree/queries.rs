//! Tracing the rays of a mask, which is not empty.

use std::ffi::c_void;
use std::ptr;

use glam::Vec4;

use super::{Hit, Ray, RayHit, Scene, ffi};
use crate::benchmark::lanes::{Float, Int, Lanes, Mask, Vector, gather};

/// How the rays of a packet are handed to Embree.
#[derive(Clone, Copy, PartialEq)]
pub enum Traversal {
    /// Together, with the flag that says that they go much the same way.
    Coherent,
    Together,
    /// One by one, which is faster where they share next to nothing.
    Apart,
}

impl<L: Lanes> Ray<L> {
    #[inline(always)]
    pub fn new(
        origin: Vector<L>,
        direction: Vector<L>,
        [near, far]: [Float<L>; 2],
        time: Float<L>,
    ) -> Self {
        let (mask, id, flags) = (u32::MAX.into(), 0.into(), 0.into());
        Self { origin, near, direction, time, far, mask, id, flags }
    }

    /// Once the ray is traced, this is the hit.
    #[inline(always)]
    pub fn end(&self) -> Vector<L> {
        self.direction.mul_add(self.far, self.origin)
    }

    /// Embree loads a single ray's origin and direction as vectors, which would have to wait for
    /// the stores of their parts.
    #[inline(always)]
    fn store_whole(&mut self) {
        if L::WIDTH == 1 {
            let origin = self.origin.lane(0).extend(self.near.lane(0));
            let direction = self.direction.lane(0).extend(self.time.lane(0));
            let rows = ptr::from_mut(self).cast::<Vec4>();
            // SAFETY: a single ray starts with these eight numbers, and is aligned as `Vec4`.
            unsafe {
                rows.write_volatile(origin);
                rows.add(1).write_volatile(direction);
            }
        }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Ray<L::One> {
        let interval = [self.near.lane(lane).into(), self.far.lane(lane).into()];
        let (origin, direction) = (self.origin.lane(lane), self.direction.lane(lane));
        Ray::new(origin.into(), direction.into(), interval, self.time.lane(lane).into())
    }
}

/// Embree's form of a mask: all bits set or all clear.
#[inline(always)]
pub fn to_valid<L: Lanes>(mask: Mask<L>) -> Int<L> {
    mask.select_int(u32::MAX, 0.into())
}

type TraceOne = unsafe extern "C" fn(ffi::Handle, *mut c_void, *const ffi::QueryOptions);
type TraceMany =
    unsafe extern "C" fn(*const c_void, ffi::Handle, *mut c_void, *const ffi::QueryOptions);

impl Scene<'_> {
    /// The lanes that hit something, and the rays cut short at their closest hits.
    #[inline(always)]
    pub fn intersect<L: Lanes>(
        &self,
        mask: Mask<L>,
        ray: Ray<L>,
        traversal: Traversal,
    ) -> (Mask<L>, RayHit<L>) {
        let query = if L::WIDTH > 1 && traversal == Traversal::Apart {
            self.intersect_apart(mask, ray)
        } else {
            self.intersect_together(mask, ray, traversal)
        };
        (mask & !query.hit.geometry.equals(ffi::NO_ID), query)
    }

    /// The lanes whose rays meet nothing.
    #[inline(always)]
    pub fn is_clear<L: Lanes>(&self, mask: Mask<L>, ray: Ray<L>, traversal: Traversal) -> Mask<L> {
        if L::WIDTH == 1 || traversal != Traversal::Apart {
            return self.is_clear_together(mask, ray, traversal);
        }
        let mut bits = 0;
        for lane in mask.lanes() {
            let is_clear = self.is_clear_together(Mask::first(1), ray.lane(lane), traversal);
            bits |= u32::from(is_clear.any()) << lane;
        }
        Mask(L::from_bitmask(bits))
    }

    #[inline(always)]
    fn intersect_apart<L: Lanes>(&self, mask: Mask<L>, ray: Ray<L>) -> RayHit<L> {
        let [normal, [u, v, ..], [primitive, geometry, instance, instance_primitive]] =
            gather!(mask, |lane| {
                let RayHit { ray, hit } =
                    self.intersect_together(Mask::first(1), ray.lane(lane), Traversal::Apart);
                let bits = |id: Int<L::One>| id.reinterpret().lane(0);
                [
                    hit.normal.lane(0).extend(ray.far.lane(0)),
                    Vec4::new(hit.u.lane(0), hit.v.lane(0), 0.0, 0.0),
                    Vec4::new(
                        bits(hit.primitive),
                        bits(hit.geometry),
                        bits(hit.instance),
                        bits(hit.instance_primitive),
                    ),
                ]
            });
        let hit = Hit {
            normal: normal.into(),
            u,
            v,
            primitive: primitive.to_bits(),
            geometry: geometry.to_bits(),
            instance: instance.to_bits(),
            instance_primitive: instance_primitive.to_bits(),
        };
        RayHit { ray: Ray { far: normal[3], ..ray }, hit }
    }

    #[inline(always)]
    fn intersect_together<L: Lanes>(
        &self,
        mask: Mask<L>,
        ray: Ray<L>,
        traversal: Traversal,
    ) -> RayHit<L> {
        let (zero, none) = (Float::from(0.0), Int::from(ffi::NO_ID));
        let hit = Hit {
            normal: zero.into(),
            u: zero,
            v: zero,
            primitive: none,
            geometry: none,
            instance: none,
            instance_primitive: none,
        };
        let (rtc, mut query) = (self.functions, RayHit { ray, hit });
        let many = [rtc.intersect_4, rtc.intersect_8, rtc.intersect_16];
        query.ray.store_whole();
        // SAFETY: these functions take a `RayHit`.
        unsafe { self.trace(rtc.intersect_1, many, mask, &mut query, traversal) };
        query
    }

    #[inline(always)]
    fn is_clear_together<L: Lanes>(
        &self,
        mask: Mask<L>,
        mut ray: Ray<L>,
        traversal: Traversal,
    ) -> Mask<L> {
        let rtc = self.functions;
        let many = [rtc.occluded_4, rtc.occluded_8, rtc.occluded_16];
        ray.store_whole();
        // SAFETY: these functions take a `Ray`.
        unsafe { self.trace(rtc.occluded_1, many, mask, &mut ray, traversal) };
        mask & ray.far.gt(f32::NEG_INFINITY)
    }

    /// # Safety
    /// The functions are those for 1, 4, 8 and 16 lanes, and `query` is what they take with `L`.
    #[inline(always)]
    unsafe fn trace<L: Lanes, Query>(
        &self,
        one: TraceOne,
        many: [TraceMany; 3],
        mask: Mask<L>,
        query: &mut Query,
        traversal: Traversal,
    ) {
        const COHERENT: &ffi::QueryOptions = &ffi::QueryOptions {
            flags: ffi::QUERY_COHERENT,
            features: u32::MAX,
            context_and_callbacks: [0; 3],
        };
        let options = if traversal == Traversal::Coherent { COHERENT } else { ptr::null() };
        let (valid, query) = (to_valid(mask), ptr::from_mut(query).cast());
        // SAFETY: the caller's promise; the scene is committed, and vectors are aligned to their size.
        unsafe {
            match L::WIDTH {
                1 => one(self.handle, query, ptr::null()),
                width => many[width / 8](ptr::from_ref(&valid).cast(), self.handle, query, options),
            }
        }
    }
}
