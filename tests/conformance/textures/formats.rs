//! Texel formats and read modes.

use half::f16;

use super::*;

/// Reads the second of two texels, so that a wrong element size shows.
fn read<T: Pod>(format: Format, texel: T, mode: ReadMode, program: &str) -> Result<[f32; 4]> {
    let rig = textures()?;
    let sampler = rig.texture(format, &[2, 1], &[T::zeroed(), texel])?;
    sampler.set_read_mode(mode)?;
    Ok(rig.look_up(program, &[Lookup::plane(sampler, 0.75, 0.5)])?[0])
}

fn normalised<T: Pod>(format: Format, texel: T) -> Result<[f32; 4]> {
    read(format, texel, ReadMode::NORMALIZED_FLOAT, "floats")
}

#[test]
fn narrow_integers_are_normalised() -> Result {
    assert_close(normalised(Format::UNSIGNED_BYTE4, [0u8, 51, 204, 255])?, [0.0, 0.2, 0.8, 1.0]);
    assert_close(normalised(Format::BYTE4, [-128i8, -127, 0, 127])?, [-1.0, -1.0, 0.0, 1.0]);
    assert_close(
        normalised(Format::UNSIGNED_SHORT4, [0u16, 13107, 65535, 0])?,
        [0.0, 0.2, 1.0, 0.0],
    );
    assert_close(
        normalised(Format::SHORT4, [-32768i16, -4681, 0, 32767])?,
        [-1.0, -1.0 / 7.0, 0.0, 1.0],
    );
    Ok(())
}

#[test]
fn floats_are_left_as_they_are() -> Result {
    let values = [-2.5, 0.0, 1024.0, f32::INFINITY];
    assert_eq!(normalised(Format::FLOAT4, values)?, values);
    assert_eq!(
        normalised(Format::HALF4, values.map(|value| f16::from_f32(value).to_bits()))?,
        values
    );
    Ok(())
}

#[test]
fn missing_colours_are_zero_and_missing_alpha_is_one() -> Result {
    assert_eq!(normalised(Format::FLOAT, 5f32)?, [5.0, 0.0, 0.0, 1.0]);
    assert_eq!(normalised(Format::FLOAT3, [5f32, 6.0, 7.0])?, [5.0, 6.0, 7.0, 1.0]);
    assert_eq!(normalised(Format::UNSIGNED_BYTE3, [255u8, 0, 255])?, [1.0, 0.0, 1.0, 1.0]);
    let integers = read(Format::SHORT2, [-5i16, 6], ReadMode::ELEMENT_TYPE, "signed_integers")?;
    assert_eq!(integers, [-5.0, 6.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn integers_can_be_read_as_they_are() -> Result {
    let mode = ReadMode::ELEMENT_TYPE;
    let bytes = read(Format::UNSIGNED_BYTE4, [0u8, 1, 128, 255], mode, "unsigned_integers")?;
    assert_eq!(bytes, [0.0, 1.0, 128.0, 255.0]);
    let signed = read(Format::BYTE4, [0i8, -1, -128, 127], mode, "signed_integers")?;
    assert_eq!(signed, [0.0, -1.0, -128.0, 127.0]);
    let words = read(Format::INT4, [-1i32, 1, 1 << 30, i32::MIN], mode, "signed_integers")?;
    assert_eq!(words, [-1.0, 1.0, 2f32.powi(30), -2f32.powi(31)]);
    Ok(())
}

#[test]
fn integers_are_never_blended() -> Result {
    let rig = textures()?;
    let sampler = make_linear(rig.texture(Format::UNSIGNED_INT, &[2, 1], &[10u32, 20])?)?;
    let lookups = [0.4, 0.6].map(|x| Lookup::plane(sampler, x, 0.5));
    assert_eq!(rig.reds("unsigned_integers", &lookups)?, [10.0, 20.0]);
    Ok(())
}

#[test]
fn srgb_is_decoded_in_every_byte_but_alpha() -> Result {
    let rig = textures()?;
    let texels: Vec<[u8; 4]> = (0..=255).map(|byte| [byte; 4]).collect();
    let sampler = rig.texture(Format::UNSIGNED_BYTE4, &[256, 1], &texels)?;
    sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT_SRGB)?;
    sampler.set_indexing_mode(Indexing::ARRAY_INDEX)?;
    let lookups: Vec<_> = counting(256).iter().map(|&x| Lookup::plane(sampler, x, 0.0)).collect();
    for program in ["floats", "level"] {
        let decoded = rig.look_up(program, &lookups)?;
        assert_eq!(decoded[255], [1.0; 4]);
        for (byte, [r, g, b, a]) in decoded.into_iter().enumerate() {
            let encoded = byte as f32 / 255.0;
            let curve = ((encoded + 0.055) / 1.055).powf(2.4);
            let linear = if encoded <= 0.04045 { encoded / 12.92 } else { curve };
            assert!((r - linear).abs() <= 4e-4 * linear, "{byte} gave {r}, not {linear}");
            assert_close([g, b, a], [r, r, encoded]);
        }
    }
    Ok(())
}

#[test]
fn srgb_is_decoded_before_filtering() -> Result {
    let rig = textures()?;
    let sampler =
        make_linear(rig.texture(Format::UNSIGNED_BYTE4, &[2, 1], &[[0u8; 4], [255; 4]])?)?;
    sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT_SRGB)?;
    assert_eq!(rig.look_up("floats", &[Lookup::plane(sampler, 0.5, 0.5)])?, [[0.5; 4]]);
    Ok(())
}

#[test]
fn srgb_affects_bytes_only() -> Result {
    assert_eq!(
        read(Format::FLOAT4, [0.5f32; 4], ReadMode::NORMALIZED_FLOAT_SRGB, "floats")?,
        [0.5; 4]
    );
    let mode = ReadMode::ELEMENT_TYPE_SRGB;
    assert_eq!(read(Format::UNSIGNED_SHORT4, [128u16; 4], mode, "unsigned_integers")?, [128.0; 4]);
    let bytes = read(Format::UNSIGNED_BYTE4, [128u8; 4], mode, "unsigned_integers")?;
    assert_eq!(bytes, [55.0, 55.0, 55.0, 128.0]);
    Ok(())
}

#[test]
fn compressed_textures_are_measured_and_read_in_texels() -> Result {
    let rig = textures()?;
    // Two BC1 blocks between red and blue. The second has blue in its last row.
    let red_and_blue = 0x001F_F800u32;
    let blocks = [red_and_blue, 0, red_and_blue, 0x5500_0000];
    let sampler = rig.texture(Format::UNSIGNED_BC1, &[2, 1], &blocks)?;
    let lookups = [(0.1, 0.9), (0.9, 0.1), (0.9, 0.9)].map(|(x, y)| Lookup::plane(sampler, x, y));
    let (red, blue) = ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(rig.look_up("floats", &lookups)?, [red, red, blue]);
    assert_eq!(rig.look_up("extents", &lookups)?[0][..2], [8.0, 4.0]);
    Ok(())
}
