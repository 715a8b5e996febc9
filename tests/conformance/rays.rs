//! The current ray: its space, interval, type, time, mask and flags.

use crate::support::*;

#[test]
fn hit_and_miss_programs_see_the_traced_ray() -> Result {
    let rig = Rig::base_scene()?;
    let record = rig.trace(RAY.within(0.5, 100.0))?;
    record.assert_base_hit();
    assert_eq!(record.hit.ray, Ray { tmin: 0.5, tmax: record.hit.t, ..RAY.ray });
    let stray = STRAY_RAY.within(0.5, 100.0);
    let record = rig.trace(stray)?;
    record.assert_miss();
    assert_eq!((record.miss.ray, record.miss.t), (stray.ray, 100.0));
    Ok(())
}

#[test]
fn the_ray_is_in_object_space_during_traversal_and_in_world_space_after() -> Result {
    let rig = Rig::probe()?;
    let world_from_object =
        Mat4::from_translation(vec3(0.0, 1.0, 5.0)) * Mat4::from_scale(Vec3::splat(2.0));
    let material = rig.recorder(Some("accept"))?;
    for instance in
        [rig.mesh_instance(&[TRIANGLE], material)?, rig.plate_instance(&[plate(0.0)], material)?]
    {
        rig.set(
            "top",
            rig.transform(&row_major(world_from_object), rig.geometry_group(&[instance])?)?,
        )?;
        let record = rig.trace(RAY)?;
        record.assert_hit(0, 8.0);
        assert_eq!((record.hit.ray.origin, record.hit.ray.direction), (RAY.ray.origin, Vec3::Z));
        for view in [record.any_hit, record.intersection].iter().filter(|view| view.runs > 0) {
            assert_close(view.ray.origin, [0.5, 0.5, -4.0]);
            assert_close(view.ray.direction, [0.0, 0.0, 0.5]);
        }
        assert_close([record.any_hit.t], [8.0]);
    }
    Ok(())
}

#[test]
fn distances_are_in_units_of_the_direction() -> Result {
    let rig = Rig::base_scene()?;
    rig.trace(Query::new(RAY.ray.origin, 4.0 * Vec3::Z))?.assert_hit(0, 0.75);
    rig.trace(Query::new(RAY.ray.origin, Vec3::Z / 1024.0))?.assert_hit(0, 3072.0);
    Ok(())
}

#[test]
fn the_interval_ends_where_the_ray_did_until_something_is_hit() -> Result {
    let rig = Rig::probe()?;
    rig.show(&[rig.plate_instance(&[plate(0.0)], rig.recorder(Some("accept"))?)?])?;
    let record = rig.trace(RAY.within(1.0, 50.0))?;
    let ends =
        [record.intersection, record.any_hit, record.hit].map(|view| [view.t, view.ray.tmax]);
    assert_eq!(ends, [[50.0; 2], [3.0; 2], [3.0; 2]]);
    Ok(())
}

#[test]
fn the_ray_type_picks_the_programs() -> Result {
    let rig = Rig::probe()?;
    rig.set_ray_type_count(3)?;
    let material = rig.material()?;
    for ray_type in 0..3 {
        let [hit, any_hit, miss] =
            ["record_hit", "accept", "record_miss"].map(|name| rig.load(name).unwrap());
        (1..)
            .zip([hit, any_hit, miss])
            .try_for_each(|(role, p)| p.set("tag", 10 * ray_type as i32 + role))?;
        material.set_closest_hit_program(ray_type, hit)?;
        material.set_any_hit_program(ray_type, any_hit)?;
        rig.set_miss_program(ray_type, miss)?;
    }
    rig.show(&[rig.mesh_instance(&[TRIANGLE], material)?])?;
    let typed = |query: Query| {
        [0, 1, 2].map(|ray_type| Query { ray: Ray { ray_type, ..query.ray }, ..query })
    };
    let records = rig.trace_all([typed(RAY), typed(STRAY_RAY)].as_flattened())?;
    let tags: Vec<_> = records.iter().map(|r| [r.hit.tag, r.any_hit.tag, r.miss.tag]).collect();
    assert_eq!(tags, [[1, 2, 0], [11, 12, 0], [21, 22, 0], [0, 0, 3], [0, 0, 13], [0, 0, 23]]);
    assert_eq!((records[2].hit.ray.ray_type, records[4].miss.ray.ray_type), (2, 1));
    Ok(())
}

#[test]
fn a_trace_may_start_at_any_kind_of_node() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let transform = rig.transform(&translation(0.0, 0.0, 1.0), leaf)?;
    let roots: [(Node, f32); 4] = [
        (leaf.into(), 3.0),
        (transform.into(), 4.0),
        (rig.group(&[transform.into()])?.into(), 4.0),
        (rig.group(&[transform.into(), leaf.into()])?.into(), 3.0),
    ];
    for (root, t) in roots {
        rig.set("top", root)?;
        rig.trace(RAY)?.assert_hit(0, t);
    }
    Ok(())
}

#[test]
fn a_trace_without_a_time_inherits_its_caller_s() -> Result {
    let rig = Rig::new("rays")?;
    rig.set_miss_program(0, rig.load("note_time_and_go_on")?)?;
    rig.show(&[])?;
    assert_eq!(floats(rig.run("trace_without_time")?), [0.0, 0.75, 0.75, 10.0]);
    Ok(())
}

