//! Triangulates polygons, which may be concave.

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use glam::{DVec2, UVec3, Vec3};

/// `corner_counts` has the number of `indices` of each face, or is empty if all are triangles.
/// The triangles keep the winding order of their face.
pub fn triangulate_faces(positions: &[Vec3], indices: &[u32], corner_counts: &[u32]) -> Vec<UVec3> {
    if corner_counts.is_empty() {
        return bytemuck::pod_collect_to_vec(indices);
    }
    let (mut earcut, mut projected, mut corners) = (Earcut::new(), Vec::new(), Vec::<usize>::new());
    let (mut triangles, mut remaining_indices) = (Vec::new(), indices);
    for corner_count in corner_counts {
        let face;
        (face, remaining_indices) = remaining_indices.split_at(*corner_count as usize);
        let polygon: Vec<_> =
            face.iter().map(|index| positions[*index as usize].as_dvec3().to_array()).collect();
        // A polygon without area has no projection. Any other projects counterclockwise.
        if !project3d_to_2d(&polygon, polygon.len(), &mut projected) {
            continue;
        }
        earcut.earcut(projected.iter().copied(), &[], &mut corners);
        triangles.extend(corners.as_chunks().0.iter().map(|&[a, b, c]| {
            let get_edge = |end: usize| DVec2::from(projected[end]) - DVec2::from(projected[a]);
            let is_clockwise = get_edge(b).perp_dot(get_edge(c)) < 0.0;
            UVec3::from(if is_clockwise { [a, c, b] } else { [a, b, c] }.map(|corner| face[corner]))
        }));
    }
    triangles
}

#[cfg(test)]
mod tests {
    use glam::{Quat, vec3};

    use super::*;

    #[test]
    fn a_concave_polygon_keeps_its_area_and_winding_in_any_plane() {
        let dart = [vec3(0., 0., 0.), vec3(2., 1., 0.), vec3(4., 0., 0.), vec3(2., 3., 0.)];
        for angle in [0.0, 1.0, std::f32::consts::PI, 4.0] {
            let rotation = Quat::from_rotation_x(angle);
            let positions = dart.map(|position| rotation * position);
            let triangles = triangulate_faces(&positions, &[0, 1, 2, 3], &[4]);
            assert_eq!(triangles.len(), 2);
            for triangle in triangles {
                let [a, b, c] = triangle.to_array().map(|index| positions[index as usize]);
                let area_vector = 0.5 * (b - a).cross(c - a);
                assert!(area_vector.abs_diff_eq(rotation * Vec3::Z * 2.0, 1e-4), "{area_vector}");
            }
        }
    }
}
