//! Destroying objects, reading settings back, and several threads and contexts.

use crate::support::*;

#[test]
fn destroying_a_node_destroys_its_variables_and_not_its_children() -> Result {
    let rig = Rig::probe()?;
    let (mesh, material) = (rig.mesh(&[TRIANGLE])?, rig.recorder(None)?);
    let instance = rig.triangle_instance(mesh, &[material])?;
    let variable = instance.declare("tag")?;
    rig.geometry_group(&[instance])?.destroy()?;
    variable.set(1)?;
    instance.destroy()?;
    assert!(variable.set(2).is_err());
    rig.show(&[rig.triangle_instance(mesh, &[material])?])?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn a_stale_handle_is_an_error_even_after_its_place_is_reused() -> Result {
    let rig = Rig::bare()?;
    let stale = rig.input_buffer(Format::INT, &[1])?;
    stale.destroy()?;
    let fresh = rig.input_buffer(Format::INT, &[2])?;
    assert!(
        stale.set_size(&[9]).is_err() && stale.destroy().is_err() && rig.set("v", stale).is_err()
    );
    assert_eq!(fresh.read::<i32>()?, [2]);

    let context = rig.handle();
    drop(rig);
    let successor = Rig::bare()?;
    successor.input_buffer(Format::INT, &[3])?;
    assert!(fresh.read::<i32>().is_err());
    assert_ne!((library().api.context_destroy)(context), Code::SUCCESS);
    Ok(())
}

#[test]
fn a_launch_that_reaches_a_destroyed_object_fails() -> Result {
    for victim in 0..8 {
        let rig = Rig::probe()?;
        let (plates, program, material) = (
            rig.input_buffer(Format::USER, &[plate(0.0)])?,
            rig.load("record_hit")?,
            rig.material()?,
        );
        let geometry = rig.plates(&[plate(0.0)])?;
        geometry.set("plates", plates)?;
        material.set_closest_hit_program(0, program)?;
        let instance = rig.instance(geometry, &[material])?;
        let leaf = rig.geometry_group(&[instance])?;
        let root = rig.transform(&translation(0.0, 0.0, 0.0), leaf)?;
        rig.set("top", root)?;
        rig.trace(RAY)?.assert_hit(0, 3.0);
        match victim {
            0 => plates.destroy(),
            1 => program.destroy(),
            2 => material.destroy(),
            3 => geometry.destroy(),
            4 => instance.destroy(),
            5 => leaf.acceleration()?.destroy(),
            6 => leaf.destroy(),
            _ => root.destroy(),
        }?;
        assert!(rig.trace(RAY).is_err(), "object {victim}");
        rig.show(&[])?;
        rig.trace(RAY)?.assert_miss();
    }
    Ok(())
}

#[test]
fn the_context_outlives_a_failed_allocation() -> Result {
    let rig = Rig::base_scene()?;
    let buffer = rig.input_buffer(Format::FLOAT4, &[[1.0f32; 4]])?;
    for size in [&[1 << 50][..], &[1 << 31; 3]] {
        assert_fails(
            buffer.set_size(size).and_then(|()| buffer.map(MapMode::WRITE, 0)),
            Code::MEMORY_ALLOCATION_FAILED,
        );
    }
    buffer.destroy()?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn threads_use_their_own_contexts_at_once() {
    let work = |thread: u32| -> Result {
        let rig = Rig::probe()?;
        rig.show(&[rig.plate_instance(&[plate(thread as f32)], rig.recorder(None)?)?])?;
        for _ in 0..20 {
            rig.trace_all(&[RAY; 300])?
                .iter()
                .for_each(|record| record.assert_hit(0, 3.0 + thread as f32));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || work(thread).unwrap());
        }
    });
}

#[test]
fn threads_share_one_context() -> Result {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in")?;
    let output = rig.bind_zeros::<[u32; 4]>("output", &[100])?;
    let work =
        || (0..50).try_for_each(|_| rig.launch(0, &[100]).and_then(|()| rig.material()?.destroy()));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| work().unwrap());
        }
    });
    assert_each_eq(&output.read()?, (0..100).map(|x| [200 * x, 0, 0, 200]));
    Ok(())
}

