//! Transforms with motion keys.

use glam::{Quat, Vec4};

use super::*;

const WORLD_TO_OBJECT: u32 = 0xf00;
const OBJECT_TO_WORLD: u32 = 0xf01;

fn leaf(rig: &Rig) -> Result<GeometryGroup> {
    rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])
}

fn show_moving(rig: &Rig, keys: &[impl Key]) -> Result<Transform> {
    let transform = rig.moving_transform(keys, leaf(rig)?)?;
    rig.set("top", transform).map(|()| transform)
}

fn srt_key(scale: [f32; 9], rotation: Quat, translation: Vec3) -> SrtKey {
    [&scale[..], &rotation.to_array(), &translation.to_array()].concat().try_into().unwrap()
}

const UNSCALED: [f32; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0];

fn srt_at([from, to]: [SrtKey; 2], fraction: f32) -> Mat4 {
    let key: SrtKey = std::array::from_fn(|i| from[i] + (to[i] - from[i]) * fraction);
    let [sx, a, b, px, sy, c, py, sz, pz, ..] = key;
    let rows = [[sx, a, b, px], [0.0, sy, c, py], [0.0, 0.0, sz, pz], Vec4::W.into()];
    let rotation = Quat::from_slice(&key[9..]).normalize();
    Mat4::from_rotation_translation(rotation, Vec3::from_slice(&key[13..]))
        * Mat4::from_cols_array_2d(&rows).transpose()
}

#[test]
fn keys_are_spaced_evenly_with_the_first_and_last_on_the_ends_of_the_range() -> Result {
    let rig = timed_rig("motion")?;
    let transform = show_moving(&rig, &[0.0, 4.0, 2.0].map(|z| shift(0.0, 0.0, z)))?;
    let expected = [(0.0, 3.0), (0.25, 5.0), (0.5, 7.0), (0.75, 6.0), (1.0, 5.0)];
    rig.assert_distances(&expected.map(|(time, t)| (time, Some(t))))?;
    transform.set_motion_range(-4.0, 4.0)?;
    rig.assert_distances(&expected.map(|(time, t)| (8.0 * time - 4.0, Some(t))))
}

#[test]
fn each_end_clamps_or_vanishes() -> Result {
    let rig = timed_rig("motion")?;
    let transform = show_moving(&rig, &[shift(0.0, 0.0, 1.0), shift(0.0, 0.0, 2.0)])?;
    rig.assert_distances(&[(f32::NEG_INFINITY, Some(4.0)), (f32::INFINITY, Some(5.0))])?;
    transform.set_motion_range(2.0, 4.0)?;
    rig.assert_borders([4.0, 5.0], |before, after| transform.set_motion_borders(before, after))
}

#[test]
fn a_range_may_be_one_instant_and_a_time_may_be_nan() -> Result {
    let rig = timed_rig("motion")?;
    let transform = show_moving(&rig, &[shift(0.0, 0.0, 1.0), shift(0.0, 0.0, 2.0)])?;
    rig.assert_distances(&[(f32::NAN, Some(4.0))])?;
    transform.set_motion_range(1.0, 1.0)?;
    rig.assert_distances(&[(0.0, Some(4.0)), (1.0, Some(4.0)), (2.0, Some(5.0))])
}

#[test]
fn there_may_be_very_many_keys() -> Result {
    let rig = timed_rig("motion")?;
    let depth = |key: u32| (mix(key) % 64) as f32;
    let keys: Vec<_> = (0..=1 << 16).map(|key| shift(0.0, 0.0, depth(key))).collect();
    show_moving(&rig, &keys)?.set_motion_range(0.0, 65536.0)?;
    let between = |key| (key as f32 + 0.5, Some(3.0 + (depth(key) + depth(key + 1)) / 2.0));
    rig.assert_distances(&[0, 255, 256, 40_000, 65_535].map(between))
}

