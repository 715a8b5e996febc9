//! Has the application fill the pages of demand-loaded buffers that a launch asked for.
//!
//! The context is unlocked while a callback runs, so the callback may call any function.

use zluda_rt_core::graph::PageRequest;
use zluda_rt_core::memory::Memory;

use crate::guard::{Progressive, TheContext, locked};
use crate::result::Code;
use crate::session::Handle;

/// `name` is the function that launched.
pub fn load_pages(name: &'static str, context: Handle, requests: &[PageRequest]) -> Code {
    let mut codes = requests.iter().map(|request| load_page(name, context, request));
    codes.find(|&code| code != Code::SUCCESS).unwrap_or(Code::SUCCESS)
}

fn load_page(name: &'static str, context: Handle, request: &PageRequest) -> Code {
    let mut wanted = None;
    let code = locked(name, context, Progressive::Continues, |cx, _: TheContext| {
        if cx.still_wants(request) {
            wanted = Some((cx.handle(request.buffer), Memory::zeroed(request.byte_count())?));
        }
        Ok(())
    });
    let Some((buffer, page)) = wanted else { return code };
    let data = std::ptr::with_exposed_provenance_mut(request.loader.data);
    let mut block = request.block(page.as_ptr());
    // SAFETY: the application gave us this function to call with this data.
    if unsafe { (request.loader.callback)(data, buffer.to_bits(), &mut block) } == 0 {
        return Code::SUCCESS;
    }
    locked(name, context, Progressive::Continues, |cx, _: TheContext| {
        cx.fill_page(request, page.bytes())
    })
}
