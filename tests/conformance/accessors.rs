//! The getters and the rarer forms of setters, which no other topic needs.

use std::ffi::{CStr, CString};

use crate::support::*;

/// Calls a getter of two values.
fn pair<T: Default>(
    object: impl Object,
    getter: impl FnOnce(&raw::Api) -> extern "C" fn(Handle, raw::Out<T>, raw::Out<T>) -> Code,
) -> Result<[T; 2]> {
    let [mut first, mut second] = Default::default();
    object.call(|api, this| getter(api)(this, Some(&mut first), Some(&mut second)))?;
    Ok([first, second])
}

#[test]
fn every_object_knows_its_context() -> Result {
    let rig = Rig::new("launches")?;
    let (api, buffer) = (library().api, rig.input_buffer(Format::INT, &[1])?);
    let objects = [
        (rig.acceleration("Bvh")?.handle(), api.acceleration_get_context),
        (buffer.handle(), api.buffer_get_context),
        (rig.command_list()?.handle(), api.command_list_get_context),
        (rig.blank_geometry()?.handle(), api.geometry_get_context),
        (rig.blank_geometry_group()?.handle(), api.geometry_group_get_context),
        (rig.blank_instance()?.handle(), api.geometry_instance_get_context),
        (rig.blank_triangles()?.handle(), api.geometry_triangles_get_context),
        (rig.blank_group()?.handle(), api.group_get_context),
        (rig.material()?.handle(), api.material_get_context),
        (rig.stage("TonemapperSimple")?.handle(), api.post_processing_stage_get_context),
        (rig.load("sign_in")?.handle(), api.program_get_context),
        (rig.blank_selector()?.handle(), api.selector_get_context),
        (rig.texture_sampler(buffer)?.handle(), api.texture_sampler_get_context),
        (rig.blank_transform()?.handle(), api.transform_get_context),
        (rig.declare("name")?.handle(), api.variable_get_context),
    ];
    for (object, get_context) in objects {
        assert_eq!(rig.get_with(|_, _, out| get_context(object, out))?, rig.handle());
    }
    Ok(())
}

#[test]
fn a_sampler_returns_what_was_set_and_clamps_its_anisotropy() -> Result {
    let rig = Rig::bare()?;
    let sampler = rig.texture_sampler(rig.input_buffer(Format::INT, &[1])?)?;
    for (ratio, kept) in [(0.0, 1.0), (4.0, 4.0), (99.0, 16.0)] {
        sampler.set_max_anisotropy(ratio)?;
        assert_eq!(sampler.get(|api| api.texture_sampler_get_max_anisotropy)?, kept);
    }
    sampler.set_filters(Filter::NEAREST, Filter::LINEAR, Filter::NONE)?;
    let mut filters = [Filter(9); 3];
    let [minify, magnify, mip] = filters.each_mut().map(Some);
    sampler
        .call(|api, this| (api.texture_sampler_get_filtering_modes)(this, minify, magnify, mip))?;
    assert_eq!(filters, [Filter::NEAREST, Filter::LINEAR, Filter::NONE]);
    assert_fails(
        sampler.set_filters(Filter::NONE, Filter::LINEAR, Filter::NONE),
        Code::INVALID_VALUE,
    );

    sampler.set_wrap_mode(1, Wrap::MIRROR)?;
    let wrap = |axis| {
        sampler.get_with(|api, this, out| (api.texture_sampler_get_wrap_mode)(this, axis, out))
    };
    assert_eq!([wrap(0)?, wrap(1)?], [Wrap::REPEAT, Wrap::MIRROR]);
    assert_fails(wrap(3), Code::INVALID_VALUE);
    sampler.set_indexing_mode(Indexing::ARRAY_INDEX)?;
    assert_eq!(sampler.get(|api| api.texture_sampler_get_indexing_mode)?, Indexing::ARRAY_INDEX);
    sampler.set_read_mode(ReadMode::ELEMENT_TYPE_SRGB)?;
    assert_eq!(sampler.get(|api| api.texture_sampler_get_read_mode)?, ReadMode::ELEMENT_TYPE_SRGB);
    sampler.set_mip_level_bias(0.5)?;
    assert_eq!(sampler.get(|api| api.texture_sampler_get_mip_level_bias)?, 0.5);
    sampler.set_mip_level_clamp(1.0, 3.0)?;
    assert_eq!(pair(sampler, |api| api.texture_sampler_get_mip_level_clamp)?, [1.0, 3.0]);
    sampler.call(|api, this| (api.texture_sampler_set_array_size)(this, 2))?;
    sampler.call(|api, this| (api.texture_sampler_set_mip_level_count)(this, 3))?;
    assert_eq!(sampler.get(|api| api.texture_sampler_get_array_size)?, 2);
    assert_eq!(sampler.get(|api| api.texture_sampler_get_mip_level_count)?, 3);
    Ok(())
}

