//! Texture lookups. The device half is `programs/textures.cu`.

mod compressed;
mod demand_loading;
mod filtering;
mod formats;
mod levels;
mod opengl;
mod shapes;

use crate::support::*;

// `rtTexLookupKind`.
const LINE: u32 = 1;
const PLANE: u32 = 2;
const VOLUME: u32 = 3;
const LAYERED_LINE: u32 = 4;
const LAYERED_PLANE: u32 = 5;
const CUBE: u32 = 6;
const LAYERED_CUBE: u32 = 7;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
struct Lookup {
    id: i32,
    kind: u32,
    at: [f32; 3],
    layer: i32,
    level: f32,
    dx: [f32; 3],
    dy: [f32; 3],
}

impl Lookup {
    fn new(sampler: TextureSampler, kind: u32, at: [f32; 3]) -> Self {
        Self { id: sampler.id().unwrap(), kind, at, ..Self::default() }
    }

    fn plane(sampler: TextureSampler, x: f32, y: f32) -> Self {
        Self::new(sampler, PLANE, [x, y, 0.0])
    }
}

fn textures() -> Result<Rig> {
    Rig::new("textures")
}

/// 0, 1, 2 and so on.
fn counting(count: usize) -> Vec<f32> {
    (0..count).map(|number| number as f32).collect()
}

impl Rig {
    fn texture<T: Pod>(
        &self,
        format: Format,
        size: &[usize],
        data: &[T],
    ) -> Result<TextureSampler> {
        self.texture_of_kind(BufferType::INPUT, format, size, data)
    }

    /// A sampler with no filtering, normalised coordinates and normalised reads.
    fn texture_of_kind<T: Pod>(
        &self,
        kind: BufferType,
        format: Format,
        size: &[usize],
        data: &[T],
    ) -> Result<TextureSampler> {
        let buffer = self.buffer(BufferType::INPUT | kind, format, size)?;
        buffer.write(data)?;
        let sampler = self.texture_sampler(buffer)?;
        sampler.set_filters(Filter::NEAREST, Filter::NEAREST, Filter::NONE)?;
        sampler.set_indexing_mode(Indexing::NORMALIZED_COORDINATES)?;
        sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT).map(|()| sampler)
    }

    fn look_up(&self, program: &str, lookups: &[Lookup]) -> Result<Vec<[f32; 4]>> {
        self.start_with(program)?;
        self.bind("lookups", lookups)?;
        self.output(lookups.len(), &[lookups.len()])
    }

    /// The first channel of each lookup.
    fn reds(&self, program: &str, lookups: &[Lookup]) -> Result<Vec<f32>> {
        Ok(self.look_up(program, lookups)?.iter().map(|texel| texel[0]).collect())
    }
}

fn make_linear(sampler: TextureSampler) -> Result<TextureSampler> {
    sampler.set_filters(Filter::LINEAR, Filter::LINEAR, Filter::NONE).map(|()| sampler)
}

#[test]
fn a_new_sampler_repeats_blends_and_normalises() -> Result {
    let rig = textures()?;
    let buffer = rig.buffer(BufferType::INPUT, Format::UNSIGNED_BYTE4, &[2, 1])?;
    buffer.write(&[[0u8; 4], [255; 4]])?;
    let sampler = rig.texture_sampler(buffer)?;
    let lookups = [0.25, 0.5, 1.75, -1.0].map(|x| Lookup::plane(sampler, x, 0.5));
    assert_eq!(rig.reds("floats", &lookups)?, [0.0, 0.5, 1.0, 0.5]);
    Ok(())
}

#[test]
fn a_bound_sampler_gives_what_its_id_gives() -> Result {
    let rig = textures()?;
    let sampler = make_linear(rig.texture(Format::FLOAT4, &[2, 2], &counting(16))?)?;
    rig.set("image", sampler)?;
    let bound = handwritten(
        ".global .texref image;",
        "mov.f32 %f0, 0.5;
        mov.f32 %f1, 0.75;
        tex.2d.v4.f32.f32 {%f2, %f3, %f4, %f5}, [image, {%f0, %f1}];
        st.v4.f32 [%out], {%f2, %f3, %f4, %f5};",
    );
    let expected = [10.0, 11.0, 12.0, 13.0];
    assert_eq!(rig.run_ptx(bound)?.map(|bits| f32::from_bits(bits as u32)), expected);
    assert_eq!(rig.look_up("floats", &[Lookup::plane(sampler, 0.5, 0.75)])?, [expected]);
    Ok(())
}

#[test]
fn the_next_launch_sees_new_texels_sizes_and_modes() -> Result {
    let rig = textures()?;
    let buffer = rig.input_buffer(Format::FLOAT, &[1f32, 2.0])?;
    let sampler = rig.texture_sampler(buffer)?;
    let lookups = [Lookup::new(sampler, LINE, [1.25, 0.0, 0.0])];
    assert_eq!(rig.reds("floats", &lookups)?, [1.0]);
    buffer.write(&[3f32, 4.0])?;
    assert_eq!(rig.reds("floats", &lookups)?, [3.0]);
    sampler.set_wrap_mode(0, Wrap::CLAMP_TO_EDGE)?;
    assert_eq!(rig.reds("floats", &lookups)?, [4.0]);
    buffer.set_size(&[100])?;
    buffer.write(&counting(100))?;
    assert_eq!(rig.reds("floats", &lookups)?, [99.0]);
    sampler.set_buffer(rig.input_buffer(Format::UNSIGNED_BYTE, &[255u8])?)?;
    assert_eq!(rig.reds("floats", &lookups)?, [1.0]);
    Ok(())
}

#[test]
fn unknown_ids_and_empty_textures_read_as_zero() -> Result {
    let rig = textures()?;
    let destroyed = rig.texture(Format::FLOAT4, &[1, 1], &[1f32; 4])?;
    let mut ids = vec![0, -1, 1000, destroyed.id()?];
    for (format, size) in
        [(Format::FLOAT4, [0, 0]), (Format::FLOAT4, [4, 0]), (Format::FLOAT, [0, 4])]
    {
        ids.push(rig.texture::<f32>(format, &size, &[])?.id()?);
    }
    destroyed.destroy()?;
    let lookups = ids.iter().map(|&id| Lookup { id, kind: PLANE, ..Lookup::default() });
    let lookups: Vec<_> = lookups.collect();
    for program in ["floats", "level", "gradient", "fetch", "gather"] {
        assert_eq!(rig.look_up(program, &lookups)?, [[0.0; 4]; 7], "{program}");
    }
    Ok(())
}