#[test]
fn programs_see_the_product_of_nested_transforms_at_the_ray_s_time() -> Result {
    let rig = timed_rig("transforms")?;
    let matrices = [Mat4::from_scale(vec3(2.0, 3.0, 0.5)), Mat4::from_rotation_z(0.5)];
    let srt = [
        srt_key([1.5, 0.1, 0.2, -0.3, 1.2, 0.3, -0.2, 0.8, 0.4], Quat::IDENTITY, Vec3::NEG_Y),
        srt_key(UNSCALED, Quat::from_axis_angle(vec3(0.6, 0.0, 0.8), 0.75) * 2.0, Vec3::Z),
    ];
    let still =
        [0.1, -0.2, 0.3].map(|x| Mat4::from_rotation_y(x) * Mat4::from_translation(Vec3::splat(x)));
    let time = 0.375;
    let blended = matrices[0] * (1.0 - time) + matrices[1] * time;
    let world_from_object = still[0] * srt_at(srt, time) * still[1] * blended * still[2];
    let aimed = Query::new(
        world_from_object.transform_point3(RAY.ray.origin),
        world_from_object.transform_vector3(RAY.ray.direction),
    );

    let any_hit = rig.material()?;
    any_hit.set_any_hit_program(0, rig.load("get_matrix")?)?;
    for material in [rig.shader("get_matrix")?, any_hit] {
        for instance in [
            rig.mesh_instance(&[TRIANGLE], material)?,
            rig.plate_instance(&[plate(0.0)], material)?,
        ] {
            let node = rig.transform(&row_major(still[2]), rig.geometry_group(&[instance])?)?;
            let node = rig.moving_transform(&matrices.map(matrix_key), node)?;
            let node = rig.moving_transform(&srt, rig.transform(&row_major(still[1]), node)?)?;
            rig.set("top", rig.transform(&row_major(still[0]), node)?)?;
            rig.set("kind", OBJECT_TO_WORLD)?;
            assert_close(rig.trace_at(aimed, time)?.values, row_major(world_from_object));
            rig.set("kind", WORLD_TO_OBJECT)?;
            assert_close(rig.trace_at(aimed, time)?.values, row_major(world_from_object.inverse()));
        }
    }
    Ok(())
}

#[test]
fn the_ray_is_in_object_space_for_candidates_and_in_world_space_for_the_closest_hit() -> Result {
    let rig = timed_rig("motion")?;
    let instance = rig.plate_instance(&[plate(1.0)], rig.recorder(Some("accept"))?)?;
    let keys = [1.0, 3.0].map(|size| matrix_key(Mat4::from_scale(Vec3::splat(size))));
    rig.set("top", rig.moving_transform(&keys, rig.geometry_group(&[instance])?)?)?;
    let record = rig.trace_at(RAY, 0.5)?;
    record.assert_hit(0, 5.0);
    assert_eq!(record.hit.ray, Ray { tmax: 5.0, ..RAY.ray });
    for seen in [record.any_hit.ray, record.intersection.ray] {
        assert_eq!((seen.origin, seen.direction), (RAY.ray.origin / 2.0, Vec3::Z / 2.0));
    }
    Ok(())
}

#[test]
fn a_nearer_hit_that_stands_still_has_its_own_matrix() -> Result {
    let rig = timed_rig("transforms")?;
    rig.set("kind", OBJECT_TO_WORLD)?;
    let material = rig.shader("get_matrix")?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], material)?])?;
    let moving = rig.moving_transform(&[shift(0.0, 0.0, -2.0), shift(0.0, 0.0, 6.0)], leaf)?;
    let still = rig.transform(&translation(0.0, 0.0, 1.0), leaf)?;
    rig.set("top", rig.group(&[moving.into(), still.into()])?)?;
    assert_eq!(rig.trace_at(RAY, 0.25)?.values, translation(0.0, 0.0, 0.0));
    assert_eq!(rig.trace_at(RAY, 0.75)?.values, translation(0.0, 0.0, 1.0));
    Ok(())
}

