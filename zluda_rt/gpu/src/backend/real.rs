//! The back end for a GPU behind the HIP runtime or the CUDA driver.

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use hiprt_sys::{ContextCreationInput, device_type};
use ptx::hip::Programs;
use shaders::abi::megakernel::BLOCK_SIZE;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::compute::Allocation;
use zluda_rt_core::device::{DeviceError, DeviceInfo, Heap, Settings};

use super::driver::{self, Driver, Handle, Vendor};
use super::{Adapter, Backend, Extent, Module};
use crate::structures::Library;
use crate::{Compiler, Hiprt, Result, self_test, system};

const KERNEL: &CStr = c"zrt_run";
/// Work on the default stream comes after the application's own.
const STREAM: Handle = 0;
/// The rate of `wall_clock64` on every AMD GPU that can drive a display.
const AMD_TIMER_KHZ: u32 = 100_000;
/// HIP 6.2, the first to load the version 6 code objects in the pinned libhiprt.
const MIN_HIP_VERSION_FOR_LIBHIPRT: i32 = 60_200_000;

pub struct Real {
    adapter: &'static Adapter,
    shared_size: u32,
    compiler: Compiler,
    hiprt: Hiprt,
    library: OnceLock<Result<Arc<Library>, String>>,
}

impl Real {
    pub fn open(adapter: &'static Adapter) -> Result<Self> {
        let cache = Cache::open(&Settings::with_default_cache());
        let compiler = Compiler::find(&adapter.target, adapter.driver_version)?;
        let hiprt = Hiprt::find()?;
        hiprt.check_node_layout(|source| compiler.build_source(&hiprt, source, &cache))?;
        self_test::check_gpu(adapter, &compiler, &hiprt, &cache)?;
        adapter.get_context()?;
        let shared_size = adapter.driver.get_attribute(adapter.device, driver::SHARED_SIZE)? as u32;
        Ok(Real { adapter, shared_size, compiler, hiprt, library: OnceLock::new() })
    }

    /// `call` writes the address to its second argument.
    fn allocate_with(
        &self,
        bytes: usize,
        purpose: &'static str,
        call: impl FnOnce(&Driver, &mut u64) -> i32 + Send,
    ) -> Result<u64> {
        let mut address = 0;
        match self.adapter.call_unchecked(|driver| call(driver, &mut address))? {
            driver::OUT_OF_MEMORY => Err(DeviceError::OutOfMemory { bytes: bytes as u64, purpose }),
            status => self.adapter.driver.check("allocate memory", status).map(|()| address),
        }
    }

    fn open_library(&self) -> Result<Library, String> {
        let Adapter { driver, driver_version, device, target, .. } = self.adapter;
        let is_nvidia = driver.vendor == Vendor::Nvidia;
        match (self.hiprt.major, target.get_amd_generation()) {
            (2, None) => return Err("builds of 2.5 may lack CUDA, and then crash".into()),
            (2, _) if self.hiprt.is_pinned && *driver_version < MIN_HIP_VERSION_FOR_LIBHIPRT => {
                return Err("its kernels need ROCm 6.2 or later".into());
            }
            (3, Some(12..)) => return Err("3.x may give this GPU nodes of eight children".into()),
            _ => system::check_libhiprt_dependencies(is_nvidia)?,
        }
        let input = ContextCreationInput {
            context: self.adapter.get_context().map_err(|error| error.to_string())? as *mut _,
            device: *device,
            device_type: if is_nvidia { device_type::NVIDIA } else { device_type::AMD },
        };
        // SAFETY: the context is alive, and the libraries that libhiprt needs are there.
        unsafe { Library::open(self.hiprt.load_library()?, &self.hiprt.directory, input) }
    }
}

impl Heap for Real {
    fn allocate(&self, bytes: usize, purpose: &'static str) -> Result<u64> {
        // SAFETY: the call takes a size, and room for its answer.
        let allocate = |driver: &Driver, out: &mut u64| unsafe { (driver.allocate)(out, bytes) };
        let address = self.allocate_with(bytes, purpose, allocate)?;
        // SAFETY: these are the bytes just allocated, and after a failure nobody learns of them.
        unsafe {
            let cleared =
                self.adapter.call("clear memory", |driver| (driver.fill)(address, 0, bytes));
            cleared.map(|()| address).inspect_err(|_| self.free(address))
        }
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller's promise.
        self.adapter.release("free memory", |driver| unsafe { (driver.free)(address) });
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.adapter.call("copy to its GPU", |driver| match bytes.len() {
            0 => 0,
            // SAFETY: the caller's promise.
            len => unsafe { (driver.write)(address, bytes.as_ptr(), len) },
        })
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.adapter.call("copy from its GPU", |driver| match bytes.len() {
            0 => 0,
            // SAFETY: the caller's promise.
            len => unsafe { (driver.read)(bytes.as_mut_ptr(), address, len) },
        })
    }
}

