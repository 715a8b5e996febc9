//! Reporting hits, any-hit programs, and the flags that govern them.

use crate::support::*;

/// A scene whose one intersection program offers `distances` in order, labelled 0, 1, ...
fn offering(distances: &[f32], any_hit: Option<&str>) -> Result<Rig> {
    let rig = Rig::probe()?;
    rig.bind("offers", distances)?;
    rig.show(&[
        rig.instance(rig.everywhere(rig.load("intersect_offers")?)?, &[rig.recorder(any_hit)?])?
    ])?;
    Ok(rig)
}

/// The same layers at `heights`, as triangles and as custom primitives.
fn both_kinds(rig: &Rig, heights: &[f32], material: Material) -> Result<[GeometryInstance; 2]> {
    let triangles: Vec<_> = heights.iter().map(|&z| moved(TRIANGLE, 0.0, 0.0, z)).collect();
    let plates: Vec<_> = heights.iter().map(|&z| plate(z)).collect();
    Ok([rig.mesh_instance(&triangles, material)?, rig.plate_instance(&plates, material)?])
}

#[test]
fn the_interval_includes_its_start_and_not_its_end() -> Result {
    let rig = offering(&[f32::NAN, 10.0, 0.5, f32::INFINITY, 4.0, 4.0, 6.0, 1.0], None)?;
    let record = rig.trace(RAY.within(1.0, 10.0))?;
    assert_eq!(record.offers_in_range, 0b1001_0000);
    assert_eq!((record.outcome(), record.hit.label), (Some((0, 1.0)), 7));
    Ok(())
}

#[test]
fn a_hit_at_distance_zero_counts() -> Result {
    assert_eq!(offering(&[0.0], None)?.trace(RAY)?.outcome(), Some((0, 0.0)));
    Ok(())
}

#[test]
fn each_report_runs_any_hit_with_the_candidate_and_shortens_the_ray() -> Result {
    let record = offering(&[9.0, 7.0, 8.0, 5.0], Some("accept"))?.trace(RAY)?;
    assert_eq!(
        (record.offers_accepted, record.labels_seen, record.any_hit.runs),
        (0b1011, 0b1011, 3)
    );
    assert_eq!(
        [record.any_hit.t, record.intersection.t, record.intersection.ray.tmax, record.hit.t],
        [5.0; 4]
    );
    Ok(())
}

#[test]
fn ignoring_restores_the_earlier_hit_and_keeps_payload_writes() -> Result {
    let rig = offering(&[9.0, 8.0, 7.0, 6.0], Some("judge_by_label"))?;
    rig.set("ignored_labels", 0b1100u32)?;
    let record = rig.trace(RAY)?;
    assert_eq!(
        (record.offers_in_range, record.offers_accepted, record.labels_seen),
        (0b1111, 0b0011, 0b1111)
    );
    assert_eq!((record.hit.label, record.hit.t, record.intersection.t), (1, 8.0, 8.0));
    assert_eq!(record.values[..4], [1.0, 1.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn terminating_accepts_the_candidate_and_ends_traversal() -> Result {
    let rig = offering(&[9.0, 8.0, 7.0, 6.0], Some("judge_by_label"))?;
    rig.set("terminating_labels", 0b1100u32)?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.outcome(), record.hit.label), (Some((0, 7.0)), 2));
    assert_eq!((record.offers_in_range, record.intersection.runs), (0b0111, 0));
    assert_eq!(record.values[..4], [1.0, 1.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn ignoring_and_terminating_unwind_ordinary_functions() -> Result {
    let rig = Rig::probing("intersection")?;
    rig.bind("offers", &[9.0f32, 8.0, 7.0])?;
    let material = rig.recorder(None)?;
    material.set_any_hit_program(0, rig.load("leave_from_a_function")?)?;
    rig.show(&[
        rig.instance(rig.everywhere(rig.load_from("probe", "intersect_offers")?)?, &[material])?
    ])?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.hit.label, record.offers_in_range, record.values), (1, 0b011, [0.0; 16]));
    Ok(())
}

#[test]
fn the_reported_material_shades_the_hit() -> Result {
    let rig = Rig::probe()?;
    let materials =
        [rig.recorder(Some("accept"))?, rig.recorder(Some("ignore"))?, rig.recorder(None)?];
    (1..).zip(materials).try_for_each(|(tag, material)| material.set("tag", tag))?;
    let plates = [(2.0, 0), (0.0, 1), (1.0, 2)].map(|(z, material)| Plate { material, ..plate(z) });
    rig.show(&[rig.instance(rig.plates(&plates)?, &materials)?])?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.outcome(), record.hit.tag), (Some((2, 4.0)), 3));
    let record = rig.trace(RAY.within(4.5, 10.0))?;
    assert_eq!((record.any_hit.tag, record.hit.tag), (1, 1));
    Ok(())
}

