//! A folder in which to write scenes and render them.

use std::process::{Command, Output};

use glam::Vec3;
use image::{DynamicImage, Rgb32FImage, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::built;

/// A square of side 2 in the plane y = 0, whose material is the `floor` of `scene.mtl`.
pub const FLOOR: &str = "\
mtllib scene.mtl
v -1 0 -1
v -1 0 1
v 1 0 1
v 1 0 -1
vt 0 1
vt 0 0
vt 1 0
vt 1 1
usemtl floor
f 1/1 2/2 3/3 4/4
";

/// A component type of a glTF accessor.
pub trait Component: bytemuck::Pod {
    const TYPE: u32;
}

impl Component for i8 {
    const TYPE: u32 = 5120;
}

impl Component for u8 {
    const TYPE: u32 = 5121;
}

impl Component for f32 {
    const TYPE: u32 = 5126;
}

pub struct Studio(TempDir);

impl Studio {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_floor(material: &str) -> Self {
        let studio = Self::new();
        studio.write("scene.obj", FLOOR);
        studio.write("scene.mtl", format!("newmtl floor\n{material}\n"));
        studio
    }

    /// `scene.gltf` has a square of side 2 in the plane z = 0, which a camera at z = 1 just sees.
    pub fn with_gltf(change: impl FnOnce(&mut Value)) -> Self {
        let positions = [-1f32, 1., 0., -1., -1., 0., 1., 1., 0., 1., -1., 0.];
        let texcoords = [0f32, 0., 0., 1., 1., 0., 1., 1.];
        let mut scene = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 1] }],
            "nodes": [{ "camera": 0, "translation": [0, 0, 1] }, { "mesh": 0 }],
            "cameras": [{ "type": "perspective", "perspective": { "yfov": std::f32::consts::FRAC_PI_2, "znear": 0.1 } }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "mode": 5, "material": 0 }] }],
            "materials": [{ "emissiveFactor": [1, 1, 1] }],
            "accessors": [
                { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
                { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2" },
            ],
            "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
            "buffers": [{ "uri": "the%20square.bin", "byteLength": 80 }],
            "textures": [{ "source": 0, "sampler": 0 }],
            "samplers": [{ "magFilter": 9728 }],
            "images": [{ "uri": "map.png" }],
        });
        change(&mut scene);
        let studio = Self::new();
        studio.write("scene.gltf", scene.to_string());
        studio
            .write("the square.bin", bytemuck::cast_slice(&[&positions[..], &texcoords].concat()));
        studio
    }

    pub fn edit_gltf(&self, change: impl FnOnce(&mut Value)) {
        let mut scene =
            serde_json::from_slice(&std::fs::read(self.path("scene.gltf")).unwrap()).unwrap();
        change(&mut scene);
        self.write("scene.gltf", scene.to_string());
    }

    /// Adds an accessor of `values` to `scene.gltf`, with its own buffer and view. Returns its index.
    pub fn add_accessor<T: Component>(&self, dimensions: &str, values: &[T]) -> usize {
        let component_count = match dimensions {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector["VEC".len()..].parse().unwrap(),
        };
        let append = |array: &mut Value, element| {
            let array = array.as_array_mut().unwrap();
            array.push(element);
            array.len() - 1
        };
        let mut index = 0;
        self.edit_gltf(|scene| {
            let name = format!("{}.bin", scene["buffers"].as_array().unwrap().len());
            let length = size_of_val(values);
            self.write(&name, bytemuck::cast_slice(values));
            let buffer = append(&mut scene["buffers"], json!({ "uri": name, "byteLength": length }));
            let view = append(&mut scene["bufferViews"], json!({ "buffer": buffer, "byteLength": length }));
            let count = values.len() / component_count;
            let accessor = json!({ "bufferView": view, "componentType": T::TYPE, "count": count, "type": dimensions });
            index = append(&mut scene["accessors"], accessor);
        });
        index
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_image(&self, name: &str, image: impl Into<DynamicImage>) {
        image.into().save(self.path(name)).unwrap();
    }

    /// Runs `zluda-rt` here, with arguments that spaces separate.
    pub fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(built());
        command.current_dir(&self.0).env("OPTIX_CACHE_PATH", env!("CARGO_TARGET_TMPDIR"));
        command.args(arguments.split_whitespace()).output().unwrap()
    }

    pub fn render(&self, arguments: &str) -> Rgb32FImage {
        self.render_with_warnings(arguments, &[])
    }

    /// Asserts that each of `expected` is in exactly one warning, and that there are no others.
    #[track_caller]
    pub fn render_with_warnings(&self, arguments: &str, expected: &[&str]) -> Rgb32FImage {
        let output = self.run(&format!("render -o out.exr {arguments}"));
        assert!(output.status.success(), "{output:?}");
        let stderr = String::from_utf8_lossy(&output.stderr);
        let warnings: Vec<_> = stderr.lines().filter(|line| line.contains("warning:")).collect();
        assert_eq!(warnings.len(), expected.len(), "{stderr}");
        for text in expected {
            let match_count = warnings.iter().filter(|warning| warning.contains(text)).count();
            assert_eq!(match_count, 1, "{text:?} in {stderr}");
        }
        image::open(self.path("out.exr")).unwrap().into_rgb32f()
    }

    /// The radiance that leaves the origin upwards.
    pub fn floor_radiance(&self, arguments: &str) -> Vec3 {
        mean(&self.render(&format!(
            "scene.obj --eye 0,0.01,0 --target 0,0,0 --size 32x32 --no-clamp {arguments}"
        )))
    }
}

/// Red, green; blue, and a grey that is half as bright as white but has no opacity.
pub fn create_four_colours() -> RgbaImage {
    let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [188, 188, 188, 0]];
    RgbaImage::from_vec(2, 2, texels.concat()).unwrap()
}

/// Returns an interior pixel of each quadrant of an 8 x 8 image, in row-major order.
pub fn get_quadrants(image: &Rgb32FImage) -> [Vec3; 4] {
    [(1, 1), (6, 1), (1, 6), (6, 6)].map(|pixel| image[pixel].0.into())
}

#[track_caller]
pub fn assert_quadrants(image: &Rgb32FImage, expected: [Vec3; 4], tolerance: f32) {
    for (actual, expected) in get_quadrants(image).into_iter().zip(expected) {
        assert_near(actual, expected, tolerance);
    }
}

pub fn mean(image: &Rgb32FImage) -> Vec3 {
    image.pixels().map(|pixel| Vec3::from(pixel.0)).sum::<Vec3>() / image.pixels().len() as f32
}

#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, expected: Vec3, tolerance: f32) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected, tolerance), "{found}, and not {expected}");
}