#[test]
fn a_turning_object_is_found_all_along_its_way() -> Result {
    let rig = timed_rig("motion")?;
    let mut random = random_numbers(5);
    let mut signed = move || 2.0 * random() - 1.0;
    // Small and far from the axis, so that a box around the keys alone would lose it.
    let corners = moved(TRIANGLE.map(|corner| corner / 16.0), 10.0, 0.0, 0.0);
    let centre = corners.iter().sum::<Vec3>() / 3.0;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[corners], rig.recorder(None)?)?])?;
    for _ in 0..20 {
        let keys = [(); 2].map(|()| {
            let rotation = Quat::from_array([(); 4].map(|()| signed())).normalize();
            let scale = UNSCALED.map(|element| element + 0.25 * signed());
            srt_key(scale, rotation, vec3(signed(), signed(), signed()))
        });
        rig.set("top", rig.moving_transform(&keys, leaf)?)?;
        let times: Vec<f32> = (0..=200).map(|step| step as f32 / 200.0).collect();
        let queries = times.iter().map(|&time| {
            let matrix = srt_at(keys, time);
            Query::new(matrix.transform_point3(centre - Vec3::Z), matrix.transform_vector3(Vec3::Z))
        });
        for record in rig.trace_timed(&queries.collect::<Vec<_>>(), &times)? {
            assert!(record.outcome().is_some_and(|(_, t)| (t - 1.0).abs() < 1e-3), "{keys:?}");
        }
    }
    Ok(())
}

#[test]
fn each_of_many_objects_is_where_its_own_keys_put_it() -> Result {
    let rig = timed_rig("motion")?;
    let material = rig.recorder(None)?;
    // Too many triangles for a device to try them all.
    let stack: Vec<_> = (0..100).map(|layer| moved(TRIANGLE, 0.0, 0.0, layer as f32)).collect();
    let place =
        |object: u32, time: f32| vec3(10.0 * object as f32, 50.0 * time, object as f32 * time);
    let objects = (0..200).map(|object| {
        let leaf = rig.geometry_group(&[rig.mesh_instance(&stack, material)?])?;
        leaf.set_visibility_mask(if object % 7 == 0 { 2 } else { 1 })?;
        let child: Node = match object % 3 {
            0 => rig.transform(&translation(0.0, 0.0, -1.0), leaf)?.into(),
            _ => leaf.into(),
        };
        let segments = if object % 5 == 0 { 4 } else { 2 };
        let key =
            |key| matrix_key(Mat4::from_translation(place(object, key as f32 / segments as f32)));
        Ok(rig.moving_transform(&(0..=segments).map(key).collect::<Vec<_>>(), child)?.into())
    });
    rig.set("top", rig.group(&objects.collect::<Result<Vec<_>>>()?)?)?;
    let (objects, times): (Vec<_>, Vec<_>) =
        (0..2000).map(|ray| (mix(ray) % 200, (mix(ray + 5000) % 17) as f32 / 16.0)).unzip();
    let queries = objects.iter().zip(&times).map(|(&object, &time)| {
        let Vec3 { x, y, .. } = place(object, time);
        Query { mask: 1, ..RAY.moved(x, y, 0.0) }
    });
    let records = rig.trace_timed(&queries.collect::<Vec<_>>(), &times)?;
    for ((record, object), time) in records.iter().zip(objects).zip(times) {
        if object % 7 == 0 {
            record.assert_miss();
        } else {
            record.assert_hit(0, place(object, time).z + if object % 3 == 0 { 2.0 } else { 3.0 });
            assert_eq!(record.hit.group_child, object);
        }
    }
    Ok(())
}

#[test]
fn nothing_is_hit_while_the_matrix_has_no_inverse() -> Result {
    let rig = timed_rig("motion")?;
    show_moving(&rig, &[1.0, -1.0].map(|z| matrix_key(Mat4::from_scale(vec3(1.0, 1.0, z)))))?;
    rig.assert_distances(&[(0.25, Some(3.0)), (0.5, None), (0.75, Some(3.0))])?;
    let turn = |w| srt_key(UNSCALED, Quat::from_xyzw(0.0, 0.0, 0.0, w), Vec3::ZERO);
    show_moving(&rig, &[turn(1.0), turn(-1.0)])?;
    rig.assert_distances(&[(0.25, Some(3.0)), (0.5, None), (0.75, Some(3.0))])?;
    show_moving(&rig, &[[f32::NAN; 12]; 2])?;
    rig.assert_distances(&[(0.5, None)])
}

#[test]
fn a_trace_from_a_hit_program_inherits_the_time() -> Result {
    let rig = timed_rig("motion")?;
    let keys = [shift(0.0, 0.0, 0.0), shift(0.0, 0.0, 4.0)];
    let mirror =
        rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, 9.0)], rig.shader("trace_other")?)?;
    rig.set("top", rig.moving_transform(&keys, rig.geometry_group(&[mirror])?)?)?;
    rig.set("other", rig.moving_transform(&keys, leaf(&rig)?)?)?;
    rig.assert_distances(&[(0.25, Some(4.0)), (1.0, Some(7.0))])
}

