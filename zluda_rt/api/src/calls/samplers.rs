//! Texture samplers.

use super::*;

entry_points! {
    rtTextureSamplerCreate(_context: TheContext, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_sampler());
    rtTextureSamplerGetId(this: SamplerKey, out: Out<u32>) => |cx| out.write(cx.sampler_id(this)?);
    rtContextGetTextureSamplerFromId(_context: TheContext, id: u32, out: Out<Handle>) =>
        |cx| out.write_with(|| Ok(cx.handle(cx.sampler_from_id(id)?)));

    rtTextureSamplerSetBuffer(this: SamplerKey, layer: u32, level: u32, buffer: Handle) => |cx| {
        let obsolete = [layer, level];
        require(obsolete == [0; 2], "the obsolete pair of layer and level", obsolete, "zero")?;
        cx.key(buffer).and_then(|buffer| cx.set_sampler_buffer(this, buffer))
    };
    rtTextureSamplerGetBuffer(this: SamplerKey, _layer: u32, _level: u32, out: Out<Handle>) =>
        |cx| out.write(cx.reference(cx.sampler_buffer(this)?));

    rtTextureSamplerSetWrapMode(this: SamplerKey, dimension: u32, mode: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.set_wrap_mode(dimension, mode))?;
    rtTextureSamplerGetWrapMode(this: SamplerKey, dimension: u32, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.wrap_mode(dimension)?);
    rtTextureSamplerSetFilteringModes(this: SamplerKey, minify: u32, magnify: u32, mip: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.set_filters([minify, magnify, mip]))?;
    rtTextureSamplerGetFilteringModes(
        this: SamplerKey, minify: Out<u32>, magnify: Out<u32>, mip: Out<u32>
    ) =>
        |cx| write_each([minify, magnify, mip], cx.get(this)?.filters);
    rtTextureSamplerSetReadMode(this: SamplerKey, mode: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.set_read_mode(mode))?;
    rtTextureSamplerGetReadMode(this: SamplerKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.read_mode);
    rtTextureSamplerSetIndexingMode(this: SamplerKey, mode: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.set_indexing_mode(mode))?;
    rtTextureSamplerGetIndexingMode(this: SamplerKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.indexing_mode);
    rtTextureSamplerSetMaxAnisotropy(this: SamplerKey, value: f32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.anisotropy = value.clamp(1.0, 16.0));
    rtTextureSamplerGetMaxAnisotropy(this: SamplerKey, out: Out<f32>) =>
        |cx| out.write(cx.get(this)?.anisotropy);
    rtTextureSamplerSetMipLevelClamp(this: SamplerKey, low: f32, high: f32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.level_clamp = [low, high]);
    rtTextureSamplerGetMipLevelClamp(this: SamplerKey, low: Out<f32>, high: Out<f32>) =>
        |cx| write_each([low, high], cx.get(this)?.level_clamp);
    rtTextureSamplerSetMipLevelBias(this: SamplerKey, bias: f32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.level_bias = bias);
    rtTextureSamplerGetMipLevelBias(this: SamplerKey, out: Out<f32>) =>
        |cx| out.write(cx.get(this)?.level_bias);
    rtTextureSamplerSetMipLevelCount(this: SamplerKey, count: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.level_count = count);
    rtTextureSamplerGetMipLevelCount(this: SamplerKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.level_count);
    rtTextureSamplerSetArraySize(this: SamplerKey, count: u32) =>
        |cx| cx.modify_sampler(this, |sampler| sampler.array_size = count);
    rtTextureSamplerGetArraySize(this: SamplerKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.array_size);
}
