//! What the renderer draws, whichever kind of file it came from.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Affine3A, BVec3, Vec2, Vec3, Vec4};
use image::RgbaImage;
use optix_client::{Filter, Wrap};

use crate::common::{Camera, Mesh};

#[derive(Default)]
pub struct Scene {
    pub images: Vec<RgbaImage>,
    pub materials: Vec<Material>,
    /// Each is a list of parts.
    pub models: Vec<Vec<Part>>,
    pub instances: Vec<Instance>,
    pub view: Option<View>,
    pub punctual_lights: Vec<PunctualLight>,
    /// One message for each feature of the file that is not rendered.
    pub warnings: BTreeSet<String>,
}

/// A mesh with one material. A normal of zero stands for the triangle's own.
#[derive(Default)]
pub struct Part {
    pub mesh: Mesh,
    /// Texture coordinate set 1: one element per vertex, or none.
    pub second_texcoords: Vec<Vec2>,
    /// Linear RGBA factors of the material's colour: one per vertex, or none.
    pub colours: Vec<Vec4>,
    pub material: usize,
}

/// A point, spot or directional light in world space, laid out as in `lights.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PunctualLight {
    pub position: Vec3,
    pub direction: Vec3,
    /// Radiant intensity; irradiance for a directional light.
    pub intensity: Vec3,
    pub range: f32,
    /// The angular attenuation is `clamp(cosine * cone_scale + cone_offset, 0, 1)`, squared.
    pub cone_scale: f32,
    pub cone_offset: f32,
    pub is_directional: u32,
}

pub struct Instance {
    pub model: usize,
    /// One matrix, or several that are spread evenly over the time that the shutter is open.
    pub world_from_model: Vec<Affine3A>,
}

#[derive(Clone, Copy)]
pub struct View {
    pub eye: Vec3,
    pub forward: Vec3,
    pub up: Vec3,
    /// Vertical, in radians.
    pub field_of_view: f32,
}

#[derive(Clone, Copy)]
pub struct Material {
    pub scattering: Scattering,
    /// Opacity in w.
    pub colour: Input,
    /// Roughness in y, metallic in z.
    pub finish: Input,
    pub emission: Input,
    /// Its value scales the three axes.
    pub normal_map: Input,
    pub opacity: Opacity,
}

#[derive(Clone, Copy)]
pub enum Scattering {
    Matte,
    Glossy,
    Glass { refractive_index: f32 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Opacity {
    Solid,
    /// There are holes where the opacity is below this.
    CutOut(f32),
    Blended,
}

/// A value, times a pattern if there is one.
#[derive(Clone, Copy)]
pub struct Input {
    pub value: Vec4,
    pub pattern: Option<Pattern>,
    /// 0 or 1.
    pub texcoord_set: u32,
    pub texcoord_transform: Affine2,
}

#[derive(Clone, Copy)]
pub enum Pattern {
    Image(Texture),
    Checker { frequency: f32 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Texture {
    pub image: usize,
    pub is_srgb: bool,
    pub wrap: [Wrap; 2],
    pub filter: Filter,
}

impl Texture {
    pub fn colours(image: usize) -> Self {
        Self { image, is_srgb: true, wrap: [Wrap::REPEAT; 2], filter: Filter::LINEAR }
    }
}

impl From<Vec4> for Input {
    fn from(value: Vec4) -> Self {
        Self { value, pattern: None, texcoord_set: 0, texcoord_transform: Affine2::IDENTITY }
    }
}

impl Material {
    pub fn matte(colour: Vec3) -> Self {
        Self {
            scattering: Scattering::Matte,
            colour: colour.extend(1.0).into(),
            finish: Vec4::ZERO.into(),
            emission: Vec4::ZERO.into(),
            normal_map: Vec4::ONE.into(),
            opacity: Opacity::Solid,
        }
    }

    pub fn glossy(colour: Vec3, roughness: f32, metallic: f32) -> Self {
        let finish = Vec4::new(0.0, roughness, metallic, 0.0).into();
        Self { scattering: Scattering::Glossy, finish, ..Self::matte(colour) }
    }
}

impl View {
    pub const USUAL_FIELD: f32 = 35f32.to_radians();

    pub fn towards(eye: Vec3, target: Vec3, field_of_view: f32) -> Self {
        let forward = target - eye;
        let is_vertical = forward.x == 0.0 && forward.z == 0.0;
        Self { eye, forward, up: if is_vertical { Vec3::NEG_Z } else { Vec3::Y }, field_of_view }
    }

    pub fn camera(&self, aspect: f32) -> Result<Camera> {
        let camera = Camera::looking(self.eye, self.forward, self.up, self.field_of_view, aspect);
        ensure!(
            camera.eye.is_finite() && camera.right.is_finite(),
            "the camera at {} has no direction to look in",
            self.eye
        );
        Ok(camera)
    }
}

impl Scene {
    /// Records `message`, unless it is already recorded.
    pub fn add_warning(&mut self, message: impl Into<String>) {
        self.warnings.insert(message.into());
    }

    pub fn add_material(&mut self, material: Material) -> usize {
        self.materials.push(material);
        self.materials.len() - 1
    }

    pub fn add_image(&mut self, image: RgbaImage) -> usize {
        self.images.push(image);
        self.images.len() - 1
    }

    /// Adds a model, and an instance of it at each place.
    pub fn add_model(&mut self, parts: Vec<Part>, places: impl IntoIterator<Item = Vec<Affine3A>>) {
        let model = self.models.len();
        self.models.push(parts);
        let instance = |world_from_model| Instance { model, world_from_model };
        self.instances.extend(places.into_iter().map(instance));
    }

    /// A box around everything, as the shutter opens.
    pub fn bounds(&self) -> RangeInclusive<Vec3> {
        let model_bounds = |parts: &Vec<Part>| {
            enclose(parts.iter().flat_map(|part| part.mesh.positions.iter().copied()))
        };
        let models: Vec<_> = self.models.iter().map(model_bounds).collect();
        enclose(self.instances.iter().flat_map(|instance| {
            let (lower, upper) = models[instance.model].clone().into_inner();
            (0..8).map(move |corner| {
                let is_upper = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
                instance.world_from_model[0].transform_point3(Vec3::select(is_upper, upper, lower))
            })
        }))
    }

    /// The scene's own view, else one from the front, right and above that shows all of it.
    pub fn view(&self, aspect: f32) -> View {
        self.view.unwrap_or_else(|| {
            let (lower, upper) = self.bounds().into_inner();
            let half_angle = ((0.5 * View::USUAL_FIELD).tan() * aspect.min(1.0)).atan();
            let distance = 0.5 * lower.distance(upper) / half_angle.sin();
            let centre = lower.midpoint(upper);
            let eye = centre + distance * Vec3::new(0.45, 0.4, 1.0).normalize();
            View::towards(eye, centre, View::USUAL_FIELD)
        })
    }
}

fn enclose(points: impl Iterator<Item = Vec3>) -> RangeInclusive<Vec3> {
    let widen = |(lower, upper): (Vec3, Vec3), point| (lower.min(point), upper.max(point));
    let (lower, upper) = points.fold((Vec3::MAX, Vec3::MIN), widen);
    lower..=upper
}
