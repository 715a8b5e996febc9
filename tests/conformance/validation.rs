//! Incomplete graphs, bad arguments and error strings.

use crate::support::*;

/// Builds a scene with one fault, which both validation and a launch must find.
#[track_caller]
fn assert_invalid<N: Into<Node>>(scene: impl FnOnce(&Rig) -> Result<N>) -> Result {
    let rig = Rig::base_scene()?;
    let (sound, faulty) = (rig.geometry_group(&[])?, scene(&rig)?.into());
    rig.bind("queries", &[RAY])?;
    rig.bind_zeros::<Record>("records", &[1])?;
    rig.set("top", faulty)?;
    assert_fails(rig.validate(), Code::INVALID_CONTEXT);
    assert_fails(rig.launch(0, &[1]), Code::INVALID_CONTEXT);
    rig.set("top", sound)?;
    rig.trace(RAY)?.assert_miss();
    Ok(())
}

#[test]
fn custom_geometry_needs_both_its_programs() -> Result {
    type Attach = fn(&Geometry, Program) -> Result;
    let halves: [(Attach, _); 2] = [
        (Geometry::set_bounding_box_program, "bound_everything"),
        (Geometry::set_intersection_program, "intersect_offers"),
    ];
    halves.into_iter().try_for_each(|(attach, name)| {
        assert_invalid(|rig| {
            rig.bind("offers", &[1.0f32])?;
            let geometry = rig.blank_geometry()?;
            geometry.set_primitive_count(1)?;
            attach(&geometry, rig.load(name)?)?;
            assert_fails(geometry.validate(), Code::INVALID_CONTEXT);
            rig.geometry_group(&[rig.instance(geometry, &[rig.material()?])?])
        })
    })
}

#[test]
fn an_instance_needs_geometry_and_a_material_in_every_slot() -> Result {
    assert_invalid(|rig| {
        let instance = rig.blank_instance()?;
        instance.set_materials(&[rig.material()?])?;
        rig.geometry_group(&[instance])
    })?;
    [0, 2].into_iter().try_for_each(|count| {
        assert_invalid(|rig| {
            let instance = rig.plate_instance(&[plate(0.0)], rig.material()?)?;
            instance.set_material_count(count)?;
            rig.geometry_group(&[instance])
        })
    })
}

#[test]
fn no_child_slot_may_be_empty() -> Result {
    assert_invalid(|rig| rig.blank_transform())?;
    assert_invalid(|rig| {
        rig.group(&[]).and_then(|group| group.set_child_count(1).map(|()| group))
    })?;
    assert_invalid(|rig| {
        rig.geometry_group(&[]).and_then(|group| group.set_child_count(1).map(|()| group))
    })
}

#[test]
fn groups_need_an_acceleration_with_a_builder() -> Result {
    assert_invalid(|rig| {
        let (group, unnamed) = (rig.blank_group()?, rig.get(|api| api.acceleration_create)?);
        group.call(|api, this| (api.group_set_acceleration)(this, unnamed)).map(|()| group)
    })?;
    assert_invalid(|rig| rig.blank_group())?;
    assert_invalid(|rig| rig.group(&[rig.blank_geometry_group()?.into()]))
}

#[test]
fn a_cycle_fails_validation() -> Result {
    assert_invalid(|rig| {
        let group = rig.group(&[])?;
        group.set_children(&[rig.transform(&translation(1.0, 0.0, 0.0), group)?.into()])?;
        Ok(group)
    })?;
    assert_invalid(|rig| {
        rig.blank_transform()
            .and_then(|transform| transform.set_child(transform.into()).map(|()| transform))
    })
}

