//! The post-processing stages: the tone mapper and the denoiser.

use std::ffi::CStr;
use std::sync::Arc;

use zluda_rt_interop::denoise::{Denoiser, Job, Pixel};

use super::Context;
use crate::format::Format;
use crate::graph::*;
use crate::memory::Memory;
use crate::{Error, Result, require};

/// The first channels of a pixel.
fn channels(pixel: &mut Pixel, count: usize) -> &mut [[u8; 4]] {
    &mut pixel.as_chunks_mut().0[..count]
}

fn pixels(memory: &Memory) -> &[Pixel] {
    memory.bytes().as_chunks().0
}

impl Context {
    pub fn create_stage(&mut self, name: &CStr) -> Result<StageKey> {
        let stage = match name.to_bytes() {
            b"TonemapperSimple" => Stage::ToneMapper,
            b"DLDenoiser" => Stage::Denoiser(Denoiser::new(self.options.settings.thread_count)?),
            b"DLSSIMPredictor" => return Err(Error::NoSsimPredictor),
            _ => {
                let expected = "TonemapperSimple, DLDenoiser or DLSSIMPredictor";
                return Err(Error::bad("the stage", name, expected));
            }
        };
        self.graph.pools.insert(stage)
    }

    pub(super) fn run_stage(&mut self, stage: StageKey) -> Result<()> {
        let variables = Variables { graph: &self.graph, stage };
        let input = variables.required_image(c"input_buffer")?;
        let output = variables.required_image(c"output_buffer")?;
        variables.check_size(input, output, "has an input and an output of different sizes")?;
        match self.graph[stage] {
            Stage::ToneMapper => self.tone_map(stage, input, output)?,
            Stage::Denoiser(_) => self.denoise(stage, input, output)?,
        }
        self.write_gl(output)
    }

    fn stage_input(&mut self, key: BufferKey) -> Result<Arc<Memory>> {
        if self.graph[key].flags & buffer_flag::INPUT != 0 {
            self.read_gl(key)?;
        }
        self.graph[key].level(key.object(), 0).cloned()
    }

    /// An input that stays as it is while `output` is written.
    fn lasting_input(&mut self, key: BufferKey, output: BufferKey) -> Result<Arc<Memory>> {
        let memory = self.stage_input(key)?;
        let is_shared =
            memory.as_ptr() == self.graph[output].stale_level(output.object(), 0)?.as_ptr();
        Ok(if is_shared { Arc::new(Memory::copy_of(memory.bytes())?) } else { memory })
    }

    fn tone_map(&mut self, stage: StageKey, input: BufferKey, output: BufferKey) -> Result<()> {
        let variables = Variables { graph: &self.graph, stage };
        let exposure = variables.float(c"exposure")?.unwrap_or(1.0);
        let gamma = variables.float(c"gamma")?.unwrap_or(1.0);
        let exponent = require(gamma > 0.0, "gamma", gamma, "above 0")?.recip();
        let source = self.lasting_input(input, output)?;
        self.graph[output].overwrite(0, |bytes| {
            for (pixel, source) in bytes.as_chunks_mut().0.iter_mut().zip(pixels(&source)) {
                *pixel = *source;
                for channel in channels(pixel, 3) {
                    let exposed = (f32::from_ne_bytes(*channel) * exposure).max(0.0);
                    *channel = exposed.powf(exponent).min(1.0).to_ne_bytes();
                }
            }
            Ok(())
        })
    }

    fn denoise(&mut self, stage: StageKey, input: BufferKey, output: BufferKey) -> Result<()> {
        let variables = Variables { graph: &self.graph, stage };
        if variables.filled_buffer(c"training_data_buffer")?.is_some() {
            let what = "custom denoiser weights; leave `training_data_buffer` empty";
            return Err(Error::Unsupported(what));
        }
        let blend = variables.float(c"blend")?.unwrap_or(0.0);
        require((0.0..=1.0).contains(&blend), "blend", blend, "from 0 to 1")?;
        let [is_hdr, includes_alpha] =
            [variables.amount(c"hdr")?, variables.amount(c"denoise_alpha")?]
                .map(|amount| amount != 0);
        let memory_limit = Some(variables.amount(c"maxmem")?).filter(|&bytes| bytes > 0);
        let (albedo, normal) = variables.guides(input)?;

        let width = self.graph[input].shape.size[0] as usize;
        let colour = self.lasting_input(input, output)?;
        let albedo = albedo.map(|key| self.lasting_input(key, output)).transpose()?;
        let normal = normal.map(|key| self.lasting_input(key, output)).transpose()?;
        let (colour, albedo, normal) =
            (pixels(&colour), albedo.as_deref().map(pixels), normal.as_deref().map(pixels));
        let job = Job { width, colour, albedo, normal, is_hdr, includes_alpha, memory_limit };

        let Pools { stages, buffers, .. } = &mut self.graph.pools;
        buffers[output].overwrite(0, |bytes| {
            let result = bytes.as_chunks_mut().0;
            result.copy_from_slice(colour);
            if let Stage::Denoiser(denoiser) = &mut stages[stage]
                && blend < 1.0
            {
                if denoiser.thread_count() != self.options.settings.thread_count {
                    *denoiser = Denoiser::new(self.options.settings.thread_count)?;
                }
                denoiser.run(&job, result)?;
                mix_in(colour, blend, if includes_alpha { 4 } else { 3 }, result);
            }
            Ok(())
        })
    }
}

