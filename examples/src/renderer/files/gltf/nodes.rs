//! Evaluates the node hierarchy, with its cameras, lights and instances.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::{Context, Result, ensure};
use glam::{Affine3A, Quat, Vec3, Vec4};
use gltf::camera::Projection;
use gltf::khr_lights_punctual::{Kind, Light};
use gltf::{Document, Node};

use super::animation::Animation;
use super::buffers::Buffers;
use crate::renderer::scene::{PunctualLight, Scene, View};

/// A node's state at each key time.
pub struct WorldNode<'a> {
    pub node: Node<'a>,
    pub world_from_node: Vec<Affine3A>,
    pub morph_weights: Vec<Vec<f32>>,
    is_visible: bool,
}

/// The nodes of the default scene in breadth-first order, then the others, which may be joints.
pub struct Hierarchy<'a> {
    nodes: Vec<WorldNode<'a>>,
    /// From a node's index in the file to its index in `nodes`.
    indices: HashMap<usize, usize>,
}

impl<'a> Hierarchy<'a> {
    pub fn evaluate(document: &'a Document, animation: &Animation, times: &[f32]) -> Result<Self> {
        let scene =
            document.default_scene().or(document.scenes().next()).context("it has no scene")?;
        let mut hierarchy = Self { nodes: Vec::new(), indices: HashMap::new() };
        hierarchy.add_trees(scene.nodes().collect(), true, animation, times)?;

        let children: HashSet<_> =
            document.nodes().flat_map(|node| node.children()).map(|child| child.index()).collect();
        let other_roots = document.nodes().filter(|node| {
            !children.contains(&node.index()) && !hierarchy.indices.contains_key(&node.index())
        });
        hierarchy.add_trees(other_roots.collect(), false, animation, times)?;
        Ok(hierarchy)
    }

    fn add_trees(
        &mut self,
        roots: Vec<Node<'a>>,
        is_in_scene: bool,
        animation: &Animation,
        times: &[f32],
    ) -> Result<()> {
        let identity = vec![Affine3A::IDENTITY; times.len()];
        let mut queue: VecDeque<_> =
            roots.into_iter().map(|node| (node, identity.clone(), is_in_scene)).collect();
        while let Some((node, world_from_parent, is_parent_visible)) = queue.pop_front() {
            if self.indices.contains_key(&node.index()) {
                ensure!(
                    !is_in_scene,
                    "node {} has several parents, or is its own ancestor",
                    node.index()
                );
                continue;
            }
            let world_from_node: Vec<_> = (world_from_parent.iter().zip(times))
                .map(|(parent, time)| *parent * animation.parent_from_node(&node, *time))
                .collect();
            let morph_weights =
                times.iter().map(|time| animation.get_morph_weights(&node, *time)).collect();
            let visibility = node.extension_value("KHR_node_visibility");
            let is_visible =
                is_parent_visible && visibility.is_none_or(|value| value["visible"] != false);
            queue.extend(node.children().map(|child| (child, world_from_node.clone(), is_visible)));
            self.indices.insert(node.index(), self.nodes.len());
            self.nodes.push(WorldNode { node, world_from_node, morph_weights, is_visible });
        }
        Ok(())
    }

    pub fn get_visible_nodes(&self) -> impl Iterator<Item = &WorldNode<'a>> {
        self.nodes.iter().filter(|node| node.is_visible)
    }

    pub fn get_node(&self, index: usize) -> Result<&WorldNode<'a>> {
        let position = self.indices.get(&index);
        Ok(&self.nodes[*position.with_context(|| format!("node {index} has no root"))?])
    }
}

pub fn is_animated<T: PartialEq>(keys: &[T]) -> bool {
    keys.iter().any(|key| *key != keys[0])
}

/// Selects the first perspective camera.
pub fn add_camera(hierarchy: &Hierarchy, scene: &mut Scene) {
    let cameras = || {
        hierarchy
            .get_visible_nodes()
            .filter_map(|node| Some((node.node.camera()?, &node.world_from_node)))
    };
    let perspective = cameras().find_map(|(camera, keys)| match camera.projection() {
        Projection::Perspective(projection) => Some((projection.yfov(), keys)),
        Projection::Orthographic(_) => None,
    });
    if let Some((field_of_view, keys)) = perspective {
        if is_animated(keys) {
            scene.add_warning("the camera's motion is not blurred");
        }
        scene.view = Some(View {
            eye: keys[0].translation.into(),
            forward: keys[0].transform_vector3(Vec3::NEG_Z),
            up: keys[0].transform_vector3(Vec3::Y),
            field_of_view,
        });
    } else if cameras().next().is_some() {
        scene.add_warning("orthographic cameras are ignored");
    }
}