#[test]
fn a_nested_trace_leaves_the_caller_s_hit_alone() -> Result {
    let rig = Rig::probing("rays")?;
    let outer = rig.mesh_instance(
        &[moved(TRIANGLE, 50.0, 0.0, 0.0), TRIANGLE],
        rig.shader("look_around_first")?,
    )?;
    let inner = rig.mesh_instance(&[TRIANGLE], rig.recorder(Some("accept"))?)?;
    outer.set("tag", 1)?;
    inner.set("tag", 2)?;
    rig.set("top", rig.transform(&translation(0.0, 0.0, 2.0), rig.geometry_group(&[outer])?)?)?;
    rig.set("other_top", rig.geometry_group(&[inner])?)?;
    let Record { hit: outer, miss: inner, values, .. } = rig.trace(RAY)?;
    assert_eq!(
        (inner.tag, inner.primitive, inner.mask, inner.flags),
        (2, 0, 0x0f, RayFlags::FORCE_ANY_HIT)
    );
    assert_eq!((outer.tag, outer.primitive, outer.mask, outer.flags), (1, 1, 0xff, RayFlags::NONE));
    assert_close([outer.t, inner.t], [5.0, 3.5]);
    assert_close(outer.barycentrics, [0.25, 0.5]);
    assert_eq!(outer.ray, Ray { tmax: outer.t, ..RAY.ray });
    assert_eq!(values[..3], [0.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn a_group_is_entered_when_its_mask_shares_a_bit_with_the_ray_s() -> Result {
    let rig = Rig::probe()?;
    let layer = |z: f32| {
        rig.geometry_group(&[
            rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, z)], rig.recorder(None)?)?
        ])
    };
    let (near, far) = (layer(0.0)?, layer(1.0)?);
    let around_far = rig.group(&[far.into()])?;
    let root = rig.group(&[near.into(), around_far.into()])?;
    near.set_visibility_mask(0b0001)?;
    around_far.set_visibility_mask(0b0110)?;
    far.set_visibility_mask(0b1010)?;
    root.set_visibility_mask(0)?;
    rig.set("top", root)?;
    let masks = [0b0001, 0b0011, 0b0010, 0b1100, 0b0100, 0b1000, 0];
    let records = rig.trace_all(&masks.map(|mask| Query { mask, ..RAY }))?;
    let distances: Vec<_> = records.iter().map(|record| record.hit.t.round()).collect();
    assert_eq!(distances, [3.0, 3.0, 4.0, 4.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn the_mask_and_flags_of_the_root_do_not_count() -> Result {
    let rig = Rig::probe()?;
    let root = rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(Some("accept"))?)?])?;
    root.set_visibility_mask(0b01)?;
    root.set_flags(InstanceFlags::DISABLE_ANY_HIT)?;
    let record = rig.trace(Query { mask: 0b10, ..RAY })?;
    record.assert_base_hit();
    assert_eq!(record.any_hit.runs, 1);
    Ok(())
}

#[test]
fn programs_can_ask_for_the_ray_s_mask_and_flags() -> Result {
    let rig = Rig::probe()?;
    rig.show(&[rig.plate_instance(&[plate(0.0)], rig.recorder(Some("accept"))?)?])?;
    let (mask, flags) = (0x5a, RayFlags::FORCE_ANY_HIT | RayFlags::CULL_FRONT_FACES);
    let records = rig.trace_all(&[RAY, STRAY_RAY].map(|query| Query { mask, flags, ..query }))?;
    for view in [records[0].intersection, records[0].any_hit, records[0].hit, records[1].miss] {
        assert_eq!((view.mask, view.flags), (mask, flags));
    }
    Ok(())
}

#[test]
fn the_group_child_index_is_the_slot_in_the_last_group() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(Some("accept"))?;
    let aside = rig.mesh_instance(&[moved(TRIANGLE, 50.0, 0.0, 0.0)], material)?;
    let leaf = rig.show(&[aside, rig.mesh_instance(&[TRIANGLE], material)?])?;
    assert_eq!(rig.trace(RAY)?.hit.group_child, 0);
    let other = Node::from(rig.geometry_group(&[aside])?);
    let inner =
        rig.group(&[other, other, rig.transform(&translation(0.0, 0.0, 1.0), leaf)?.into()])?;
    rig.set("top", rig.group(&[other, inner.into()])?)?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.any_hit.group_child, record.hit.group_child), (2, 2));
    Ok(())
}

#[test]
fn a_negative_tmin_reaches_behind_the_origin_and_meets_each_primitive_once() -> Result {
    // At t = -4, -2, 0, 2 and 4. The plates' boxes are thick, so one has the origin inside it.
    let depths = [-7.0, -5.0, -3.0, -1.0, 1.0];
    let plates = depths.map(|z| Plate { high: vec3(4.0, 4.0, z + 2.5), ..plate(z) });
    let triangles = depths.map(|z| moved(TRIANGLE, 0.0, 0.0, z));
    for (are_triangles, any_hit) in
        [true, false].into_iter().flat_map(|it| [(it, None), (it, Some("ignore"))])
    {
        let rig = Rig::probe()?;
        let material = rig.recorder(any_hit)?;
        rig.show(&[match are_triangles {
            true => rig.mesh_instance(&triangles, material)?,
            false => rig.plate_instance(&plates, material)?,
        }])?;
        let ranges = [(-1e27, 1e27), (-3.0, 3.0), (-3.0, -1.0), (-1.0, 1.0)];
        let records = rig.trace_all(&ranges.map(|(tmin, tmax)| RAY.within(tmin, tmax)))?;
        let expected = [(5, 0, -4.0), (3, 1, -2.0), (1, 1, -2.0), (1, 2, 0.0)];
        for (record, (count, primitive, t)) in records.iter().zip(expected) {
            if any_hit.is_some() {
                assert_eq!((record.any_hit.runs, record.outcome()), (count, None));
            } else {
                record.assert_hit(primitive, t);
                assert_eq!(record.hit.facing, [are_triangles.into(), 0, are_triangles.into()]);
            }
        }
    }
    Ok(())
}
