//! Buffers that programs read, but that the application does not know of.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shaders::abi::BufferView;

use crate::Result;
use crate::graph::{Code, Digest};
use crate::memory::Memory;
use crate::scene::Scene;

pub(super) struct InternalBuffer {
    pub id: u32,
    memory: Arc<Memory>,
}

impl InternalBuffer {
    /// `memory` must be shared with the device.
    pub fn new(scene: &mut Scene, memory: Arc<Memory>, element_size: u32) -> Self {
        let buffer = InternalBuffer { id: scene.buffer_ids.issue(None), memory };
        let count = (buffer.memory.bytes().len() / element_size as usize) as u32;
        scene.set_buffer(buffer.id, buffer.memory.view([count, 1, 1], element_size));
        buffer
    }

    /// Swaps in contents of the same size.
    pub fn replace(&mut self, scene: &mut Scene, memory: Arc<Memory>) {
        let view = BufferView { address: memory.address(), ..scene.buffers[self.id as usize] };
        scene.set_buffer(self.id, view);
        self.memory = memory;
    }

    pub fn release(self, scene: &mut Scene) {
        scene.buffer_ids.release(self.id);
        scene.set_buffer(self.id, BufferView::default());
    }
}

/// The plain globals of each module. What programs write to them lasts as long as the module.
#[derive(Default)]
pub(super) struct ModuleData(FxHashMap<Digest, InternalBuffer>);

impl ModuleData {
    /// The id of the code's data, or 0 if it uses none.
    pub fn id(&mut self, scene: &mut Scene, code: &Code) -> Result<u32> {
        let Some(digest) = code.module.filter(|_| code.program.uses_data()) else { return Ok(0) };
        if let Some(buffer) = self.0.get(&digest) {
            return Ok(buffer.id);
        }
        let data = code.program.module().data();
        let mut memory = scene.mirrors.share(Memory::copy_of(&data.bytes)?)?;
        let base = memory.address();
        for &offset in &data.relocations {
            let pointer = &mut memory.bytes_mut()[offset as usize..][..size_of::<u64>()];
            let address = base.wrapping_add(bytemuck::pod_read_unaligned(pointer));
            pointer.copy_from_slice(&address.to_ne_bytes());
        }
        Ok(self.0.entry(digest).or_insert(InternalBuffer::new(scene, memory.into(), 1)).id)
    }

    pub fn release(&mut self, scene: &mut Scene, module: &Digest) {
        if let Some(buffer) = self.0.remove(module) {
            buffer.release(scene);
        }
    }
}
