//! Static transforms.

use glam::Quat;

use crate::support::*;

const WORLD_TO_OBJECT: u32 = 0xf00;
const OBJECT_TO_WORLD: u32 = 0xf01;
const OPERAND: Vec3 = vec3(1.0, -2.0, 3.0);

/// Neither rigid nor symmetric, so that each wrong way to apply it gives another result.
fn skewed() -> Mat4 {
    Mat4::from_scale_rotation_translation(
        vec3(2.0, 3.0, 0.5),
        Quat::from_rotation_z(0.25),
        vec3(-1.0, -2.0, 4.0),
    )
}

/// Shows `instance` under two transforms whose product is [`skewed`].
fn show_skewed(rig: &Rig, instance: GeometryInstance) -> Result {
    let parent_from_object = Mat4::from_scale(vec3(2.0, 3.0, 0.5));
    let inner = rig.transform(&row_major(parent_from_object), rig.geometry_group(&[instance])?)?;
    let outer = rig.transform(
        &row_major(skewed() * parent_from_object.inverse()),
        rig.group(&[inner.into()])?,
    )?;
    rig.set("operand", OPERAND.to_array())?;
    rig.set("kind", OBJECT_TO_WORLD)?;
    rig.set("top", rig.group(&[outer.into()])?)
}

#[track_caller]
fn assert_transformed(values: &[f32], matrix: Mat4) {
    assert_close(Vec3::from_slice(values), matrix.transform_point3(OPERAND));
    assert_close(Vec3::from_slice(&values[3..]), matrix.transform_vector3(OPERAND));
    assert_close(
        Vec3::from_slice(&values[6..]),
        matrix.inverse().transpose().transform_vector3(OPERAND),
    );
}

fn matrices(transform: Transform, transpose: i32) -> Result<[[f32; 16]; 2]> {
    let mut both = [[0.0; 16]; 2];
    let [matrix, inverse] = both.each_mut().map(Some);
    transform.call(|api, this| (api.transform_get_matrix)(this, transpose, matrix, inverse))?;
    Ok(both)
}

fn set_matrices(
    transform: Transform,
    transpose: i32,
    matrix: Option<&[f32; 16]>,
    inverse: Option<&[f32; 16]>,
) -> Result {
    transform.call(|api, this| (api.transform_set_matrix)(this, transpose, matrix, inverse))
}

#[test]
fn hit_programs_transform_points_vectors_and_normals_both_ways() -> Result {
    let rig = Rig::probing("transforms")?;
    let any_hit = rig.material()?;
    any_hit.set_any_hit_program(0, rig.load("transform_into_payload")?)?;
    for material in [rig.shader("transform_into_payload")?, any_hit] {
        show_skewed(&rig, rig.mesh_instance(&[TRIANGLE], material)?)?;
        assert_transformed(&rig.trace(RAY)?.values, skewed());
        rig.set("kind", WORLD_TO_OBJECT)?;
        assert_transformed(&rig.trace(RAY)?.values, skewed().inverse());
    }
    Ok(())
}

#[test]
fn the_matrix_of_a_hit_is_row_major() -> Result {
    let rig = Rig::probing("transforms")?;
    show_skewed(&rig, rig.mesh_instance(&[TRIANGLE], rig.shader("get_matrix")?)?)?;
    assert_close(rig.trace(RAY)?.values, row_major(skewed()));
    rig.set("kind", WORLD_TO_OBJECT)?;
    assert_close(rig.trace(RAY)?.values, row_major(skewed().inverse()));
    Ok(())
}

#[test]
fn an_intersection_program_keeps_its_ray_and_transform_after_a_report() -> Result {
    let rig = Rig::probing("transforms")?;
    let geometry = rig.everywhere(rig.load("transform_after_report")?)?;
    show_skewed(&rig, rig.instance(geometry, &[rig.recorder(Some("accept"))?])?)?;
    let record = rig.trace(RAY)?;
    record.assert_hit(0, 1.0);
    assert_transformed(&record.values, skewed());
    assert_close(
        Vec3::from_slice(&record.values[9..]),
        skewed().inverse().transform_point3(RAY.ray.origin),
    );
    Ok(())
}

#[test]
fn an_attribute_program_sees_the_transform_and_the_ray_of_its_hit_program() -> Result {
    let rig = Rig::probing("transforms")?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    mesh.set_attribute_program(rig.load("transform_in_attribute_program")?)?;
    let object_origin = skewed().inverse().transform_point3(RAY.ray.origin);
    for (any_hit, origin) in [(None, RAY.ray.origin), (Some("ignore"), object_origin)] {
        show_skewed(&rig, rig.triangle_instance(mesh, &[rig.recorder(any_hit)?])?)?;
        let output = rig.bind_zeros::<f32>("output", &[12])?;
        rig.trace(RAY)?;
        assert_transformed(&output.read()?, skewed());
        assert_close(output.read::<Vec3>()?[3], origin);
    }
    Ok(())
}

