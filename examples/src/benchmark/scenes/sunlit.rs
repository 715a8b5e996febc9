//! Camera rays and hard shadows, where packets are at their best; `sunlit.cu` has the programs.

use anyhow::Result;
use glam::{Vec3, vec3};
use optix_client::Scope;

use super::meshes::upload_triangles;
use super::{SUN_DIRECTION, Scene, Shot, opaque_material, plain, use_path_tracer};
use crate::benchmark::embree::Traversal::{Coherent, Together};
use crate::benchmark::embree::{self, Embree, SceneBuilder};
use crate::benchmark::lanes::{Lanes, Vector, gather};
use crate::benchmark::port::{Bounce, FAR, Path, Port, RAY_EPSILON, Shading};
use crate::common::{Mesh, Session};

const TINT: Vec3 = vec3(0.8, 0.72, 0.6);
const AMBIENT: f32 = 0.15;

struct Sunlit(Mesh);

pub fn create() -> (Shot, Box<dyn Scene>) {
    let shot = Shot::new(vec3(3.0, 6.0, 6.5), Vec3::Y, 4, 1);
    (shot.traced(Coherent, Coherent, Together), Box::new(Sunlit(plain::knot_in_valley())))
}

impl Scene for Sunlit {
    fn upload(&self, session: &Session) -> optix_client::Result {
        use_path_tracer(session, 1.0)?;
        let material = opaque_material(session, ptx!("benchmark/sunlit"), "hit_sunlit")?;
        let instance =
            session.triangle_instance(upload_triangles(session, &self.0)?, &[material])?;
        instance.set("tint", TINT.to_array())?;
        session.set("top_object", session.gather(&[instance], session.new_acceleration()?)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let scene = SceneBuilder::new(embree).meshes([&self.0]).build()?;
        Ok(Box::new(SunlitPort { scene, mesh: &self.0 }))
    }
}

struct SunlitPort<'a> {
    scene: embree::Scene<'a>,
    mesh: &'a Mesh,
}

impl Shading for SunlitPort<'_> {
    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
        let (found, query) = bounce.intersect(&self.scene, &path);
        let sky = path.skylight(found);
        if !found.any() {
            return sky;
        }
        let [normal] = gather!(found, |lane| [self.mesh.normal_at(&query.hit, lane)]);
        let side = query.hit.normal.unit_facing(path.direction);
        let cosine = Vector::from(normal).unit_facing(-side).dot(SUN_DIRECTION);
        path.origin = side.mul_add(RAY_EPSILON, query.ray.end());
        let faces_sun = found & cosine.gt(0.0);
        let lit = bounce.is_lit(&self.scene, faces_sun, &path, SUN_DIRECTION.into(), FAR.into());
        Vector::select(found, Vector::from(TINT) * (lit.select(cosine, 0.0) + AMBIENT), sky)
    }
}
