//! Generates the normals of smoothing groups.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use crate::common::Mesh;

/// Each mesh comes with its smoothing group. A vertex gets the mean normal of the group's triangles
/// at its position, weighted by their angles there, so the triangulation does not affect it.
pub fn generate_normals(meshes: Vec<(u64, &mut Mesh)>) {
    // Adding zero turns -0 into +0.
    let get_key =
        |group: u64, position: Vec3| (group, (position + 0.0).to_array().map(f32::to_bits));
    let mut sums = HashMap::<_, DVec3>::new();
    for (group, mesh) in &meshes {
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.to_array().map(|index| mesh.positions[index as usize]);
            for [corner, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
                let (edge_u, edge_v) = ((next - corner).as_dvec3(), (previous - corner).as_dvec3());
                if let Some(normal) = edge_u.cross(edge_v).try_normalize() {
                    *sums.entry(get_key(*group, corner)).or_default() +=
                        normal * edge_u.angle_between(edge_v);
                }
            }
        }
    }
    for (group, mesh) in meshes {
        for (normal, position) in mesh.normals.iter_mut().zip(&mesh.positions) {
            let sum = sums.get(&get_key(group, *position)).copied().unwrap_or_default();
            *normal = sum.normalize_or_zero().as_vec3();
        }
    }
}
