//! Chooses the device. The API shows exactly one, as ordinal 0.

use std::sync::OnceLock;

use zluda_rt_check::Checker;
use zluda_rt_core::compute::ComputeDevice;
use zluda_rt_core::device::{CudaInterop, Device, DeviceError, DeviceInfo, Settings};
use zluda_rt_core::{Error, Result};
use zluda_rt_gpu::{DevicePointers, Gpu};

/// Returns `None` for the CPU, which the checked mode requires.
fn select_gpu() -> std::result::Result<Option<Gpu>, DeviceError> {
    Ok(Gpu::select()?.filter(|_| !Checker::is_wanted()))
}

pub fn info() -> Result<DeviceInfo> {
    Ok(select_gpu()?.map_or_else(|| Ok(zluda_rt_cpu::info()), |gpu| gpu.info())?)
}

pub fn open_gpu_for_kernels(
    settings: &Settings,
) -> std::result::Result<Option<Box<dyn ComputeDevice>>, DeviceError> {
    Ok(select_gpu()?.map(|gpu| Box::new(gpu.open_for_kernels(settings.clone())) as _))
}

pub fn get_cuda_interop() -> Result<&'static dyn CudaInterop> {
    // Indexed by whether the application uses our libcuda, which it may load at any time.
    static INTEROP: [OnceLock<DevicePointers>; 2] = [const { OnceLock::new() }; 2];
    let (gpu, uses_our_cuda) = (select_gpu()?, zluda_rt_compute::has_gpu_provider());
    let create = || DevicePointers::new(gpu.as_ref(), uses_our_cuda);
    Ok(INTEROP[usize::from(uses_our_cuda)].get_or_init(create))
}

pub fn open() -> Result<Box<dyn Device>> {
    Ok(match select_gpu()? {
        Some(gpu) => Box::new(gpu.open()?),
        None => {
            let checker =
                Checker::is_wanted().then(|| Checker::open(zluda_rt_compute::allocations));
            Box::new(zluda_rt_cpu::CpuDevice::open(checker.transpose()?)?)
        }
    })
}

/// Checks a list of devices that the application wants to use.
pub fn check(ordinals: &[i32]) -> Result<()> {
    zluda_rt_core::require(!ordinals.is_empty(), "the count of devices", 0, "at least 1")?;
    ordinals.iter().find(|&&it| it != 0).map_or(Ok(()), |&it| Err(Error::NoSuchDevice(it)))
}
