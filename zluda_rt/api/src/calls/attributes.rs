//! The attributes of the library, of its device and of contexts.

use std::sync::atomic::{AtomicI32, Ordering};

use zluda_rt_core::context::Hint;

use super::*;
use crate::{devices, platform};

const VERSION: u32 = 60500;
/// Applications refuse a driver older than the 435.80 that OptiX 6.5 needs.
const DRIVER_VERSION: [i32; 2] = [535, 0];
/// They also refuse a GPU older than Maxwell, and choose the PTX that they load by this.
const COMPUTE_CAPABILITY: [i32; 2] = [7, 5];
const TEXTURE_COUNT: i32 = 1 << 20;

/// Both modes behave alike.
static IS_RTX_ENABLED: AtomicI32 = AtomicI32::new(1);

mod global {
    pub const DRIVER_MAJOR: u32 = 1;
    pub const DRIVER_MINOR: u32 = 2;
    pub const ENABLE_RTX: u32 = 0x1000_0000;
}

mod device {
    pub const MAX_THREADS_PER_BLOCK: u32 = 0;
    pub const CLOCK_RATE: u32 = 1;
    pub const MULTIPROCESSOR_COUNT: u32 = 2;
    pub const EXECUTION_TIMEOUT_ENABLED: u32 = 3;
    pub const MAX_HARDWARE_TEXTURE_COUNT: u32 = 4;
    pub const NAME: u32 = 5;
    pub const COMPUTE_CAPABILITY: u32 = 6;
    pub const TOTAL_MEMORY: u32 = 7;
    pub const TCC_DRIVER: u32 = 8;
    pub const CUDA_DEVICE_ORDINAL: u32 = 9;
    pub const PCI_BUS_ID: u32 = 10;
    pub const COMPATIBLE_DEVICES: u32 = 11;
    pub const RTCORE_VERSION: u32 = 12;
}

mod context {
    pub const MAX_TEXTURE_COUNT: u32 = 0;
    pub const CPU_NUM_THREADS: u32 = 1;
    pub const USED_HOST_MEMORY: u32 = 2;
    pub const GPU_PAGING_ACTIVE: u32 = 3;
    pub const GPU_PAGING_FORCED_OFF: u32 = 4;
    pub const DISK_CACHE_ENABLED: u32 = 5;
    pub const PREFER_FAST_RECOMPILES: u32 = 6;
    pub const FORCE_INLINE_USER_FUNCTIONS: u32 = 7;
    pub const OPTIX_SALT: u32 = 8;
    pub const PUBLIC_VENDOR_KEY: u32 = 10;
    pub const DISK_CACHE_LOCATION: u32 = 11;
    pub const DISK_CACHE_MEMORY_LIMITS: u32 = 12;
    pub const PREFER_WATERTIGHT_TRAVERSAL: u32 = 13;
    pub const MAX_CONCURRENT_LAUNCHES: u32 = 14;
    /// The device's ordinal is added to this.
    pub const AVAILABLE_DEVICE_MEMORY: u32 = 0x1000_0000;
}

/// No header declares this function. Taking no argument is the form that cannot harm any caller.
#[unsafe(no_mangle)]
extern "C" fn _rtGetVersionString() -> *const c_char {
    let [major, minor, micro] = [VERSION / 10000, VERSION / 100 % 100, VERSION % 100];
    let own = env!("CARGO_PKG_VERSION");
    lend(format!("OptiX {major}.{minor}.{micro} (zluda_rt {own})").as_bytes())
}

entry_points! {
    without a context:
    rtGetVersion(out: Out<u32>) => out.write(VERSION);
    rtGlobalGetAttribute(attribute: u32, size: Size, out: Out<u8>) => match attribute {
        global::DRIVER_MAJOR => out.attribute(size, DRIVER_VERSION[0]),
        global::DRIVER_MINOR => out.attribute(size, DRIVER_VERSION[1]),
        global::ENABLE_RTX => out.attribute(size, IS_RTX_ENABLED.load(Ordering::Relaxed)),
        zluda_rt_forward::FIND_ATTRIBUTE => {
            zluda_rt_compute::set_gpu_provider(devices::open_gpu_for_kernels);
            out.attribute(size, zluda_rt_compute::find as zluda_rt_forward::Find as usize)
        }
        _ => Err(Error::NoGlobalAttribute(attribute)),
    };
    rtGlobalSetAttribute(attribute: u32, size: Size, value: In<u8>) => match attribute {
        global::ENABLE_RTX => {
            let mode = value.attribute(size)?;
            require(matches!(mode, 0 | 1), "the mode", mode, "0 or 1")
                .map(|mode| IS_RTX_ENABLED.store(mode, Ordering::Relaxed))
        }
        _ => Err(Error::NoGlobalAttribute(attribute)),
    };
    rtDeviceGetDeviceCount(out: Out<u32>) => out.write_with(|| devices::info().map(|_| 1));
    rtDeviceGetAttribute(ordinal: i32, attribute: u32, size: Size, out: Out<u8>) =>
        get_device_attribute(ordinal, attribute, size, out);
}

