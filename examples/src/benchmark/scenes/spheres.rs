//! Reflecting spheres, shaded recursively; `spheres.cu` has the programs.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3, Vec3A, Vec4, vec3};
use optix_client::{Format, Scope};

use super::{RADIANCE_RAY, SUN_DIRECTION, Scene, Shot, opaque_material};
use crate::benchmark::embree::Traversal::{Apart, Coherent, Together};
use crate::benchmark::embree::{self, Embree, Primitive, Ray, RayHit, SceneBuilder};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector, gather};
use crate::benchmark::port::{Bounce, FAR, Path, Port, Shading};
use crate::common::{Random, Session};

const PTX: &str = ptx!("benchmark/spheres");

/// Centre and radius.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Sphere(Vec4);

struct Spheres {
    spheres: Vec<Sphere>,
    /// Colour and reflectance.
    finishes: Vec<Vec4>,
}

pub fn create() -> (Shot, Box<dyn Scene>) {
    const CELLS: IVec3 = IVec3::new(40, 5, 40);
    let mut random = Random::new(0, 0);
    let one_to_a_cell = (0..CELLS.element_product()).map(|index| {
        let cell = IVec3::new(index, index / CELLS.x, index / (CELLS.x * CELLS.y)) % CELLS;
        let radius = random.between(0.2..0.48);
        let centre = (cell - CELLS / 2).as_vec3() + random.point(radius..1.0 - radius);
        let finish = random.point(0.1..1.0).extend(random.between(0.3..0.8));
        (Sphere(centre.extend(radius)), finish)
    });
    let (spheres, finishes) = one_to_a_cell.unzip();
    let shot = Shot::new(vec3(13.0, 12.0, 19.0), Vec3::splat(3.0), 2, 5);
    (shot.traced(Coherent, Together, Apart), Box::new(Spheres { spheres, finishes }))
}

impl Scene for Spheres {
    fn upload(&self, session: &Session) -> optix_client::Result {
        let program = |name| session.program(PTX, name);
        session.set_ray_generation_program(0, program("trace_pixel")?)?;
        session.set_miss_program(RADIANCE_RAY, program("reach_sky")?)?;
        let count = self.spheres.len() as u32;
        let geometry =
            session.geometry(count, program("bound_sphere")?, program("intersect_sphere")?)?;
        geometry.set("spheres", session.input_buffer(Format::FLOAT4, &self.spheres)?)?;
        let instance =
            session.instance(geometry, &[opaque_material(session, PTX, "hit_sphere")?])?;
        instance.set("finishes", session.input_buffer(Format::FLOAT4, &self.finishes)?)?;
        session.set("top_object", session.gather(&[instance], session.new_acceleration()?)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let scene = SceneBuilder::new(embree).primitives(&self.spheres).build()?;
        Ok(Box::new(SpheresPort { scene, data: self }))
    }
}

impl Primitive for Sphere {
    fn bounds(&self) -> [Vec3A; 2] {
        [-self.0.w, self.0.w].map(|offset| Vec3A::from_vec4(self.0) + offset)
    }

    #[inline(always)]
    fn intersect<L: Lanes>(&self, mask: Mask<L>, ray: &Ray<L>) -> Option<(Mask<L>, Float<L>)> {
        let to_centre = Vector::from(self.0.truncate()) - ray.origin;
        let nearest = to_centre.dot(ray.direction);
        let miss = ray.direction.mul_add(-nearest, to_centre);
        let squared_half_chord = self.0.w * self.0.w - miss.dot(miss);
        let mask = (mask & squared_half_chord.gt(0.0)).if_any()?;
        let t = nearest - squared_half_chord.sqrt();
        Some(((mask & t.ge(ray.near) & t.lt(ray.far)).if_any()?, t))
    }
}

struct SpheresPort<'a> {
    scene: embree::Scene<'a>,
    data: &'a Spheres,
}

impl Shading for SpheresPort<'_> {
    /// The recursion has one branch, so a port is free to make a loop of it.
    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
        let (found, RayHit { ray, hit }) = bounce.intersect(&self.scene, &path);
        let sky = path.skylight(found);
        if !found.any() {
            return sky;
        }
        let [centre, finish] = gather!(found, |lane| {
            let sphere = hit.primitive.index(lane);
            [self.data.spheres[sphere].0, self.data.finishes[sphere]]
        });
        let (colour, reflectance) = (Vector::from(finish), finish[3]);
        let normal = ray.direction.mul_add(ray.far, ray.origin - centre).normalize();
        (path.origin, path.direction) = (ray.end(), ray.direction.reflect(normal));

        let (sun, cosine) = (SUN_DIRECTION.into(), normal.dot(SUN_DIRECTION));
        let lit = bounce.is_lit(&self.scene, found & cosine.gt(0.0), &path, sun, FAR.into());
        let highlight = path.direction.dot(sun).max(0.0).squared_times(5);
        let sunlight = colour.mul_add(cosine * (1.0 - reflectance), highlight).only(lit);
        let radiance = path.throughput * colour.mul_add(0.1, sunlight);
        path.throughput = path.throughput * reflectance;
        bounce.go_on(found, &path);
        Vector::select(found, radiance, sky)
    }
}
