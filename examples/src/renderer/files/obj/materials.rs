//! Converts MTL definitions to the renderer's materials.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bstr::{BStr, BString};
use glam::{Vec3, Vec4};

use super::library::{Definition, Libraries};
use super::statements::{split_first_word, split_words};
use super::texture_map::{TextureMap, parse_number};
use crate::renderer::files::paths::resolve_path;
use crate::renderer::files::read_image;
use crate::renderer::scene::{Input, Material, Opacity, Pattern, Scattering, Scene, Texture};

const DEFAULT_COLOUR: Vec3 = Vec3::splat(0.7);

pub struct MaterialConverter<'a> {
    libraries: &'a Libraries,
    scene: &'a mut Scene,
    /// `None` for a file that cannot be read.
    images: HashMap<PathBuf, Option<LoadedImage>>,
}

#[derive(Clone, Copy)]
struct LoadedImage {
    index: usize,
    has_transparency: bool,
}

impl<'a> MaterialConverter<'a> {
    pub fn new(libraries: &'a Libraries, scene: &'a mut Scene) -> Self {
        Self { libraries, scene, images: HashMap::new() }
    }

    /// Returns the material's index in the scene. An empty `name` selects the default material.
    pub fn add_material(&mut self, name: &BStr, has_vertex_colours: bool) -> Result<usize> {
        let default_colour = if has_vertex_colours { Vec3::ONE } else { DEFAULT_COLOUR };
        let material = if let Some(definition) = self.libraries.definitions.get(name) {
            self.convert_definition(definition, default_colour)
                .with_context(|| format!("material {name:?}"))?
        } else {
            if !name.is_empty() && !self.libraries.has_missing_file {
                self.scene.add_warning(format!(
                    "no library defines the material {name:?}, so it is grey"
                ));
            }
            Material::matte(default_colour)
        };
        Ok(self.scene.add_material(material))
    }

    fn convert_definition(
        &mut self,
        definition: &Definition,
        default_colour: Vec3,
    ) -> Result<Material> {
        let source = &definition.parsed;
        let colours = [source.diffuse, source.specular, source.emissive].into_iter().flatten();
        let scalars = [source.shininess, source.optical_density, source.dissolve];
        let mut numbers = colours.flatten().chain(scalars.into_iter().flatten());
        ensure!(numbers.all(f32::is_finite), "it has a number that is not finite");

        let colour_map = self.load_map(definition, "map_kd");
        let emission_map = self.load_map(definition, "map_ke");
        let has_transparency = colour_map.is_some_and(|(_, image)| image.has_transparency);
        let colour = apply_factor(colour_map, source.diffuse, default_colour);
        let mut material = convert_scattering(definition, colour)?;
        material.emission = apply_factor(emission_map, source.emissive, Vec3::ZERO);
        if has_transparency {
            material.opacity = Opacity::CutOut(0.5);
        }
        let is_glass = matches!(material.scattering, Scattering::Glass { .. });
        let opacity = match source.dissolve {
            Some(opacity) => opacity,
            None => 1.0 - get_scalar(definition, "tr")?.unwrap_or(0.0),
        };
        if opacity < 1.0 && !is_glass {
            (material.colour.value.w, material.opacity) = (opacity, Opacity::Blended);
        }

        for (keyword, arguments) in &definition.statements {
            let is_uniform =
                |value| split_words(arguments).all(|word| parse_number(word) == Some(value));
            let needs_warning = match keyword.as_str() {
                "map_kd" | "map_ke" | "tr" | "pr" | "pm" => false,
                // Ambient terms approximate the indirect light that the path tracer computes.
                "ka" => false,
                // These only modify `Pc`, `aniso` and `refl`, which have their own warnings.
                "pcr" | "anisor" | "sharpness" => false,
                "tf" => is_glass && !is_uniform(1.0),
                // The alpha channel of `map_Kd` already applies.
                "map_d" => !has_transparency || definition.statements["map_kd"] != *arguments,
                _ => !is_uniform(0.0),
            };
            if needs_warning {
                self.scene.add_warning(format!("the MTL statement `{keyword}` is ignored"));
            }
        }
        Ok(material)
    }