#[test]
fn a_slot_past_the_count_is_refused() -> Result {
    let rig = Rig::bare()?;
    let (program, leaf) = (rig.load("record_miss")?, rig.geometry_group(&[])?);
    let outcomes = [
        rig.set_ray_generation_program(1, program),
        rig.set_exception_program(1, program),
        rig.set_miss_program(1, program),
        rig.material()?.set_closest_hit_program(1, program),
        rig.material()?.set_any_hit_program(1, program),
        rig.group(&[leaf.into()])?.set_child(1, leaf.into()),
        leaf.set_child(0, rig.blank_instance()?),
        rig.blank_instance()?.set_material(0, rig.material()?),
    ];
    for outcome in outcomes {
        assert_fails(outcome, Code::INVALID_VALUE);
    }
    Ok(())
}

#[test]
fn null_pointers_are_refused() -> Result {
    let (rig, api) = (Rig::bare()?, library().api);
    let (context, variable) = (rig.handle(), rig.declare("v")?.handle());
    let codes = [
        (api.get_version)(None),
        (api.context_create)(None),
        (api.buffer_create)(context, BufferType::INPUT, None),
        (api.context_get_ray_type_count)(context, None),
        (api.context_declare_variable)(context, Text::NULL, Some(&mut Handle::default())),
        (api.program_create_from_ptx_string)(
            context,
            Text::NULL,
            Text::new(c"start"),
            Some(&mut Handle::default()),
        ),
        (api.variable_set_3fv)(variable, None),
        (api.variable_set_1f)(Handle::NULL, 1.0),
        (api.buffer_set_size_1d)(Handle::NULL, 1),
    ];
    assert_eq!(codes, [Code::INVALID_VALUE; 9]);
    assert_ne!((api.context_launch_1d)(Handle::NULL, 0, 1), Code::SUCCESS);
    Ok(())
}

#[test]
fn an_object_of_another_kind_or_context_is_refused() -> Result {
    let (rig, other) = (Rig::bare()?, Rig::bare()?);
    let (material, group) = (rig.material()?, rig.group(&[rig.group(&[])?.into()])?);
    assert!(material.call(|api, this| (api.buffer_set_size_1d)(this, 1)).is_err());
    assert!(group.call(|api, this| (api.group_set_child)(this, 0, material.handle())).is_err());
    assert!(group.set_child(0, other.group(&[])?.into()).is_err());
    assert!(rig.set("v", other.input_buffer(Format::INT, &[1])?).is_err());
    Ok(())
}

#[test]
fn an_error_string_adds_the_details_of_the_context_s_last_failure() -> Result {
    let (rig, other) = (Rig::bare()?, Rig::bare()?);
    let general = library().error_string(Handle::NULL, Code::VARIABLE_REDECLARED);
    assert_ne!(general, library().error_string(Handle::NULL, Code::INVALID_VALUE));
    rig.declare("twice_declared")?;
    let message = assert_fails(rig.declare("twice_declared"), Code::VARIABLE_REDECLARED);
    let details = message
        .strip_prefix(&format!("{general} (Details: "))
        .and_then(|rest| rest.strip_suffix(')'));
    assert!(details.is_some_and(|details| details.contains("twice_declared")), "{message}");
    assert_eq!(library().error_string(other.handle(), Code::VARIABLE_REDECLARED), general);
    assert!(!library().error_string(Handle::NULL, Code(0x1234)).is_empty());
    Ok(())
}

#[test]
fn an_error_string_is_about_the_calling_thread_s_failure_even_if_its_handle_was_null() -> Result {
    let rig = Rig::bare()?;
    let explain = || library().error_string(rig.handle(), Code::INVALID_VALUE);
    assert_fails(rig.set_max_trace_depth(99), Code::INVALID_VALUE);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert!(explain().contains("rtContextSetMaxTraceDepth"));
            assert_fails(rig.set_ray_type_count(u32::MAX), Code::INVALID_VALUE);
        });
    });
    assert!(explain().contains("rtContextSetMaxTraceDepth"));
    assert_eq!((library().api.buffer_unmap)(Handle::NULL), Code::INVALID_VALUE);
    assert!(explain().contains("rtBufferUnmap"));
    Ok(())
}
