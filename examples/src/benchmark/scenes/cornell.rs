//! A box of parallelograms under an area light; `cornell.cu` has the programs.

use std::f32::consts::PI;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec3A, vec3};
use optix_client::{Scope, UserData};

use super::{Scene, Shot, opaque_material, use_path_tracer};
use crate::benchmark::embree::{self, Embree, Primitive, Ray, SceneBuilder};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector, gather};
use crate::benchmark::port::{Bounce, Path, Port, RAY_EPSILON, Shading};
use crate::common::Session;

const PTX: &str = ptx!("benchmark/cornell");

const FIRST_ROULETTE_DEPTH: u32 = 2;

/// The quad that emits.
const LIGHT: u32 = 0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Light {
    corner: Vec3,
    edge_u: Vec3,
    edge_v: Vec3,
    normal: Vec3,
    emission: Vec3,
    area: f32,
}

struct Quad {
    normal: Vec3,
    corner: Vec3,
    /// The edges, which meet at a right angle, each divided by its squared length.
    axes: [Vec3; 2],
    plane_offset: f32,
    /// The light has none.
    albedo: Option<Vec3>,
}

impl Quad {
    fn new(corner: Vec3, edge_u: Vec3, edge_v: Vec3, albedo: Option<Vec3>) -> Self {
        let normal = edge_u.cross(edge_v).normalize();
        Self {
            normal,
            corner,
            axes: [edge_u, edge_v].map(|edge| edge / edge.length_squared()),
            plane_offset: normal.dot(corner),
            albedo,
        }
    }
}

struct Cornell {
    quads: Vec<Quad>,
    light: Light,
}

pub fn create() -> (Shot, Box<dyn Scene>) {
    let [white, red, green] =
        [Vec3::splat(0.75), vec3(0.7, 0.08, 0.06), vec3(0.1, 0.6, 0.12)].map(Some);
    let (corner, edge_u, edge_v) = (vec3(2.2, 3.99, 1.5), 1.1 * Vec3::X, Vec3::Z);
    let (emission, area) = (vec3(24.0, 20.0, 14.0), edge_u.cross(edge_v).length());
    let light = Light { corner, edge_u, edge_v, normal: Vec3::NEG_Y, emission, area };

    let (x, y, z) = (5.5 * Vec3::X, 4.0 * Vec3::Y, 4.5 * Vec3::Z);
    let mut quads = vec![
        Quad::new(corner, edge_u, edge_v, None),
        Quad::new(Vec3::ZERO, x, z, white),
        Quad::new(y, x, z, white),
        Quad::new(Vec3::ZERO, x, y, white),
        Quad::new(Vec3::ZERO, y, z, red),
        Quad::new(x, y, z, green),
    ];
    for (corner, turn, height) in
        [(vec3(0.9, 0.0, 1.0), 0.3, 2.6), (vec3(3.2, 0.0, 1.9), -0.3, 1.3)]
    {
        let [x, z] = [Vec3::X, Vec3::Z].map(|axis| Quat::from_rotation_y(turn) * axis * 1.3);
        let y = height * Vec3::Y;
        let faces = [(y, x, z), (Vec3::ZERO, x, y), (z, x, y), (Vec3::ZERO, z, y), (x, z, y)];
        quads.extend(faces.map(|(offset, u, v)| Quad::new(corner + offset, u, v, white)));
    }
    let shot = Shot::new(vec3(2.75, 2.0, 9.9), vec3(2.75, 2.0, 0.0), 2, 8);
    (shot, Box::new(Cornell { quads, light }))
}

