//! Buffers, textures, large launches, the denoiser, and the way to a first picture.

use std::hint::black_box;

use anyhow::{Result, ensure};
use glam::{UVec2, Vec4};
use optix_client::{BufferType, Format, MapMode, ReadMode, Scope};

use super::Bench;
use super::meter::{self, Sample};
use crate::common::{Random, Session};
use crate::renderer::Renderer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texels {
    Plain,
    Compressed,
}

/// Maps and unmaps a buffer that the launch in between can reach.
pub fn map(bench: &Bench, bytes: u32) -> Result<Sample> {
    let session = bench.probe("fill_image")?.session;
    let size = [bytes as usize, 1];
    let image = session.buffer(BufferType::INPUT_OUTPUT, Format::UNSIGNED_BYTE, &size)?;
    session.set("image", image)?;
    let map = |_| Ok(image.map(MapMode::READ_WRITE, 0).and_then(|_| image.unmap(0))?);
    meter::typical(map, |_| Ok(session.render()?))
}

/// Makes and fills an opaque texture of four channels, launches one thread that reads it, and
/// destroys it.
pub fn texture(bench: &Bench, texels: Texels, side: u32) -> Result<Sample> {
    /// A BC7 block of mode 6 with both alphas at their greatest.
    const BLOCK: u128 = 0x1_fffe_0000_0000_0040;
    let probe = bench.probe("read_alpha")?;
    let session = &probe.session;
    let (format, size, data) = match texels {
        Texels::Plain => {
            (Format::UNSIGNED_BYTE4, side as usize, vec![u8::MAX; 4 * side.pow(2) as usize])
        }
        Texels::Compressed => {
            let size = side as usize / 4;
            (Format::UNSIGNED_BC7, size, BLOCK.to_le_bytes().repeat(size * size))
        }
    };
    let load = |_| {
        let buffer = session.buffer(BufferType::INPUT, format, &[size; 2])?;
        buffer.write(&data)?;
        let sampler = session.texture_sampler(buffer)?;
        sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT)?;
        session.set("texture_id", sampler.id()?)?;
        session.render()?;
        Ok(sampler.destroy().and_then(|()| buffer.destroy())?)
    };
    meter::typical(load, |_| probe.expect(u8::MAX.into()))
}

/// Copies into new memory.
pub fn copy(bytes: u32) -> Result<Sample> {
    let data = black_box(vec![u8::MAX; bytes as usize]);
    let copy = |_| {
        black_box(data.clone());
        Ok(())
    };
    meter::typical(copy, |_| Ok(()))
}

/// The time for each thread of a square launch that writes one byte.
pub fn launch(bench: &Bench, side: u32) -> Result<Sample> {
    let (session, size) = (bench.probe("fill_image")?.session, [side as usize; 2]);
    let image = session.buffer(BufferType::OUTPUT, Format::UNSIGNED_BYTE, &size)?;
    session.set("image", image)?;
    session.render()?;
    let ((), mut sample) = meter::once(|| Ok(session.launch(0, &size)?))?;
    ensure!(image.read::<u8>()?.iter().all(|&byte| byte == 1), "the launch left pixels out");
    sample.seconds /= f64::from(side).powi(2);
    Ok(sample)
}

/// Denoises a square of noise, and later does so again.
pub fn denoise(bench: &Bench, side: u32) -> Result<Sample> {
    let session = Session::new(bench.library, Some(bench.threads), UVec2::splat(side))?;
    let (mut random, size) = (Random::new(0, 0), [side as usize; 2]);
    let noise: Vec<Vec4> = (0..side * side).map(|_| random.point(0.0..1.0).extend(1.0)).collect();
    session.output().write(&noise)?;
    let (commands, mut sample) = meter::once(|| {
        let (stage, commands) = (session.stage("DLDenoiser")?, session.command_list()?);
        stage.declare("input_buffer", session.output())?;
        let output = session.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &size)?;
        stage.declare("output_buffer", output)?;
        commands.append_stage(stage, size)?;
        commands.finalize()?;
        Ok(commands.execute().map(|()| commands)?)
    })?;
    sample.later_seconds = meter::once(|| Ok(commands.execute()?))?.1.seconds;
    Ok(sample)
}

/// From making a context to one sample of each pixel of the renderer's built-in scene.
pub fn first_picture(bench: &Bench, size: UVec2) -> Result<Sample> {
    let renderer = Renderer::new(None, None, size)?;
    Ok(meter::once(|| renderer.render(bench.library, Some(bench.threads), 1, drop))?.1)
}
