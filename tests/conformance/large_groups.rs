//! Builds and refits with enough primitives and instances for a BVH of several levels.

use glam::Quat;

use crate::support::*;

/// More than any builder handles as a small input.
const COUNT: usize = 600;

fn get_offset(index: usize) -> f32 {
    8.0 * index as f32
}

#[test]
fn a_refit_finds_a_triangle_that_has_left_its_subtree() -> Result {
    let rig = Rig::probe()?;
    let mut triangles: Vec<_> =
        (0..COUNT).map(|index| moved(TRIANGLE, get_offset(index), 0.0, 0.0)).collect();
    let vertices = rig.input_buffer(Format::FLOAT3, triangles.as_flattened())?;
    let instance = rig.triangle_instance(rig.triangles(vertices, None)?, &[rig.recorder(None)?])?;
    let acceleration = rig.show(&[instance])?.acceleration()?;
    acceleration.set_property("refit", "1")?;
    for y in [0.0, 10.0, -50.0] {
        triangles[7] = moved(TRIANGLE, get_offset(7), y, 0.0);
        vertices.write(triangles.as_flattened())?;
        acceleration.mark_dirty()?;
        rig.trace(RAY.moved(get_offset(7), y, 0.0))?.assert_hit(7, 3.0);
    }
    Ok(())
}

#[test]
fn a_moved_instance_is_found_outside_its_subtree() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let create_transform = |index| rig.transform(&translation(get_offset(index), 0.0, 0.0), leaf);
    let transforms = (0..COUNT).map(create_transform).collect::<Result<Vec<_>>>()?;
    let root = rig.group(&transforms.iter().map(|&node| node.into()).collect::<Vec<_>>())?;
    rig.set("top", root)?;
    for y in [0.0, 10.0, -50.0] {
        transforms[7].set_matrix(&translation(get_offset(7), y, 0.0))?;
        root.acceleration()?.mark_dirty()?;
        rig.trace(RAY.moved(get_offset(7), y, 0.0))?.assert_base_hit();
    }
    Ok(())
}

#[test]
fn every_corner_of_a_rotated_instance_is_hit() -> Result {
    let (rig, mut random) = (Rig::probe()?, random_numbers(1));
    let get_corner =
        |index: usize| Vec3::from([1, 2, 4].map(|bit| 100.0 * (index & bit).min(1) as f32));
    let triangles: Vec<_> =
        (0..COUNT).map(|index| TRIANGLE.map(|vertex| vertex + get_corner(index))).collect();
    let leaf = rig.geometry_group(&[rig.mesh_instance(&triangles, rig.recorder(None)?)?])?;
    let transform = rig.transform(&translation(0.0, 0.0, 0.0), leaf)?;
    rig.set("top", transform)?;
    for _ in 0..40 {
        let rotation = Quat::from_scaled_axis(6.0 * vec3(random(), random(), random()) - 3.0);
        transform.set_matrix(&row_major(Mat4::from_quat(rotation)))?;
        let aim =
            |index| Query::new(rotation * (get_corner(index) + RAY.ray.origin), rotation * Vec3::Z);
        for record in rig.trace_all(&(0..8).map(aim).collect::<Vec<_>>())? {
            assert!(record.outcome().is_some_and(|(_, t)| (t - 3.0).abs() < 1e-3), "{rotation}");
        }
    }
    Ok(())
}

#[test]
fn boxes_without_surface_area_can_be_built() -> Result {
    let rig = Rig::probe()?;
    let mut plates = vec![Plate::zeroed(); COUNT];
    plates.push(plate(1.0));
    rig.show(&[rig.plate_instance(&plates, rig.recorder(None)?)?])?;
    rig.trace(RAY)?.assert_hit(COUNT as u32, 4.0);
    Ok(())
}
