//! Demand-loaded buffers. A launch leaves requests for pages, which the caller has the application
//! fill once it has let go of the context.

use super::Context;
use crate::graph::buffer_flag::{CUBE_MAP, INPUT, LAYERED};
use crate::graph::*;
use crate::{Error, Result, require};

impl Context {
    pub fn create_demand_buffer(&mut self, flags: u32, loader: Loader) -> Result<BufferKey> {
        require(
            flags & !(LAYERED | CUBE_MAP) == INPUT,
            "the description of a demand-loaded buffer",
            format_args!("{flags:#x}"),
            "RT_BUFFER_INPUT, perhaps layered or a cube map",
        )?;
        let key = self.create_buffer(flags)?;
        self.graph[key].loader = Some(loader);
        self.demand_buffers.insert(key);
        Ok(key)
    }

    pub fn page_size(&self, key: BufferKey) -> Result<u32> {
        let Buffer { loader, shape, .. } = self.get(key)?;
        let error = Error::WrongState { object: key.object(), problem: "is not demand-loaded" };
        loader.map(|_| PAGE_SIZE.max(shape.element_size)).ok_or(error)
    }

    /// Refuses the calls that would show the application a demand-loaded buffer's memory.
    pub(super) fn check_not_demand_loaded(&self, key: BufferKey) -> Result<()> {
        let problem = "is demand-loaded, so only its callback can fill it";
        let error = Error::WrongState { object: key.object(), problem };
        self.get(key)?.loader.map_or(Ok(()), |_| Err(error))
    }

    /// The pages that launches have asked for since the last call.
    pub fn take_page_requests(&mut self) -> Result<Vec<PageRequest>> {
        let mut requests = Vec::new();
        if std::mem::take(&mut self.may_have_requests) {
            for &key in &self.demand_buffers {
                if let Buffer { pages: Some(pages), loader: Some(loader), shape, .. } =
                    &mut self.graph[key]
                {
                    pages.take_requests(key, *loader, *shape, &mut requests)?;
                }
            }
        }
        Ok(requests)
    }

    /// False once the buffer has been destroyed or given another shape.
    pub fn still_wants(&self, request: &PageRequest) -> bool {
        self.get(request.buffer).is_ok_and(|buffer| buffer.shape == request.shape)
    }

    /// `page` is laid out as [`PageRequest::block`] says.
    pub fn fill_page(&mut self, request: &PageRequest, page: &[u8]) -> Result<()> {
        if self.still_wants(request) {
            let buffer = &mut self.graph[request.buffer];
            request.unpack(page, buffer.level_mut(request.level)?);
            buffer.pages.as_mut().map_or(Ok(()), |pages| pages.mark_resident(request))?;
            self.resolver.note_contents(&self.graph, request.buffer);
        }
        Ok(())
    }
}
