//! Turns a scene into an OptiX graph and the tables of `scene.h`.

use std::collections::HashMap;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};
use optix_client::{Filter, Format, GeometryInstance, Node, ReadMode, Scope};

use super::environment::Environment;
use super::lights::Lights;
use super::scene::{Input, Material, Opacity, Part, Pattern, Scattering, Scene, Texture};
use crate::common::{RADIANCE_RAY, SHADOW_RAY, Session};

const PATH_TRACER: &str = ptx!("renderer/path_tracer");
const PATTERNS: &str = ptx!("renderer/patterns");
const SCATTERING: &str = ptx!("renderer/scattering");

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct InputRecord {
    value: Vec4,
    pattern: i32,
    texture: i32,
    frequency: f32,
    texcoord_set: u32,
    matrix: [f32; 4],
    offset: Vec2,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialRecord {
    colour: InputRecord,
    finish: InputRecord,
    emission: InputRecord,
    normal_map: InputRecord,
    respond: i32,
    scatter: i32,
    refractive_index: f32,
    alpha_cutoff: f32,
    light_density: f32,
    padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PartRecord {
    triangles: i32,
    positions: i32,
    normals: i32,
    texcoords: i32,
    second_texcoords: i32,
    colours: i32,
    material: u32,
}

pub fn upload(session: &Session, scene: &Scene, environment: &Environment) -> Result<()> {
    let program = |name| session.shared_program(PATH_TRACER, name);
    session.set_ray_generation_program(0, program("trace_paths")?)?;
    session.set_miss_program(RADIANCE_RAY, program("reach_environment")?)?;
    session.set_max_trace_depth(2)?;

    let lights = Lights::of(scene)?;
    lights.upload(session, environment)?;
    session.set("punctual_lights", session.input_buffer(Format::USER, &scene.punctual_lights)?)?;

    let solid = session.material()?;
    solid.set_closest_hit_program(RADIANCE_RAY, program("shade")?)?;
    solid.set_any_hit_program(SHADOW_RAY, program("cast_shadow")?)?;
    let holed = session.material()?;
    holed.set_closest_hit_program(RADIANCE_RAY, program("shade")?)?;
    holed.set_any_hit_program(RADIANCE_RAY, program("cut_out")?)?;
    holed.set_any_hit_program(SHADOW_RAY, program("cast_cut_out_shadow")?)?;

    let (samplers, parts) = Default::default();
    let mut uploader = Uploader { session, scene, solid, holed, samplers, parts };
    let materials = scene
        .materials
        .iter()
        .enumerate()
        .map(|(index, material)| uploader.material(material, lights.density(index)));
    let materials = materials.collect::<Result<Vec<_>>>()?;
    let models =
        scene.models.iter().map(|parts| uploader.model(parts)).collect::<Result<Vec<_>>>()?;
    session.set("materials", session.input_buffer(Format::USER, &materials)?)?;
    session.set("parts", session.input_buffer(Format::USER, &uploader.parts)?)?;
    let placed =
        scene.instances.iter().map(|it| session.place(&it.world_from_model, models[it.model]));
    Ok(session.set("top_object", session.arrange(placed)?)?)
}

struct Uploader<'a> {
    session: &'a Session,
    scene: &'a Scene,
    solid: optix_client::Material,
    holed: optix_client::Material,
    samplers: HashMap<Texture, i32>,
    parts: Vec<PartRecord>,
}

impl Uploader<'_> {
    fn model(&mut self, parts: &[Part]) -> Result<Node> {
        let instances = parts.iter().map(|part| self.part(part)).collect::<Result<Vec<_>>>()?;
        Ok(self.session.gather(&instances, self.session.new_acceleration()?)?.into())
    }

    fn part(&mut self, part: &Part) -> Result<GeometryInstance> {
        let Part { mesh, second_texcoords, colours, material } = part;
        let session = self.session;
        let positions = session.input_buffer(Format::FLOAT3, &mesh.positions)?;
        let triangles = session.input_buffer(Format::UNSIGNED_INT3, &mesh.triangles)?;
        let geometry = session.triangles(positions, Some(triangles))?;
        let is_solid = self.scene.materials[*material].opacity == Opacity::Solid;
        let instance = session
            .triangle_instance(geometry, &[if is_solid { self.solid } else { self.holed }])?;
        instance.set("part_index", self.parts.len() as u32)?;
        self.parts.push(PartRecord {
            triangles: triangles.id()?,
            positions: positions.id()?,
            normals: session.input_buffer(Format::FLOAT3, &mesh.normals)?.id()?,
            texcoords: session.input_buffer(Format::FLOAT2, &mesh.texcoords)?.id()?,
            second_texcoords: self.upload_attribute(Format::FLOAT2, second_texcoords)?,
            colours: self.upload_attribute(Format::FLOAT4, colours)?,
            material: *material as u32,
        });
        Ok(instance)
    }

    /// Returns the id of a buffer of `values`, or the null id if there are none.
    fn upload_attribute<T: Pod>(&self, format: Format, values: &[T]) -> Result<i32> {
        Ok(if values.is_empty() { 0 } else { self.session.input_buffer(format, values)?.id()? })
    }

    fn material(&mut self, material: &Material, light_density: f32) -> Result<MaterialRecord> {
        let id = |name| self.session.shared_program(SCATTERING, name)?.id();
        let (respond, scatter, refractive_index) = match material.scattering {
            Scattering::Matte => (id("respond_matte")?, id("scatter_matte")?, 1.0),
            Scattering::Glossy => (id("respond_glossy")?, id("scatter_glossy")?, 1.0),
            Scattering::Glass { refractive_index } => (0, id("scatter_glass")?, refractive_index),
        };
        Ok(MaterialRecord {
            colour: self.input(material.colour)?,
            finish: self.input(material.finish)?,
            emission: self.input(material.emission)?,
            normal_map: self.input(material.normal_map)?,
            respond,
            scatter,
            refractive_index,
            alpha_cutoff: match material.opacity {
                Opacity::Solid => 0.0,
                Opacity::CutOut(cutoff) => cutoff.max(0.0),
                Opacity::Blended => -1.0,
            },
            light_density,
            padding: [0; 3],
        })
    }

    fn input(&mut self, input: Input) -> Result<InputRecord> {
        let Input { value, pattern, texcoord_set, texcoord_transform } = input;
        let id = |name| self.session.shared_program(PATTERNS, name)?.id();
        let constant = InputRecord {
            value,
            texcoord_set,
            matrix: texcoord_transform.matrix2.to_cols_array(),
            offset: texcoord_transform.translation,
            ..InputRecord::default()
        };
        Ok(match pattern {
            None => constant,
            Some(Pattern::Checker { frequency }) => {
                InputRecord { pattern: id("checker")?, frequency, ..constant }
            }
            Some(Pattern::Image(texture)) => {
                InputRecord { pattern: id("image")?, texture: self.sampler(texture)?, ..constant }
            }
        })
    }

    fn sampler(&mut self, texture: Texture) -> Result<i32> {
        if let Some(id) = self.samplers.get(&texture) {
            return Ok(*id);
        }
        let image = &self.scene.images[texture.image];
        let sampler = self.session.texture(Format::UNSIGNED_BYTE4, image.dimensions(), image)?;
        sampler.set_filters(texture.filter, texture.filter, Filter::NONE)?;
        sampler.set_wrap_mode(0, texture.wrap[0])?;
        sampler.set_wrap_mode(1, texture.wrap[1])?;
        if texture.is_srgb {
            sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT_SRGB)?;
        }
        Ok(*self.samplers.entry(texture).or_insert(sampler.id()?))
    }
}
