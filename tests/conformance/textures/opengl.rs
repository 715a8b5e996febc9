//! Samplers that are made from OpenGL images.

use glow::PixelUnpackData;
use half::f16;

use super::*;

/// An internal format, and the format and type of the data.
type Layout = (u32, u32, u32);
const FLOATS: Layout = (glow::R32F, glow::RED, glow::FLOAT);

/// Gives a level of the bound texture as many dimensions as `size` has.
fn upload<T: Pod>(gl: &OpenGl, target: u32, level: i32, layout: Layout, size: &[i32], data: &[T]) {
    let (internal, format, kind) = (layout.0 as i32, layout.1, layout.2);
    let data = PixelUnpackData::Slice(Some(bytemuck::cast_slice(data)));
    // SAFETY: the tests give whole images.
    unsafe {
        gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
        match *size {
            [x] => gl.tex_image_1d(target, level, internal, x, 0, format, kind, data),
            [x, y] => gl.tex_image_2d(target, level, internal, x, y, 0, format, kind, data),
            _ => gl.tex_image_3d(
                target, level, internal, size[0], size[1], size[2], 0, format, kind, data,
            ),
        }
    }
}

fn nearest(rig: &Rig, name: std::num::NonZeroU32, target: GlTarget) -> Result<TextureSampler> {
    let sampler = rig.gl_sampler(name.get(), target)?;
    sampler.set_filters(Filter::NEAREST, Filter::NEAREST, Filter::NEAREST).map(|()| sampler)
}

#[test]
fn every_target_of_texture_has_its_shape() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let corner = [0.9; 3];
    let cases = [
        (GlTarget::TEXTURE_1D, glow::TEXTURE_1D, &[5][..], LINE, corner, [5, 1, 1], 4),
        (GlTarget::TEXTURE_2D, glow::TEXTURE_2D, &[3, 2], PLANE, corner, [3, 2, 1], 5),
        (
            GlTarget::TEXTURE_RECTANGLE,
            glow::TEXTURE_RECTANGLE,
            &[3, 2],
            PLANE,
            corner,
            [3, 2, 1],
            5,
        ),
        (GlTarget::TEXTURE_3D, glow::TEXTURE_3D, &[3, 2, 4], VOLUME, corner, [3, 2, 4], 23),
        (
            GlTarget::TEXTURE_1D_ARRAY,
            glow::TEXTURE_1D_ARRAY,
            &[3, 4],
            LAYERED_LINE,
            corner,
            [3, 1, 4],
            5,
        ),
        (
            GlTarget::TEXTURE_2D_ARRAY,
            glow::TEXTURE_2D_ARRAY,
            &[3, 2, 4],
            LAYERED_PLANE,
            corner,
            [3, 2, 4],
            11,
        ),
        (
            GlTarget::TEXTURE_CUBE_MAP_ARRAY,
            glow::TEXTURE_CUBE_MAP_ARRAY,
            &[1, 1, 12],
            LAYERED_CUBE,
            [0.0, -1.0, 0.0],
            [1, 1, 12],
            9,
        ),
    ];
    for (target, gl_target, size, kind, at, extents, texel) in cases {
        let texture = gl.texture(gl_target);
        upload(&gl, gl_target, 0, FLOATS, size, &counting(24));
        let lookups =
            [Lookup { layer: 1, ..Lookup::new(nearest(&rig, texture.0, target)?, kind, at) }];
        assert_eq!(rig.reds("base", &lookups)?, [texel as f32], "{target:?}");
        assert_eq!(rig.look_up("extents", &lookups)?[0][..3], extents.map(|it| it as f32));
    }
    Ok(())
}

#[test]
fn a_cube_map_needs_all_its_faces() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let texture = gl.texture(glow::TEXTURE_CUBE_MAP);
    for face in 0..6 {
        assert_fails(
            nearest(&rig, texture.0, GlTarget::TEXTURE_CUBE_MAP),
            Code::MEMORY_ALLOCATION_FAILED,
        );
        upload(
            &gl,
            glow::TEXTURE_CUBE_MAP_POSITIVE_X + face,
            0,
            FLOATS,
            &[2, 2],
            &[face as f32; 4],
        );
    }
    let sampler = nearest(&rig, texture.0, GlTarget::TEXTURE_CUBE_MAP)?;
    let lookups =
        Vec3::AXES.map(|axis| [axis, -axis].map(|it| Lookup::new(sampler, CUBE, it.into())));
    assert_eq!(rig.reds("base", lookups.as_flattened())?, counting(6));
    Ok(())
}

