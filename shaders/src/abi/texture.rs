//! Texture samplers as device code sees them.

super::header::shared! {
    /// The type of one channel of a texel.
    mod channel {
        F32 = 0;
        F16 = 1;
        U8 = 2;
        I8 = 3;
        U16 = 4;
        I16 = 5;
        U32 = 6;
        I32 = 7;
    }

    /// `RTwrapmode`.
    mod wrap {
        REPEAT = 0;
        CLAMP_TO_EDGE = 1;
        MIRROR = 2;
        BORDER = 3;
    }

    mod sampler_flag {
        LINEAR_MINIFY = 1;
        LINEAR_MAGNIFY = 2;
        LINEAR_MIP = 4;
        NORMALIZED_COORDINATES = 8;
        NORMALIZED_READ = 16;
        SRGB = 32;
        LAYERED = 64;
        CUBE = 128;
        /// The bits from here up hold the maximum anisotropy minus 1.
        ANISOTROPY_SHIFT = 8;
    }

    ---

    /// The view of id 0, and of any id that is not in use, is all zero.
    struct SamplerView {
        /// The index of level 0 in the table of levels; the others follow it.
        first_level: u32,
        level_count: u32,
        channel: u32,
        channel_count: u32,
        flags: u32,
        wrap: [u32; 3],
        level_bias: f32,
        level_clamp: [f32; 2],
        /// The dimension count of the buffer.
        dimensions: u32,
    }
}