#[test]
fn a_buffer_s_size_is_the_same_in_every_form() -> Result {
    let rig = Rig::bare()?;
    let api = library().api;
    let buffer =
        rig.get_with(|api, this, out| (api.buffer_create_for_cuda)(this, BufferType::INPUT, out))?;
    let (mut listed, mut separate, mut plane) = ([0; 3], [0; 3], [0; 2]);
    let ([x, y, z], [width, height]) = (separate.each_mut().map(Some), plane.each_mut().map(Some));
    // SAFETY: both lists have three extents.
    let codes = unsafe {
        [
            (api.buffer_set_sizev)(buffer, 3, [4, 5, 6].as_ptr()),
            (api.buffer_get_sizev)(buffer, 3, listed.as_mut_ptr()),
            (api.buffer_get_size_3d)(buffer, x, y, z),
            (api.buffer_get_size_2d)(buffer, width, height),
            (api.buffer_set_mip_level_count)(buffer, 2),
        ]
    };
    assert_eq!(
        (codes, listed, separate, plane),
        ([Code::SUCCESS; 5], [4, 5, 6], [4, 5, 6], [4, 5])
    );
    assert_eq!(rig.get_with(|api, _, out| (api.buffer_get_mip_level_count)(buffer, out))?, 2);
    Ok(())
}

#[test]
fn triangles_return_what_was_set() -> Result {
    let rig = Rig::new("launches")?;
    let (triangles, program) = (rig.blank_triangles()?, rig.load("sign_in")?);
    triangles.set_primitive_count(5)?;
    triangles.set_primitive_index_offset(6)?;
    triangles.set_motion_steps(7)?;
    assert_eq!(triangles.get(|api| api.geometry_triangles_get_primitive_count)?, 5);
    assert_eq!(triangles.get(|api| api.geometry_triangles_get_primitive_index_offset)?, 6);
    assert_eq!(triangles.get(|api| api.geometry_triangles_get_motion_steps)?, 7);
    triangles.set_attribute_program(program)?;
    assert_eq!(
        triangles.get(|api| api.geometry_triangles_get_attribute_program)?,
        program.handle()
    );
    triangles.set_flags(0, GeometryFlags::DISABLE_ANY_HIT)?;
    let flags = triangles
        .get_with(|api, this, out| (api.geometry_triangles_get_flags_per_material)(this, 0, out));
    assert_eq!(flags?, GeometryFlags::DISABLE_ANY_HIT);

    let rows = std::array::from_fn(|index| index as f32);
    triangles.set_pre_transform(&rows)?;
    let matrix = |transpose| {
        triangles.get_with(|api, this, out| {
            (api.geometry_triangles_get_pre_transform_matrix)(this, transpose, out)
        })
    };
    assert_eq!(matrix(0)?, rows);
    assert_eq!(matrix(1)?[..6], [0.0, 4.0, 8.0, 1.0, 5.0, 9.0]);

    let instance = rig.triangle_instance(triangles, &[])?;
    assert_eq!(
        instance.get(|api| api.geometry_instance_get_geometry_triangles)?,
        triangles.handle()
    );
    assert_eq!(instance.get(|api| api.geometry_instance_get_geometry)?, Handle::NULL);
    let group = rig.geometry_group(&[instance; 2])?;
    assert_eq!(group.get(|api| api.geometry_group_get_child_count)?, 2);
    Ok(())
}

#[test]
fn all_that_moves_returns_its_range_and_borders() -> Result {
    let rig = Rig::bare()?;
    macro_rules! check {
        ($object:expr, $range:ident, $borders:ident) => {
            let object = $object;
            assert_eq!(pair(object, |api| api.$range)?, [0.0, 1.0]);
            object.set_motion_range(2.0, 3.0)?;
            object.set_motion_borders(Border::Clamp, Border::Vanish)?;
            assert_eq!(pair(object, |api| api.$range)?, [2.0, 3.0]);
            assert_eq!(pair(object, |api| api.$borders)?, [0, 1]);
        };
    }
    check!(rig.blank_transform()?, transform_get_motion_range, transform_get_motion_border_mode);
    check!(rig.blank_geometry()?, geometry_get_motion_range, geometry_get_motion_border_mode);
    check!(
        rig.blank_triangles()?,
        geometry_triangles_get_motion_range,
        geometry_triangles_get_motion_border_mode
    );
    Ok(())
}

