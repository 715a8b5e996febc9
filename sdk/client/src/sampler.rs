//! Texture samplers.

use crate::object::setters;
use crate::{Buffer, Context, Filter, Indexing, Object, ReadMode, Result, TextureSampler, Wrap};

impl Context {
    pub fn texture_sampler(&self, texels: Buffer) -> Result<TextureSampler> {
        let sampler = TextureSampler(self.create(|api| api.texture_sampler_create)?);
        sampler.set_buffer(texels)?;
        Ok(sampler)
    }
}

impl TextureSampler {
    setters! {
        set_wrap_mode(dimension: u32, mode: Wrap) = texture_sampler_set_wrap_mode;
        set_filters(min: Filter, mag: Filter, mip: Filter) = texture_sampler_set_filtering_modes;
        set_read_mode(mode: ReadMode) = texture_sampler_set_read_mode;
        set_indexing_mode(mode: Indexing) = texture_sampler_set_indexing_mode;
        set_max_anisotropy(ratio: f32) = texture_sampler_set_max_anisotropy;
        set_mip_level_bias(bias: f32) = texture_sampler_set_mip_level_bias;
        set_mip_level_clamp(min: f32, max: f32) = texture_sampler_set_mip_level_clamp;
    }

    pub fn set_buffer(self, texels: Buffer) -> Result {
        self.call(|api, this| (api.texture_sampler_set_buffer)(this, 0, 0, texels.handle()))
    }

    pub fn id(self) -> Result<i32> {
        self.get(|api| api.texture_sampler_get_id)
    }
}
