//! Buffers that are shared with OpenGL. For samplers, see `textures/opengl.rs`.

use crate::support::*;

fn share(
    rig: &Rig,
    kind: BufferType,
    object: glow::Buffer,
    format: Format,
    length: usize,
) -> Result<Buffer> {
    let buffer = rig.gl_buffer(kind, object.0.get())?;
    buffer.set_format(format)?;
    buffer.set_size(&[length]).map(|()| buffer)
}

/// A rig whose program writes 1, 2, 3 to a shared output.
fn counting(object: glow::Buffer) -> Result<(Rig, Buffer)> {
    let rig = Rig::new("opengl")?;
    let output = share(&rig, BufferType::OUTPUT, object, Format::INT, 3)?;
    rig.start_with("count")?;
    rig.set("output", output).map(|()| (rig, output))
}

#[test]
fn a_launch_reads_what_opengl_wrote_and_opengl_what_it_wrote() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), Rig::new("opengl")?);
    let (input, output) = (gl.buffer(&[1, 2]), gl.buffer(&[10, 20, 30]));
    rig.set("input", share(&rig, BufferType::INPUT, input, Format::INT, 2)?)?;
    rig.set("output", share(&rig, BufferType::INPUT_OUTPUT, output, Format::INT, 2)?)?;
    rig.start_with("add")?;
    rig.launch(0, &[2])?;
    assert_eq!(gl.contents(output), [11, 22, 30]);
    gl.fill(input, &[100, 200]);
    rig.launch(0, &[2])?;
    assert_eq!(gl.contents(output), [111, 222, 30]);
    drop(rig);
    assert_eq!(gl.contents(output), [111, 222, 30]);
    Ok(())
}

#[test]
fn a_map_shows_and_changes_what_opengl_has() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), Rig::bare()?);
    let object = gl.buffer(&[1, 2]);
    let buffer = share(&rig, BufferType::OUTPUT, object, Format::INT, 2)?;
    assert_eq!(buffer.get(|api| api.buffer_get_glbo_id)?, object.0.get());
    assert_eq!(buffer.read::<i32>()?, [1, 2]);
    buffer.write(&[3, 4])?;
    assert_eq!(gl.contents(object), [3, 4]);
    Ok(())
}

#[test]
fn only_the_outputs_that_a_launch_can_reach_are_written() -> Result {
    let gl = OpenGl::core_profile();
    let [named, known_by_id, unreachable] = [(); 3].map(|()| gl.buffer(&[9; 3]));
    let (rig, _) = counting(named)?;
    share(&rig, BufferType::OUTPUT, unreachable, Format::INT, 3)?;
    rig.launch(0, &[0])?;
    assert_eq!(gl.contents(named), [9; 3]);
    rig.set("output_id", share(&rig, BufferType::OUTPUT, known_by_id, Format::INT, 3)?.id()?)?;
    rig.start_with("count_by_id")?;
    rig.launch(0, &[3])?;
    assert_eq!(
        [named, known_by_id, unreachable].map(|it| gl.contents(it)),
        [[9; 3], [1, 2, 3], [9; 3]]
    );
    Ok(())
}

#[test]
fn a_build_reads_the_vertices_that_opengl_has() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), Rig::probe()?);
    let object = gl.buffer(&TRIANGLE);
    let triangles =
        rig.triangles(share(&rig, BufferType::INPUT, object, Format::FLOAT3, 3)?, None)?;
    let group = rig.geometry_group(&[rig.triangle_instance(triangles, &[rig.recorder(None)?])?])?;
    rig.set("top", group)?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    gl.fill(object, &moved(TRIANGLE, 0.0, 0.0, 1.0));
    group.acceleration()?.mark_dirty()?;
    rig.trace(RAY)?.assert_hit(0, 4.0);
    Ok(())
}

#[test]
fn a_stage_reads_and_writes_opengl_s_buffers() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), Rig::bare()?);
    let (input, output) = (gl.buffer(&[0.25f32; 4]), gl.buffer(&[0f32; 4]));
    let stage = rig.stage("TonemapperSimple")?;
    stage.declare("input_buffer", share(&rig, BufferType::INPUT, input, Format::FLOAT4, 1)?)?;
    stage.declare("output_buffer", share(&rig, BufferType::OUTPUT, output, Format::FLOAT4, 1)?)?;
    stage.declare("exposure", 2f32)?;
    let list = rig.command_list()?;
    list.append_stage(stage, [1, 1])?;
    list.finalize()?;
    list.execute()?;
    assert_eq!(floats(gl.contents(output)), [0.5, 0.5, 0.5, 0.25]);
    Ok(())
}