#[test]
fn changes_below_a_moving_transform_show_at_the_next_launch() -> Result {
    let rig = timed_rig("motion")?;
    let vertices = rig.input_buffer(Format::FLOAT3, &moved(TRIANGLE, 50.0, 0.0, 0.0))?;
    let instance = rig.triangle_instance(rig.triangles(vertices, None)?, &[rig.recorder(None)?])?;
    let leaf = rig.geometry_group(&[instance])?;
    let still = rig.transform(&translation(0.0, 0.0, 0.0), leaf)?;
    let keys = [shift(0.0, 0.0, 0.0), shift(0.0, 0.0, 2.0)];
    let inner = rig.moving_transform(&keys, still)?;
    rig.set("top", rig.moving_transform(&keys, rig.group(&[inner.into()])?)?)?;
    rig.assert_distances(&[(0.5, None)])?;
    still.set_matrix(&translation(-50.0, 0.0, 0.0))?;
    rig.assert_distances(&[(0.5, Some(5.0))])?;
    vertices.write(&moved(TRIANGLE, 50.0, 0.0, 30.0))?;
    leaf.acceleration()?.mark_dirty()?;
    rig.bind("times", &[0.5f32])?;
    rig.trace(RAY.within(30.0, 40.0))?.assert_hit(0, 35.0);
    inner.set_motion_keys(&[shift(0.0, 0.0, 0.0), shift(0.0, 0.0, 40.0)])?;
    rig.trace(RAY.within(50.0, 60.0))?.assert_hit(0, 54.0);
    Ok(())
}

#[test]
fn moving_transforms_nest_deeply_and_too_many_are_refused() -> Result {
    let rig = timed_rig("motion")?;
    let keys = [shift(0.0, 0.0, 0.0), shift(0.0, 0.0, 2.0)];
    let mut node = Node::from(leaf(&rig)?);
    for _ in 0..255 {
        node = rig.moving_transform(&keys, node)?.into();
    }
    rig.set("top", node)?;
    rig.assert_distances(&[(0.5, Some(258.0))])?;
    rig.set("top", rig.moving_transform(&keys, node)?)?;
    assert!(assert_fails(rig.trace_at(RAY, 0.5), Code::NOT_SUPPORTED).contains("255"));
    Ok(())
}

#[test]
fn keys_are_kept_until_a_matrix_replaces_them() -> Result {
    let rig = timed_rig("motion")?;
    let keys = [shift(0.0, 0.0, 1.0), shift(0.0, 0.0, 2.0)];
    let transform = show_moving(&rig, &keys)?;
    transform.set_motion_borders(Border::Vanish, Border::Vanish)?;
    assert_eq!(transform.get(|api| api.transform_get_motion_key_count)?, 2);
    assert_eq!(transform.get(|api| api.transform_get_motion_key_type)?, MatrixKey::TYPE);
    let mut kept = [[0.0; 12]; 2];
    // SAFETY: `kept` has room for both keys.
    transform.call(|api, this| unsafe {
        (api.transform_get_motion_keys)(this, kept.as_mut_ptr().cast())
    })?;
    assert_eq!(kept, keys);
    rig.assert_distances(&[(1.0, Some(5.0)), (2.0, None)])?;

    transform.set_matrix(&translation(0.0, 0.0, 7.0))?;
    assert_eq!(transform.get(|api| api.transform_get_motion_key_count)?, 1);
    rig.assert_distances(&[(1.0, Some(10.0)), (2.0, Some(10.0))])
}

#[test]
fn one_key_is_a_matrix() -> Result {
    let rig = timed_rig("motion")?;
    // Twice the size, a quarter turn about z, then a move: (x, y, 0) goes to (5 - 2y, 2x, 1).
    let turn = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let transform =
        show_moving(&rig, &[srt_key(UNSCALED.map(|x| 2.0 * x), turn, vec3(5.0, 0.0, 1.0))])?;
    let record = rig.trace_at(RAY, 0.5)?;
    record.assert_hit(0, 4.0);
    assert_close(record.hit.barycentrics, [0.25, 0.5]);
    assert_eq!(transform.get(|api| api.transform_get_motion_key_count)?, 1);
    Ok(())
}