    /// Returns `None` if the statement is absent, or, with a warning, if its image is unreadable.
    fn load_map(&mut self, definition: &Definition, keyword: &str) -> Option<(Input, LoadedImage)> {
        let map = TextureMap::parse(definition.statements.get(keyword)?);
        for option in map.ignored_options {
            self.scene.add_warning(format!("the texture option `{option}` is ignored"));
        }
        let image = self.load_image(resolve_path(&definition.directory, map.file_name))?;
        let texture = Texture { wrap: [map.wrap; 2], ..Texture::colours(image.index) };
        let pattern = Some(Pattern::Image(texture));
        Some((Input { pattern, texcoord_transform: map.transform, ..Vec4::ONE.into() }, image))
    }

    fn load_image(&mut self, path: PathBuf) -> Option<LoadedImage> {
        *self.images.entry(path).or_insert_with_key(|path| match read_image(path) {
            Ok(image) => {
                let image = image.into_rgba8();
                let has_transparency = image.pixels().any(|texel| texel[3] < 128);
                Some(LoadedImage { index: self.scene.add_image(image), has_transparency })
            }
            Err(error) => {
                self.scene.add_warning(format!("texture {} is ignored: {error}", path.display()));
                None
            }
        })
    }
}

/// Multiplies `map` by `factor`. Maya writes a factor of zero beside a map, and means the map alone.
fn apply_factor(
    map: Option<(Input, LoadedImage)>,
    factor: Option<[f32; 3]>,
    default: Vec3,
) -> Input {
    match (map, factor.map(Vec3::from)) {
        (Some((input, _)), None | Some(Vec3::ZERO)) => input,
        (Some((input, _)), Some(factor)) => Input { value: factor.extend(1.0), ..input },
        (None, factor) => factor.unwrap_or(default).extend(1.0).into(),
    }
}

fn get_scalar(definition: &Definition, keyword: &str) -> Result<Option<f32>> {
    let parse_arguments = |arguments: &BString| {
        let word = split_first_word(arguments).0;
        parse_number(word).with_context(|| format!("`{keyword} {arguments}` needs a finite number"))
    };
    definition.statements.get(keyword).map(parse_arguments).transpose()
}

fn convert_scattering(definition: &Definition, colour: Input) -> Result<Material> {
    let source = &definition.parsed;
    let diffuse = colour.value.truncate();
    let specular = Vec3::from(source.specular.unwrap_or_default());
    let refractive_index = source.optical_density.unwrap_or(1.0);
    let (pbr_roughness, pbr_metallic) =
        (get_scalar(definition, "pr")?, get_scalar(definition, "pm")?);
    // The GGX lobe about as wide as the Phong lobe.
    let phong_roughness = (2.0 / (source.shininess.unwrap_or(0.0).max(0.0) + 2.0)).powf(0.25);
    let roughness = pbr_roughness.unwrap_or(phong_roughness);
    let material = match source.illumination_model.unwrap_or(2) {
        4 | 6 | 7 | 9 if refractive_index > 1.0 => Material {
            scattering: Scattering::Glass { refractive_index },
            ..Material::matte(Vec3::ONE)
        },
        _ if pbr_roughness.or(pbr_metallic).is_some() => {
            Material::glossy(diffuse, roughness, pbr_metallic.unwrap_or(0.0))
        }
        3 | 5 if specular.max_element() > diffuse.max_element() => {
            Material::glossy(specular, roughness, 1.0)
        }
        2.. if specular != Vec3::ZERO => Material::glossy(diffuse, roughness, 0.0),
        _ => Material::matte(diffuse),
    };
    Ok(Material { colour: Input { value: material.colour.value, ..colour }, ..material })
}