#[test]
fn an_any_hit_that_ignores_everything_sees_each_candidate_once() -> Result {
    let rig = Rig::probe()?;
    let heights: Vec<_> = (0..300).map(|layer| (layer % 100) as f32).collect();
    for instance in both_kinds(&rig, &heights, rig.recorder(Some("ignore"))?)? {
        rig.show(&[instance])?;
        for record in rig.trace_all(&[RAY; 70])? {
            record.assert_miss();
            assert_eq!(record.any_hit.runs, 300);
        }
    }
    Ok(())
}

#[test]
fn the_nearest_of_many_is_the_closest_hit() -> Result {
    let rig = Rig::probe()?;
    let heights: Vec<_> = (0..101).map(|layer| (layer * 37 % 101) as f32).collect();
    let queries: Vec<_> = heights.iter().map(|z| RAY.within(z + 2.5, 1e27)).collect();
    for instance in both_kinds(&rig, &heights, rig.recorder(None)?)? {
        rig.show(&[instance])?;
        for (primitive, record) in rig.trace_all(&queries)?.iter().enumerate() {
            record.assert_hit(primitive as u32, heights[primitive] + 3.0);
        }
    }
    Ok(())
}

#[test]
fn a_material_without_programs_still_blocks_the_ray() -> Result {
    let rig = Rig::probe()?;
    let behind = rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, 1.0)], rig.recorder(None)?)?;
    for blocker in both_kinds(&rig, &[0.0], rig.material()?)? {
        rig.show(&[behind, blocker])?;
        let record = rig.trace(RAY)?;
        assert_eq!((record.hit.runs, record.miss.runs), (0, 0));
    }
    Ok(())
}

#[test]
fn a_ray_type_needs_no_miss_program() -> Result {
    let rig = Rig::base_scene()?;
    rig.set_ray_type_count(2)?;
    let record = rig.trace(Query { ray: Ray { ray_type: 1, ..STRAY_RAY.ray }, ..STRAY_RAY })?;
    assert_eq!(record, Record::zeroed());
    Ok(())
}

#[test]
fn ray_flags_beat_instance_flags_which_beat_geometry_flags() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(Some("accept"))?;
    let ray_flags = [
        RayFlags::NONE,
        RayFlags::DISABLE_ANY_HIT,
        RayFlags::FORCE_ANY_HIT,
        RayFlags::CULL_DISABLED_ANY_HIT,
        RayFlags::CULL_ENABLED_ANY_HIT,
    ];
    let cases = [
        (GeometryFlags::NONE, InstanceFlags::NONE, true),
        (GeometryFlags::NO_SPLITTING, InstanceFlags::NONE, true),
        (GeometryFlags::DISABLE_ANY_HIT, InstanceFlags::NONE, false),
        (GeometryFlags::DISABLE_ANY_HIT, InstanceFlags::FORCE_ANY_HIT, true),
        (GeometryFlags::NONE, InstanceFlags::DISABLE_ANY_HIT, false),
    ];
    for (geometry_flags, instance_flags, enabled) in cases {
        let (mesh, plates) = (rig.mesh(&[TRIANGLE])?, rig.plates(&[plate(0.0)])?);
        mesh.set_flags(0, geometry_flags)?;
        plates.set_flags(geometry_flags)?;
        for instance in
            [rig.triangle_instance(mesh, &[material])?, rig.instance(plates, &[material])?]
        {
            let group = rig.geometry_group(&[instance])?;
            group.set_flags(instance_flags)?;
            rig.set("top", rig.group(&[group.into()])?)?;
            let records = rig.trace_all(&ray_flags.map(|flags| RAY.with_flags(flags)))?;
            let ran: Vec<_> =
                records.iter().map(|r| (r.any_hit.runs == 1, r.outcome().is_some())).collect();
            let expected = [
                (enabled, true),
                (false, true),
                (true, true),
                (enabled, enabled),
                (false, !enabled),
            ];
            assert_eq!(ran, expected, "{geometry_flags:?} under {instance_flags:?}");
        }
    }
    Ok(())
}

#[test]
fn a_missing_any_hit_counts_as_enabled_for_culling() -> Result {
    let rig = Rig::base_scene()?;
    rig.trace(RAY.with_flags(RayFlags::CULL_DISABLED_ANY_HIT))?.assert_base_hit();
    rig.trace(RAY.with_flags(RayFlags::CULL_ENABLED_ANY_HIT))?.assert_miss();
    Ok(())
}