#[test]
fn the_context_returns_what_was_set() -> Result {
    let rig = Rig::bare()?;
    let [start, exception, miss] =
        ["trace_queries", "record_exception", "record_miss"].map(|name| rig.load(name).unwrap());
    rig.set_entry_point_count(2)?;
    rig.set_ray_type_count(3)?;
    rig.set_stack_size(800)?;
    rig.set_ray_generation_program(1, start)?;
    rig.set_exception_program(1, exception)?;
    rig.set_miss_program(2, miss)?;
    assert_eq!(rig.get(|api| api.context_get_entry_point_count)?, 2);
    assert_eq!(rig.get(|api| api.context_get_ray_type_count)?, 3);
    assert_eq!(rig.get(|api| api.context_get_stack_size)?, 800);
    assert_eq!(
        rig.get_with(|api, this, out| (api.context_get_ray_generation_program)(this, 1, out))?,
        start.handle()
    );
    assert_eq!(
        rig.get_with(|api, this, out| (api.context_get_exception_program)(this, 1, out))?,
        exception.handle()
    );
    assert_eq!(
        rig.get_with(|api, this, out| (api.context_get_miss_program)(this, 2, out))?,
        miss.handle()
    );
    assert_eq!(start.get(|api| api.program_get_context)?, rig.handle());
    Ok(())
}

#[test]
fn geometry_and_materials_return_what_was_set() -> Result {
    let rig = Rig::bare()?;
    let [bounds, intersection, any_hit] =
        ["bound_plate", "intersect_plate", "accept"].map(|name| rig.load(name).unwrap());
    let (geometry, material) = (rig.geometry(7, bounds, intersection)?, rig.material()?);
    geometry.set_primitive_index_offset(3)?;
    geometry.set_flags(GeometryFlags::NO_SPLITTING)?;
    material.set_any_hit_program(0, any_hit)?;
    let instance = rig.instance(geometry, &[rig.material()?, material])?;
    assert_eq!(geometry.get(|api| api.geometry_get_primitive_count)?, 7);
    assert_eq!(geometry.get(|api| api.geometry_get_primitive_index_offset)?, 3);
    assert_eq!(geometry.get(|api| api.geometry_get_flags)?, GeometryFlags::NO_SPLITTING);
    assert_eq!(geometry.get(|api| api.geometry_get_bounding_box_program)?, bounds.handle());
    assert_eq!(geometry.get(|api| api.geometry_get_intersection_program)?, intersection.handle());
    assert_eq!(
        material.get_with(|api, this, out| (api.material_get_any_hit_program)(this, 0, out))?,
        any_hit.handle()
    );
    assert_eq!(instance.get(|api| api.geometry_instance_get_geometry)?, geometry.handle());
    assert_eq!(instance.get(|api| api.geometry_instance_get_material_count)?, 2);
    assert_eq!(
        instance.get_with(|api, this, out| (api.geometry_instance_get_material)(this, 1, out))?,
        material.handle()
    );
    Ok(())
}

#[test]
fn graph_nodes_return_what_was_set() -> Result {
    let rig = Rig::bare()?;
    let instance = rig.blank_instance()?;
    let leaf = rig.geometry_group(&[instance])?;
    let transform = rig.transform(&translation(1.0, 2.0, 3.0), leaf)?;
    let root = rig.group(&[leaf.into(), transform.into()])?;
    leaf.set_flags(InstanceFlags::FORCE_ANY_HIT)?;
    leaf.set_visibility_mask(9)?;
    assert_eq!(leaf.get(|api| api.geometry_group_get_flags)?, InstanceFlags::FORCE_ANY_HIT);
    assert_eq!(leaf.get(|api| api.geometry_group_get_visibility_mask)?, 9);
    assert_eq!(
        leaf.get_with(|api, this, out| (api.geometry_group_get_child)(this, 0, out))?,
        instance.handle()
    );
    assert_eq!(transform.get(|api| api.transform_get_child)?, leaf.handle());
    assert_eq!(transform.get(|api| api.transform_get_child_type)?, ObjectType::GEOMETRY_GROUP);
    assert_eq!(root.get(|api| api.group_get_visibility_mask)?, 0xff);
    assert_eq!(root.get(|api| api.group_get_child_count)?, 2);
    assert_eq!(
        root.get_with(|api, this, out| (api.group_get_child)(this, 1, out))?,
        transform.handle()
    );
    assert_eq!(
        root.get_with(|api, this, out| (api.group_get_child_type)(this, 1, out))?,
        ObjectType::TRANSFORM
    );
    assert_eq!(root.get(|api| api.group_get_context)?, rig.handle());
    Ok(())
}