#[test]
fn a_buffer_is_resized_while_it_is_unregistered() -> Result {
    let gl = OpenGl::core_profile();
    let object = gl.buffer(&[0; 3]);
    let (rig, output) = counting(object)?;
    assert_fails(output.register(), Code::RESOURCE_ALREADY_REGISTERED);
    output.set_size(&[4])?;
    assert!(assert_fails(rig.launch(0, &[4]), Code::INVALID_VALUE).contains("has 12 bytes"));
    output.unregister()?;
    assert_fails(output.unregister(), Code::RESOURCE_NOT_REGISTERED);
    assert!(assert_fails(rig.launch(0, &[4]), Code::INVALID_VALUE).contains("unregistered"));
    assert_fails(output.map(MapMode::READ, 0), Code::INVALID_VALUE);
    gl.fill(object, &[0; 4]);
    output.register()?;
    rig.launch(0, &[4])?;
    assert_eq!(gl.contents(object), [1, 2, 3, 4]);

    let plain = rig.input_buffer(Format::INT, &[1])?;
    assert_eq!(plain.get(|api| api.buffer_get_glbo_id)?, 0);
    assert_fails(plain.unregister(), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn immutable_storage_is_written_and_the_application_s_state_is_kept() -> Result {
    let gl = OpenGl::core_profile();
    // SAFETY: takes no pointer.
    let object = unsafe {
        let object = gl.create_buffer().unwrap();
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(object));
        gl.buffer_storage(glow::ARRAY_BUFFER, 12, None, 0);
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(gl.buffer(&[0])));
        gl.bind_buffer(glow::COPY_READ_BUFFER, Some(gl.buffer(&[0])));
        gl.line_width(-1.0);
        object
    };
    let state = || gl.integers([glow::ARRAY_BUFFER_BINDING, glow::COPY_READ_BUFFER_BINDING]);
    let before = state();
    counting(object)?.0.launch(0, &[3])?;
    assert_eq!((gl.contents(object), state()), ([1, 2, 3], before));
    // SAFETY: takes no pointer.
    assert_eq!(unsafe { gl.get_error() }, glow::INVALID_VALUE, "the error of the line width");
    Ok(())
}

#[test]
fn an_object_that_is_missing_or_mapped_is_named() -> Result {
    let gl = OpenGl::core_profile();
    let object = gl.buffer(&[0; 3]);
    let (rig, _) = counting(object)?;
    let missing = assert_fails(rig.gl_buffer(BufferType::OUTPUT, 77), Code::INVALID_VALUE);
    assert!(missing.contains("OpenGL buffer 77 does not exist"));
    // SAFETY: the pointer is not used.
    unsafe { gl.map_buffer_range(glow::COPY_WRITE_BUFFER, 0, 4, glow::MAP_READ_BIT) };
    assert!(assert_fails(rig.launch(0, &[3]), Code::INVALID_VALUE).contains("mapped in OpenGL"));
    // SAFETY: takes no pointer.
    unsafe { gl.delete_buffer(object) };
    assert!(assert_fails(rig.launch(0, &[3]), Code::INVALID_VALUE).contains("does not exist"));
    Ok(())
}

#[test]
fn a_result_from_a_thread_with_no_context_is_not_lost() -> Result {
    let gl = OpenGl::core_profile();
    let object = gl.buffer(&[9; 3]);
    let (rig, output) = counting(object)?;
    gl.set_aside(|| rig.launch(0, &[3]))?;
    assert_eq!(gl.contents(object), [9; 3]);
    assert_eq!(output.read::<i32>()?, [1, 2, 3]);
    assert_eq!(gl.contents(object), [1, 2, 3]);
    Ok(())
}

#[test]
fn without_opengl_a_shared_buffer_is_plain_memory() -> Result {
    in_own_process(|| {
        let (rig, output) = counting(glow::NativeBuffer(std::num::NonZeroU32::MIN))?;
        rig.launch(0, &[3])?;
        assert_eq!(output.read::<i32>()?, [1, 2, 3]);
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!maps.contains("libGL") && !maps.contains("libEGL"));
        Ok(())
    })
}
