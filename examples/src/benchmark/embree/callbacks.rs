//! What Embree calls back, with one ray or with a packet of the width that was traced.

use glam::Vec3A;

use super::queries::to_valid;
use super::{Hit, Ray, RayHit, ffi};
use crate::benchmark::lanes::{Float, Int, Lanes, Mask, Packet, Single};
use crate::benchmark::processor::Target;

pub trait Primitive: Sync {
    /// The lower and the upper corner.
    fn bounds(&self) -> [Vec3A; 2];

    /// The lanes of `mask` that hit within their ray's interval, and how far away.
    fn intersect<L: Lanes>(&self, mask: Mask<L>, ray: &Ray<L>) -> Option<(Mask<L>, Float<L>)>;
}

/// Holes in a mesh.
pub trait Cutout: Sync {
    /// `mask` is not empty.
    fn is_hole<L: Lanes>(&self, mask: Mask<L>, hit: &Hit<L>) -> Mask<L>;
}

/// # Safety
/// The user data is the geometry's slice of `P`.
pub unsafe extern "C" fn bounds<P: Primitive>(call: &ffi::BoundsArguments) {
    // SAFETY: the caller's promise, and Embree's of a place for the result.
    unsafe {
        let primitive = &*call.user_data.cast::<P>().add(call.primitive as usize);
        let [lower, upper] = primitive.bounds().map(|corner| corner.extend(0.0).to_array());
        call.bounds.write(ffi::Bounds { lower, upper });
    }
}

/// Runs a call's method for its number of lanes, compiled for the target `T`.
macro_rules! with_lanes {
    ($call:ident, $function:ident::<$data:ident>) => {
        if $call.lanes == 1 {
            Single::<T>::natively(
                #[inline(always)]
                || $call.$function::<Single<T>, $data>(),
            )
        } else {
            Packet::<T>::natively(
                #[inline(always)]
                || $call.$function::<Packet<T>, $data>(),
            )
        }
    };
}

/// # Safety
/// As for `bounds`, and packets have the width of `T`.
pub unsafe extern "C" fn intersect<T: Target, P: Primitive>(call: &ffi::QueryArguments) {
    // SAFETY: the caller's promise.
    unsafe { with_lanes!(call, intersect::<P>) }
}

/// # Safety
/// As for `intersect`.
pub unsafe extern "C" fn occluded<T: Target, P: Primitive>(call: &ffi::QueryArguments) {
    // SAFETY: the caller's promise.
    unsafe { with_lanes!(call, occlude::<P>) }
}

/// # Safety
/// The user data is a `C`, and packets have the width of `T`.
pub unsafe extern "C" fn filter<T: Target, C: Cutout>(call: &ffi::FilterArguments) {
    // SAFETY: the caller's promise.
    unsafe { with_lanes!(call, filter::<C>) }
}

/// A single ray is always valid.
#[inline(always)]
fn from_valid<L: Lanes>(valid: &Int<L>) -> Mask<L> {
    if L::WIDTH == 1 { Mask::first(1) } else { !valid.equals(0) }
}

/// For each of these, the call has the lanes `L`, and the user data is the geometry's slice of `P`.
impl ffi::QueryArguments {
    #[inline(always)]
    unsafe fn test<L: Lanes, P: Primitive>(&self) -> Option<(Mask<L>, Float<L>)> {
        // SAFETY: the caller's promise; both kinds of query start with the ray.
        unsafe {
            let primitive = &*self.user_data.cast::<P>().add(self.primitive as usize);
            primitive.intersect(from_valid(&*self.valid.cast()), &*self.query.cast())
        }
    }

    #[inline(always)]
    unsafe fn intersect<L: Lanes, P: Primitive>(&self) {
        // SAFETY: the caller's promise.
        let Some((found, distance)) = (unsafe { self.test::<L, P>() }) else { return };
        // SAFETY: Embree lends us the query for the call.
        let RayHit { ray, hit } = unsafe { &mut *self.query.cast::<RayHit<L>>() };
        ray.far = found.select(distance, ray.far);
        hit.primitive = found.select_int(self.primitive, hit.primitive);
        hit.geometry = found.select_int(self.geometry, hit.geometry);
    }

    #[inline(always)]
    unsafe fn occlude<L: Lanes, P: Primitive>(&self) {
        // SAFETY: the caller's promise.
        let Some((found, _)) = (unsafe { self.test::<L, P>() }) else { return };
        // SAFETY: Embree lends us the query for the call.
        let ray = unsafe { &mut *self.query.cast::<Ray<L>>() };
        ray.far = found.select(f32::NEG_INFINITY, ray.far);
    }
}

impl ffi::FilterArguments {
    /// # Safety
    /// The call has the lanes `L`, and the user data is a `C`.
    #[inline(always)]
    unsafe fn filter<L: Lanes, C: Cutout>(&self) {
        // SAFETY: the caller's promise; Embree lends us the flags and the hits for the call.
        let (cutout, valid, hit) = unsafe {
            (&*self.user_data.cast::<C>(), &mut *self.valid.cast(), &*self.hit.cast::<Hit<L>>())
        };
        let mask = from_valid(valid);
        if L::WIDTH > 1 && mask.count() <= L::WIDTH / 4 {
            // Most calls come from where Embree has split the packet, and scalars answer sooner.
            for lane in mask.lanes() {
                if cutout.is_hole(Mask::first(1), &hit.lane(lane)).any() {
                    // SAFETY: the flags have this lane.
                    unsafe { self.valid.cast::<u32>().add(lane).write(0) };
                }
            }
        } else {
            *valid = to_valid(mask & !cutout.is_hole(mask, hit));
        }
    }
}

impl<L: Lanes> Hit<L> {
    #[inline(always)]
    fn lane(&self, lane: usize) -> Hit<L::One> {
        Hit {
            normal: self.normal.lane(lane).into(),
            u: self.u.lane(lane).into(),
            v: self.v.lane(lane).into(),
            primitive: self.primitive.lane(lane).into(),
            geometry: self.geometry.lane(lane).into(),
            instance: self.instance.lane(lane).into(),
            instance_primitive: self.instance_primitive.lane(lane).into(),
        }
    }
}
