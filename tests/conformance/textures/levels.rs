//! Mip levels.

use super::*;

/// Each texel of level `n` holds `10 * n`, plus its number if `is_numbered`.
fn pyramid(
    rig: &Rig,
    size: &[usize],
    mip_filter: Filter,
    is_numbered: bool,
) -> Result<TextureSampler> {
    let buffer = rig.buffer(BufferType::INPUT, Format::FLOAT, size)?;
    buffer.set_mip_level_count(4)?;
    for level in 0..4 {
        let mut texels = counting(buffer.size(level)?.iter().product());
        for texel in &mut texels {
            *texel = 10.0 * level as f32 + if is_numbered { *texel } else { 0.0 };
        }
        buffer.write_level(level, &texels)?;
    }
    let sampler = rig.texture_sampler(buffer)?;
    sampler.set_filters(Filter::NEAREST, Filter::NEAREST, mip_filter).map(|()| sampler)
}

fn at_levels<const N: usize>(sampler: TextureSampler, levels: [f32; N]) -> [Lookup; N] {
    levels.map(|level| Lookup { level, ..Lookup::plane(sampler, 0.5, 0.75) })
}

#[test]
fn each_level_has_its_own_size_and_the_last_goes_on() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[8, 2], Filter::NEAREST, true)?;
    let lookups = at_levels(sampler, [-1.0, 0.4, 0.6, 2.0, 3.0, 50.0]);
    assert_eq!(rig.reds("level", &lookups)?, [12.0, 12.0, 12.0, 21.0, 30.0, 30.0]);
    let sampler = pyramid(&rig, &[8, 8], Filter::NEAREST, false)?;
    assert_eq!(rig.reds("level", &at_levels(sampler, [0.4, 0.6]))?, [0.0, 10.0]);
    Ok(())
}

#[test]
fn a_linear_mip_filter_blends_two_levels() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[8, 8], Filter::LINEAR, false)?;
    let lookups = at_levels(sampler, [0.0, 0.25, 2.5, 3.5]);
    assert_eq!(rig.reds("level", &lookups)?, [0.0, 2.5, 25.0, 30.0]);
    Ok(())
}

#[test]
fn bias_and_clamp_apply_to_all_but_plain_lookups() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[8, 8], Filter::LINEAR, false)?;
    sampler.set_mip_level_bias(0.5)?;
    sampler.set_mip_level_clamp(1.0, 2.25)?;
    let lookups = at_levels(sampler, [0.0, 1.0, 2.0]);
    assert_eq!(rig.reds("level", &lookups)?, [10.0, 15.0, 22.5]);
    assert_eq!(rig.reds("floats", &lookups)?, [0.0; 3]);
    Ok(())
}

#[test]
fn the_longer_gradient_picks_the_level() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[16, 8], Filter::LINEAR, false)?;
    let gradients = [
        ([0.0, 0.0, 0.0], [0.0, 0.0, 0.0]),
        ([0.25, 0.0, 0.0], [0.0, 0.125, 0.0]),
        ([0.0625, 0.0, 0.0], [0.0, -0.25, 0.0]),
        ([0.125, 0.25, 0.0], [0.0, 0.0, 0.0]),
    ];
    let lookups = gradients.map(|(dx, dy)| Lookup { dx, dy, ..Lookup::plane(sampler, 0.5, 0.5) });
    for (actual, expected) in rig.reds("gradient", &lookups)?.iter().zip([0.0, 20.0, 10.0, 15.0]) {
        assert!((actual - expected).abs() < 1e-3, "{actual}, not {expected}");
    }
    Ok(())
}

#[test]
fn minification_and_magnification_have_their_own_filters() -> Result {
    let rig = textures()?;
    let sampler = rig.texture(Format::FLOAT, &[2, 1], &counting(2))?;
    sampler.set_filters(Filter::LINEAR, Filter::NEAREST, Filter::NONE)?;
    assert_eq!(rig.reds("level", &at_levels(sampler, [0.0, 1.0]))?, [1.0, 0.5]);
    Ok(())
}

#[test]
fn requests_find_an_ordinary_texture_resident() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[8, 8, 8], Filter::NEAREST, true)?;
    let lookup = Lookup::new(sampler, VOLUME, [0.0, 0.0, 0.5]);
    let lookup = Lookup { level: 1.0, dx: [0.0, 0.0, 0.5], ..lookup };
    assert_eq!(rig.look_up("requests", &[lookup])?, [[256.0, 42.0, 24.0, 3.0]]);
    Ok(())
}

#[test]
fn anisotropic_filtering_averages_finer_levels_along_the_longer_gradient() -> Result {
    let rig = textures()?;
    let sampler = pyramid(&rig, &[8, 8], Filter::NEAREST, true)?;
    // One texel wide and eight high, centred on column 3.
    let (dx, dy) = ([0.125, 0.0, 0.0], [0.0, 1.0, 0.0]);
    let center = Lookup::plane(sampler, 3.5 / 8.0, 0.5);
    let lookups = [Lookup { dx, dy, ..center }, Lookup { dx: dy, dy: dx, ..center }];
    // The mean of the column at levels 3, 2, 1 and 0.
    for (anisotropy, expected) in [(1.0, 30.0), (2.0, 21.0), (4.0, 17.0), (16.0, 31.0)] {
        sampler.set_max_anisotropy(anisotropy)?;
        assert_eq!(rig.reds("gradient", &lookups)?, [expected; 2], "anisotropy = {anisotropy}");
        assert_eq!(rig.look_up("requests", &lookups)?[0][2], expected);
    }
    Ok(())
}
