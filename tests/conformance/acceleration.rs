//! When acceleration structures are built, and what stale and shared ones do.

use crate::support::*;

#[test]
fn any_builder_name_works() -> Result {
    let rig = Rig::probe()?;
    let group = rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let acceleration = group.acceleration()?;
    acceleration.call(|api, this| (api.acceleration_set_traverser)(this, Text::new(c"KdTree")))?;
    for builder in
        ["NoAccel", "Bvh", "Sbvh", "Trbvh", "Bvh8", "MedianBvh", "Lbvh", "TriangleKdTree", "Other"]
    {
        acceleration.set_builder(builder)?;
        assert_eq!((acceleration.builder()?.as_str(), acceleration.is_dirty()?), (builder, true));
        rig.trace(RAY)?.assert_base_hit();
    }
    Ok(())
}

#[test]
fn only_a_dirty_structure_is_built() -> Result {
    let rig = Rig::probing("acceleration")?;
    let runs = rig.bind_zeros::<u32>("bounds_runs", &[1])?;
    let geometry = rig.plates(&[plate(0.0)])?;
    geometry.set_bounding_box_program(rig.load("count_bounds")?)?;
    let acceleration =
        rig.show(&[rig.instance(geometry, &[rig.recorder(None)?])?])?.acceleration()?;
    let launch_builds = || -> Result<bool> {
        runs.write(&[0u32])?;
        rig.trace(RAY)?.assert_hit(0, 3.0);
        assert!(!acceleration.is_dirty()?);
        Ok(runs.read::<u32>()?[0] > 0)
    };
    assert!(acceleration.is_dirty()?);
    assert!(launch_builds()?);

    acceleration.set_property("refit", "1")?;
    geometry.call(|api, this| (api.geometry_mark_dirty)(this))?;
    geometry.set("plates", rig.input_buffer(Format::USER, &[plate(0.0)])?)?;
    assert!(!acceleration.is_dirty()?);
    assert!(!launch_builds()?);

    acceleration.mark_dirty()?;
    assert!(acceleration.is_dirty()?);
    assert!(launch_builds()?);
    Ok(())
}

#[test]
fn moved_vertices_act_once_the_structure_is_marked() -> Result {
    for refit in ["0", "1"] {
        let rig = Rig::probe()?;
        let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
        let leaf = rig.geometry_group(&[
            rig.triangle_instance(rig.triangles(vertices, None)?, &[rig.recorder(None)?])?
        ])?;
        let root = rig.group(&[leaf.into()])?;
        leaf.acceleration()?.set_property("refit", refit)?;
        rig.set("top", root)?;
        rig.trace(RAY)?.assert_base_hit();

        vertices.write(&moved(TRIANGLE, 20.0, 0.0, 1.0))?;
        leaf.acceleration()?.mark_dirty()?;
        assert!(!root.acceleration()?.is_dirty()?);
        root.acceleration()?.mark_dirty()?;
        rig.trace(RAY)?.assert_miss();
        rig.trace(RAY.moved(20.0, 0.0, 0.0))?.assert_hit(0, 4.0);
    }
    Ok(())
}

#[test]
fn a_new_matrix_acts_without_a_build() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let transform = rig.transform(&translation(0.0, 0.0, 0.0), leaf)?;
    rig.set("top", transform)?;
    for z in [0.0, 5.0, -1.0] {
        transform.set_matrix(&translation(0.0, 0.0, z))?;
        rig.trace(RAY)?.assert_hit(0, 3.0 + z);
    }
    Ok(())
}

#[test]
fn a_transform_moves_within_a_marked_group() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let transform = rig.transform(&translation(0.0, 0.0, 1.0), leaf)?;
    let root = rig.group(&[leaf.into(), transform.into()])?;
    rig.set("top", root)?;
    for x in [10.0, 20.0, -30.0] {
        transform.set_matrix(&translation(x, 0.0, 1.0))?;
        root.acceleration()?.mark_dirty()?;
        rig.trace(RAY.moved(x, 0.0, 0.0))?.assert_hit(0, 4.0);
    }
    Ok(())
}

#[test]
fn a_stale_structure_never_reaches_what_is_gone() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    let layers: Vec<_> = (0..40).rev().map(|z| plate(z as f32)).collect();
    let plates = rig.plates(&layers)?;
    let kept = rig.instance(plates, &[material])?;
    let leaf = rig.geometry_group(&[
        kept,
        rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, -1.0)], material)?,
    ])?;
    let root =
        rig.group(&[leaf.into(), rig.transform(&translation(0.0, 0.0, -1.0), leaf)?.into()])?;
    rig.set("top", root)?;
    rig.trace(RAY)?.assert_hit(0, 1.0);

    root.set_child_count(1)?;
    leaf.set_child_count(1)?;
    plates.set_primitive_count(1)?;
    let outcome = rig.trace(RAY)?.outcome();
    assert!([None, Some((0, 42.0))].contains(&outcome), "{outcome:?}");
    Ok(())
}