impl Scene for Cornell {
    fn upload(&self, session: &Session) -> optix_client::Result {
        use_path_tracer(session, 0.0)?;
        session.set("light", UserData(self.light))?;
        let bounds = session.program(PTX, "bound_quad")?;
        let intersection = session.program(PTX, "intersect_quad")?;
        let wall = opaque_material(session, PTX, "hit_wall")?;
        let light = opaque_material(session, PTX, "hit_light")?;
        let mut instances = Vec::new();
        for quad in &self.quads {
            let geometry = session.geometry(1, bounds, intersection)?;
            geometry.set("plane", quad.normal.extend(quad.plane_offset).to_array())?;
            geometry.set("corner", quad.corner.to_array())?;
            geometry.set("axis_u", quad.axes[0].to_array())?;
            geometry.set("axis_v", quad.axes[1].to_array())?;
            let instance = session.instance(geometry, &[quad.albedo.map_or(light, |_| wall)])?;
            instance.set("albedo", quad.albedo.unwrap_or_default().to_array())?;
            instances.push(instance);
        }
        session.set("top_object", session.gather(&instances, session.new_acceleration()?)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let scene = SceneBuilder::new(embree).primitives(&self.quads).build()?;
        Ok(Box::new(CornellPort { scene, data: self }))
    }
}

impl Primitive for Quad {
    fn bounds(&self) -> [Vec3A; 2] {
        let [u, v] = self.axes.map(|axis| axis / axis.length_squared());
        [Vec3::min, Vec3::max]
            .map(|end| (self.corner + end(u, Vec3::ZERO) + end(v, Vec3::ZERO)).into())
    }

    #[inline(always)]
    fn intersect<L: Lanes>(&self, mask: Mask<L>, ray: &Ray<L>) -> Option<(Mask<L>, Float<L>)> {
        let t = (self.plane_offset - ray.origin.dot(self.normal)) / ray.direction.dot(self.normal);
        let mask = (mask & t.gt(ray.near) & t.lt(ray.far)).if_any()?;
        let offset = ray.direction.mul_add(t, ray.origin - self.corner);
        let (u, v) = (offset.dot(self.axes[0]), offset.dot(self.axes[1]));
        Some(((mask & u.min(v).ge(0.0) & u.max(v).le(1.0)).if_any()?, t))
    }
}

struct CornellPort<'a> {
    scene: embree::Scene<'a>,
    data: &'a Cornell,
}

impl CornellPort<'_> {
    #[inline(always)]
    fn direct_light<L: Lanes>(
        &self,
        bounce: &mut Bounce<L>,
        mask: Mask<L>,
        path: &mut Path<L>,
        normal: Vector<L>,
    ) -> Vector<L> {
        let light = &self.data.light;
        let (u, v) = (path.random.uniform(), path.random.uniform());
        let along_u = Vector::from(light.edge_u).mul_add(u, light.corner);
        let offset = Vector::from(light.edge_v).mul_add(v, along_u) - path.origin;
        let distance = offset.length();
        let nearness = distance.recip();
        let to_light = offset * nearness;
        let (cosine, light_cosine) = (normal.dot(to_light), to_light.dot(-light.normal));
        let faces_light = mask & cosine.min(light_cosine).gt(0.0);
        let lit = bounce.is_lit(&self.scene, faces_light, path, to_light, distance - RAY_EPSILON);
        let weight = cosine * light_cosine * nearness * nearness * (light.area / PI);
        (path.throughput * light.emission * weight).only(lit)
    }
}

impl Shading for CornellPort<'_> {
    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
        let (found, query) = bounce.intersect(&self.scene, &path);
        let on_light = found & query.hit.primitive.equals(LIGHT);
        // Later hits are counted by the shadow rays.
        let emission = if bounce.depth == 0 { self.data.light.emission } else { Vec3::ZERO };
        let emitted = Vector::from(emission).only(on_light);
        let Some(mut on_wall) = (found & !on_light).if_any() else { return emitted };
        let [normal, albedo] = gather!(on_wall, |lane| {
            let quad = &self.data.quads[query.hit.primitive.index(lane)];
            [quad.normal.extend(0.0), quad.albedo.unwrap_or_default().extend(0.0)]
        });
        let (normal, albedo) = (Vector::from(normal).facing(path.direction), Vector::from(albedo));
        path.origin = query.ray.end();
        path.throughput = path.throughput * albedo;
        let radiance = emitted + self.direct_light(bounce, on_wall, &mut path, normal);
        if bounce.depth >= FIRST_ROULETTE_DEPTH {
            let survival = albedo.max_element();
            on_wall = on_wall & path.random.uniform().lt(survival);
            path.throughput = path.throughput * survival.recip();
        }
        if !bounce.is_last && on_wall.any() {
            path.direction = path.cosine_direction(normal, 1.0);
            bounce.go_on(on_wall, &path);
        }
        radiance
    }
}
