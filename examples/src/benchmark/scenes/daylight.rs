//! A path tracer for diffuse surfaces under sun and sky; `outdoors.h` has the programs.

use optix_client::Scope;

use super::{SUN_DIRECTION, use_path_tracer};
use crate::benchmark::embree::{RayHit, Scene};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector};
use crate::benchmark::port::{Bounce, FAR, Path, RAY_EPSILON};
use crate::common::Session;

const SUN_SPREAD: f32 = 0.002;

#[derive(Clone, Copy)]
pub struct Daylight {
    /// Shadow rays for each hit.
    pub sun_samples: u32,
    pub sky_brightness: f32,
}

/// What a port knows of a hit, besides what Embree tells.
pub struct Surface<L: Lanes> {
    /// Its columns.
    pub normal_matrix: [Vector<L>; 3],
    /// In object space.
    pub shading_normal: Vector<L>,
    pub albedo: Vector<L>,
}

impl Daylight {
    pub fn upload(self, session: &Session) -> optix_client::Result {
        use_path_tracer(session, self.sky_brightness)?;
        session.set("sun_samples", self.sun_samples)
    }

    /// `surface` takes the lanes that hit, of which there are some.
    #[inline(always)]
    pub fn shade<L: Lanes>(
        self,
        scene: &Scene,
        bounce: &mut Bounce<L>,
        mut path: Path<L>,
        surface: impl FnOnce(Mask<L>, &RayHit<L>) -> Surface<L>,
    ) -> Vector<L> {
        let (found, query) = bounce.intersect(scene, &path);
        let sky = path.skylight(found) * self.sky_brightness;
        if !found.any() {
            return sky;
        }
        let Surface { normal_matrix, shading_normal, albedo } = surface(found, &query);
        let side = query.hit.normal.transformed(normal_matrix).unit_facing(path.direction);
        let normal = shading_normal.transformed(normal_matrix).unit_facing(-side);
        path.origin = side.mul_add(RAY_EPSILON, query.ray.end());
        path.throughput = path.throughput * albedo;

        let mut sunlight = Float::from(0.0);
        for _ in 0..self.sun_samples {
            let to_sun = path.cosine_direction(SUN_DIRECTION.into(), SUN_SPREAD);
            let cosine = normal.dot(to_sun);
            let lit = bounce.is_lit(scene, found & cosine.gt(0.0), &path, to_sun, FAR.into());
            sunlight = sunlight + lit.select(cosine / self.sun_samples as f32, 0.0);
        }
        if !bounce.is_last {
            path.direction = path.cosine_direction(normal, 1.0);
            bounce.go_on(found, &path);
        }
        Vector::select(found, path.throughput * sunlight, sky)
    }
}
