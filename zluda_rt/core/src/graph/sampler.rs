//! Texture samplers. Modes are kept as the numbers that the API uses.

use shaders::abi::{sampler_flag, wrap};

use super::BufferKey;
use crate::{Error, Result, require};

const FILTER_LINEAR: u32 = 1;
const FILTER_NONE: u32 = 2;
const READ_NORMALIZED: u32 = 1;
const READ_SRGB: u32 = 2;
const INDEX_NORMALIZED: u32 = 0;

#[derive(Clone, PartialEq)]
pub struct Sampler {
    pub id: u32,
    pub buffer: Option<BufferKey>,
    pub wrap: [u32; 3],
    /// For minification, magnification and mipmapping.
    pub filters: [u32; 3],
    pub read_mode: u32,
    pub indexing_mode: u32,
    pub anisotropy: f32,
    pub level_bias: f32,
    pub level_clamp: [f32; 2],
    /// These two are obsolete and have no effect.
    pub array_size: u32,
    pub level_count: u32,
}

impl Default for Sampler {
    fn default() -> Self {
        Sampler {
            id: 0,
            buffer: None,
            wrap: [wrap::REPEAT; 3],
            filters: [FILTER_LINEAR, FILTER_LINEAR, FILTER_NONE],
            read_mode: READ_NORMALIZED,
            indexing_mode: INDEX_NORMALIZED,
            anisotropy: 1.0,
            level_bias: 0.0,
            level_clamp: [0.0, 1000.0],
            array_size: 1,
            level_count: 1,
        }
    }
}

impl Sampler {
    pub fn wrap_mode(&self, dimension: u32) -> Result<u32> {
        let error = Error::NoSlot { what: "dimension", index: dimension, count: 3 };
        self.wrap.get(dimension as usize).copied().ok_or(error)
    }

    pub fn set_wrap_mode(&mut self, dimension: u32, mode: u32) -> Result<()> {
        self.wrap_mode(dimension)?;
        self.wrap[dimension as usize] =
            require(mode <= wrap::BORDER, "the mode", mode, "an RTwrapmode")?;
        Ok(())
    }

    pub fn set_filters(&mut self, filters: [u32; 3]) -> Result<()> {
        let [minify, magnify, mip] = filters;
        let is_valid = minify <= FILTER_LINEAR && magnify <= FILTER_LINEAR && mip <= FILTER_NONE;
        let expected = "NEAREST or LINEAR, or NONE for mipmapping";
        self.filters = require(is_valid, "the list of filters", filters, expected)?;
        Ok(())
    }

    pub fn set_read_mode(&mut self, mode: u32) -> Result<()> {
        let is_valid = mode <= READ_NORMALIZED | READ_SRGB;
        self.read_mode = require(is_valid, "the mode", mode, "an RTtexturereadmode")?;
        Ok(())
    }

    pub fn set_indexing_mode(&mut self, mode: u32) -> Result<()> {
        self.indexing_mode = require(mode <= 1, "the mode", mode, "an RTtextureindexmode")?;
        Ok(())
    }

    /// The `sampler_flag`s that do not depend on the buffer.
    pub(crate) fn flags(&self) -> u32 {
        let [minify, magnify, mip] = self.filters.map(|filter| filter == FILTER_LINEAR);
        let anisotropy =
            (self.anisotropy as u32).saturating_sub(1) << sampler_flag::ANISOTROPY_SHIFT;
        [
            (minify, sampler_flag::LINEAR_MINIFY),
            (magnify, sampler_flag::LINEAR_MAGNIFY),
            (mip, sampler_flag::LINEAR_MIP),
            (self.indexing_mode == INDEX_NORMALIZED, sampler_flag::NORMALIZED_COORDINATES),
            (self.read_mode & READ_NORMALIZED != 0, sampler_flag::NORMALIZED_READ),
            (self.read_mode & READ_SRGB != 0, sampler_flag::SRGB),
        ]
        .into_iter()
        .filter_map(|(is_set, flag)| is_set.then_some(flag))
        .fold(anisotropy, |flags, flag| flags | flag)
    }
}
