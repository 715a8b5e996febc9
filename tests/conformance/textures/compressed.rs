//! Block-compressed formats, judged by the decoders of the system's OpenGL.

use super::*;

const BLOCKS: [usize; 2] = [16, 8];
const TEXELS: [usize; 2] = [64, 32];

fn decoded_by_opengl(gl: &OpenGl, format: u32, blocks: &[u8]) -> Vec<[f32; 4]> {
    let mut texels = vec![[0f32; 4]; TEXELS[0] * TEXELS[1]];
    let ([width, height], target) = (TEXELS.map(|it| it as i32), glow::TEXTURE_2D);
    gl.texture(target);
    // SAFETY: both slices hold the whole image.
    unsafe {
        let len = blocks.len() as i32;
        gl.compressed_tex_image_2d(target, 0, format as i32, width, height, 0, len, blocks);
        let out = glow::PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut texels)));
        gl.get_tex_image(target, 0, glow::RGBA, glow::FLOAT, out);
    }
    texels
}

#[test]
fn random_blocks_of_every_format_decode_as_in_opengl() -> Result {
    // Only BC6H and BC7 say how to round.
    let (byte, signed_byte) = (2.01 / 255.0, 2.01 / 127.0);
    let formats = [
        (Format::UNSIGNED_BC1, glow::COMPRESSED_RGBA_S3TC_DXT1_EXT, 8, byte),
        (Format::UNSIGNED_BC2, glow::COMPRESSED_RGBA_S3TC_DXT3_EXT, 16, byte),
        (Format::UNSIGNED_BC3, glow::COMPRESSED_RGBA_S3TC_DXT5_EXT, 16, byte),
        (Format::UNSIGNED_BC4, glow::COMPRESSED_RED_RGTC1, 8, byte),
        (Format::BC4, glow::COMPRESSED_SIGNED_RED_RGTC1, 8, signed_byte),
        (Format::UNSIGNED_BC5, glow::COMPRESSED_RG_RGTC2, 16, byte),
        (Format::BC5, glow::COMPRESSED_SIGNED_RG_RGTC2, 16, signed_byte),
        (Format::UNSIGNED_BC6H, glow::COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, 16, 1e-3),
        (Format::BC6H, glow::COMPRESSED_RGB_BPTC_SIGNED_FLOAT, 16, 1e-3),
        (Format::UNSIGNED_BC7, glow::COMPRESSED_RGBA_BPTC_UNORM, 16, 1e-6),
    ];
    let (gl, rig) = (OpenGl::core_profile(), textures()?);
    for (format, gl_format, block_size, tolerance) in formats {
        let bytes = 0..(BLOCKS[0] * BLOCKS[1] * block_size) as u32;
        let blocks: Vec<u8> = bytes.map(|index| mix(mix(index + format.0 * 9999)) as u8).collect();
        let sampler = rig.texture(format, &BLOCKS, &blocks)?;
        let places = (0..TEXELS[0] * TEXELS[1]).map(|it| [it % TEXELS[0], it / TEXELS[0]]);
        let lookups: Vec<_> =
            places.map(|[x, y]| Lookup::plane(sampler, x as f32, y as f32)).collect();
        let texels = rig.look_up("fetch", &lookups)?;
        for (index, expected) in decoded_by_opengl(&gl, gl_format, &blocks).iter().enumerate() {
            let mut channels = texels[index].iter().zip(expected);
            let agree = channels.all(|(a, e)| (a - e).abs() <= tolerance * e.abs().max(1.0));
            assert!(agree, "{format:?}, texel {index}: {:?} is not {expected:?}", texels[index]);
        }
    }
    Ok(())
}

#[test]
fn compressed_levels_and_layers_follow_the_buffer_s_contents() -> Result {
    let rig = textures()?;
    let buffer =
        rig.buffer(BufferType::INPUT | BufferType::LAYERED, Format::UNSIGNED_BC4, &[2, 2, 2])?;
    buffer.set_mip_level_count(4)?;
    let sampler = rig.texture_sampler(buffer)?;
    sampler.set_filters(Filter::NEAREST, Filter::NEAREST, Filter::NEAREST)?;
    let at = Lookup { layer: 1, ..Lookup::new(sampler, LAYERED_PLANE, [0.9, 0.9, 0.0]) };
    let lookups = [1.0, 3.0].map(|level| Lookup { level, ..at });
    // A block whose indices are all 0 has the value of its first byte.
    buffer.write_level(1, &[0u64, 255])?;
    assert_eq!(rig.reds("level", &lookups)?, [1.0, 0.0]);
    buffer.write_level(3, &[0u64, 255])?;
    assert_eq!(rig.reds("level", &lookups)?, [1.0, 1.0]);
    Ok(())
}
