//! The part of CUDA's driver and runtime interfaces that OptiX applications use.
//!
//! This is linked into liboptix, and the thin libraries beside this crate export it. Kernels run on
//! the device that OptiX uses, and every call has finished when it returns.

mod device;
mod driver;
mod error;
mod guard;
mod launch;
mod memory;
mod modules;
mod runtime;
mod state;
mod textures;

use std::ffi::{CStr, c_char, c_void};

pub use device::{has_gpu_provider, set_gpu_provider};
use error::{Code, Error};
use guard::Interface;

/// The address of a function of either interface, or null.
///
/// # Safety
/// `name` is a C string.
pub unsafe extern "C" fn find(name: *const c_char) -> *const c_void {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    if name == zluda_rt_forward::REFUSE {
        return refuse as *const c_void;
    }
    let mut functions = driver::FUNCTIONS.iter().chain(runtime::FUNCTIONS).copied().flatten();
    functions.find(|it| it.0.as_bytes() == name.to_bytes()).map_or(std::ptr::null(), |it| it.1)
}

/// All memory that the application has from us, for the checked mode.
pub fn allocations() -> Vec<std::ops::Range<u64>> {
    let state = guard::STATE.lock();
    let globals = state.objects.all::<modules::Module>().map(|(_, module)| &module.data);
    let all = state.allocations.iter().chain(globals);
    all.map(|memory| memory.address()..memory.address() + memory.size as u64).collect()
}

unsafe extern "C" fn refuse(name: *const c_char) -> i32 {
    // SAFETY: the thin libraries pass a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let interface = if name.starts_with("cuda") { Interface::Runtime } else { Interface::Driver };
    let why = "zluda_rt has only the part of CUDA that OptiX applications use";
    guard::run(interface, &name, |_| Err(Error::new(Code::NotSupported, why)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thin_libraries_export_every_function() {
        let driver = (driver::FUNCTIONS, include_str!("../cuda/src/lib.rs"));
        let runtime = (runtime::FUNCTIONS, include_str!("../cudart/src/lib.rs"));
        for (functions, source) in [driver, runtime] {
            let words: Vec<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            for (name, _) in functions.iter().copied().flatten() {
                assert!(words.contains(name), "{name}");
            }
        }
    }
}
