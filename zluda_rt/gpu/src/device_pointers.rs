//! Buffer device pointers, for each pairing of our device with the application's CUDA driver.
//!
//! | Our device | Driver | `rtBufferGetDevicePointer` | `rtBufferSetDevicePointer` |
//! |---|---|---|---|
//! | CPU | ours, or none | host memory | any address |
//! | CPU | NVIDIA's | host memory, mapped into the GPU | any but GPU-only memory |
//! | `cuda` | any | GPU memory | memory that the driver knows |
//! | `hip` | ours, or none | GPU memory | memory that the driver knows |
//! | `hip` | NVIDIA's | error | error |

use zluda_rt_core::device::{CudaInterop, DeviceError};

use crate::backend::Adapter;
use crate::backend::driver::{self, Vendor};
use crate::{Gpu, Result};

/// `CUpointer_attribute`. HIP has the same numbers.
const MEMORY_TYPE: u32 = 2;
const DEVICE_POINTER: u32 = 3;
const IS_MANAGED: u32 = 8;
/// `CU_MEMORYTYPE_DEVICE`.
const DEVICE_MEMORY: u64 = 2;
/// Applications give empty buffers an address in the first page, which is never accessed.
const MIN_REAL_ADDRESS: u64 = 4096;

pub enum DevicePointers {
    /// Our programs and the application's kernels both use host addresses.
    Host,
    /// Both run on this GPU.
    SameGpu(&'static Adapter),
    /// Our programs run on the CPU, and the application's kernels on this NVIDIA GPU.
    CpuAndGpu(&'static Adapter),
    /// Our programs run on an AMD GPU, and the application's kernels on an NVIDIA GPU.
    DifferentGpus,
}

impl DevicePointers {
    /// `gpu` is our device. `uses_our_cuda` is true if the application has called our libcuda.
    pub fn new(gpu: Option<&Gpu>, uses_our_cuda: bool) -> Self {
        let nvidia = || (!uses_our_cuda).then(|| Adapter::get(Vendor::Nvidia).ok()).flatten();
        match gpu.and_then(|gpu| gpu.0.get_adapter()) {
            None if gpu.is_some() => Self::Host,
            None => nvidia().map_or(Self::Host, Self::CpuAndGpu),
            Some(adapter) if adapter.driver.vendor == Vendor::Amd && nvidia().is_some() => {
                Self::DifferentGpus
            }
            Some(adapter) => Self::SameGpu(adapter),
        }
    }
}

fn make_driver_mismatch_error(problem: &str) -> DeviceError {
    DeviceError::InaccessiblePointer(format!(
        "{problem}; use `zluda-rt run --device cuda` to trace rays on the NVIDIA GPU, or \
         `zluda-rt run --cuda ours` to move the application's kernels to our device"
    ))
}

const DIFFERENT_GPUS: &str = "the `hip` device cannot share memory with NVIDIA's CUDA driver";

/// Returns `None` for an address that the driver does not know.
fn get_pointer_attribute(adapter: &Adapter, attribute: u32, address: u64) -> Result<Option<u64>> {
    let mut value = 0;
    // SAFETY: the address is not dereferenced, and each attribute has at most 8 bytes.
    let status = adapter.call_unchecked(|driver| unsafe {
        (driver.get_pointer_attribute)(&mut value, attribute, address)
    })?;
    Ok((status == 0).then_some(value))
}

impl CudaInterop for DevicePointers {
    unsafe fn export(&self, address: u64, len: usize) -> Result<Option<Box<dyn Send>>> {
        match *self {
            Self::DifferentGpus => Err(make_driver_mismatch_error(DIFFERENT_GPUS)),
            Self::CpuAndGpu(adapter) if len > 0 => {
                // SAFETY: the caller's promise.
                let registered = adapter.call("map a buffer into its GPU", |driver| unsafe {
                    (driver.register_host_memory)(address, len, driver::PORTABLE_AND_MAPPED)
                });
                registered.map_err(|error| make_driver_mismatch_error(&error.to_string()))?;
                let registration = Registration { adapter, address };
                if get_pointer_attribute(adapter, DEVICE_POINTER, address)? != Some(address) {
                    return Err(make_driver_mismatch_error("this GPU cannot use host addresses"));
                }
                Ok(Some(Box::new(registration)))
            }
            _ => Ok(None),
        }
    }

    fn check_import(&self, address: u64) -> Result<()> {
        match *self {
            _ if address < MIN_REAL_ADDRESS => Ok(()),
            Self::Host => Ok(()),
            Self::DifferentGpus => Err(make_driver_mismatch_error(DIFFERENT_GPUS)),
            Self::SameGpu(adapter) => get_pointer_attribute(adapter, DEVICE_POINTER, address)?
                .map(drop)
                .ok_or_else(|| {
                    DeviceError::InaccessiblePointer(format!(
                        "{address:#x} is not memory that {} can access; allocate it through CUDA, \
                         or set ZLUDA_RT_DEVICE=cpu",
                        adapter.name
                    ))
                }),
            Self::CpuAndGpu(adapter) => {
                let get = |attribute| get_pointer_attribute(adapter, attribute, address);
                if get(MEMORY_TYPE)? == Some(DEVICE_MEMORY) && get(IS_MANAGED)? == Some(0) {
                    return Err(make_driver_mismatch_error(&format!(
                        "{address:#x} is memory of {}, which the CPU device cannot access",
                        adapter.name
                    )));
                }
                Ok(())
            }
        }
    }

    fn synchronize(&self) -> Result<()> {
        let Self::CpuAndGpu(adapter) = self else { return Ok(()) };
        // SAFETY: the call has no parameters.
        adapter.call("finish the application's kernels", |driver| unsafe { (driver.synchronize)() })
    }
}

struct Registration {
    adapter: &'static Adapter,
    address: u64,
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `export` registered this address.
        self.adapter.release("unmap a buffer", |driver| unsafe {
            (driver.unregister_host_memory)(self.address)
        });
    }
}