fn mix_in(originals: &[Pixel], share: f32, channel_count: usize, result: &mut [Pixel]) {
    // A share of zero must not bring back a NaN that the denoiser has removed.
    for (pixel, original) in result.iter_mut().zip(originals).take_while(|_| share > 0.0) {
        for (channel, original) in
            channels(pixel, channel_count).iter_mut().zip(original.as_chunks().0)
        {
            let [denoised, original] = [*channel, *original].map(f32::from_ne_bytes);
            *channel = (denoised * (1.0 - share) + original * share).to_ne_bytes();
        }
    }
}

/// The variables of a stage. An optional one may be declared and left unset.
struct Variables<'a> {
    graph: &'a Graph,
    stage: StageKey,
}

impl Variables<'_> {
    fn declared(&self, name: &CStr) -> Option<&Variable> {
        Some(&self.graph[*self.graph.scopes.get(&self.stage.object())?.get(name)?])
    }

    fn optional(&self, name: &CStr) -> Option<&Variable> {
        self.declared(name).filter(|variable| variable.value != Value::Unset)
    }

    fn float(&self, name: &CStr) -> Result<Option<f32>> {
        let Some(variable) = self.optional(name) else { return Ok(None) };
        let ty = ValueType::Float(1);
        let bytes = variable.bytes(ty).map_err(|_| variable.mismatch(self.stage.object(), ty))?;
        Ok(Some(bytemuck::pod_read_unaligned(bytes)))
    }

    /// Applications set switches and sizes with any type of number. Unset or negative is 0.
    fn amount(&self, name: &CStr) -> Result<u64> {
        use bytemuck::pod_read_unaligned as read;
        let Some(variable) = self.optional(name) else { return Ok(0) };
        Ok(match &variable.value {
            Value::Bytes(ValueType::Float(1), bytes) => read::<f32>(bytes) as u64,
            Value::Bytes(ValueType::Int(1), bytes) => read::<i32>(bytes).max(0) as u64,
            Value::Bytes(ValueType::UnsignedInt(1), bytes) => read::<u32>(bytes).into(),
            Value::Bytes(ValueType::LongLong(1), bytes) => read::<i64>(bytes).max(0) as u64,
            Value::Bytes(ValueType::UnsignedLongLong(1), bytes) => read(bytes),
            _ => return Err(variable.mismatch(self.stage.object(), "one number")),
        })
    }

    fn buffer(&self, variable: &Variable) -> Result<BufferKey> {
        match variable.value {
            Value::Buffer(key) => self.graph.follow(variable, key).map(|_| key),
            _ => Err(variable.mismatch(self.stage.object(), "a buffer")),
        }
    }

    fn image(&self, variable: &Variable) -> Result<BufferKey> {
        let key = self.buffer(variable)?;
        if self.graph[key].shape.format != Format::FLOAT4 {
            return Err(variable.mismatch(self.stage.object(), "a buffer of the format FLOAT4"));
        }
        Ok(key)
    }

    fn required_image(&self, name: &CStr) -> Result<BufferKey> {
        self.image(self.declared(name).ok_or_else(|| Error::Undeclared {
            user: self.stage.object().to_string(),
            name: name.to_string_lossy().into(),
        })?)
    }

    /// An empty buffer counts as none.
    fn filled_buffer(&self, name: &CStr) -> Result<Option<&Variable>> {
        let Some(variable) = self.optional(name) else { return Ok(None) };
        Ok((!self.graph[self.buffer(variable)?].shape.size.contains(&0)).then_some(variable))
    }

    /// The denoiser's albedo and normals.
    fn guides(&self, input: BufferKey) -> Result<(Option<BufferKey>, Option<BufferKey>)> {
        let guide = |name, problem| {
            let key = self.filled_buffer(name)?.map(|it| self.image(it)).transpose()?;
            key.map_or(Ok(()), |key| self.check_size(input, key, problem)).map(|()| key)
        };
        let albedo =
            guide(c"input_albedo_buffer", "has an input and an albedo of different sizes")?;
        let normal = guide(c"input_normal_buffer", "has an input and normals of different sizes")?;
        if normal.is_some() && albedo.is_none() {
            let problem = "can use normals only together with an albedo";
            return Err(Error::WrongState { object: self.stage.object(), problem });
        }
        Ok((albedo, normal))
    }

    fn check_size(&self, input: BufferKey, other: BufferKey, problem: &'static str) -> Result<()> {
        if self.graph[input].shape.size != self.graph[other].shape.size {
            return Err(Error::WrongState { object: self.stage.object(), problem });
        }
        Ok(())
    }
}
