//! What every scene's Embree ports share. `rays.h`, `film.h` and `path.cu` do the same on OptiX.
//!
//! A scene's shading takes paths one bounce further, and is written for any number of lanes.

mod exposure;
mod queue;

use glam::{Vec4, vec3};

pub use exposure::{Port, Tracing};

use super::embree::{Ray, RayHit, Scene, Traversal};
use super::lanes::{Float, Int, Lanes, Mask, Vector};
use super::scenes::Shot;
use crate::common::Random;
use queue::Queue;

pub const RAY_EPSILON: f32 = 1e-3;
pub const FAR: f32 = 1e27;

/// How the packet port traces each kind of ray. Each scene names what was fastest for it.
#[derive(Clone, Copy)]
pub struct Traversals {
    pub camera: Traversal,
    /// From the hits of the camera's rays.
    pub first_shadows: Traversal,
    pub later: Traversal,
}

/// A sample of a pixel on its way.
#[derive(Clone, Copy)]
pub struct Path<L: Lanes> {
    pub origin: Vector<L>,
    pub direction: Vector<L>,
    pub throughput: Vector<L>,
    pub random: Random<Int<L>>,
    pub time: Float<L>,
    /// Its number in the tile.
    pixel: Int<L>,
}

impl<L: Lanes> Path<L> {
    /// Sends the path from the eye through a random point of the pixel.
    #[inline(always)]
    pub fn leave_camera(&mut self, shot: &Shot, [x, y]: [Float<L>; 2]) {
        let (camera, film_per_pixel) = (&shot.camera, 2.0 / shot.size.as_vec2());
        let x = (x + self.random.uniform()).mul_add(film_per_pixel.x, -1.0);
        let y = (y + self.random.uniform()).mul_add(film_per_pixel.y, -1.0);
        let across = Vector::from(camera.right).mul_add(x, camera.forward);
        self.origin = camera.eye.into();
        self.direction = Vector::from(camera.down).mul_add(y, across).normalize();
    }

    /// As in `directions.h`.
    #[inline(always)]
    pub fn cosine_direction(&mut self, axis: Vector<L>, spread: f32) -> Vector<L> {
        let (squared_sine, turns) = (self.random.uniform() * spread, self.random.uniform());
        let (sine, cosine) = (squared_sine.sqrt(), (1.0 - squared_sine).sqrt());
        let Vector { x, y, z } = axis;
        let sign = z.lt(-0.6).select(-1.0, 1.0);
        let a = -(sign + z).recip();
        let b = x * y * a;
        let tangent = Vector::new((sign * x * x).mul_add(a, 1.0), sign * b, -sign * x);
        let bitangent = Vector::new(b, (y * y).mul_add(a, sign), -y);
        Vector::new((turns + 0.25).sin_turns() * sine, turns.sin_turns() * sine, cosine)
            .transformed([tangent, bitangent, axis])
    }

    /// What the sky gives to the lanes that did not hit.
    #[inline(always)]
    pub fn skylight(&self, found: Mask<L>) -> Vector<L> {
        let (horizon, zenith) = (Vector::from(vec3(0.9, 0.85, 0.8)), vec3(0.25, 0.45, 0.9));
        (horizon.lerp(zenith.into(), self.direction.y.abs()) * self.throughput).only(!found)
    }
}

pub trait Shading: Sync {
    /// Gives a path its first ray.
    #[inline(always)]
    fn start<L: Lanes>(&self, shot: &Shot, pixel: [Float<L>; 2], path: &mut Path<L>) {
        path.leave_camera(shot, pixel);
    }

    /// Traces the path's ray, and gives the radiance that this adds to the pixel.
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, path: Path<L>) -> Vector<L>;
}

/// One vector of paths at one depth.
pub struct Bounce<'a, L: Lanes> {
    pub depth: u32,
    /// No path goes on from here.
    pub is_last: bool,
    /// This thread's share of the shot's cells.
    pub cells: &'a mut [Vec4],
    /// For the path's ray, and for its shadow rays.
    traversals: [Traversal; 2],
    active: Mask<L>,
    rays: Float<L>,
    next: &'a mut Queue<L>,
}

impl<L: Lanes> Bounce<'_, L> {
    /// The lanes that hit something, and the hits.
    #[inline(always)]
    pub fn intersect(&mut self, scene: &Scene, path: &Path<L>) -> (Mask<L>, RayHit<L>) {
        let interval = [RAY_EPSILON.into(), FAR.into()];
        let ray = Ray::new(path.origin, path.direction, interval, path.time);
        self.rays = self.rays + 1.0;
        scene.intersect(self.active, ray, self.traversals[0])
    }

    /// The lanes of `mask` that see a light from the path's origin.
    #[inline(always)]
    pub fn is_lit(
        &mut self,
        scene: &Scene,
        mask: Mask<L>,
        path: &Path<L>,
        direction: Vector<L>,
        distance: Float<L>,
    ) -> Mask<L> {
        if !mask.any() {
            return mask;
        }
        let ray = Ray::new(path.origin, direction, [RAY_EPSILON.into(), distance], path.time);
        self.rays = self.rays + mask.select(1.0, 0.0);
        scene.is_clear(mask, ray, self.traversals[1])
    }

    /// Queues the lanes of `mask` for the next bounce. A path forks if this is called twice.
    #[inline(always)]
    pub fn go_on(&mut self, mask: Mask<L>, path: &Path<L>) {
        self.next.push(mask, path);
    }
}
