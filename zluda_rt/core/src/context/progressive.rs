//! Progressive launches: a run of subframes whose mean is shown in stream buffers.

use super::Context;
use crate::error::try_resize;
use crate::format::Format;
use crate::graph::*;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ProgressiveLaunch {
    pub entry_point: u32,
    pub size: [u64; 2],
    /// 0 is no limit.
    pub max_subframes: u32,
}

impl ProgressiveLaunch {
    fn full_size(self) -> [u64; 3] {
        [self.size[0], self.size[1], 1]
    }
}

pub(super) struct Progressive {
    launch: ProgressiveLaunch,
    subframes: u32,
    is_running: bool,
    /// Why it stopped, until a poll has told the application.
    failure: Option<Error>,
    accumulators: Vec<Accumulator>,
}

/// The sum of the subframes in one output buffer.
struct Accumulator {
    source: BufferKey,
    streams: Vec<BufferKey>,
    channels: usize,
    sums: Vec<f64>,
}

impl Context {
    pub fn stream(&self, key: BufferKey) -> Result<&Stream> {
        self.get(key)?.stream.as_deref().ok_or(not_a_stream(key))
    }

    pub fn edit_stream(&mut self, key: BufferKey) -> Result<&mut Stream> {
        self.graph.get_mut(key)?.stream.as_deref_mut().ok_or(not_a_stream(key))
    }

    pub fn bind_stream(&mut self, stream: BufferKey, source: BufferKey) -> Result<()> {
        self.stream(stream)?;
        self.check_stream_formats(stream, source)?;
        self.edit_stream(stream).map(|stream| stream.source = Some(source))
    }

    fn check_stream_formats(&self, stream: BufferKey, source: BufferKey) -> Result<()> {
        let Buffer { flags, shape, .. } = self.get(source)?;
        let direction = flags & (buffer_flag::INPUT | buffer_flag::OUTPUT | buffer_flag::STREAM);
        if direction != buffer_flag::OUTPUT
            || !matches!(shape.format, Format::FLOAT3 | Format::FLOAT4)
        {
            let problem = "must be an OUTPUT buffer of FLOAT3 or FLOAT4 to feed a stream";
            return Err(Error::WrongState { object: source.object(), problem });
        }
        if self.graph[stream].shape.format != Format::UNSIGNED_BYTE4 {
            let problem = "is a stream, and so must have the format UNSIGNED_BYTE4";
            return Err(Error::WrongState { object: stream.object(), problem });
        }
        Ok(())
    }

    /// Starts a new mean, unless the same launch is running. The subframes come from calls of
    /// [`Context::advance_progressive`].
    pub fn start_progressive(&mut self, launch: ProgressiveLaunch) -> Result<()> {
        if self.progressive.as_ref().is_some_and(|it| it.is_running && it.launch == launch) {
            return Ok(());
        }
        self.stop_progressive();
        self.check_launch(launch.entry_point, launch.full_size())?;
        self.read_gl_for_subframes()?;
        self.validate(Object::context())?;
        let accumulators = self.accumulators()?;
        for &stream in accumulators.iter().flat_map(|it| &it.streams) {
            self.edit_stream(stream)?.has_update = false;
        }
        self.progressive = Some(Progressive {
            launch,
            subframes: 0,
            is_running: true,
            failure: None,
            accumulators,
        });
        Ok(())
    }

    fn accumulators(&self) -> Result<Vec<Accumulator>> {
        let mut accumulators: Vec<Accumulator> = Vec::new();
        for (key, buffer) in &self.graph.pools.buffers {
            let Some(source) = buffer.stream.as_ref().and_then(|it| it.source) else { continue };
            let output = self.graph.follow(key.object(), source)?;
            self.check_stream_formats(key, source)?;
            let floats = output.level(source.object(), 0)?.bytes().len() / size_of::<f32>();
            if output.shape.size != buffer.shape.size {
                let problem = format!("differs in size from its source, {}", source.object());
                return Err(Error::Inconsistent { object: key.object(), problem });
            }
            if let Some(shared) = accumulators.iter_mut().find(|it| it.source == source) {
                shared.streams.push(key);
                continue;
            }
            let (channels, mut sums) =
                (output.shape.element_size as usize / size_of::<f32>(), Vec::new());
            try_resize(&mut sums, floats, 0.0, "the sum of subframes")?;
            accumulators.push(Accumulator { source, streams: vec![key], channels, sums });
        }
        Ok(accumulators)
    }