impl Backend for Real {
    fn info(&self) -> Result<DeviceInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: a query with room for its answers.
        self.adapter.call("describe its GPU", |driver| unsafe {
            (driver.memory_sizes)(&mut free, &mut total)
        })?;
        Ok(DeviceInfo {
            name: self.adapter.name.clone(),
            processor_count: self.adapter.processor_count,
            clock_khz: self.adapter.clock_khz,
            total_memory: total as u64,
            available_memory: free as u64,
        })
    }

    fn hiprt(&self) -> &Hiprt {
        &self.hiprt
    }

    fn get_adapter(&self) -> Option<&'static Adapter> {
        Some(self.adapter)
    }

    fn get_timer_khz(&self) -> u32 {
        match self.adapter.driver.vendor {
            Vendor::Amd => AMD_TIMER_KHZ,
            Vendor::Nvidia => self.adapter.clock_khz,
        }
    }

    fn has_ray_hardware(&self) -> bool {
        self.adapter.target.has_ray_hardware()
    }

    fn library(&self) -> Result<Arc<Library>, String> {
        self.library.get_or_init(|| self.open_library().map(Arc::new)).clone()
    }

    fn load(self: Arc<Self>, programs: &Programs, cache: &Cache) -> Result<Box<dyn Module>> {
        let code = self.compiler.cached(&self.hiprt, programs, cache)?;
        Ok(Box::new(Kernel::load(self.adapter, code)?))
    }

    fn wave_size(&self) -> u32 {
        self.adapter.target.get_wave_size()
    }

    fn shared_size(&self) -> u32 {
        self.shared_size
    }

    fn allocate_on_host(self: Arc<Self>, bytes: usize) -> Result<Box<dyn Allocation>> {
        // SAFETY: the call takes a size, and room for its answer.
        let address = self.allocate_with(bytes, "kernels", |driver, out| unsafe {
            (driver.allocate_on_host)(out, bytes, driver::PORTABLE_AND_MAPPED)
        })?;
        Ok(Box::new(Pinned { adapter: self.adapter, address }))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise. A copy within the GPU may return before it has ended.
        unsafe {
            self.adapter.call("copy memory", |driver| {
                (driver.copy)(to, from, size, driver::ANY_DIRECTION)
            })?;
            self.adapter.call("finish a copy", |driver| (driver.wait)(STREAM))
        }
    }
}

struct Pinned {
    adapter: &'static Adapter,
    address: u64,
}

impl Allocation for Pinned {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the address is the driver's, and is forgotten here.
        self.adapter
            .release("free memory", |driver| unsafe { (driver.free_on_host)(self.address) });
    }
}

struct Kernel {
    adapter: &'static Adapter,
    module: Handle,
    function: Handle,
    resident_blocks: u32,
    /// HIP may read the image again when the function first runs.
    _code: Vec<u8>,
}

impl Kernel {
    fn load(adapter: &'static Adapter, code: Vec<u8>) -> Result<Self> {
        let (mut module, mut block_count) = (0, 0);
        // SAFETY: the code is what the compiler made for this GPU.
        adapter.call("load a kernel", |driver| unsafe {
            (driver.load_module)(&mut module, code.as_ptr())
        })?;
        let mut kernel = Kernel { adapter, module, function: 0, resident_blocks: 0, _code: code };
        let (function, size) = (&mut kernel.function, BLOCK_SIZE as i32);
        // SAFETY: the module has just been loaded, and the function found.
        unsafe {
            adapter.call("find a kernel", |driver| {
                (driver.function)(function, module, KERNEL.as_ptr())
            })?;
            adapter.call("size a launch", |driver| {
                (driver.occupancy)(&mut block_count, *function, size, 0)
            })?;
        }
        kernel.resident_blocks = (block_count as u32 * adapter.processor_count).max(1);
        Ok(kernel)
    }
}

impl Module for Kernel {
    fn resident_blocks(&self) -> u32 {
        self.resident_blocks
    }

    unsafe fn run(&self, mut job: u64, extent: Extent) -> Result<()> {
        let Extent { blocks: [x, y, z], threads, shared_size } = extent;
        // SAFETY: the kernel takes one address, for which the caller vouches.
        unsafe {
            self.adapter.call("start a kernel", |driver| {
                let (mut arguments, extra) = ([(&raw mut job).cast()], std::ptr::null_mut());
                let (launch, arguments) = (driver.launch, arguments.as_mut_ptr());
                launch(self.function, x, y, z, threads, 1, 1, shared_size, STREAM, arguments, extra)
            })?;
            self.adapter.call("finish a kernel", |driver| (driver.wait)(STREAM))
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and nothing of it runs.
        self.adapter
            .release("unload a kernel", |driver| unsafe { (driver.unload_module)(self.module) });
    }
}