#[test]
fn a_ray_can_stop_at_its_first_hit_or_skip_closest_hit() -> Result {
    let rig = Rig::probe()?;
    for instance in both_kinds(&rig, &[2.0, 1.0, 0.0, 3.0], rig.recorder(Some("accept"))?)? {
        rig.show(&[instance])?;
        let first = rig.trace(RAY.with_flags(RayFlags::TERMINATE_ON_FIRST_HIT))?;
        assert_eq!(
            (first.any_hit.runs, first.outcome()),
            (1, Some((first.any_hit.primitive, first.any_hit.t)))
        );
        let unshaded = rig.trace(RAY.with_flags(RayFlags::DISABLE_CLOSEST_HIT))?;
        assert_eq!((unshaded.any_hit.primitive, unshaded.hit.runs, unshaded.miss.runs), (2, 0, 0));
        rig.trace(STRAY_RAY.with_flags(RayFlags::DISABLE_CLOSEST_HIT))?.assert_miss();
    }
    Ok(())
}

#[test]
fn geometry_flags_take_effect_at_the_next_build() -> Result {
    let rig = Rig::probe()?;
    let plates = rig.plates(&[plate(0.0)])?;
    let group = rig.show(&[rig.instance(plates, &[rig.recorder(Some("ignore"))?])?])?;
    rig.trace(RAY)?.assert_miss();
    plates.set_flags(GeometryFlags::DISABLE_ANY_HIT)?;
    group.acceleration()?.mark_dirty()?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    Ok(())
}

#[test]
fn the_index_offset_shifts_what_custom_programs_are_given() -> Result {
    let rig = Rig::probe()?;
    let plates = rig.plates(&[plate(0.0), plate(1.0), plate(3.0), plate(2.0), plate(-1.0)])?;
    plates.set_primitive_index_offset(2)?;
    plates.set_primitive_count(2)?;
    rig.show(&[rig.instance(plates, &[rig.recorder(None)?])?])?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.outcome(), record.hit.label), (Some((3, 5.0)), 3));
    Ok(())
}

#[test]
fn an_inverted_or_nan_box_leaves_its_primitive_out() -> Result {
    let rig = Rig::probe()?;
    let ending_at = |z| Plate { high: vec3(4.0, 4.0, z), ..plate(0.0) };
    rig.show(&[rig.plate_instance(
        &[ending_at(-1.0), ending_at(f32::NAN), plate(2.0)],
        rig.recorder(None)?,
    )?])?;
    let record = rig.trace(RAY)?;
    assert_eq!((record.outcome(), record.intersection.runs), (Some((2, 5.0)), 1));
    Ok(())
}

#[test]
fn a_box_whose_area_overflows_shares_a_group_with_small_ones() -> Result {
    let rig = Rig::probe()?;
    let mut plates: Vec<_> = (0..50).map(|z| plate(z as f32)).collect();
    plates.push(Plate { low: vec3(-1e27, -1e27, 60.0), high: Vec3::splat(1e27), material: 0 });
    rig.show(&[rig.plate_instance(&plates, rig.recorder(None)?)?])?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    rig.trace(STRAY_RAY)?.assert_hit(50, 63.0);
    Ok(())
}

#[test]
fn attributes_match_by_attribute_name_and_are_zero_if_unwritten() -> Result {
    let rig = Rig::probing("intersection")?;
    rig.show(&[rig.plate_instance(
        &[plate(1.0), plate(2.0), plate(0.0)],
        rig.shader("read_by_attribute_name")?,
    )?])?;
    assert_eq!(rig.trace(RAY)?.values[..2], [2.0, 0.0]);
    Ok(())
}

#[test]
fn an_attribute_of_another_geometry_s_candidate_does_not_leak() -> Result {
    let rig = Rig::probe()?;
    rig.bind("offers", &[9.0f32, 8.0])?;
    let material = rig.recorder(None)?;
    let labelled = rig.instance(rig.everywhere(rig.load("intersect_offers")?)?, &[material])?;
    rig.show(&[labelled, rig.mesh_instance(&[TRIANGLE], material)?])?;
    let record = rig.trace(RAY)?;
    record.assert_base_hit();
    assert_eq!(record.hit.label, 0);
    Ok(())
}

#[test]
fn an_attribute_must_have_one_size() -> Result {
    let rig = Rig::probing("intersection")?;
    rig.show(&[rig.plate_instance(&[plate(0.0)], rig.shader("read_oversized_label")?)?])?;
    assert_fails(rig.trace(RAY), Code::TYPE_MISMATCH);
    Ok(())
}

#[test]
fn an_attribute_may_be_a_struct() -> Result {
    let rig = Rig::probing("intersection")?;
    rig.show(&[
        rig.instance(rig.everywhere(rig.load("write_wide")?)?, &[rig.shader("read_wide")?])?
    ])?;
    assert_each_eq(&rig.trace(RAY)?.values[..12], (1..=12).map(|cell| cell as f32));
    Ok(())
}