#[test]
fn closest_hit_keeps_the_transform_of_the_accepted_hit() -> Result {
    let rig = Rig::probing("transforms")?;
    let (solid, ghost) = (rig.shader("get_matrix")?, rig.recorder(Some("ignore"))?);
    let mut layers = Vec::new();
    for (z, material) in [(0.0, ghost), (3.0, solid), (2.0, solid), (1.0, ghost), (4.0, solid)] {
        let group = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], material)?])?;
        layers.push(rig.transform(&translation(0.0, 0.0, z), group)?.into());
    }
    rig.set("top", rig.group(&layers)?)?;
    rig.set("kind", OBJECT_TO_WORLD)?;
    assert_eq!(rig.trace(RAY)?.values, translation(0.0, 0.0, 2.0));
    Ok(())
}

#[test]
fn a_transform_starts_as_the_identity_without_motion() -> Result {
    let rig = Rig::probe()?;
    let transform = rig.blank_transform()?;
    assert_eq!(matrices(transform, 0)?, [row_major(Mat4::IDENTITY); 2]);
    assert_eq!(transform.get(|api| api.transform_get_motion_key_count)?, 1);
    transform.set_child(
        rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?.into(),
    )?;
    rig.set("top", transform)?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn the_matrix_that_is_not_given_is_computed() -> Result {
    let rig = Rig::bare()?;
    let expected = [skewed(), skewed().inverse()];
    let ([matrix, inverse], column_major) = (expected.map(row_major), skewed().to_cols_array());
    for (transpose, matrix, inverse) in
        [(0, Some(&matrix), None), (0, None, Some(&inverse)), (1, Some(&column_major), None)]
    {
        let transform = rig.blank_transform()?;
        set_matrices(transform, transpose, matrix, inverse)?;
        for (side, expected) in expected.into_iter().enumerate() {
            assert_close(matrices(transform, 0)?[side], row_major(expected));
            assert_close(matrices(transform, 1)?[side], expected.to_cols_array());
        }
    }
    assert_fails(set_matrices(rig.blank_transform()?, 0, None, None), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn a_matrix_and_an_inverse_are_both_used_unchecked() -> Result {
    let rig = Rig::probing("transforms")?;
    let transform = rig.blank_transform()?;
    let (matrix, inverse) = (translation(0.5, 0.0, 0.0), translation(0.0, -0.5, 0.0));
    set_matrices(transform, 0, Some(&matrix), Some(&inverse))?;
    assert_eq!(matrices(transform, 0)?, [matrix, inverse]);
    transform.set_child(
        rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.shader("get_matrix")?)?])?.into(),
    )?;
    rig.set("top", transform)?;
    for (kind, expected) in [(OBJECT_TO_WORLD, matrix), (WORLD_TO_OBJECT, inverse)] {
        rig.set("kind", kind)?;
        assert_eq!(rig.trace(RAY)?.values, expected);
    }
    Ok(())
}

#[test]
fn nesting_has_no_small_limit() -> Result {
    let rig = Rig::probe()?;
    let mut node =
        Node::from(rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?);
    for _ in 0..500 {
        node = rig.group(&[rig.transform(&translation(0.0, 0.0, 0.25), node)?.into()])?.into();
    }
    rig.set("top", node)?;
    rig.trace(RAY)?.assert_hit(0, 128.0);
    Ok(())
}

#[test]
fn one_group_appears_under_many_transforms() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let step = |index: u32| (8.0 * index as f32, (index % 7) as f32);
    let row =
        (0..40).map(step).map(|(x, z)| Ok(rig.transform(&translation(x, 0.0, z), leaf)?.into()));
    let row = rig.group(&row.collect::<Result<Vec<_>>>()?)?;
    let rows =
        (0..30).map(step).map(|(y, z)| Ok(rig.transform(&translation(0.0, y, z), row)?.into()));
    rig.set("top", rig.group(&rows.collect::<Result<Vec<_>>>()?)?)?;
    let queries: Vec<_> =
        (0..1200).map(|index| RAY.moved(step(index % 40).0, step(index / 40).0, 0.0)).collect();
    for (index, record) in (0..).zip(rig.trace_all(&queries)?) {
        record.assert_hit(0, 3.0 + step(index % 40).1 + step(index / 40).1);
        assert_eq!(record.hit.group_child, index % 40);
    }
    Ok(())
}
