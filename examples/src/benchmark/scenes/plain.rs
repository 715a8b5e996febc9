//! The scenes whose work is all in traversal.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles, uvec2, vec2, vec3};
use optix_client::{Material, Result};

use super::outdoors::{self, Look, Outdoors, Shape, Spots, ornament};
use super::{Scene, Shot, opaque_material};
use crate::benchmark::embree::Traversal::{Apart, Together};
use crate::benchmark::lanes::{Lanes, Vector};
use crate::common::{Mesh, Random, Session};

/// The colour of the object's tint.
struct Plain;

impl Look for Plain {
    fn material(&self, session: &Session) -> Result<Material> {
        opaque_material(session, outdoors::PTX, "hit_plain")
    }

    #[inline(always)]
    fn albedo<'a, L: Lanes>(
        _: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>,
        _: Vector<L>,
    ) -> Vector<L> {
        1.0.into()
    }
}

/// A ribbed knot of 680,000 triangles in a valley of 320,000.
pub fn knot_in_valley() -> Mesh {
    let mut mesh = Mesh::terrain(400, 20.0, |at| {
        let ripples = |frequency: f32| (frequency * at).map(f32::sin).element_product() / frequency;
        0.02 * at.length_squared() + 0.6 * (ripples(1.3) + ripples(3.7) + ripples(9.1))
    });
    let knot = Mesh::knot(uvec2(4250, 80), vec2(3.0, 7.0), |at| {
        0.085 + 0.012 * (TAU * (240.0 * at.x + 3.0 * at.y)).sin()
    });
    mesh.append(
        &knot,
        Affine3A::from_translation(1.6 * Vec3::Y) * Affine3A::from_scale(Vec3::splat(3.0)),
    );
    mesh
}

pub fn mesh() -> (Shot, Box<dyn Scene>) {
    let mut scene = Outdoors::new(0, 1.0);
    let shape = scene.shape(knot_in_valley(), Plain);
    scene.object(shape, vec3(0.8, 0.72, 0.6));
    (Shot::new(vec3(3.0, 6.0, 6.5), Vec3::Y, 2, 5), Box::new(scene))
}

/// Direct light only, with two shadow rays for each hit.
pub fn field() -> (Shot, Box<dyn Scene>) {
    let mut scene = Outdoors::new(2, 1.0);
    let ground = scene.shape(Mesh::square(204.0), Plain);
    let shapes: Vec<_> = (0..7).map(|variant| scene.shape(ornament(variant, 20), Plain)).collect();
    scene.plant(ground, &shapes, 100);
    let shot = Shot::new(vec3(-45.0, 16.0, 80.0), vec3(-25.0, 0.0, 46.0), 2, 1);
    (shot.traced(Together, Together, Together), Box::new(scene))
}

/// Each level is twelve copies of the level below, at the corners of an icosahedron.
pub fn nested() -> (Shot, Box<dyn Scene>) {
    const GOLDEN_RATIO: f32 = 1.618_034;
    let corners = [1.0, -1.0]
        .into_iter()
        .flat_map(|a| [GOLDEN_RATIO, -GOLDEN_RATIO].map(|b| vec3(0.0, a, b).normalize()))
        .flat_map(|corner| [corner, corner.yzx(), corner.zxy()]);
    let mut random = Random::new(0, 0);
    let mut scene = Outdoors::new(1, 0.7);
    let shape = scene.shape(ornament(0, 10), Plain);
    let mut level = scene.object(shape, vec3(0.85, 0.6, 0.4));
    for _ in 0..4 {
        let place = |corner: Vec3| {
            let turn = Quat::from_scaled_axis(random.point(-2.0..2.0));
            (
                Affine3A::from_scale_rotation_translation(Vec3::splat(0.38), turn, 0.65 * corner),
                level,
            )
        };
        level = scene.group(corners.clone().map(place).collect());
    }
    let shot = Shot::new(vec3(0.7, 0.8, 1.9), Vec3::ZERO, 1, 3);
    (shot.traced(Together, Together, Apart), Box::new(scene))
}
