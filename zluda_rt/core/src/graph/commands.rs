//! Command lists and their post-processing stages.

use zluda_rt_interop::denoise::Denoiser;

use super::StageKey;

pub enum Stage {
    ToneMapper,
    Denoiser(Denoiser),
}

#[derive(Clone, Copy)]
pub enum Command {
    Launch { entry_point: u32, size: [u64; 3] },
    Stage(StageKey),
}

#[derive(Default)]
pub struct CommandList {
    pub(crate) commands: Vec<Command>,
    pub(crate) is_final: bool,
    /// The address of the application's CUDA stream. A list has run to its end when its call
    /// returns, so there is nothing to synchronise.
    pub cuda_stream: usize,
}
