//! Reading scenes.

mod gltf;
mod obj;
mod paths;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use glam::{Vec2, Vec3};
use image::{DynamicImage, ImageReader};

use super::scene::{Part, Scene};

const POINTS_AND_LINES_WARNING: &str = "points and lines are not rendered";

/// `shutter` is in seconds of animation; with none, the scene is at rest.
pub fn read_scene(path: &Path, shutter: Option<Range<f32>>) -> Result<Scene> {
    let read = || {
        let directory = path.parent().unwrap_or(path);
        let scene = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gltf" | "glb") => gltf::read_scene(&read_file(path)?, directory, shutter)?,
            Some("obj") => obj::read_scene(&read_file(path)?, directory)?,
            _ => bail!("the name must end in .gltf, .glb or .obj"),
        };
        let causes: String =
            scene.warnings.iter().take(3).flat_map(|warning| ["; ", warning]).collect();
        ensure!(!scene.instances.is_empty(), "it shows no triangles{causes}");
        Ok(scene)
    };
    read().with_context(|| format!("cannot read the scene {}", path.display()))
}

pub fn read_image(path: &Path) -> Result<DynamicImage> {
    Ok(ImageReader::open(path)?.with_guessed_format()?.decode()?)
}

/// Returns UTF-8 for a file with a byte order mark, and the bytes of any other file unchanged.
fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Validates a file's mesh, and zeroes its absent or non-finite normals and texture coordinates.
fn validate_part(part: &mut Part) -> Result<()> {
    let Part { mesh, second_texcoords, colours, .. } = part;
    let vertex_count = mesh.positions.len();
    for (name, length) in [
        ("normals", mesh.normals.len()),
        ("texture coordinates", mesh.texcoords.len()),
        ("texture coordinates", second_texcoords.len()),
        ("colours", colours.len()),
    ] {
        ensure!(
            length == 0 || length == vertex_count,
            "it has {vertex_count} vertices but {length} {name}"
        );
    }
    if let Some(position) = mesh.positions.iter().find(|position| !position.is_finite()) {
        bail!("it has a vertex at {position}");
    }
    if let Some(index) = mesh.triangles.iter().map(|corners| corners.max_element()).max() {
        ensure!((index as usize) < vertex_count, "it uses vertex {index}, but has {vertex_count}");
    }
    mesh.normals.resize(vertex_count, Vec3::ZERO);
    mesh.texcoords.resize(vertex_count, Vec2::ZERO);
    for normal in mesh.normals.iter_mut().filter(|normal| !normal.is_finite()) {
        *normal = Vec3::ZERO;
    }
    let texcoords = mesh.texcoords.iter_mut().chain(second_texcoords);
    for texcoord in texcoords.filter(|texcoord| !texcoord.is_finite()) {
        *texcoord = Vec2::ZERO;
    }
    Ok(())
}
