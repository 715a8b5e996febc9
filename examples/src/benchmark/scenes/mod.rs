//! The scenes. Each is described once, then given to OptiX and to its Embree ports.

mod callables;
mod cornell;
mod daylight;
mod glass;
mod meshes;
mod motion;
mod outdoors;
mod plain;
mod spheres;
mod sunlit;
mod textured;
mod transport;

use anyhow::Result;
use glam::{UVec2, Vec3, Vec4};
use optix_client::{Material, Scope, UserData};

use super::embree::Embree;
use super::embree::Traversal::{self, Coherent, Together};
use super::port::{Port, Traversals};
use crate::common::{Camera, RADIANCE_RAY, SHADOW_RAY, Session};

const SUN_DIRECTION: Vec3 = Vec3::new(0.48, 0.64, 0.6);

#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub summary: &'static str,
    pub(super) create: fn() -> (Shot, Box<dyn Scene>),
}

pub const SCENES: &[Entry] = &[
    Entry {
        name: "cornell",
        summary: "a path-traced box of custom primitives",
        create: cornell::create,
    },
    Entry {
        name: "spheres",
        summary: "8,000 reflecting spheres with recursive traces",
        create: spheres::create,
    },
    Entry {
        name: "mesh",
        summary: "a million triangles with diffuse bounces",
        create: plain::mesh,
    },
    Entry {
        name: "instances",
        summary: "a field of 10,000 instanced meshes with shadow rays",
        create: plain::field,
    },
    Entry {
        name: "nested",
        summary: "20,736 meshes under four levels of instances",
        create: plain::nested,
    },
    Entry {
        name: "cutouts",
        summary: "a wood whose leaves are cut out by any-hit programs",
        create: textured::wood,
    },
    Entry {
        name: "textures",
        summary: "meshes with three layers of bindless textures",
        create: textured::gallery,
    },
    Entry {
        name: "callables",
        summary: "400 materials, each a bindless callable program",
        create: callables::create,
    },
    Entry {
        name: "tumbling",
        summary: "motion blur from 2,500 meshes under moving transforms",
        create: motion::tumbling,
    },
    Entry {
        name: "deforming",
        summary: "motion blur from 330,000 triangles with moving vertices",
        create: motion::deforming,
    },
    Entry {
        name: "sunlit",
        summary: "camera rays and hard shadows on a million triangles",
        create: sunlit::create,
    },
];

/// These show whether what was gained on the others carries over, so do not profile or tune the
/// library on them.
pub const HELD_OUT_SCENES: &[Entry] = &[
    Entry {
        name: "glass",
        summary: "held out: forking rays in glass whose triangles are custom primitives",
        create: glass::create,
    },
    Entry {
        name: "transport",
        summary: "held out: photons that bounce through a building and add into cells",
        create: transport::create,
    },
];

pub trait Scene {
    /// Makes the scene's programs and graph.
    fn upload(&self, session: &Session) -> optix_client::Result;

    /// Builds the scene's structures.
    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>>;
}

/// How a scene is looked at.
pub struct Shot {
    pub camera: Camera,
    pub size: UVec2,
    /// A power of two.
    pub samples: u32,
    /// The most surfaces that a path may meet.
    pub max_depth: u32,
    /// The grid that a simulation adds into, and whose picture it gives. A rendering has none.
    pub cells: UVec2,
    pub traversals: Traversals,
}

impl Shot {
    fn new(eye: Vec3, target: Vec3, samples: u32, max_depth: u32) -> Self {
        let size = super::FRAME_SIZE;
        let aspect = size.x as f32 / size.y as f32;
        let camera = Camera::looking(eye, target - eye, Vec3::Y, 40f32.to_radians(), aspect);
        let traversals = Traversals { camera: Coherent, first_shadows: Together, later: Together };
        Self { camera, size, samples, max_depth, cells: UVec2::ZERO, traversals }
    }

    fn traced(self, camera: Traversal, first_shadows: Traversal, later: Traversal) -> Self {
        Self { traversals: Traversals { camera, first_shadows, later }, ..self }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.element_product() as usize
    }

    /// Stretches the cells, if there are any, over the film. Its numbers of rays stay.
    pub fn develop(&self, cells: &[Vec4], film: &mut [Vec4]) {
        let exposure = 0.5 * cells.len() as f32 / film.len() as f32;
        for (index, pixel) in (0..).zip(film) {
            let at = UVec2::new(index % self.size.x, index / self.size.x) * self.cells / self.size;
            if let Some(cell) = cells.get((at.y * self.cells.x + at.x) as usize) {
                *pixel = (exposure * cell).with_w(pixel.w);
            }
        }
    }

    pub fn upload(&self, session: &Session) -> optix_client::Result {
        session.set("camera", UserData(self.camera))?;
        session.set("sample_count", self.samples)?;
        session.set("max_depth", self.max_depth)?;
        session.set("sun_direction", SUN_DIRECTION.to_array())?;
        session.set_max_trace_depth(self.max_depth + 1)
    }
}

fn use_path_tracer(session: &Session, sky_brightness: f32) -> optix_client::Result {
    const PTX: &str = ptx!("benchmark/path");
    session.set("sky_brightness", sky_brightness)?;
    session.set_ray_generation_program(0, session.program(PTX, "trace_paths")?)?;
    session.set_miss_program(RADIANCE_RAY, session.program(PTX, "reach_sky")?)
}

/// A material whose any-hit program ends a shadow ray.
fn opaque_material(
    session: &Session,
    ptx: &'static str,
    closest_hit: &'static str,
) -> optix_client::Result<Material> {
    let cast_shadow = session.shared_program(ptx!("benchmark/shadow"), "cast_shadow")?;
    let material = session.material()?;
    material.set_closest_hit_program(RADIANCE_RAY, session.shared_program(ptx, closest_hit)?)?;
    material.set_any_hit_program(SHADOW_RAY, cast_shadow)?;
    Ok(material)
}