#[test]
fn formats_keep_their_values() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let read = |layout, texel: &[u8], program| -> Result<[f32; 4]> {
        let texture = gl.texture(glow::TEXTURE_2D);
        // Rows of one texel show any padding.
        upload(&gl, glow::TEXTURE_2D, 0, layout, &[1, 2], &[&vec![0; texel.len()], texel].concat());
        let sampler = nearest(&rig, texture.0, GlTarget::TEXTURE_2D)?;
        if program != "floats" {
            sampler.set_read_mode(ReadMode::ELEMENT_TYPE)?;
        }
        Ok(rig.look_up(program, &[Lookup::plane(sampler, 0.5, 0.9)])?[0])
    };
    use bytemuck::bytes_of;
    use glow::*;
    let halves = [-2.5, 1024.0].map(|it| f16::from_f32(it).to_bits());
    let floats = [-1.5f32, 0.1, 1e9, 0.5];
    let cases: [(Layout, &[u8], _, _); _] = [
        ((R8, RED, UNSIGNED_BYTE), &[51], "floats", [0.2, 0.0, 0.0, 1.0]),
        ((RGB8, RGB, UNSIGNED_BYTE), &[0, 51, 255], "floats", [0.0, 0.2, 1.0, 1.0]),
        ((SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE), &[51; 4], "floats", [0.2; 4]),
        ((RG8_SNORM, RG, BYTE), &[0x81, 0x7F], "floats", [-1.0, 1.0, 0.0, 1.0]),
        ((R16, RED, UNSIGNED_SHORT), &[1, 0], "unsigned_integers", [1.0, 0.0, 0.0, 1.0]),
        ((RG16F, RG, HALF_FLOAT), bytes_of(&halves), "floats", [-2.5, 1024.0, 0.0, 1.0]),
        ((RGBA32F, RGBA, FLOAT), bytes_of(&floats), "floats", floats),
        (
            (RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE),
            &[1, 2, 3, 200],
            "unsigned_integers",
            [1.0, 2.0, 3.0, 200.0],
        ),
        (
            (R16I, RED_INTEGER, SHORT),
            bytes_of(&-300i16),
            "signed_integers",
            [-300.0, 0.0, 0.0, 1.0],
        ),
        (
            (RG32I, RG_INTEGER, INT),
            bytes_of(&[-70_000, 5]),
            "signed_integers",
            [-7e4, 5.0, 0.0, 1.0],
        ),
    ];
    for (layout, texel, program, expected) in cases {
        assert_close(read(layout, texel, program)?, expected);
    }
    Ok(())
}

#[test]
fn each_launch_sees_the_texture_s_texels_size_and_levels() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let texture = gl.texture(glow::TEXTURE_2D);
    let set = |level, side: i32, value: f32| {
        upload(&gl, glow::TEXTURE_2D, level, FLOATS, &[side; 2], &[value; 16]);
    };
    set(0, 2, 1.0);
    let sampler = nearest(&rig, texture.0, GlTarget::TEXTURE_2D)?;
    let lookups = [0.0, 1.0, 2.0].map(|level| Lookup { level, ..Lookup::plane(sampler, 0.9, 0.9) });
    assert_eq!(rig.reds("level", &lookups)?, [1.0; 3]);
    set(0, 2, 2.0);
    assert_eq!(rig.reds("level", &lookups)?, [2.0; 3]);
    set(0, 4, 3.0);
    set(1, 2, 4.0);
    set(2, 3, 5.0);
    assert_eq!(rig.reds("level", &lookups)?, [3.0, 4.0, 4.0]);
    set(2, 1, 6.0);
    assert_eq!(rig.reds("level", &lookups)?, [3.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn reading_images_neither_uses_nor_changes_the_application_s_state() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let texture = gl.texture(glow::TEXTURE_2D);
    upload(&gl, glow::TEXTURE_2D, 0, FLOATS, &[2, 2], &counting(4));
    gl.texture(glow::TEXTURE_2D);
    let packing = [
        glow::PACK_ROW_LENGTH,
        glow::PACK_SKIP_ROWS,
        glow::PACK_SKIP_PIXELS,
        glow::PACK_ALIGNMENT,
        glow::PACK_SWAP_BYTES,
    ];
    // SAFETY: the colour has four floats, and nothing else takes a pointer.
    let renderbuffer = unsafe {
        let (renderbuffer, target) = (gl.create_renderbuffer().unwrap(), glow::RENDERBUFFER);
        gl.bind_renderbuffer(target, Some(renderbuffer));
        gl.renderbuffer_storage(target, glow::RGBA16F, 3, 2);
        gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.framebuffer_renderbuffer(
            glow::FRAMEBUFFER,
            glow::COLOR_ATTACHMENT0,
            target,
            Some(renderbuffer),
        );
        gl.clear_buffer_f32_slice(glow::COLOR, 0, &[-2.0, 0.5, 8.0, 1.0]);
        gl.bind_renderbuffer(target, gl.create_renderbuffer().ok());
        gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(gl.buffer(&[0u8; 4])));
        packing.iter().for_each(|&name| gl.pixel_store_i32(name, 8));
        renderbuffer
    };
    let others = [
        glow::TEXTURE_BINDING_2D,
        glow::RENDERBUFFER_BINDING,
        glow::READ_FRAMEBUFFER_BINDING,
        glow::PIXEL_PACK_BUFFER_BINDING,
        glow::CLAMP_READ_COLOR,
    ];
    let state = || (gl.integers(packing), gl.integers(others));
    let before = state();
    let samplers = [
        nearest(&rig, texture.0, GlTarget::TEXTURE_2D)?,
        nearest(&rig, renderbuffer.0, GlTarget::RENDER_BUFFER)?,
    ];
    let texels = rig.look_up("floats", &samplers.map(|it| Lookup::plane(it, 0.9, 0.9)))?;
    assert_eq!(texels, [[3.0, 0.0, 0.0, 1.0], [-2.0, 0.5, 8.0, 1.0]]);
    assert_eq!(state(), before);
    Ok(())
}