#[test]
fn selectors_and_materials_return_what_was_set() -> Result {
    let rig = Rig::new("launches")?;
    let (program, child) = (rig.load("sign_in")?, rig.blank_group()?);
    let selector = rig.selector(program, &[child.into()])?;
    assert_eq!(selector.get(|api| api.selector_get_visit_program)?, program.handle());
    assert_eq!(selector.get(|api| api.selector_get_child_count)?, 1);
    assert_eq!(
        selector.get_with(|api, this, out| (api.selector_get_child)(this, 0, out))?,
        child.handle()
    );
    let kind = selector.get_with(|api, this, out| (api.selector_get_child_type)(this, 0, out))?;
    assert_eq!(kind, ObjectType::GROUP);
    let material = rig.material()?;
    material.set_closest_hit_program(0, program)?;
    let kept =
        material.get_with(|api, this, out| (api.material_get_closest_hit_program)(this, 0, out))?;
    assert_eq!(kept, program.handle());
    Ok(())
}

#[test]
fn the_context_returns_its_print_settings() -> Result {
    let rig = Rig::bare()?;
    let index = || {
        let mut index = [0; 3];
        let [x, y, z] = index.each_mut().map(Some);
        rig.call(|api, this| (api.context_get_print_launch_index)(this, x, y, z)).map(|()| index)
    };
    assert_eq!((rig.get(|api| api.context_get_print_enabled)?, index()?), (0, [-1; 3]));
    rig.set_print_enabled(true)?;
    rig.set_print_launch_index(1, 2, 3)?;
    rig.set_print_buffer_size(4096)?;
    assert_eq!((rig.get(|api| api.context_get_print_enabled)?, index()?), (1, [1, 2, 3]));
    assert_eq!(rig.get(|api| api.context_get_print_buffer_size)?, 4096);
    Ok(())
}

#[test]
fn a_list_has_devices_a_stream_and_launches_of_any_dimension() -> Result {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in")?;
    let (output, list) = (rig.bind_zeros::<[u32; 4]>("output", &[2])?, rig.command_list()?);
    let (stream, mut device) = (std::ptr::without_provenance_mut(64), -1);
    // SAFETY: there is one device, and the stream is only kept.
    unsafe {
        assert_fails(
            list.call(|api, this| (api.command_list_set_devices)(this, 1, &5)),
            Code::INVALID_DEVICE,
        );
        list.call(|api, this| (api.command_list_set_devices)(this, 1, &0))?;
        list.call(|api, this| (api.command_list_get_devices)(this, &mut device))?;
        list.call(|api, this| (api.command_list_set_cuda_stream)(this, stream))?;
    }
    assert_eq!((list.get(|api| api.command_list_get_device_count)?, device), (1, 0));
    assert_eq!(list.get(|api| api.command_list_get_cuda_stream)?, stream);
    list.call(|api, this| (api.command_list_append_launch_1d)(this, 0, 2))?;
    list.call(|api, this| (api.command_list_append_launch_3d)(this, 0, 1, 1, 2))?;
    list.finalize()?;
    list.execute()?;
    assert_eq!(output.read::<[u32; 4]>()?, [[0, 0, 0, 2], [1, 0, 1, 2]]);
    Ok(())
}

#[test]
fn a_stage_lists_its_variables() -> Result {
    let rig = Rig::bare()?;
    let stage = rig.stage("TonemapperSimple")?;
    let gamma = stage.declare("gamma", 2f32)?.handle();
    let query = |name| {
        stage.get_with(|api, this, out| {
            (api.post_processing_stage_query_variable)(this, Text::new(name), out)
        })
    };
    assert_eq!([query(c"gamma")?, query(c"exposure")?], [gamma, Handle::NULL]);
    assert_eq!(stage.get(|api| api.post_processing_stage_get_variable_count)?, 1);
    assert_eq!(
        stage.get_with(|api, this, out| (api.post_processing_stage_get_variable)(this, 0, out))?,
        gamma
    );
    Ok(())
}

