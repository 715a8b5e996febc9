//! Converts materials and their textures.

use std::collections::HashMap;

use glam::{Affine2, Vec3, Vec4};
use gltf::json::extensions::texture::TextureTransform;
use gltf::material::{AlphaMode, NormalTexture};
use gltf::texture::{Info, MagFilter, WrappingMode};
use optix_client::{Filter, Wrap};
use serde::Deserialize;

use super::buffers::Buffers;
use crate::renderer::scene::{Input, Material, Opacity, Pattern, Scattering, Scene, Texture};

const MAX_TEXCOORD_SETS: usize = 2;

#[derive(Clone)]
pub struct ConvertedMaterial {
    /// In the scene.
    pub index: usize,
    /// The `n` of each `TEXCOORD_n` that it uses. `Input::texcoord_set` indexes this list.
    pub texcoord_sets: Vec<u32>,
}

/// A texture with its coordinates, after `KHR_texture_transform`.
struct TextureBinding<'a> {
    texture: gltf::Texture<'a>,
    texcoord_set: u32,
    transform: Affine2,
}

impl<'a> From<Info<'a>> for TextureBinding<'a> {
    fn from(info: Info<'a>) -> Self {
        let extension = info.texture_transform();
        Self {
            texture: info.texture(),
            texcoord_set: extension
                .as_ref()
                .and_then(|extension| extension.tex_coord())
                .unwrap_or(info.tex_coord()),
            transform: extension.map_or(Affine2::IDENTITY, |extension| {
                compose_transform(extension.scale(), extension.rotation(), extension.offset())
            }),
        }
    }
}

impl<'a> From<NormalTexture<'a>> for TextureBinding<'a> {
    fn from(info: NormalTexture<'a>) -> Self {
        // The crate has no accessor for the extension on a normal texture.
        let json = info.extension_value("KHR_texture_transform");
        let extension =
            json.and_then(|json| TextureTransform::deserialize(json).ok()).unwrap_or_default();
        Self {
            texture: info.texture(),
            texcoord_set: extension.tex_coord.unwrap_or(info.tex_coord()),
            transform: compose_transform(
                extension.scale.0,
                extension.rotation.0,
                extension.offset.0,
            ),
        }
    }
}

fn compose_transform(scale: [f32; 2], rotation: f32, offset: [f32; 2]) -> Affine2 {
    Affine2::from_scale_angle_translation(scale.into(), -rotation, offset.into())
}

/// Converts each material and image once, on first use.
pub struct MaterialConverter<'a> {
    buffers: &'a Buffers<'a>,
    /// From the file's index to the scene's; `None` for an image that cannot be read.
    images: HashMap<usize, Option<usize>>,
    materials: HashMap<Option<usize>, ConvertedMaterial>,
}

impl<'a> MaterialConverter<'a> {
    pub fn new(buffers: &'a Buffers<'a>) -> Self {
        Self { buffers, images: HashMap::new(), materials: HashMap::new() }
    }

    pub fn add_material(
        &mut self,
        source: &gltf::Material,
        scene: &mut Scene,
    ) -> ConvertedMaterial {
        if let Some(converted) = self.materials.get(&source.index()) {
            return converted.clone();
        }
        if source.occlusion_texture().is_some() {
            scene.add_warning("occlusion textures are ignored; the path tracer computes occlusion");
        }
        let scattering = convert_scattering(source, scene);
        let pbr = source.pbr_metallic_roughness();
        let (colour, colour_map, roughness, metallic, finish_map) =
            match source.pbr_specular_glossiness() {
                // An approximation as a dielectric, so the extension is reported as unsupported.
                Some(model) => (
                    model.diffuse_factor(),
                    model.diffuse_texture(),
                    1.0 - model.glossiness_factor(),
                    0.0,
                    None,
                ),
                None => (
                    pbr.base_color_factor(),
                    pbr.base_color_texture(),
                    pbr.roughness_factor(),
                    pbr.metallic_factor(),
                    pbr.metallic_roughness_texture(),
                ),
            };
        let emission =
            Vec3::from(source.emissive_factor()) * source.emissive_strength().unwrap_or(1.0);
        let normal_scale = source.normal_texture().map_or(1.0, |texture| texture.scale());

        let mut texcoord_sets = Vec::new();
        let mut create_input = |value: Vec4, binding: Option<TextureBinding>, is_srgb| {
            let input = binding
                .and_then(|binding| self.bind_texture(binding, is_srgb, &mut texcoord_sets, scene));
            input.map_or(value.into(), |input| Input { value, ..input })
        };
        let mut material = Material {
            scattering,
            colour: create_input(colour.into(), colour_map.map(Into::into), true),
            finish: create_input(
                Vec4::new(0.0, roughness, metallic, 0.0),
                finish_map.map(Into::into),
                false,
            ),
            emission: create_input(
                emission.extend(0.0),
                source.emissive_texture().map(Into::into),
                true,
            ),
            normal_map: create_input(
                Vec4::new(normal_scale, normal_scale, 1.0, 0.0),
                source.normal_texture().map(Into::into),
                false,
            ),
            opacity: match source.alpha_mode() {
                AlphaMode::Opaque => Opacity::Solid,
                AlphaMode::Mask => Opacity::CutOut(source.alpha_cutoff().unwrap_or(0.5)),
                AlphaMode::Blend => Opacity::Blended,
            },
        };
        // With an unusable emissive texture, the whole surface would emit.
        if source.emissive_texture().is_some() && material.emission.pattern.is_none() {
            material.emission.value = Vec4::ZERO;
        }
        let converted = ConvertedMaterial { index: scene.add_material(material), texcoord_sets };
        self.materials.insert(source.index(), converted.clone());
        converted
    }

