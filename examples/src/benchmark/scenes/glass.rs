//! Glass on a checked floor, as an application of OptiX 5 renders it; `glass.cu` has the programs.
//! The ports use Embree's own triangles, as anyone who ported it would.

use anyhow::Result;
use glam::{Affine3A, Quat, Vec3, vec3};
use optix_client::Scope;

use super::meshes::upload_custom_triangles;
use super::outdoors::ornament;
use super::{RADIANCE_RAY, SUN_DIRECTION, Scene, Shot, opaque_material};
use crate::benchmark::embree::{self, Embree, SceneBuilder};
use crate::benchmark::lanes::{Lanes, Mask, Vector, gather};
use crate::benchmark::port::{Bounce, FAR, Path, Port, RAY_EPSILON, Shading};
use crate::common::{Mesh, Session};

const PTX: &str = ptx!("benchmark/glass");

const REFRACTIVE_INDEX: f32 = 1.5;
const HEAD_ON_REFLECTANCE: f32 = 0.04;
const LEAST_IMPORTANCE: f32 = 0.01;
const AMBIENT: f32 = 0.3;

/// The geometry that is not glass.
const FLOOR: u32 = 0;

struct Glass {
    /// Each with its extinction.
    meshes: Vec<(Mesh, Vec3)>,
}

pub fn create() -> (Shot, Box<dyn Scene>) {
    let extinctions = [vec3(0.2, 0.9, 1.8), vec3(1.2, 0.2, 0.8), vec3(1.8, 0.8, 0.1)];
    let pieces = (0..).zip(extinctions).map(|(variant, extinction)| {
        let mut mesh = Mesh::default();
        let place = vec3(2.1 * (variant as f32 - 1.0), 1.15, -0.4 * (variant % 2) as f32);
        let pose = Affine3A::from_rotation_translation(Quat::from_rotation_x(1.2), place);
        mesh.append(&ornament(variant, 32), pose);
        (mesh, extinction)
    });
    let meshes = [(Mesh::square(30.0), Vec3::ZERO)].into_iter().chain(pieces).collect();
    (Shot::new(vec3(1.8, 3.0, 5.4), vec3(0.3, 0.9, 0.0), 1, 10), Box::new(Glass { meshes }))
}

impl Scene for Glass {
    fn upload(&self, session: &Session) -> optix_client::Result {
        let program = |name| session.program(PTX, name);
        session.set_ray_generation_program(0, program("trace_pixel")?)?;
        session.set_miss_program(RADIANCE_RAY, program("reach_sky")?)?;
        let programs = [program("bound_triangle")?, program("intersect_triangle")?];
        let mut instances = Vec::new();
        for ((mesh, extinction), number) in self.meshes.iter().zip(0..) {
            let closest_hit = if number == FLOOR { "hit_floor" } else { "hit_glass" };
            let material = opaque_material(session, PTX, closest_hit)?;
            material.set("extinction", extinction.to_array())?;
            let geometry = upload_custom_triangles(session, mesh, programs)?;
            instances.push(session.instance(geometry, &[material])?);
        }
        session.set("top_object", session.gather(&instances, session.new_acceleration()?)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let scene = SceneBuilder::new(embree).meshes(self.meshes.iter().map(|(mesh, _)| mesh));
        Ok(Box::new(GlassPort { scene: scene.build()?, data: self }))
    }
}

struct GlassPort<'a> {
    scene: embree::Scene<'a>,
    data: &'a Glass,
}

impl Shading for GlassPort<'_> {
    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
        let (found, query) = bounce.intersect(&self.scene, &path);
        let sky = path.skylight(found);
        let on_floor = found & query.hit.geometry.equals(FLOOR);
        path.origin = query.ray.end();
        if !bounce.is_last && (found & !on_floor).any() {
            self.fork(bounce, found & !on_floor, path, &query);
        }
        if !on_floor.any() {
            return sky;
        }
        let lit = bounce.is_lit(&self.scene, on_floor, &path, SUN_DIRECTION.into(), FAR.into());
        let is_light = ((path.origin.x.floor() + path.origin.z.floor()) * 0.5).fract().gt(0.25);
        let colour = is_light.select(0.8, 0.3) * (lit.select(SUN_DIRECTION.y, 0.0) + AMBIENT);
        Vector::select(on_floor, path.throughput * colour, sky)
    }
}

impl GlassPort<'_> {
    /// Sends on the refracted and the reflected ray, where they matter.
    #[inline(always)]
    fn fork<L: Lanes>(
        &self,
        bounce: &mut Bounce<L>,
        mask: Mask<L>,
        mut path: Path<L>,
        embree::RayHit { ray, hit }: &embree::RayHit<L>,
    ) {
        let [normal, extinction] = gather!(mask, |lane| {
            let (mesh, extinction) = &self.data.meshes[hit.geometry.index(lane)];
            [mesh.normal_at(hit, lane), extinction.extend(0.0)]
        });
        let (position, incoming) = (path.origin, path.direction);
        let is_inside = hit.normal.dot(incoming).gt(0.0);
        let side = hit.normal.unit_facing(incoming);
        let normal = Vector::from(normal).unit_facing(-side);
        let Vector { x, y, z } = Vector::from(extinction) * is_inside.select(ray.far, 0.0);
        let importance = path.throughput * Vector::new(x.decay(), y.decay(), z.decay());

        let ratio = is_inside.select(REFRACTIVE_INDEX, 1.0 / REFRACTIVE_INDEX);
        let cosine = (-normal.dot(incoming)).max(0.0);
        let refracted_cosine = (1.0 - ratio * ratio * (1.0 - cosine * cosine)).max(0.0).sqrt();
        let grazing = 1.0 - is_inside.select(refracted_cosine, cosine);
        let reflectance = (grazing.squared_times(2) * grazing)
            .mul_add(1.0 - HEAD_ON_REFLECTANCE, HEAD_ON_REFLECTANCE);
        let refracted = normal.mul_add(ratio * cosine - refracted_cosine, incoming * ratio);
        for (share, offset, direction) in [
            (1.0 - reflectance, -RAY_EPSILON, refracted.normalize()),
            (reflectance, RAY_EPSILON, incoming.reflect(normal)),
        ] {
            (path.origin, path.direction) = (side.mul_add(offset, position), direction);
            path.throughput = importance * share;
            bounce.go_on(mask & path.throughput.max_element().gt(LEAST_IMPORTANCE), &path);
        }
    }
}