pub fn add_lights(hierarchy: &Hierarchy, scene: &mut Scene) {
    for WorldNode { node, world_from_node, .. } in hierarchy.get_visible_nodes() {
        let Some(light) = node.light() else { continue };
        if is_animated(world_from_node) {
            scene.add_warning("the motion of punctual lights is not blurred");
        }
        scene.punctual_lights.push(convert_light(&light, world_from_node[0]));
    }
}

fn convert_light(light: &Light, world_from_light: Affine3A) -> PunctualLight {
    let (cone_scale, cone_offset) = match light.kind() {
        Kind::Spot { inner_cone_angle, outer_cone_angle } => {
            let scale = (inner_cone_angle.cos() - outer_cone_angle.cos()).max(0.001).recip();
            (scale, -outer_cone_angle.cos() * scale)
        }
        Kind::Point | Kind::Directional => (0.0, 1.0),
    };
    PunctualLight {
        position: world_from_light.translation.into(),
        direction: world_from_light.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z),
        intensity: Vec3::from(light.color()) * light.intensity(),
        range: light.range().filter(|range| *range > 0.0).unwrap_or(f32::MAX),
        cone_scale,
        cone_offset,
        is_directional: matches!(light.kind(), Kind::Directional).into(),
    }
}

/// Returns the motion keys of each instance of the node's mesh: one key for a static instance.
/// Instances with a scale of zero are omitted.
pub fn read_instances(
    document: &Document,
    buffers: &Buffers,
    node: &WorldNode,
) -> Result<Vec<Vec<Affine3A>>> {
    // Skinning puts the vertices in world space.
    let is_skinned = node.node.skin().is_some();
    let world_from_node =
        if is_skinned { &[Affine3A::IDENTITY] } else { &node.world_from_node[..] };
    let key_count = if is_animated(world_from_node) { world_from_node.len() } else { 1 };
    let instances = read_instance_transforms(document, buffers, &node.node)?.into_iter().map(
        |node_from_instance| {
            world_from_node[..key_count].iter().map(|key| *key * node_from_instance).collect()
        },
    );
    let is_rendered = |keys: &Vec<Affine3A>| {
        keys.iter().all(Affine3A::is_finite) && keys.iter().any(|key| key.inverse().is_finite())
    };
    Ok(instances.filter(is_rendered).collect())
}

/// Returns the transforms of `EXT_mesh_gpu_instancing`, or one identity without the extension.
fn read_instance_transforms(
    document: &Document,
    buffers: &Buffers,
    node: &Node,
) -> Result<Vec<Affine3A>> {
    let extension = node.extension_value("EXT_mesh_gpu_instancing");
    let get_accessor = |name: &str| {
        let index = extension.and_then(|extension| extension["attributes"].get(name));
        let accessor = index.map(|index| {
            let accessor =
                index.as_u64().and_then(|index| document.accessors().nth(index as usize));
            accessor.with_context(|| {
                format!("the instance attribute {name} has the invalid accessor {index}")
            })
        });
        accessor.transpose()
    };
    let translations: Vec<Vec3> = buffers.read_attribute(get_accessor("TRANSLATION")?)?;
    let rotations: Vec<Vec4> = buffers.read_attribute(get_accessor("ROTATION")?)?;
    let scales: Vec<Vec3> = buffers.read_attribute(get_accessor("SCALE")?)?;
    let counts = [translations.len(), rotations.len(), scales.len()];
    let instance_count = counts.into_iter().fold(1, usize::max);
    ensure!(
        counts.iter().all(|count| [0, instance_count].contains(count)),
        "the instance attributes TRANSLATION, ROTATION and SCALE have the unequal counts {counts:?}"
    );
    let transforms = (0..instance_count).map(|index| {
        Affine3A::from_scale_rotation_translation(
            scales.get(index).copied().unwrap_or(Vec3::ONE),
            rotations
                .get(index)
                .map_or(Quat::IDENTITY, |rotation| Quat::from_vec4(*rotation).normalize()),
            translations.get(index).copied().unwrap_or_default(),
        )
    });
    Ok(transforms.collect())
}