    /// Adds the binding's set to `texcoord_sets`. Returns `None` if the texture is unusable.
    fn bind_texture(
        &mut self,
        binding: TextureBinding,
        is_srgb: bool,
        texcoord_sets: &mut Vec<u32>,
        scene: &mut Scene,
    ) -> Option<Input> {
        let image = self.load_image(&binding.texture, scene)?;
        let slot = texcoord_sets
            .iter()
            .position(|set| *set == binding.texcoord_set)
            .unwrap_or(texcoord_sets.len());
        if slot == MAX_TEXCOORD_SETS {
            scene.add_warning(format!("a material can use {MAX_TEXCOORD_SETS} texture coordinate sets; textures with a further set are ignored"));
            return None;
        }
        if slot == texcoord_sets.len() {
            texcoord_sets.push(binding.texcoord_set);
        }
        let sampler = binding.texture.sampler();
        let wrap = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::CLAMP_TO_EDGE,
            WrappingMode::MirroredRepeat => Wrap::MIRROR,
            WrappingMode::Repeat => Wrap::REPEAT,
        });
        let is_nearest = sampler.mag_filter() == Some(MagFilter::Nearest);
        let filter = if is_nearest { Filter::NEAREST } else { Filter::LINEAR };
        Some(Input {
            value: Vec4::ONE,
            pattern: Some(Pattern::Image(Texture { image, is_srgb, wrap, filter })),
            texcoord_set: slot as u32,
            texcoord_transform: binding.transform,
        })
    }

    fn load_image(&mut self, texture: &gltf::Texture, scene: &mut Scene) -> Option<usize> {
        let Some(source) = texture.source() else {
            // An unsupported extension has its own warning.
            if texture.extensions().is_none_or(|extensions| extensions.is_empty()) {
                scene.add_warning(format!(
                    "texture {} is ignored: it has no source",
                    texture.index()
                ));
            }
            return None;
        };
        *self.images.entry(source.index()).or_insert_with(|| {
            match self.buffers.decode_image(&source) {
                Ok(image) => Some(scene.add_image(image.into_rgba8())),
                Err(error) => {
                    scene.add_warning(format!("image {} is ignored: {error:#}", source.index()));
                    None
                }
            }
        })
    }
}

fn convert_scattering(source: &gltf::Material, scene: &mut Scene) -> Scattering {
    let Some(transmission) = source.transmission() else { return Scattering::Glossy };
    let factor = transmission.transmission_factor();
    let is_uniform = factor >= 1.0 && transmission.transmission_texture().is_none();
    if factor > 0.0 && !(is_uniform && source.pbr_metallic_roughness().roughness_factor() == 0.0) {
        scene.add_warning("partial, textured and rough transmission is rendered as smooth glass above a factor of 0.5, otherwise as opaque");
    }
    if factor > 0.5 {
        Scattering::Glass { refractive_index: source.ior().unwrap_or(1.5).max(1.0) }
    } else {
        Scattering::Glossy
    }
}