#[test]
fn groups_that_share_a_structure_keep_their_own_materials_and_variables() -> Result {
    let rig = Rig::probe()?;
    let shared = rig.acceleration("Bvh")?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    let (mut children, mut queries) = (Vec::new(), Vec::new());
    for index in 0..16 {
        let instance =
            rig.triangle_instance(mesh, &[rig.recorder((index % 2 == 1).then_some("accept"))?])?;
        instance.set("tag", index)?;
        let group = rig.geometry_group(&[instance])?;
        group.set_acceleration(shared)?;
        children.push(rig.transform(&translation(8.0 * index as f32, 0.0, 0.0), group)?.into());
        queries.push(RAY.moved(8.0 * index as f32, 0.0, 0.0));
    }
    rig.set("top", rig.group(&children)?)?;
    let seen: Vec<_> = rig
        .trace_all(&queries)?
        .iter()
        .map(|record| (record.hit.tag, record.any_hit.runs))
        .collect();
    assert_each_eq(&seen, (0..16).map(|index| (index, index as u32 % 2)));
    Ok(())
}

#[test]
fn a_group_and_a_geometry_group_cannot_share_a_structure() -> Result {
    let rig = Rig::probe()?;
    let leaf = rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
    let root = rig.group(&[leaf.into()])?;
    rig.set("top", root)?;
    assert!(root.set_acceleration(leaf.acceleration()?).and_then(|()| rig.trace(RAY)).is_err());
    Ok(())
}

#[test]
fn properties_are_stored_and_decide_no_hit() -> Result {
    let rig = Rig::probe()?;
    let acceleration =
        rig.show(&[rig.plate_instance(&[plate(0.0)], rig.recorder(None)?)?])?.acceleration()?;
    assert_eq!(acceleration.property("refit")?, "");
    let properties = [
        ("vertex_buffer_name", "absent"),
        ("index_buffer_stride", "x"),
        ("chunk_size", "-1"),
        ("made_up", "é"),
    ];
    for (name, value) in properties {
        acceleration.set_property(name, value)?;
        assert_eq!(acceleration.property(name)?, value);
    }
    rig.trace(RAY)?.assert_hit(0, 3.0);
    Ok(())
}

#[test]
fn a_refit_notices_a_new_primitive_count() -> Result {
    let rig = Rig::probe()?;
    let plates = rig.plates(&[plate(2.0), plate(1.0)])?;
    let acceleration =
        rig.show(&[rig.instance(plates, &[rig.recorder(None)?])?])?.acceleration()?;
    acceleration.set_property("refit", "1")?;
    for (count, primitive, t) in [(1, 0, 5.0), (2, 1, 4.0), (1, 0, 5.0)] {
        plates.set_primitive_count(count)?;
        acceleration.mark_dirty()?;
        rig.trace(RAY)?.assert_hit(primitive, t);
    }
    Ok(())
}

#[test]
fn released_buffers_are_needed_only_for_a_build() -> Result {
    let rig = Rig::probe()?;
    let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
    let mesh = rig.triangles(vertices, None)?;
    mesh.set_build_flags(BuildFlags::RELEASE_BUFFERS)?;
    let group = rig.show(&[rig.triangle_instance(mesh, &[rig.recorder(None)?])?])?;
    rig.trace(RAY)?.assert_base_hit();
    vertices.set_size(&[0])?;
    rig.trace(RAY)?.assert_base_hit();
    vertices.set_size(&[3])?;
    vertices.write(&moved(TRIANGLE, 0.0, 0.0, 1.0))?;
    group.acceleration()?.mark_dirty()?;
    rig.trace(RAY)?.assert_hit(0, 4.0);
    Ok(())
}

#[test]
fn empty_geometry_and_empty_groups_always_miss() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    let mut nodes = vec![
        rig.group(&[])?.into(),
        rig.geometry_group(&[])?.into(),
        rig.geometry_group(&[
            rig.mesh_instance(&[], material)?,
            rig.plate_instance(&[], material)?,
        ])?
        .into(),
    ];
    nodes.push(rig.group(&nodes)?.into());
    for &node in &nodes {
        rig.set("top", node)?;
        rig.trace(RAY)?.assert_miss();
    }
    nodes.push(rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], material)?])?.into());
    rig.set("top", rig.group(&nodes)?)?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn static_geometry_may_have_a_bounding_box_program_that_takes_a_step() -> Result {
    let rig = Rig::probing("acceleration")?;
    let plates = rig.plates(&[plate(0.0)])?;
    plates.set_bounding_box_program(rig.load("bound_with_step")?)?;
    assert_eq!(plates.get(|api| api.geometry_get_motion_steps)?, 1);
    rig.show(&[rig.instance(plates, &[rig.recorder(None)?])?])?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    Ok(())
}

#[test]
fn ties_fall_the_same_way_for_every_build_and_thread_count() -> Result {
    let place = |primitive: u32| 8.0 * (primitive % 4096) as f32;
    let triangles: Vec<_> =
        (0..8192).map(|primitive| moved(TRIANGLE, place(primitive), 0.0, 0.0)).collect();
    let queries: Vec<_> =
        (0..4096).map(|primitive| RAY.moved(place(primitive), 0.0, 0.0)).collect();
    let mut first: Option<Vec<Record>> = None;
    for threads in [1i32, 8] {
        let rig = Rig::probe()?;
        rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, threads)?;
        let group = rig.show(&[rig.mesh_instance(&triangles, rig.recorder(None)?)?])?;
        for _ in 0..20 {
            group.acceleration()?.mark_dirty()?;
            let records = rig.trace_all(&queries)?;
            assert_each_eq(first.get_or_insert_with(|| records.clone()), records);
        }
    }
    for (primitive, record) in (0..).zip(first.unwrap()) {
        record.assert_hit(primitive + record.hit.primitive / 4096 * 4096, 3.0);
    }
    Ok(())
}
