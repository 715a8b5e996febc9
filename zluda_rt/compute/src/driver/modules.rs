//! Modules and launches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use zluda_rt_core::compute::Compiled;

use super::*;
use crate::launch::{Configuration, Parameters};
use crate::modules::Module;

fn load(state: &mut State, image: *const u8) -> Result<Handle> {
    // SAFETY: CUDA's interface asks for an image.
    state.load_module(unsafe { fat_binary::measure(image)? })
}

/// Of the options of `cuModuleLoadDataEx`, only the logs concern us.
///
/// # Safety
/// Each log has the size that is given for it.
unsafe fn write_logs(options: &[u32], values: &mut [usize], error: Option<&Error>) {
    const INFO_LOG: [u32; 2] = [3, 4];
    const ERROR_LOG: [u32; 2] = [5, 6];
    for (log, text) in [(INFO_LOG, ""), (ERROR_LOG, error.map_or("", |error| &error.cause))] {
        if let [Some(buffer), Some(size)] = log.map(|it| options.iter().position(|&o| o == it))
            && let Some(room) = (values[size] as u32).checked_sub(1)
            && values[buffer] != 0
        {
            let text: Vec<u8> = text.bytes().take(room as usize).chain([0]).collect();
            // SAFETY: the caller's promise.
            unsafe { (values[buffer] as *mut u8).copy_from(text.as_ptr(), text.len()) };
            values[size] = text.len() - 1;
        }
    }
}

/// # Safety
/// `extra` is a list of keys and values that ends with the key 0.
unsafe fn packed<'a>(mut extra: *const usize) -> Result<&'a [u8]> {
    let (mut start, mut size) = (std::ptr::null(), None);
    // SAFETY: the caller's promise.
    unsafe {
        while *extra != 0 {
            match *extra {
                1 => start = *extra.add(1) as *const u8,
                2 => size = (*extra.add(1) as *const usize).as_ref(),
                key => return Err(Error::invalid(format_args!("the extra key {key} is unknown"))),
            }
            extra = extra.add(2);
        }
        let size = size.filter(|_| !start.is_null()).ok_or_else(Error::null)?;
        Ok(std::slice::from_raw_parts(start, *size))
    }
}

functions! {
    FUNCTIONS in Driver:
    cuModuleLoad(out: Out<Handle>, path: Text) => |state| out.with(|| {
        let path = OsStr::from_bytes(path.get()?.to_bytes());
        let unread = |error| Error::new(Code::FileNotFound, format!("{}: {error}", path.display()));
        state.load_module(&std::fs::read(path).map_err(unread)?)
    });
    cuModuleLoadData(out: Out<Handle>, image: *const u8) => |state| out.with(|| load(state, image));
    cuModuleLoadFatBinary(out: Out<Handle>, image: *const u8) =>
        |state| out.with(|| load(state, image));
    cuModuleLoadDataEx(
        out: Out<Handle>, image: *const u8, count: u32, options: *const u32, values: *mut usize
    ) => |state| {
        let outcome = out.with(|| load(state, image));
        if !options.is_null() && !values.is_null() {
            // SAFETY: CUDA's interface asks for as many of both.
            unsafe {
                let options = std::slice::from_raw_parts(options, count as usize);
                let values = std::slice::from_raw_parts_mut(values, count as usize);
                write_logs(options, values, outcome.as_ref().err());
            }
        }
        outcome
    };
    cuModuleUnload(module: Handle) => |state| state.destroy::<Module>(module);
    cuModuleGetFunction(out: Out<Handle>, module: Handle, name: Text) =>
        |state| out.with(|| state.kernel(module, &name.name()?));
    cuModuleGetGlobal_v2(address: Out<u64>, size: Out<usize>, module: Handle, name: Text) =>
        |state| state.global(module, &name.name()?).map(|global| {
            address.write_if_wanted(global.0);
            size.write_if_wanted(global.1);
        });
    cuModuleGetTexRef(out: Out<Handle>, module: Handle, name: Text) =>
        |state| out.with(|| state.reference(module, &name.name()?));
    cuModuleGetSurfRef(out: Out<Handle>, module: Handle, name: Text) =>
        |state| out.with(|| state.reference(module, &name.name()?));

    cuFuncGetAttribute(out: Out<u32>, attribute: u32, kernel: Handle) => |state| {
        let kernel: &Compiled = state.objects.get(kernel)?;
        out.write(match attribute {
            0 => kernel.code.max_threads(),
            1 => kernel.shared_size,
            3 => kernel.local_size,
            8 => state.device()?.backend.max_shared_size().saturating_sub(kernel.shared_size),
            _ => return Err(Error::new(Code::NotSupported, format!("the attribute {attribute}"))),
        })
    };
    cuFuncSetCacheConfig(kernel: Handle, _preference: u32) =>
        |state| state.objects.get::<Compiled>(kernel).map(drop);
    cuLaunchKernel(
        kernel: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: u32,
        stream: Handle, list: *const *const u8, extra: *const usize
    ) => |state| {
        let (grid, block, shared_size) = ([x, y, z], [width, height, depth], shared as usize);
        // SAFETY: CUDA's interface makes the same demands.
        unsafe {
            let parameters = match (list.is_null(), extra.is_null()) {
                (_, true) => Parameters::Listed(list),
                (true, false) => Parameters::Packed(packed(extra)?),
                (false, false) => return Err(Error::invalid("the parameters are given twice")),
            };
            state.launch(kernel, Configuration { grid, block, shared_size, stream }, parameters)
        }
    };
}
