//! A simulation: photons from a tube bounce through a building, and what each surface absorbs is
//! added into the cells of a floor plan. `transport.cu` has the programs.

use anyhow::Result;
use glam::{Affine3A, Quat, UVec2, Vec3, Vec3Swizzles, vec3};
use optix_client::Scope;

use super::meshes::upload_triangles;
use super::outdoors::ornament;
use super::{RADIANCE_RAY, Scene, Shot};
use crate::benchmark::embree::Traversal::Together;
use crate::benchmark::embree::{self, Embree, SceneBuilder};
use crate::benchmark::lanes::{Float, Lanes, Vector, gather};
use crate::benchmark::port::{Bounce, Path, Port, RAY_EPSILON, Shading};
use crate::common::{Mesh, Random, Session};

const PTX: &str = ptx!("benchmark/transport");

/// In metres, from the origin.
const BUILDING: Vec3 = vec3(24.0, 3.0, 18.0);
const CELLS_PER_METRE: f32 = 4.0;
const CELLS: UVec2 =
    UVec2::new((BUILDING.x * CELLS_PER_METRE) as u32, (BUILDING.z * CELLS_PER_METRE) as u32);
const TUBE: [Vec3; 2] = [vec3(1.0, 2.7, 9.0), vec3(23.0, 2.7, 9.0)];

struct Part {
    mesh: Mesh,
    /// In each of three bands.
    reflectance: Vec3,
    /// The share of reflections that are a mirror's.
    gloss: f32,
}

struct Building(Vec<Part>);

/// Eight furnished rooms, which open on a corridor.
pub fn create() -> (Shot, Box<dyn Scene>) {
    let panels = |panels: &[[Vec3; 3]]| {
        let mut mesh = Mesh::default();
        for [corner, u, v] in panels {
            let panel = Mesh::surface(UVec2::ONE, |at| corner + at.x * u + at.y * v);
            mesh.append(&panel, Affine3A::IDENTITY);
        }
        mesh
    };
    let [x, y, z] = Vec3::AXES.map(|axis| axis * BUILDING);
    let mut walls = vec![[y, x, z], [Vec3::ZERO, x, y], [z, x, y], [Vec3::ZERO, z, y], [x, z, y]];
    let (mut furniture, mut random) = (Mesh::default(), Random::new(0, 0));
    for room in 0..8 {
        let is_far = (room / 4) as f32;
        let corner = vec3(6.0 * (room % 4) as f32, 0.0, 11.0 * is_far);
        walls.push([corner.with_z(7.0 + 4.0 * is_far), 3.5 * Vec3::X, y]);
        walls.extend((room % 4 > 0).then_some([corner, 7.0 * Vec3::Z, y]));
        for variant in 0..8 {
            let place = (corner + random.point(0.8..5.2)).with_y(0.6);
            let turn = Quat::from_scaled_axis(random.point(-2.0..2.0));
            let pose = Affine3A::from_scale_rotation_translation(Vec3::splat(0.6), turn, place);
            furniture.append(&ornament(variant, 12), pose);
        }
    }
    let parts = vec![
        Part { mesh: panels(&walls), reflectance: vec3(0.92, 0.88, 0.8), gloss: 0.1 },
        Part { mesh: panels(&[[Vec3::ZERO, x, z]]), reflectance: vec3(0.7, 0.8, 0.85), gloss: 0.4 },
        Part { mesh: furniture, reflectance: vec3(0.3, 0.5, 0.6), gloss: 0.0 },
    ];
    let shot = Shot { cells: CELLS, ..Shot::new(Vec3::ZERO, Vec3::Z, 1, 30) };
    (shot.traced(Together, Together, Together), Box::new(Building(parts)))
}

impl Scene for Building {
    fn upload(&self, session: &Session) -> optix_client::Result {
        session.set_ray_generation_program(0, session.program(PTX, "emit_photons")?)?;
        session.set_miss_program(RADIANCE_RAY, session.program(PTX, "escape")?)?;
        session.set("tube_start", TUBE[0].to_array())?;
        session.set("tube_end", TUBE[1].to_array())?;
        session.set("cells_per_metre", CELLS_PER_METRE)?;
        let material = session.material()?;
        material.set_closest_hit_program(RADIANCE_RAY, session.program(PTX, "absorb")?)?;
        let mut instances = Vec::new();
        for Part { mesh, reflectance, gloss } in &self.0 {
            let instance =
                session.triangle_instance(upload_triangles(session, mesh)?, &[material])?;
            instance.set("reflectance", reflectance.to_array())?;
            instance.set("gloss", *gloss)?;
            instances.push(instance);
        }
        session.set("top_object", session.gather(&instances, session.new_acceleration()?)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let scene = SceneBuilder::new(embree).meshes(self.0.iter().map(|part| &part.mesh));
        Ok(Box::new(BuildingPort { scene: scene.build()?, parts: &self.0 }))
    }
}

struct BuildingPort<'a> {
    scene: embree::Scene<'a>,
    parts: &'a [Part],
}

impl Shading for BuildingPort<'_> {
    #[inline(always)]
    fn start<L: Lanes>(&self, _: &Shot, _: [Float<L>; 2], path: &mut Path<L>) {
        path.origin = Vector::from(TUBE[0]).lerp(TUBE[1].into(), path.random.uniform());
        let (z, turns) = (path.random.uniform().mul_add(2.0, -1.0), path.random.uniform());
        let radius = (1.0 - z * z).max(0.0).sqrt();
        path.direction =
            Vector::new((turns + 0.25).sin_turns() * radius, turns.sin_turns() * radius, z);
    }

    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, mut path: Path<L>) -> Vector<L> {
        let (found, query) = bounce.intersect(&self.scene, &path);
        if !found.any() {
            return 0.0.into();
        }
        let [finish] = gather!(found, |lane| {
            let part = &self.parts[query.hit.geometry.index(lane)];
            [part.reflectance.extend(part.gloss)]
        });
        let (reflectance, gloss) = (Vector::from(finish), finish[3]);
        let normal = query.hit.normal.unit_facing(path.direction);
        path.origin = normal.mul_add(RAY_EPSILON, query.ray.end());

        let last = (BUILDING * CELLS_PER_METRE).xz() - 1.0;
        let column = (path.origin.x * CELLS_PER_METRE).max(0.0).min(last.x).to_int();
        let row = (path.origin.z * CELLS_PER_METRE).max(0.0).min(last.y).to_int();
        let absorbed = path.throughput - path.throughput * reflectance;
        L::accumulate(found, absorbed.extend(0.0.into()), row * CELLS.x + column, bounce.cells);

        let survival = reflectance.max_element();
        let survives = found & path.random.uniform().lt(survival);
        if survives.any() {
            let is_mirrored = path.random.uniform().lt(gloss);
            let scattered = path.cosine_direction(normal, 1.0);
            path.direction = Vector::select(is_mirrored, path.direction.reflect(normal), scattered);
            path.throughput = path.throughput * reflectance * survival.recip();
            bounce.go_on(survives, &path);
        }
        0.0.into()
    }
}
