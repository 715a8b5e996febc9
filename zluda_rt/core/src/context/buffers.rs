//! Buffers and samplers, whose views are kept current without a walk of the graph.

use std::ptr::NonNull;

use super::Context;
use crate::device::CudaInterop;
use crate::format::Format;
use crate::graph::*;
use crate::{Error, Result, require};

/// `RT_BUFFER_MAP_READ`; the other ways to map are the next three bits.
const MAP_READ: u32 = 1;
const MAP_WRITE_DISCARD: u32 = 8;

impl Context {
    pub fn create_buffer(&mut self, flags: u32) -> Result<BufferKey> {
        self.add_buffer(Buffer::new(flags)?, true)
    }

    /// Unless it `is_public`, the application cannot find the buffer by its id.
    pub(super) fn add_buffer(&mut self, buffer: Buffer, is_public: bool) -> Result<BufferKey> {
        let key: BufferKey = self.graph.pools.insert(buffer)?;
        let scene = &mut self.resolver.scene;
        self.graph[key].id = scene.buffer_ids.issue(is_public.then_some(key));
        scene.set_buffer(self.graph[key].id, self.graph[key].view(0));
        Ok(key)
    }

    pub(super) fn release_buffer(&mut self, key: BufferKey) {
        self.resolver.scene.buffer_ids.release(self.graph[key].id);
        for set in [&mut self.mapped, &mut self.gl_buffers, &mut self.demand_buffers] {
            set.swap_remove(&key);
        }
    }

    pub fn buffer_id(&mut self, key: BufferKey) -> Result<u32> {
        self.get(key).map(|it| it.id).inspect(|_| _ = self.known_ids.insert(key.object()))
    }

    pub fn buffer_from_id(&self, id: u32) -> Result<BufferKey> {
        self.resolver.scene.buffer_ids.key(id)
    }

    pub fn set_format(&mut self, key: BufferKey, format: Format) -> Result<()> {
        self.set_shape(key, self.get(key)?.shape.with_format(format))
    }

    pub fn set_element_size(&mut self, key: BufferKey, bytes: u64) -> Result<()> {
        let shape = self.get(key)?.shape;
        if shape.format != Format::USER {
            return Err(Error::FixedElementSize(key.object()));
        }
        self.set_shape(key, shape.with_element_size(bytes)?)
    }

    pub fn resize(&mut self, key: BufferKey, extents: &[u64]) -> Result<()> {
        self.set_shape(key, self.get(key)?.shape.with_size(extents)?)
    }

    pub fn set_level_count(&mut self, key: BufferKey, count: u32) -> Result<()> {
        self.set_shape(key, self.get(key)?.shape.with_level_count(count)?)
    }

    fn set_shape(&mut self, key: BufferKey, shape: BufferShape) -> Result<()> {
        if self.unmapped(key)?.shape == shape { Ok(()) } else { self.reshape(key, shape) }
    }

    pub(super) fn reshape(&mut self, key: BufferKey, shape: BufferShape) -> Result<()> {
        let old = self.unmapped(key)?.shape;
        self.graph[key].reshape(shape, &self.resolver.scene.mirrors)?;
        self.resolver.note_reshape(&self.graph, key, old);
        Ok(())
    }

    fn unmapped(&mut self, key: BufferKey) -> Result<&mut Buffer> {
        let buffer = self.graph.get_mut(key)?;
        if buffer.mapped == 0 { Ok(buffer) } else { Err(Error::Mapped(key.object())) }
    }

    pub(super) fn check_unmapped(&self) -> Result<()> {
        self.mapped.first().map_or(Ok(()), |key| Err(Error::Mapped(key.object())))
    }

    pub fn map(&mut self, key: BufferKey, flags: u32, level: u32) -> Result<*mut u8> {
        let is_stream = self.get(key)?.stream.is_some();
        if !is_stream {
            self.stop_progressive();
        }
        require(
            flags.is_power_of_two() && flags < 16,
            "the way to map",
            flags,
            "one RTbuffermapflag",
        )?;
        self.check_not_demand_loaded(key)?;
        self.check_gl_registered(key, key.object())?;
        self.graph[key].stale_level(key.object(), level)?;
        if self.graph[key].mapped & 1 << level != 0 {
            return Err(Error::Mapped(key.object()));
        }
        if flags != MAP_WRITE_DISCARD && level == 0 {
            self.read_gl(key)?;
        }
        self.synchronize_cuda()?;
        let memory = &self.graph[key].levels[level as usize];
        if flags != MAP_WRITE_DISCARD {
            memory.fetch()?;
        }
        if flags != MAP_READ {
            memory.note_write();
        }
        let pointer = memory.as_ptr();
        if is_stream {
            self.develop_stream(key)?;
        } else {
            self.mapped.insert(key);
        }
        self.graph[key].mapped |= 1 << level;
        if flags != MAP_READ {
            self.graph[key].set_gl_behind(true);
            self.resolver.note_contents(&self.graph, key);
        }
        Ok(pointer)
    }