#[test]
fn the_cached_structures_and_traversers_of_optix_3_are_harmless() -> Result {
    let rig = Rig::probe()?;
    let acceleration =
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?.acceleration()?;
    acceleration.call(|api, this| (api.acceleration_set_traverser)(this, Text::new(c"KdTree")))?;
    let traverser = acceleration.get(|api| api.acceleration_get_traverser)?;
    // SAFETY: the getter has just returned this string.
    assert_eq!(unsafe { CStr::from_ptr(traverser) }, c"KdTree");
    rig.trace(RAY)?.assert_base_hit();
    let mut saved = vec![0u8; acceleration.get(|api| api.acceleration_get_data_size)?];
    // SAFETY: the sizes are those of the data.
    unsafe {
        acceleration
            .call(|api, this| (api.acceleration_get_data)(this, saved.as_mut_ptr().cast()))?;
        acceleration
            .call(|api, this| (api.acceleration_set_data)(this, b"foreign".as_ptr().cast(), 7))?;
    }
    assert!(acceleration.is_dirty()?);
    rig.trace(RAY)?.assert_base_hit();

    let geometry = rig.blank_geometry()?;
    geometry.call(|api, this| (api.geometry_mark_dirty)(this))?;
    assert_eq!(geometry.get(|api| api.geometry_is_dirty)?, 0);
    Ok(())
}

#[test]
fn several_files_make_one_program() -> Result {
    let (rig, folder) = (Rig::bare()?, tempfile::tempdir().unwrap());
    let modules = [
        handwritten(
            ".extern .global .u32 answer;",
            "ld.global.u32 %r2, [answer];\nst.u32 [%out], %r2;",
        ),
        ".version 6.4\n.target sm_50\n.address_size 64\n.visible .global .u32 answer = 42;".into(),
    ];
    let paths = [0, 1].map(|index| {
        let path = folder.path().join(format!("{index}.ptx"));
        std::fs::write(&path, &modules[index]).unwrap();
        CString::new(path.into_os_string().into_encoded_bytes()).unwrap()
    });
    let paths = paths.each_ref().map(|path| Text::new(path));
    // SAFETY: there are two paths.
    let program = rig.get_with(|api, this, out| unsafe {
        (api.program_create_from_ptx_files)(this, 2, paths.as_ptr(), Text::new(c"start"), out)
    })?;
    rig.call(|api, this| (api.context_set_ray_generation_program)(this, 0, program))?;
    assert_eq!(rig.run_again()?, [42]);
    Ok(())
}

#[test]
fn an_empty_slot_has_no_child_type() -> Result {
    let (rig, api) = (Rig::new("launches")?, library().api);
    let (group, selector) = (rig.blank_group()?, rig.selector(rig.load("sign_in")?, &[])?);
    group.call(|api, this| (api.group_set_child_count)(this, 1))?;
    selector.call(|api, this| (api.selector_set_child_count)(this, 1))?;
    let transform = rig.get(|api| api.transform_create)?;
    let mut types = [ObjectType::GROUP; 3];
    let [first, second, third] = types.each_mut().map(Some);
    let codes = [
        (api.group_get_child_type)(group.handle(), 0, first),
        (api.selector_get_child_type)(selector.handle(), 0, second),
        (api.transform_get_child_type)(transform, third),
    ];
    assert_eq!((codes, types), ([Code::INVALID_VALUE; 3], [ObjectType::UNKNOWN; 3]));
    Ok(())
}

#[test]
fn a_failed_variable_query_clears_its_output() -> Result {
    let (rig, api) = (Rig::bare()?, library().api);
    let (material, mut handles) = (rig.material()?, [rig.handle(); 3]);
    let variable = material.declare("name")?.handle();
    material.destroy()?;
    let (mut texts, mut ty) = ([c"stale".as_ptr(); 2], ObjectType::GROUP);
    let [context, by_name, by_index] = handles.each_mut().map(Some);
    let [name, annotation] = texts.each_mut().map(Some);
    let codes = [
        (api.variable_get_context)(variable, context),
        (api.material_query_variable)(material.handle(), Text::new(c"name"), by_name),
        (api.material_get_variable)(material.handle(), 0, by_index),
        (api.variable_get_name)(variable, name),
        (api.variable_get_annotation)(variable, annotation),
        (api.variable_get_type)(variable, Some(&mut ty)),
    ];
    assert_eq!(codes, [Code::INVALID_VALUE; 6]);
    assert_eq!(
        (handles, texts, ty),
        ([Handle::NULL; 3], [std::ptr::null(); 2], ObjectType::UNKNOWN)
    );
    Ok(())
}
