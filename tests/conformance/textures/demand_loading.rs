//! Textures that a callback fills.

use super::*;

fn texel(level: u32, [x, y, z]: [u32; 3]) -> f32 {
    (mix(x ^ mix(y ^ mix(z ^ mix(level)))) % 1000 + 1) as f32
}

fn source() -> &'static PageSource {
    PageSource::new(|level, place| texel(level, place).to_ne_bytes().into())
}

/// The same texels in an ordinary buffer.
fn loaded_twin(rig: &Rig, kind: BufferType, size: &[usize], levels: u32) -> Result<Buffer> {
    let buffer = rig.buffer(kind, Format::FLOAT, size)?;
    buffer.set_mip_level_count(levels)?;
    for level in 0..levels {
        let size = buffer.size(level)?;
        let [width, height, depth] = [0, 1, 2].map(|axis| *size.get(axis).unwrap_or(&1) as u32);
        let place = |index| [index % width, index / width % height, index / width / height];
        let texels = (0..width * height * depth).map(|index| texel(level, place(index)));
        buffer.write_level(level, &texels.collect::<Vec<_>>())?;
    }
    Ok(buffer)
}

#[test]
fn after_one_launch_every_request_gives_what_an_ordinary_texture_does() -> Result {
    let shapes = [
        (BufferType::INPUT, &[100_000][..]),
        (BufferType::INPUT, &[700, 500]),
        (BufferType::INPUT, &[80, 70, 60]),
        (BufferType::INPUT | BufferType::LAYERED, &[200, 200, 3]),
        (BufferType::INPUT | BufferType::CUBEMAP, &[150, 150, 6]),
    ];
    let (rig, mut random) = (textures()?, random_numbers(1));
    for (kind, size) in shapes {
        let paged = source().buffer(&rig, kind, Format::FLOAT, size)?;
        paged.set_mip_level_count(3)?;
        let [paged, twin] =
            [paged, loaded_twin(&rig, kind, size, 3)?].map(|it| rig.texture_sampler(it));
        let samplers = [paged?, twin?];
        for sampler in samplers {
            sampler.set_filters(Filter::LINEAR, Filter::LINEAR, Filter::LINEAR)?;
        }
        let (paged, twin) = (samplers[0].id()?, samplers[1].id()?);
        // Few enough that a page which was not asked for is seldom brought in by another lookup.
        let lookups: [Lookup; 5] = std::array::from_fn(|_| Lookup {
            at: [(); 3].map(|()| random() * 4.0 - 1.0),
            level: random() * 3.0,
            dx: [random() * 4.0 / size[0] as f32, 0.0, 0.0],
            ..Lookup::default()
        });
        let request = |id| rig.look_up("requests", &lookups.map(|it| Lookup { id, ..it }));
        assert_eq!(request(paged)?, [[0.0; 4]; 5], "{size:?}");
        let expected = request(twin)?;
        assert!(expected.iter().all(|it| it[0] > 0.0 && it[3] == 3.0));
        assert_eq!(request(paged)?, expected, "{size:?}");
    }
    Ok(())
}

#[test]
fn a_blend_asks_for_the_pages_of_all_its_texels_and_no_others() -> Result {
    let (rig, source) = (textures()?, source());
    let buffer = source.buffer(&rig, BufferType::INPUT, Format::FLOAT, &[1024, 1024])?;
    let sampler = rig.texture_sampler(buffer)?;
    let origins = |x, y| -> Result<Vec<_>> {
        rig.look_up("requests", &[Lookup::plane(sampler, x, y)])?;
        Ok(source.take_asked().iter().map(|&(_, [x, y, _], _)| [x, y]).collect())
    };
    assert_eq!(origins(0.3, 0.3)?, [[256, 256]]);
    assert_eq!(origins(0.375, 0.3)?, [[384, 256]]);
    assert_eq!(origins(0.0, 0.0)?, [[0, 0], [0, 896], [896, 0], [896, 896]]);
    sampler.set_wrap_mode(0, Wrap::CLAMP_TO_BORDER)?;
    assert_eq!(origins(-1.0, 0.5)?, [[0; 2]; 0]);
    Ok(())
}

#[test]
fn a_layer_is_picked_by_the_third_coordinate() -> Result {
    let (rig, source) = (textures()?, source());
    let kind = BufferType::INPUT | BufferType::LAYERED;
    let sampler = rig.texture_sampler(source.buffer(&rig, kind, Format::FLOAT, &[1, 1, 3])?)?;
    let lookups = [Lookup::new(sampler, PLANE, [0.5, 0.5, 2.0])];
    rig.look_up("requests", &lookups)?;
    assert_eq!(source.take_asked(), [(0, [0, 0, 2], [1; 3])]);
    assert_eq!(rig.reds("requests", &lookups)?, [texel(0, [0, 0, 2])]);
    Ok(())
}

#[test]
fn compressed_pages_are_measured_in_blocks() -> Result {
    let rig = textures()?;
    let source = PageSource::new(|_, [x, ..]| vec![x as u8, 0, 0, 0, 0, 0, 0, 0]);
    let buffer = source.buffer(&rig, BufferType::INPUT, Format::UNSIGNED_BC4, &[256, 256])?;
    let lookups = [Lookup::plane(rig.texture_sampler(buffer)?, 204.5 / 256.0, 0.1)];
    assert_eq!(rig.look_up("requests", &lookups)?, [[0.0; 4]]);
    assert_eq!(source.take_asked(), [(0, [128, 0, 0], [128, 64, 1])]);
    assert_close(rig.look_up("requests", &lookups)?[0], [0.8, 0.8, 0.8, 3.0]);
    Ok(())
}

#[test]
fn integers_are_requested_as_floats_are() -> Result {
    let (rig, source) = (textures()?, PageSource::new(|level, _| (level + 5).to_ne_bytes().into()));
    let buffer = source.buffer(&rig, BufferType::INPUT, Format::UNSIGNED_INT, &[2, 2])?;
    buffer.set_mip_level_count(2)?;
    let lookups = [Lookup { level: 1.0, ..Lookup::plane(rig.texture_sampler(buffer)?, 0.5, 0.5) }];
    assert_eq!(rig.look_up("integer_requests", &lookups)?, [[0.0; 4]]);
    assert_eq!(rig.look_up("integer_requests", &lookups)?, [[5.0, 5.0, 6.0, 6.0]]);
    Ok(())
}
