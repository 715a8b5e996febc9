//! A CUDA driver whose GPU is our CPU device for CUDA kernels. It runs NVRTC's PTX in warps of 32.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{LazyLock, Once};

use llvm_sys::support::LLVMParseCommandLineOptions;
use parking_lot::Mutex;

use crate::read_setting;

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const ALREADY_REGISTERED: i32 = 712;

#[derive(Clone, Copy, PartialEq)]
enum MemoryType {
    Host = 1,
    Device = 2,
}

#[derive(Default)]
struct State {
    /// The size and type of each range that the GPU can access, by address.
    ranges: BTreeMap<u64, (u64, MemoryType)>,
    /// Modules stay loaded, because compiling one again takes seconds.
    modules: BTreeMap<CString, u64>,
    statistics: Statistics,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Statistics {
    allocated_bytes: u64,
    allocation_count: u64,
    upload_count: u64,
    launch_count: u64,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

#[unsafe(no_mangle)]
extern "C" fn simulated_gpu_get_statistics() -> Statistics {
    STATE.lock().statistics
}

/// Calls the function of this name in our implementation of CUDA. All parameters are integers.
macro_rules! forward {
    ($name:ident($($argument:expr),*)) => {{
        let name = concat!(stringify!($name), "\0").as_ptr().cast();
        // SAFETY: the function exists, and the caller of the export vouches for the arguments.
        unsafe {
            let function: unsafe extern "C" fn($(forward!(@type $argument)),*) -> i32 =
                std::mem::transmute(zluda_rt_compute::find(name));
            function($($argument as u64),*)
        }
    }};
    (@type $argument:expr) => { u64 };
}

/// Exports functions that forward their arguments, and may increment a statistic.
macro_rules! export {
    ($($name:ident($($parameter:ident),*) $(=> $counter:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: u64),*) -> i32 {
            $(STATE.lock().statistics.$counter += 1;)?
            forward!($name($($parameter),*))
        }
    )*};
}

export! {
    cuGetErrorString(code, text);
    cuDeviceGetCount(count);
    cuDeviceGet(device, ordinal);
    cuDevicePrimaryCtxRetain(context, device);
    cuCtxGetCurrent(context);
    cuCtxSetCurrent(context);
    cuCtxSynchronize();
    cuStreamSynchronize(stream);
    cuMemsetD8_v2(destination, value, count);
    cuMemcpy(destination, source, size);
    cuMemcpyHtoD_v2(destination, source, size) => upload_count;
    cuMemcpyDtoH_v2(destination, source, size);
    cuModuleGetFunction(function, module, name);
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: u32) -> i32 {
    // Tests run little code, and the default register allocator takes most of their time.
    static CONFIGURE_LLVM: Once = Once::new();
    CONFIGURE_LLVM.call_once(|| {
        let words = [c"simulated_gpu", c"-regalloc=fast", c"-optimize-regalloc=false"];
        // SAFETY: this library has its own copy of LLVM, which nothing has used yet.
        unsafe {
            LLVMParseCommandLineOptions(
                words.len() as i32,
                words.map(CStr::as_ptr).as_ptr(),
                c"".as_ptr(),
            )
        };
    });
    forward!(cuInit(flags))
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut i32) -> i32 {
    *version = read_setting("DRIVER_VERSION").unwrap_or(12090);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: &mut [u8; 14]) -> i32 {
    *name = *b"Simulated GPU\0";
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut i32, attribute: u32, device: i32) -> i32 {
    let replacement = match attribute {
        13 => read_setting("CLOCK_KHZ"),
        16 => read_setting("PROCESSORS"),
        18 => Some(read_setting("INTEGRATED").unwrap_or(0)),
        // A compute capability above NVRTC's newest makes it produce PTX, not machine code.
        75 => Some(20),
        _ => None,
    };
    let status = forward!(cuDeviceGetAttribute(&raw mut *value, attribute, device));
    *value = replacement.unwrap_or(*value);
    status
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(block_count: &mut i32) -> i32 {
    *block_count = 2;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(size: &mut u64) -> i32 {
    *size = 16 << 30;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: &mut u64, total: &mut u64) -> i32 {
    cuDeviceTotalMem_v2(total);
    *free = read_setting("FREE_MEMORY").unwrap_or(*total) - STATE.lock().statistics.allocated_bytes;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, size: u64) -> i32 {
    let mut free = 0;
    cuMemGetInfo_v2(&mut free, &mut 0);
    if size > free.min(read_setting("MAX_ALLOCATION").unwrap_or(free)) {
        return OUT_OF_MEMORY;
    }
    let status = forward!(cuMemAlloc_v2(&raw mut *address, size));
    if status == 0 {
        let state = &mut *STATE.lock();
        state.ranges.insert(*address, (size, MemoryType::Device));
        state.statistics.allocated_bytes += size;
        state.statistics.allocation_count += 1;
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> i32 {
    let state = &mut *STATE.lock();
    let Some((size, MemoryType::Device)) = state.ranges.remove(&address) else {
        return INVALID_VALUE;
    };
    state.statistics.allocated_bytes -= size;
    forward!(cuMemFree_v2(address))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: &mut u64, size: u64, flags: u32) -> i32 {
    match forward!(cuMemHostAlloc(&raw mut *address, size, flags)) {
        0 => cuMemHostRegister_v2(*address, size),
        status => status,
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> i32 {
    cuMemHostUnregister(address);
    forward!(cuMemFreeHost(address))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostRegister_v2(address: u64, size: u64) -> i32 {
    let ranges = &mut STATE.lock().ranges;
    let previous = ranges.range(..address + size).next_back();
    if previous.is_some_and(|(start, (size, _))| start + size > address) {
        return ALREADY_REGISTERED;
    }
    ranges.insert(address, (size, MemoryType::Host));
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostUnregister(address: u64) -> i32 {
    STATE.lock().ranges.remove(&address).map_or(INVALID_VALUE, |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuPointerGetAttribute(value: &mut u64, attribute: u32, address: u64) -> i32 {
    let state = STATE.lock();
    let range = state.ranges.range(..=address).next_back();
    *value = match (attribute, range.filter(|(start, (size, _))| address < *start + size)) {
        (2, Some((_, &(_, memory_type)))) => memory_type as u64,
        (3, Some(_)) => address,
        // No memory is managed.
        (8, Some(_)) => 0,
        _ => return INVALID_VALUE,
    };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: &mut u64, image: *const c_char) -> i32 {
    // SAFETY: the image is PTX, which is a C string.
    let text = unsafe { CStr::from_ptr(image) };
    let modules = &mut STATE.lock().modules;
    if let Some(&loaded) = modules.get(text) {
        *module = loaded;
        return 0;
    }
    let status = forward!(cuModuleLoadData(&raw mut *module, image));
    modules.extend((status == 0).then(|| (text.into(), *module)));
    status
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload() -> i32 {
    0
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
unsafe extern "C" fn cuLaunchKernel(
    function: u64, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared_size: u32,
    stream: u64, parameters: u64, extra: u64,
) -> i32 {
    STATE.lock().statistics.launch_count += 1;
    match read_setting::<String>("FAULT").as_deref() {
        Some("crash") => std::process::abort(),
        Some("no-kernels") => 0,
        _ => forward!(cuLaunchKernel(
            function, x, y, z, width, height, depth, shared_size, stream, parameters, extra
        )),
    }
}