entry_points! {
    rtContextGetAttribute(_context: TheContext, attribute: u32, size: Size, out: Out<u8>) =>
        |cx| get_context_attribute(cx, attribute, size, out);
    rtContextSetAttribute(_context: TheContext, attribute: u32, size: Size, value: In<u8>) =>
        |cx| set_context_attribute(cx, attribute, size, value);
}

fn get_device_attribute(ordinal: i32, attribute: u32, size: Size, out: Out<u8>) -> Result<()> {
    use device::*;
    let info = devices::info()?;
    require(ordinal == 0, "the ordinal", ordinal, "0, which is the one device")?;
    match attribute {
        MAX_THREADS_PER_BLOCK => out.attribute(size, 1024),
        CLOCK_RATE => out.attribute(size, info.clock_khz),
        MULTIPROCESSOR_COUNT => out.attribute(size, info.processor_count),
        EXECUTION_TIMEOUT_ENABLED | TCC_DRIVER | CUDA_DEVICE_ORDINAL | RTCORE_VERSION => {
            out.attribute(size, 0)
        }
        MAX_HARDWARE_TEXTURE_COUNT => out.attribute(size, TEXTURE_COUNT),
        NAME => out.text(size, info.name.as_bytes()),
        device::COMPUTE_CAPABILITY => out.attribute(size, self::COMPUTE_CAPABILITY),
        TOTAL_MEMORY => out.attribute(size, info.total_memory),
        PCI_BUS_ID => out.text(size, b"0000:00:00.0"),
        // A count, then the ordinals, in an array that may have room for more.
        COMPATIBLE_DEVICES => out.attribute(size.min(8), [1, 0]),
        _ => Err(Error::bad("the attribute", attribute, "an RTdeviceattribute")),
    }
}

fn hint(attribute: u32) -> Result<Hint> {
    use context::*;
    match attribute {
        GPU_PAGING_FORCED_OFF => Ok(Hint::PagingForcedOff),
        PREFER_FAST_RECOMPILES => Ok(Hint::PreferFastRecompiles),
        FORCE_INLINE_USER_FUNCTIONS => Ok(Hint::ForceInline),
        PREFER_WATERTIGHT_TRAVERSAL => Ok(Hint::PreferWatertight),
        MAX_CONCURRENT_LAUNCHES => Ok(Hint::ConcurrentLaunches),
        OPTIX_SALT..=PUBLIC_VENDOR_KEY => Err(Error::Unsupported("encrypted PTX")),
        _ => Err(Error::bad("the attribute", attribute, "an RTcontextattribute that allows this")),
    }
}

fn get_context_attribute(cx: &Session, attribute: u32, size: Size, out: Out<u8>) -> Result<()> {
    use context::*;
    let options = &cx.options;
    match attribute {
        MAX_TEXTURE_COUNT => out.attribute(size, TEXTURE_COUNT),
        CPU_NUM_THREADS => {
            let all = || std::thread::available_parallelism().map_or(1, usize::from);
            out.attribute(size, options.settings().thread_count.unwrap_or_else(all) as i32)
        }
        USED_HOST_MEMORY => out.attribute(size, cx.used_host_memory() as Size),
        GPU_PAGING_ACTIVE => out.attribute(size, 0),
        DISK_CACHE_ENABLED => out.attribute(size, i32::from(options.is_cache_enabled())),
        DISK_CACHE_LOCATION => {
            let folder = options.cache_folder().map(|path| path.as_os_str().as_encoded_bytes());
            out.attribute(size, lend(folder.unwrap_or_default()).expose_provenance())
        }
        DISK_CACHE_MEMORY_LIMITS => out.attribute(size, options.settings().cache_limits),
        AVAILABLE_DEVICE_MEMORY => out.attribute(size, devices::info()?.available_memory),
        _ => out.attribute(size, options.hint(hint(attribute)?)),
    }
}

fn set_context_attribute(
    cx: &mut Session,
    attribute: u32,
    size: Size,
    value: In<u8>,
) -> Result<()> {
    use context::*;
    let options = &mut cx.options;
    match attribute {
        CPU_NUM_THREADS => options.set_thread_count(value.attribute(size)?),
        DISK_CACHE_ENABLED => {
            value.attribute(size).map(|flag: i32| options.enable_cache(flag != 0))
        }
        // The size is that of a pointer, but the value is the string itself.
        DISK_CACHE_LOCATION => options.set_cache_folder(platform::path(value.as_text().get()?)),
        DISK_CACHE_MEMORY_LIMITS => options.set_cache_limits(value.attribute(size)?),
        _ => options.set_hint(hint(attribute)?, value.attribute(size)?),
    }
}
