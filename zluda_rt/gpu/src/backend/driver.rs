//! The HIP runtime and the CUDA driver, whose calls differ only in their names.
//!
//! The published crates bind one vendor each, and panic if a library or a function is missing.

use std::ffi::{CStr, c_char, c_void};

use zluda_rt_core::device::DeviceError;

use crate::Result;
use crate::system::{self, LoadedLibrary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Nvidia,
}

/// A context, a module, a function or a stream.
pub type Handle = usize;

/// `hipErrorOutOfMemory` and `CUDA_ERROR_OUT_OF_MEMORY`.
pub const OUT_OF_MEMORY: i32 = 2;
/// `hipMemcpyDefault`: the addresses tell the direction.
pub const ANY_DIRECTION: i32 = 4;
/// For memory on the host, in both drivers: all contexts know it, and it is mapped into the GPU.
pub const PORTABLE_AND_MAPPED: u32 = 3;

macro_rules! functions {
    ($($field:ident = $hip:literal | $cuda:literal ($($argument:ty),*);)*) => {
        pub struct Driver {
            pub vendor: Vendor,
            pub library: LoadedLibrary,
            $(pub $field: unsafe extern "C" fn($($argument),*) -> i32,)*
        }

        impl Driver {
            pub fn load(vendor: Vendor) -> Result<Self> {
                let is_amd = vendor == Vendor::Amd;
                let search = if is_amd { &system::HIP } else { &system::CUDA };
                // The application may have our own libcuda, which has no GPU behind it.
                let library = search.load_first(|library| {
                    if library.has_symbol("zluda_rt_stands_in") {
                        return Err(library.reject("is only this project's replacement"));
                    }
                    Ok(library)
                })?;
                // SAFETY: the types are those of `hip_runtime_api.h` and `cuda.h`.
                unsafe {
                    $(let $field = library.get(if is_amd { $hip } else { $cuda })?;)*
                    Ok(Driver { vendor, library, $($field),* })
                }
            }
        }
    };
}

functions! {
    init = "hipInit" | "cuInit" (u32);
    get_version = "hipRuntimeGetVersion" | "cuDriverGetVersion" (&mut i32);
    error_text = "hipDrvGetErrorString" | "cuGetErrorString" (i32, &mut *const c_char);
    get_device_count = "hipGetDeviceCount" | "cuDeviceGetCount" (&mut i32);
    device = "hipDeviceGet" | "cuDeviceGet" (&mut i32, i32);
    name = "hipDeviceGetName" | "cuDeviceGetName" (*mut u8, i32, i32);
    attribute = "hipDeviceGetAttribute" | "cuDeviceGetAttribute" (&mut i32, i32, i32);
    get_total_memory = "hipDeviceTotalMem" | "cuDeviceTotalMem_v2" (&mut usize, i32);
    primary_context = "hipDevicePrimaryCtxRetain" | "cuDevicePrimaryCtxRetain" (&mut Handle, i32);
    // HIP selects a device by its `int` ordinal, and CUDA by a context handle.
    select = "hipSetDevice" | "cuCtxSetCurrent" (Handle);
    get_selection = "hipGetDevice" | "cuCtxGetCurrent" (&mut Handle);
    memory_sizes = "hipMemGetInfo" | "cuMemGetInfo_v2" (&mut usize, &mut usize);
    allocate = "hipMalloc" | "cuMemAlloc_v2" (&mut u64, usize);
    free = "hipFree" | "cuMemFree_v2" (u64);
    fill = "hipMemsetD8" | "cuMemsetD8_v2" (u64, u8, usize);
    write = "hipMemcpyHtoD" | "cuMemcpyHtoD_v2" (u64, *const u8, usize);
    read = "hipMemcpyDtoH" | "cuMemcpyDtoH_v2" (*mut u8, u64, usize);
    // Only HIP takes the last argument.
    copy = "hipMemcpy" | "cuMemcpy" (u64, u64, usize, i32);
    allocate_on_host = "hipHostMalloc" | "cuMemHostAlloc" (&mut u64, usize, u32);
    free_on_host = "hipHostFree" | "cuMemFreeHost" (u64);
    register_host_memory = "hipHostRegister" | "cuMemHostRegister_v2" (u64, usize, u32);
    unregister_host_memory = "hipHostUnregister" | "cuMemHostUnregister" (u64);
    get_pointer_attribute = "hipPointerGetAttribute" | "cuPointerGetAttribute" (&mut u64, u32, u64);
    load_module = "hipModuleLoadData" | "cuModuleLoadData" (&mut Handle, *const u8);
    unload_module = "hipModuleUnload" | "cuModuleUnload" (Handle);
    function = "hipModuleGetFunction" | "cuModuleGetFunction" (&mut Handle, Handle, *const c_char);
    occupancy = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"
        | "cuOccupancyMaxActiveBlocksPerMultiprocessor" (&mut i32, Handle, i32, usize);
    launch = "hipModuleLaunchKernel" | "cuLaunchKernel"
        (Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void);
    wait = "hipStreamSynchronize" | "cuStreamSynchronize" (Handle);
    synchronize = "hipDeviceSynchronize" | "cuCtxSynchronize" ();
}

/// The numbers of a device attribute in HIP and in CUDA.
pub struct Attribute(i32, i32);
pub const PROCESSOR_COUNT: Attribute = Attribute(63, 16);
pub const CLOCK_KHZ: Attribute = Attribute(5, 13);
pub const SHARED_SIZE: Attribute = Attribute(74, 8);
pub const IS_INTEGRATED: Attribute = Attribute(16, 18);
pub const CAPABILITY: [Attribute; 2] = [Attribute(23, 75), Attribute(61, 76)];

impl Driver {
    /// Runs `calls` where it is safe to use the driver.
    ///
    /// HIP 6.3 and 6.4 crash at exit if the exiting thread has called them but did not load them,
    /// so HIP is never called on an application's thread. Nor is it called after its exit handler.
    pub fn run<T: Send>(&self, calls: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        match self.vendor {
            Vendor::Amd if system::is_exiting() => {
                Err(DeviceError::Failed("HIP has shut down, because the process is exiting".into()))
            }
            Vendor::Amd if rayon::current_thread_index().is_none() => {
                system::run_on_new_thread(calls)?
            }
            _ => calls(),
        }
    }

    pub fn check(&self, action: &str, status: i32) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: if the driver gives a text, it is a static C string.
        let text = self.run(|| unsafe {
            let mut text = std::ptr::null();
            (self.error_text)(status, &mut text);
            Ok(if text.is_null() { c"" } else { CStr::from_ptr(text) })
        })?;
        let platform = if self.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
        let text = text.to_string_lossy();
        Err(DeviceError::Failed(format!("{platform} cannot {action}: error {status}, {text}")))
    }

    pub fn get_attribute(&self, device: i32, Attribute(hip, cuda): Attribute) -> Result<i32> {
        let (mut value, number) = (0, if self.vendor == Vendor::Amd { hip } else { cuda });
        // SAFETY: the call only writes `value`.
        let status = self.run(|| Ok(unsafe { (self.attribute)(&mut value, number, device) }))?;
        self.check("describe its GPU", status).map(|()| value)
    }
}
