//! Wavefront OBJ, with its MTL files.

mod library;
mod materials;
mod normalizer;
mod smoothing;
mod statements;
mod texture_map;
mod triangulation;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::validate_part;
use crate::common::Mesh;
use crate::renderer::scene::{Part, Scene};
use materials::MaterialConverter;
use normalizer::Normalizer;
use statements::split_statements;

pub fn read_scene(source: &[u8], directory: &Path) -> Result<Scene> {
    let mut scene = Scene::default();
    let mut normalizer = Normalizer::default();
    for statement in split_statements(source) {
        normalizer.push_statement(&statement, &mut scene);
    }
    let Normalizer { input, library_lists, states, .. } = normalizer;
    let options = tobj::LoadOptions {
        single_index: true,
        triangulate: false,
        ignore_points: true,
        ignore_lines: true,
    };
    let (objects, _) = input.parse_with(source, |lines| {
        tobj::load_obj_buf(lines, &options, |_| Ok(Default::default()))
    })?;
    let mut runs = Vec::new();
    for object in objects.into_iter().filter(|object| !object.mesh.indices.is_empty()) {
        runs.push((&states[object.name.parse::<usize>()?], convert_mesh(&object.mesh)?));
    }
    let smooth_runs =
        runs.iter_mut().filter(|(state, _)| state.smoothing_group != 0 && !state.has_normals);
    smoothing::generate_normals(
        smooth_runs.map(|(state, part)| (state.smoothing_group, &mut part.mesh)).collect(),
    );

    // One part per material.
    let mut parts = BTreeMap::<_, Part>::new();
    for (state, part) in runs {
        append_part(parts.entry(&state.material_name).or_default(), part);
    }
    parts.retain(|_, part| !part.mesh.triangles.is_empty());

    let libraries = library::read_libraries(directory, &library_lists, &mut scene)?;
    let mut converter = MaterialConverter::new(&libraries, &mut scene);
    for (name, part) in &mut parts {
        if part.colours.iter().all(|colour| *colour == Vec4::ONE) {
            part.colours = Vec::new();
        }
        part.material = converter.add_material(name.as_bstr(), !part.colours.is_empty())?;
    }
    for part in parts.values_mut() {
        decode_colours(part, &mut scene);
    }
    if !parts.is_empty() {
        scene.add_model(parts.into_values().collect(), [vec![Affine3A::IDENTITY]]);
    }
    Ok(scene)
}

fn convert_mesh(source: &tobj::Mesh) -> Result<Part> {
    let flip_vertically = |[u, v]: &[f32; 2]| Vec2::new(*u, 1.0 - v);
    let colours = source.vertex_color.as_chunks().0.iter();
    let mut part = Part {
        mesh: Mesh {
            positions: bytemuck::pod_collect_to_vec(&source.positions),
            normals: bytemuck::pod_collect_to_vec(&source.normals),
            texcoords: source.texcoords.as_chunks().0.iter().map(flip_vertically).collect(),
            triangles: Vec::new(),
        },
        colours: colours.map(|colour| Vec3::from(*colour).extend(1.0)).collect(),
        ..Part::default()
    };
    validate_part(&mut part)?;
    part.mesh.triangles = triangulation::triangulate_faces(
        &part.mesh.positions,
        &source.indices,
        &source.face_arities,
    );
    Ok(part)
}

fn append_part(destination: &mut Part, Part { mesh, colours, .. }: Part) {
    let first_index = destination.mesh.positions.len() as u32;
    destination.mesh.triangles.extend(mesh.triangles.iter().map(|corners| corners + first_index));
    destination.mesh.positions.extend(mesh.positions);
    destination.mesh.normals.extend(mesh.normals);
    destination.mesh.texcoords.extend(mesh.texcoords);
    destination.colours.extend(colours);
}

/// Converts the vertex colours from sRGB to linear.
fn decode_colours(part: &mut Part, scene: &mut Scene) {
    if part.colours.iter().any(|colour| *colour != colour.clamp(Vec4::ZERO, Vec4::ONE)) {
        scene.add_warning("vertex colours outside the range 0 to 1 are clamped");
    }
    for colour in &mut part.colours {
        *colour = colour.map(|value| fast_srgb8::srgb8_to_f32((255.0 * value).round() as u8));
    }
}
