//! Wrapping and filtering, against a reference that wraps whole texel numbers.

use super::*;

const WRAPS: [Wrap; 4] = [Wrap::REPEAT, Wrap::CLAMP_TO_EDGE, Wrap::MIRROR, Wrap::CLAMP_TO_BORDER];

#[derive(Clone, Copy, Debug)]
struct Axis {
    size: i32,
    wrap: Wrap,
    is_normalised: bool,
    is_linear: bool,
}

impl Axis {
    fn wrapped(self, texel: i32) -> Option<i32> {
        let mirrored = texel.rem_euclid(2 * self.size);
        match self.wrap {
            Wrap::CLAMP_TO_BORDER => (0..self.size).contains(&texel).then_some(texel),
            Wrap::REPEAT if self.is_normalised => Some(texel.rem_euclid(self.size)),
            Wrap::MIRROR if self.is_normalised => Some(mirrored.min(2 * self.size - 1 - mirrored)),
            _ => Some(texel.clamp(0, self.size - 1)),
        }
    }

    /// The texels that a position, counted in texels, draws on, and their weights.
    fn taps(self, position: f32) -> impl Iterator<Item = (i32, f32)> {
        let position = if self.is_linear { position - 0.5 } else { position.floor() };
        let (low, fraction) = (position.floor() as i32, position - position.floor());
        let taps = [(low, 1.0 - fraction), (low + 1, fraction)];
        taps.into_iter().filter_map(move |(texel, weight)| Some((self.wrapped(texel)?, weight)))
    }
}

fn reference(texels: &[f32], axes: &[Axis], position: &[f32]) -> f32 {
    let Some((axis, inner)) = axes.split_last() else { return texels[0] };
    let stride = texels.len() / axis.size as usize;
    let slice = |index: i32| &texels[index as usize * stride..][..stride];
    let taps = axis.taps(position[inner.len()]);
    taps.map(|(index, weight)| weight * reference(slice(index), inner, position)).sum()
}

/// Tries every combination of modes in one launch, so that neighbouring threads differ in them.
fn check_all_modes<T: Pod>(format: Format, size: &[usize], encode: impl Fn(u8) -> T) -> Result {
    let rig = textures()?;
    let bytes: Vec<u8> = (0..size.iter().product()).map(|n: usize| mix(n as u32) as u8).collect();
    let values: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect();
    let data: Vec<T> = bytes.iter().copied().map(encode).collect();
    let mut modes = Vec::new();
    for mode in 0..16 {
        let (is_normalised, is_linear) = (mode & 4 != 0, mode & 8 != 0);
        let sampler = rig.texture(format, size, &data)?;
        if is_linear {
            make_linear(sampler)?;
        }
        if !is_normalised {
            sampler.set_indexing_mode(Indexing::ARRAY_INDEX)?;
        }
        let mut axes = Vec::new();
        for (axis, &size) in size.iter().enumerate() {
            let wrap = WRAPS[(mode + axis) % WRAPS.len()];
            sampler.set_wrap_mode(axis as u32, wrap)?;
            axes.push(Axis { size: size as i32, wrap, is_normalised, is_linear });
        }
        modes.push((sampler, axes));
    }

    let mut random = random_numbers(7);
    let (mut lookups, mut expected) = (Vec::new(), Vec::new());
    for (sampler, axes) in modes.iter().cycle().take(4000) {
        let (mut position, mut at) = ([0.0; 3], [0.0; 3]);
        for (index, axis) in axes.iter().enumerate() {
            // Odd multiples of 1/64 keep clear of texel edges, and make exact weights.
            let size = axis.size as f32;
            position[index] = (((random() * 4.0 - 1.5) * size * 32.0).floor() + 0.5) / 32.0;
            at[index] = position[index] / if axis.is_normalised { size } else { 1.0 };
        }
        lookups.push(Lookup::new(*sampler, size.len() as u32, at));
        expected.push((reference(&values, axes, &position), axes, position));
    }
    for (actual, (expected, axes, at)) in rig.reds("floats", &lookups)?.iter().zip(expected) {
        assert!(
            (actual - expected).abs() < 1e-5,
            "{actual}, not {expected}, at {at:?} of {axes:?}"
        );
    }
    Ok(())
}

#[test]
fn lines_wrap_and_filter() -> Result {
    check_all_modes(Format::UNSIGNED_BYTE, &[5], |byte| byte)
}

#[test]
fn planes_of_four_floats_wrap_and_filter() -> Result {
    check_all_modes(Format::FLOAT4, &[5, 3], |byte| [f32::from(byte) / 255.0; 4])
}

#[test]
fn planes_of_four_bytes_wrap_and_filter() -> Result {
    check_all_modes(Format::UNSIGNED_BYTE4, &[1, 7], |byte| [byte; 4])
}

