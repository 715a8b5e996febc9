//! Keeps the views of samplers and of their levels current.

use rustc_hash::FxHashMap;
use shaders::abi::{BufferView, SamplerView, sampler_flag};

use super::Target;
use super::bind::Set;
use super::decompress::{Decoded, decompress};
use super::space::Space;
use crate::Result;
use crate::graph::*;
use crate::scene::{Scene, grow_to};

#[derive(Default)]
pub(super) struct Textures {
    changed: Set<SamplerKey>,
    levels: Space,
    /// The levels of block-compressed buffers, which devices read as plain texels.
    decoded: FxHashMap<BufferKey, Vec<Decoded>>,
}

impl Textures {
    pub fn note_sampler(&mut self, key: SamplerKey) {
        self.changed.insert(key);
    }

    /// Notes that a buffer's memory or contents have changed, or are about to go.
    pub fn note_buffer(&mut self, graph: &Graph, key: BufferKey) {
        self.decoded.remove(&key);
        self.changed.extend(&graph[key].samplers);
    }

    /// Renews the views that have changed. A sampler that is not complete gets an empty one, and is
    /// passed to `incomplete`.
    pub fn refresh(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        target: &mut Target,
        mut incomplete: impl FnMut(SamplerKey),
    ) -> Result<()> {
        while let Some(&key) = self.changed.last() {
            self.clear_view(scene, graph[key].id);
            match graph.check_sampler(key) {
                Ok((buffer, channels)) => {
                    self.decode(graph, scene, target, buffer)?;
                    self.write_view(graph, scene, &graph[key], buffer, channels);
                }
                Err(_) => incomplete(key),
            }
            self.changed.pop();
        }
        Ok(())
    }

    pub fn release(&mut self, scene: &mut Scene, key: SamplerKey, id: u32) {
        self.changed.swap_remove(&key);
        self.clear_view(scene, id);
    }

    fn clear_view(&mut self, scene: &mut Scene, id: u32) {
        scene.edits.textures = true;
        let SamplerView { first_level, level_count, .. } =
            std::mem::take(grow_to(&mut scene.samplers, id));
        scene.levels[first_level as usize..][..level_count as usize].fill(BufferView::default());
        self.levels.free(first_level..first_level + level_count);
    }

    fn decode(
        &mut self,
        graph: &Graph,
        scene: &Scene,
        target: &mut Target,
        key: BufferKey,
    ) -> Result<()> {
        let buffer = &graph[key];
        if let Some(compression) = buffer.shape.format.compression()
            && !self.decoded.contains_key(&key)
        {
            let workers = target.device.workers(target.settings)?;
            let levels = (0..buffer.shape.level_count)
                .map(|level| decompress(buffer, level, compression, &scene.mirrors, workers));
            self.decoded.insert(key, levels.collect::<Result<_>>()?);
        }
        Ok(())
    }

    fn write_view(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        sampler: &Sampler,
        key: BufferKey,
        (channel, channel_count): (u32, u32),
    ) {
        let buffer = &graph[key];
        let BufferShape { level_count, dimensions, .. } = buffer.shape;
        let first_level = self.levels.allocate(level_count).start;
        for level in 0..level_count {
            *grow_to(&mut scene.levels, first_level + level) = match self.decoded.get(&key) {
                Some(levels) => {
                    BufferView { pages: buffer.view(level).pages, ..levels[level as usize].view() }
                }
                None => buffer.view(level),
            };
        }
        let if_set = |flag, result| if buffer.flags & flag != 0 { result } else { 0 };
        scene.samplers[sampler.id as usize] = SamplerView {
            first_level,
            level_count,
            channel,
            channel_count,
            flags: sampler.flags()
                | if_set(buffer_flag::LAYERED, sampler_flag::LAYERED)
                | if_set(buffer_flag::CUBE_MAP, sampler_flag::CUBE),
            wrap: sampler.wrap,
            level_bias: sampler.level_bias,
            level_clamp: sampler.level_clamp,
            dimensions,
        };
    }
}