#[test]
fn an_image_s_sampler_has_no_buffer_and_must_be_registered() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let texture = gl.texture(glow::TEXTURE_2D);
    upload(&gl, glow::TEXTURE_2D, 0, FLOATS, &[1, 1], &[2f32]);
    let sampler = nearest(&rig, texture.0, GlTarget::TEXTURE_2D)?;
    assert_eq!(sampler.get(|api| api.texture_sampler_get_gl_image_id)?, texture.0.get());
    assert_fails(sampler.set_buffer(rig.input_buffer(Format::INT, &[1])?), Code::INVALID_VALUE);
    let buffer =
        sampler.get_with(|api, this, out| (api.texture_sampler_get_buffer)(this, 0, 0, out));
    assert_fails(buffer, Code::INVALID_VALUE);

    rig.set("image", sampler)?;
    let bound = handwritten(
        ".global .texref image;",
        "mov.f32 %f0, 0.5;
        tex.2d.v4.f32.f32 {%f2, %f3, %f4, %f5}, [image, {%f0, %f0}];
        st.f32 [%out], %f2;",
    );
    assert_fails(sampler.register(), Code::RESOURCE_ALREADY_REGISTERED);
    sampler.unregister()?;
    assert_fails(sampler.unregister(), Code::RESOURCE_NOT_REGISTERED);
    assert!(assert_fails(rig.run_ptx::<1>(bound), Code::INVALID_VALUE).contains("unregistered"));
    sampler.register()?;
    assert_eq!(floats(rig.run_again()?), [2.0]);
    sampler.destroy()?;
    // SAFETY: takes no pointer.
    assert!(unsafe { gl.is_texture(texture) });

    let plain = rig.texture(Format::FLOAT, &[1], &[0f32])?;
    assert_eq!(plain.get(|api| api.texture_sampler_get_gl_image_id)?, 0);
    assert_fails(plain.unregister(), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn an_image_that_cannot_be_read_is_refused_with_the_reason() -> Result {
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    let name = gl.texture(glow::TEXTURE_2D).0.get();
    let refusal = |name, target| assert_fails(rig.gl_sampler(name, target), Code::INVALID_VALUE);
    assert_fails(rig.gl_sampler(name, GlTarget::TEXTURE_2D), Code::MEMORY_ALLOCATION_FAILED);
    assert!(refusal(name + 1, GlTarget::TEXTURE_2D).contains("does not exist"));
    assert!(refusal(name, GlTarget::TEXTURE_3D).contains("another texture target"));
    assert!(refusal(name, GlTarget(9)).contains("RTgltarget"));
    assert!(gl.set_aside(|| refusal(name, GlTarget::TEXTURE_2D)).contains("none is current"));
    let depth = (glow::DEPTH_COMPONENT32F, glow::DEPTH_COMPONENT, glow::FLOAT);
    upload(&gl, glow::TEXTURE_2D, 0, depth, &[1, 1], &[0f32]);
    assert!(refusal(name, GlTarget::TEXTURE_2D).contains("no red channel"));
    Ok(())
}
