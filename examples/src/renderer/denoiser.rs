//! The library's denoiser, guided by the albedo and normal of what each pixel shows.

use glam::{UVec2, Vec4};
use optix_client::{Buffer, BufferType, CommandList, Format, Result, Scope};

use crate::common::Session;

const GUIDES: [(&str, &str); 2] =
    [("albedo_guide", "input_albedo_buffer"), ("normal_guide", "input_normal_buffer")];

pub struct Denoiser {
    commands: CommandList,
    result: Buffer,
}

impl Denoiser {
    /// Tells the programs to write no guides.
    pub fn switch_off(session: &Session) -> Result {
        let none = session.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &[0, 0])?;
        GUIDES.iter().try_for_each(|(variable, _)| session.set(variable, none))?;
        session.set("guide_weight", 0f32)
    }

    /// Comes before the first of the `samples`, which fill in the guides.
    pub fn new(session: &Session, size: UVec2, samples: u32) -> Result<Self> {
        let size = size.to_array().map(|side| side as usize);
        let image = || session.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &size);
        let (stage, result) = (session.stage("DLDenoiser")?, image()?);
        stage.declare("input_buffer", session.output())?;
        stage.declare("output_buffer", result)?;
        stage.declare("hdr", 1u32)?;
        for (variable, input) in GUIDES {
            let guide = image()?;
            guide.write(&vec![Vec4::ZERO; size[0] * size[1]])?;
            session.set(variable, guide)?;
            stage.declare(input, guide)?;
        }
        session.set("guide_weight", (samples as f32).recip())?;
        let commands = session.command_list()?;
        commands.append_stage(stage, size)?;
        commands.finalize()?;
        Ok(Self { commands, result })
    }

    pub fn run(&self) -> Result<Buffer> {
        self.commands.execute().map(|()| self.result)
    }
}
