//! Applies morph targets and skins to vertices.

use anyhow::{Context, Result, ensure};
use glam::{Mat3, Mat4, Vec3};
use gltf::{Primitive, Semantic};

use super::buffers::Buffers;
use super::nodes::{Hierarchy, WorldNode, is_animated};
use crate::common::Mesh;
use crate::renderer::scene::Scene;

/// A node's deformation at the time that the shutter opens.
pub struct Pose {
    pub morph_weights: Vec<f32>,
    /// From the mesh's space to world space, by joint. Empty without a skin.
    joint_matrices: Vec<Mat4>,
}

impl Pose {
    pub fn evaluate(
        node: &WorldNode,
        hierarchy: &Hierarchy,
        buffers: &Buffers,
        scene: &mut Scene,
    ) -> Result<Self> {
        let mut has_motion = is_animated(&node.morph_weights);
        let mut joint_matrices = Vec::new();
        if let Some(skin) = node.node.skin() {
            let inverse_binds: Vec<[f32; 16]> =
                buffers.read_attribute(skin.inverse_bind_matrices())?;
            for (index, joint) in skin.joints().enumerate() {
                let world_from_joint = &hierarchy.get_node(joint.index())?.world_from_node;
                let joint_from_mesh =
                    inverse_binds.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
                joint_matrices.push(world_from_joint[0] * joint_from_mesh);
                has_motion |= is_animated(world_from_joint);
            }
        }
        if has_motion {
            scene.add_warning("the motion of skins and morph targets is not blurred");
        }
        Ok(Self { morph_weights: node.morph_weights[0].clone(), joint_matrices })
    }

    pub fn deform_mesh(
        &self,
        mesh: &mut Mesh,
        primitive: &Primitive,
        buffers: &Buffers,
    ) -> Result<()> {
        let targets = primitive.morph_targets().zip(&self.morph_weights);
        for (target, weight) in targets.filter(|(_, weight)| **weight != 0.0) {
            for (values, accessor) in
                [(&mut mesh.positions, target.positions()), (&mut mesh.normals, target.normals())]
            {
                let displacements: Vec<Vec3> = buffers.read_attribute(accessor)?;
                for (value, displacement) in values.iter_mut().zip(displacements) {
                    *value += *weight * displacement;
                }
            }
        }
        if self.joint_matrices.is_empty() {
            return Ok(());
        }
        let matrices = self.blend_joints(primitive, mesh.positions.len(), buffers)?;
        for (position, matrix) in mesh.positions.iter_mut().zip(&matrices) {
            *position = matrix.transform_point3(*position);
        }
        for (normal, matrix) in mesh.normals.iter_mut().zip(matrices) {
            *normal = (Mat3::from_mat4(matrix).inverse().transpose() * *normal).normalize_or_zero();
        }
        Ok(())
    }

    /// Returns the weighted mean of each vertex's joint matrices; the identity if it has no weights.
    fn blend_joints(
        &self,
        primitive: &Primitive,
        vertex_count: usize,
        buffers: &Buffers,
    ) -> Result<Vec<Mat4>> {
        let mut sums = vec![(Mat4::ZERO, 0.0); vertex_count];
        let sets = (0..).map_while(|set| Some((set, primitive.get(&Semantic::Joints(set))?)));
        for (set, joints) in sets {
            let joints: Vec<[f32; 4]> = buffers.read_floats(&joints)?;
            let weights: Vec<[f32; 4]> =
                buffers.read_attribute(primitive.get(&Semantic::Weights(set)))?;
            ensure!(
                joints.len() == vertex_count && weights.len() == vertex_count,
                "JOINTS_{set} and WEIGHTS_{set} must have {vertex_count} elements each"
            );
            let influences = joints.into_flattened().into_iter().zip(weights.into_flattened());
            for (index, (joint, weight)) in
                influences.enumerate().filter(|(_, (_, weight))| *weight != 0.0)
            {
                let matrix = self.joint_matrices.get(joint as usize).with_context(|| {
                    format!("it uses joint {joint}, but the skin has {}", self.joint_matrices.len())
                })?;
                let (matrix_sum, weight_sum) = &mut sums[index / 4];
                *matrix_sum += *matrix * weight;
                *weight_sum += weight;
            }
        }
        let means = sums
            .into_iter()
            .map(|(matrix, weight)| if weight > 0.0 { matrix / weight } else { Mat4::IDENTITY });
        Ok(means.collect())
    }
}