    pub fn unmap(&mut self, key: BufferKey, level: u32) -> Result<()> {
        let buffer = self.graph.get_mut(key)?;
        let bit = 1u32.unbounded_shl(level);
        if buffer.mapped & bit == 0 {
            return Err(Error::WrongState { object: key.object(), problem: "is not mapped" });
        }
        buffer.mapped &= !bit;
        if buffer.mapped == 0 {
            self.mapped.swap_remove(&key);
        }
        buffer.levels[level as usize].send_if_exposed()?;
        if buffer.gl.is_some_and(|it| it.is_behind) { self.write_gl(key) } else { Ok(()) }
    }

    /// The memory that programs read and write, which the application may change between launches.
    pub fn get_device_pointer(
        &mut self,
        key: BufferKey,
        interop: &'static dyn CudaInterop,
    ) -> Result<*mut u8> {
        self.check_not_demand_loaded(key)?;
        self.cuda_interop = Some(interop);
        let memory = self.get(key)?.stale_level(key.object(), 0)?;
        memory.export(interop)?;
        Ok(memory.expose()?)
    }

    pub(super) fn synchronize_cuda(&self) -> Result<()> {
        Ok(self.cuda_interop.map_or(Ok(()), CudaInterop::synchronize)?)
    }

    /// Makes the buffer use the application's memory.
    ///
    /// # Safety
    /// Whenever the buffer is used, `start` must point to as many bytes as its shape has then.
    pub unsafe fn set_device_pointer(
        &mut self,
        key: BufferKey,
        start: NonNull<u8>,
        interop: &'static dyn CudaInterop,
    ) -> Result<()> {
        self.check_not_demand_loaded(key)?;
        interop.check_import(start.addr().get() as u64)?;
        self.cuda_interop = Some(interop);
        let buffer = self.unmapped(key)?;
        // SAFETY: the caller's promise.
        unsafe { buffer.borrow(start) };
        let shape = buffer.shape;
        self.reshape(key, shape)
    }

    /// Tells that the application has written through the device pointer.
    pub fn mark_buffer_dirty(&mut self, key: BufferKey) -> Result<()> {
        self.get(key)?;
        self.resolver.note_contents(&self.graph, key);
        Ok(())
    }

    pub fn create_sampler(&mut self) -> Result<SamplerKey> {
        let key: SamplerKey = self.graph.pools.insert(Sampler::default())?;
        self.graph[key].id = self.graph.sampler_ids.issue(Some(key));
        self.resolver.note_sampler(key);
        Ok(key)
    }

    pub(super) fn release_sampler(&mut self, key: SamplerKey) -> Result<()> {
        self.graph.sampler_ids.release(self.graph[key].id);
        let image = self.image_buffer(key);
        self.detach_buffer(key);
        image.map_or(Ok(()), |image| self.destroy(image.object()))
    }

    pub fn sampler_id(&mut self, key: SamplerKey) -> Result<u32> {
        self.get(key).map(|it| it.id).inspect(|_| _ = self.known_ids.insert(key.object()))
    }

    pub fn sampler_buffer(&self, key: SamplerKey) -> Result<Option<BufferKey>> {
        self.check_not_gl_image(key)?;
        Ok(self.get(key)?.buffer)
    }

    pub fn sampler_from_id(&self, id: u32) -> Result<SamplerKey> {
        self.graph.sampler_ids.key(id)
    }

    /// Applies `change`, which counts as an edit only if it alters the sampler.
    pub fn modify_sampler<R>(
        &mut self,
        key: SamplerKey,
        change: impl FnOnce(&mut Sampler) -> R,
    ) -> Result<R> {
        let sampler = self.graph.get_mut(key)?;
        let old = sampler.clone();
        let result = change(sampler);
        if *sampler != old {
            self.resolver.note_sampler(key);
        }
        Ok(result)
    }

    pub fn set_sampler_buffer(&mut self, key: SamplerKey, buffer: BufferKey) -> Result<()> {
        self.get(buffer)?;
        self.check_not_gl_image(key)?;
        if self.get(key)?.buffer == Some(buffer) {
            return Ok(());
        }
        self.resolver.note_sampler(key);
        self.detach_buffer(key);
        self.graph[key].buffer = Some(buffer);
        self.graph[buffer].samplers.insert(key);
        Ok(())
    }

    fn detach_buffer(&mut self, key: SamplerKey) {
        if let Some(Ok(buffer)) = self.graph[key].buffer.take().map(|it| self.graph.get_mut(it)) {
            buffer.samplers.remove(&key);
        }
    }
}