#[test]
fn planes_of_every_other_size_of_texel_wrap_and_filter() -> Result {
    // The other channels differ from the first, which is the one that is compared.
    let (short, float) = (|byte| u16::from(byte) * 257, |byte| f32::from(byte) / 255.0);
    check_all_modes(Format::UNSIGNED_BYTE2, &[4, 3], |byte| [byte, !byte])?;
    check_all_modes(Format::UNSIGNED_BYTE3, &[4, 3], |byte| [byte, !byte, 1])?;
    check_all_modes(Format::UNSIGNED_SHORT3, &[4, 3], |byte| [short(byte), 1, 2])?;
    check_all_modes(Format::FLOAT2, &[4, 3], |byte| [float(byte), 2.0])?;
    check_all_modes(Format::FLOAT3, &[4, 3], |byte| [float(byte), 2.0, 3.0])?;
    check_all_modes(Format::UNSIGNED_SHORT2, &[4, 3], |byte| [short(byte), 1])
}

#[test]
fn volumes_wrap_and_filter() -> Result {
    check_all_modes(Format::FLOAT, &[3, 4, 2], |byte| f32::from(byte) / 255.0)
}

#[test]
fn a_texel_begins_at_its_own_number() -> Result {
    let rig = textures()?;
    let sampler = rig.texture(Format::FLOAT, &[4, 1], &counting(4))?;
    sampler.set_indexing_mode(Indexing::ARRAY_INDEX)?;
    let lookups = [0.0, 1f32.next_down(), 1.0, 3.0, 4.0].map(|x| Lookup::plane(sampler, x, 0.0));
    assert_eq!(rig.reds("floats", &lookups)?, [0.0, 0.0, 1.0, 3.0, 3.0]);
    Ok(())
}

#[test]
fn weights_have_eight_fractional_bits() -> Result {
    let rig = textures()?;
    let sampler = make_linear(rig.texture(Format::FLOAT, &[2, 1], &[0f32, 256.0])?)?;
    sampler.set_indexing_mode(Indexing::ARRAY_INDEX)?;
    let lookups = [0.6, 0.8333, 1.4999].map(|x| Lookup::plane(sampler, x, 0.5));
    assert_eq!(rig.reds("floats", &lookups)?, [26.0, 85.0, 256.0]);
    Ok(())
}

#[test]
fn an_infinite_texel_spreads_only_as_far_as_its_weight() -> Result {
    let rig = textures()?;
    let sampler = rig.texture(Format::FLOAT4, &[2, 1], &[[1.0; 4], [f32::INFINITY; 4]])?;
    make_linear(sampler)?.set_wrap_mode(0, Wrap::CLAMP_TO_BORDER)?;
    let lookups = [0.25, 0.5, 2.0].map(|x| Lookup::plane(sampler, x, 0.5));
    assert_eq!(rig.reds("floats", &lookups)?, [1.0, f32::INFINITY, 0.0]);
    Ok(())
}

#[test]
fn no_coordinate_leads_outside_the_texture() -> Result {
    let rig = textures()?;
    let mut lookups = Vec::new();
    for wrap in [Wrap::REPEAT, Wrap::CLAMP_TO_EDGE, Wrap::MIRROR] {
        let sampler = make_linear(rig.texture(Format::FLOAT4, &[3, 3, 6], &[[2f32; 4]; 54])?)?;
        (0..3).try_for_each(|axis| sampler.set_wrap_mode(axis, wrap))?;
        for x in [f32::NAN, f32::INFINITY, f32::MIN, 3e9, -1e-20, 0.0] {
            let lookup =
                |kind| Lookup { layer: x as i32, level: x, ..Lookup::new(sampler, kind, [x; 3]) };
            lookups.extend((LINE..=LAYERED_CUBE).map(lookup));
        }
    }
    for program in ["base", "level", "gradient"] {
        assert_each_eq(&rig.reds(program, &lookups)?, lookups.iter().map(|_| 2.0));
    }
    Ok(())
}

#[test]
fn a_gather_gives_one_channel_of_four_texels() -> Result {
    let rig = textures()?;
    let sampler = rig.texture(Format::FLOAT2, &[2, 2], &counting(8))?;
    sampler.set_wrap_mode(0, Wrap::CLAMP_TO_BORDER)?;
    let gather = |x, y, layer| Lookup { layer, ..Lookup::plane(sampler, x, y) };
    assert_eq!(
        rig.look_up("gather", &[gather(0.5, 0.5, 0), gather(0.25, 0.25, 1), gather(1.0, 1.0, 1)])?,
        [[4.0, 6.0, 2.0, 0.0], [5.0, 7.0, 3.0, 1.0], [3.0, 0.0, 0.0, 7.0]]
    );
    Ok(())
}

#[test]
fn a_fetch_neither_filters_nor_wraps() -> Result {
    let rig = textures()?;
    let plane = make_linear(rig.texture(Format::FLOAT4, &[2, 2], &counting(16))?)?;
    let volume = make_linear(rig.texture(Format::FLOAT, &[2, 3, 2], &counting(12))?)?;
    let inside = [Lookup::plane(plane, 1.0, 1.0), Lookup::new(volume, VOLUME, [1.0, 1.0, 1.0])];
    assert_eq!(rig.reds("fetch", &inside)?, [12.0, 9.0]);
    let outside = [
        Lookup::plane(plane, 2.0, 0.0),
        Lookup::plane(plane, 1.0, -1.0),
        Lookup::new(volume, VOLUME, [0.0, 0.0, 2.0]),
    ];
    assert_eq!(rig.look_up("fetch", &outside)?, [[0.0; 4]; 3]);
    Ok(())
}