    /// Must come before any edit, so that a running launch sees one scene throughout.
    pub fn stop_progressive(&mut self) {
        if let Some(progressive) = &mut self.progressive {
            progressive.is_running = false;
        }
    }

    pub fn is_progressive_running(&self) -> bool {
        self.progressive.as_ref().is_some_and(|progressive| progressive.is_running)
    }

    /// Renders one subframe if a progressive launch is running.
    pub fn advance_progressive(&mut self) {
        let Some(mut progressive) = self.progressive.take_if(|it| it.is_running) else { return };
        progressive.failure = self.add_subframe(&mut progressive).err();
        let Progressive { launch, subframes, .. } = progressive;
        progressive.is_running = progressive.failure.is_none()
            && subframes != launch.max_subframes
            && subframes < u32::MAX;
        self.progressive = Some(progressive);
    }

    fn add_subframe(&mut self, progressive: &mut Progressive) -> Result<()> {
        let Progressive { launch, subframes, accumulators, .. } = progressive;
        self.launch_subframe(launch.entry_point, launch.full_size(), *subframes)?;
        *subframes += 1;
        for Accumulator { source, streams, sums, .. } in accumulators {
            let (values, _) = self.graph.get_mut(*source)?.bytes_mut()?.as_chunks_mut();
            for (value, sum) in values.iter_mut().zip(sums) {
                *sum += f64::from(f32::from_ne_bytes(*value));
                *value = ((*sum / f64::from(*subframes)) as f32).to_ne_bytes();
            }
            for &stream in &*streams {
                self.edit_stream(stream)?.has_update = true;
            }
        }
        Ok(())
    }

    /// If the stream has changed since the last poll, gives the count of its subframes and the
    /// limit on them.
    pub fn poll_stream(&mut self, key: BufferKey) -> Result<Option<(u32, u32)>> {
        let has_update = std::mem::take(&mut self.edit_stream(key)?.has_update);
        let Some(progressive) = &mut self.progressive else { return Ok(None) };
        progressive.failure.take().map_or(Ok(()), Err)?;
        Ok(has_update.then_some((progressive.subframes, progressive.launch.max_subframes)))
    }

    /// Writes the mean into a stream. Only mapping it can show the result, so it waits until then.
    pub(super) fn develop_stream(&mut self, key: BufferKey) -> Result<()> {
        let exponent = self.stream(key)?.gamma.recip();
        let Some(progressive) = self.progressive.as_ref().filter(|it| it.subframes > 0) else {
            return Ok(());
        };
        let (pixels, _) = self.graph[key].bytes_mut()?.as_chunks_mut::<4>();
        for sum in progressive.accumulators.iter().filter(|it| it.streams.contains(&key)) {
            for (pixel, sums) in pixels.iter_mut().zip(sum.sums.chunks_exact(sum.channels)) {
                let mean = |channel: usize| {
                    sums.get(channel)
                        .map_or(1.0, |sum| (sum / f64::from(progressive.subframes)) as f32)
                };
                let [red, green, blue] = [0, 1, 2].map(|it| mean(it).max(0.0).powf(exponent));
                *pixel = [red, green, blue, mean(3)].map(|value| (value * 255.0 + 0.5) as u8);
            }
        }
        Ok(())
    }
}

fn not_a_stream(key: BufferKey) -> Error {
    Error::WrongState { object: key.object(), problem: "is not a progressive stream" }
}
