//! glTF 2.0, as text or binary.

mod animation;
mod buffers;
mod deformation;
mod document;
mod materials;
mod meshes;
mod nodes;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use glam::Affine3A;
use gltf::{Document, Gltf, Mesh};

use crate::renderer::scene::Scene;
use animation::Animation;
use buffers::Buffers;
use deformation::Pose;
use materials::MaterialConverter;
use nodes::{Hierarchy, WorldNode};

/// Matrices are interpolated linearly, so a rotation needs several steps.
const MOTION_STEPS: u8 = 8;

pub fn read_scene(bytes: &[u8], directory: &Path, shutter: Option<Range<f32>>) -> Result<Scene> {
    // The crate validates a file, but panics on some invalid values.
    std::panic::catch_unwind(|| {
        let mut scene = Scene::default();
        let Gltf { document, blob } = document::parse_document(bytes, &mut scene)?;
        let buffers = Buffers::read(&document, directory, blob)?;
        let animation = match shutter {
            Some(_) => Animation::read(&document, &buffers)?,
            None => Animation::default(),
        };
        let times = get_key_times(shutter.unwrap_or_default());
        let hierarchy = Hierarchy::evaluate(&document, &animation, &times)?;
        nodes::add_camera(&hierarchy, &mut scene);
        nodes::add_lights(&hierarchy, &mut scene);
        add_models(&document, &buffers, &hierarchy, &mut scene)?;
        Ok(scene)
    })
    .unwrap_or_else(|_| Err(anyhow!("it is not valid glTF")))
}

fn get_key_times(shutter: Range<f32>) -> Vec<f32> {
    let step_count = if shutter.is_empty() { 0 } else { MOTION_STEPS };
    let step = (shutter.end - shutter.start) / f32::from(MOTION_STEPS);
    (0..=step_count).map(|index| shutter.start + f32::from(index) * step).collect()
}

/// A mesh in one pose, with the motion keys of each of its instances.
struct Model<'a> {
    mesh: Mesh<'a>,
    pose: Pose,
    instances: Vec<Vec<Affine3A>>,
}

fn add_models(
    document: &Document,
    buffers: &Buffers,
    hierarchy: &Hierarchy,
    scene: &mut Scene,
) -> Result<()> {
    let mut models = BTreeMap::new();
    for world_node @ WorldNode { node, .. } in hierarchy.get_visible_nodes() {
        let Some(mesh) = node.mesh() else { continue };
        let describe_node = || format!("node {}", node.index());
        let pose =
            Pose::evaluate(world_node, hierarchy, buffers, scene).with_context(describe_node)?;
        let weight_bits: Vec<_> =
            pose.morph_weights.iter().map(|weight| weight.to_bits()).collect();
        let key = (mesh.index(), node.skin().map(|skin| skin.index()), weight_bits);
        let model = models.entry(key).or_insert(Model { mesh, pose, instances: Vec::new() });
        let instances = nodes::read_instances(document, buffers, world_node);
        model.instances.extend(instances.with_context(describe_node)?);
    }
    let mut materials = MaterialConverter::new(buffers);
    for Model { mesh, pose, instances } in
        models.into_values().filter(|model| !model.instances.is_empty())
    {
        let mut parts = Vec::new();
        for primitive in mesh.primitives() {
            let part = meshes::read_primitive(&primitive, &pose, buffers, &mut materials, scene);
            parts.extend(part.with_context(|| format!("mesh {}", mesh.index()))?);
        }
        if !parts.is_empty() {
            scene.add_model(parts, instances);
        }
    }
    Ok(())
}
