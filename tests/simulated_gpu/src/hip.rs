//! A mock of the HIP runtime. It has memory but runs no kernel, and it aborts where HIP 6.3 crashes:
//! at exit, if the exiting thread has called it but did not load it, and on any call after that.

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::read_setting;

thread_local! {
    static IS_LOADING_THREAD: Cell<bool> = const { Cell::new(false) };
    static HAS_CALLED: Cell<bool> = const { Cell::new(false) };
    static CURRENT_DEVICE: Cell<i32> = const { Cell::new(0) };
}
static HAS_SHUT_DOWN: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn shut_down() {
        assert!(IS_LOADING_THREAD.get() || !HAS_CALLED.get(), "HIP frees its thread object twice");
        HAS_SHUT_DOWN.store(true, Ordering::Relaxed);
    }
    extern "C" fn construct() {
        IS_LOADING_THREAD.set(true);
        // SAFETY: the C library drops the handler if this library is unloaded.
        unsafe { libc::atexit(shut_down) };
    }
    construct
};

/// Exports functions that run their body and succeed.
macro_rules! export {
    ($($name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> i32 {
            assert!(!HAS_SHUT_DOWN.load(Ordering::Relaxed), "HIP is called after its exit handler");
            HAS_CALLED.set(true);
            $body
            0
        }
    )*};
}

/// With two devices, the first is integrated and the second is not.
fn get_device_count() -> i32 {
    read_setting("DEVICES").unwrap_or(1)
}

fn write_text(destination: &mut [u8], text: &str) {
    destination[..=text.len()].copy_from_slice(format!("{text}\0").as_bytes());
}

export! {
    hipInit() {}
    hipRuntimeGetVersion(version: &mut i32) { *version = read_setting("DRIVER_VERSION").unwrap_or(60_342_134) }
    hipDrvGetErrorString(_code: i32, text: &mut *const c_char) { *text = c"mock".as_ptr() }
    hipGetDeviceCount(count: &mut i32) { *count = get_device_count() }
    hipDeviceGet(device: &mut i32, ordinal: i32) { *device = ordinal }
    hipDeviceGetName(name: &mut [u8; 255], _size: i32, device: i32) {
        write_text(name, &format!("Mock GPU {device}"))
    }
    hipGetDevicePropertiesR0600(properties: &mut [u8; 1472]) {
        write_text(&mut properties[1160..], &read_setting("TARGET").unwrap_or("gfx1100".to_owned()))
    }
    hipDeviceGetAttribute(value: &mut i32, attribute: i32, device: i32) {
        *value = match attribute {
            16 => i32::from(device + 1 < get_device_count()),
            74 => 64 << 10,
            _ => 2,
        }
    }
    hipDeviceTotalMem(size: &mut u64) { *size = 1 << 30 }
    hipMemGetInfo(free: &mut u64, total: &mut u64) { (*free, *total) = (1 << 30, 1 << 30) }
    hipDevicePrimaryCtxRetain(context: &mut usize) { *context = 1 }
    hipGetDevice(device: &mut i32) { *device = CURRENT_DEVICE.get() }
    hipSetDevice(device: i32) { CURRENT_DEVICE.set(device) }
    hipMalloc(address: &mut *mut libc::c_void, size: usize) {
        assert_eq!(CURRENT_DEVICE.get() + 1, get_device_count(), "the wrong device is selected");
        // SAFETY: any size is valid.
        *address = unsafe { libc::calloc(size, 1) }
    }
    hipFree(address: *mut libc::c_void) {
        // SAFETY: the address is from `hipMalloc`.
        unsafe { libc::free(address) }
    }
    hipMemcpyHtoD(destination: *mut u8, source: *const u8, size: usize) {
        // SAFETY: both sides have `size` bytes.
        unsafe { destination.copy_from(source, size) }
    }
    hipMemcpyDtoH(destination: *mut u8, source: *const u8, size: usize) {
        // SAFETY: both sides have `size` bytes.
        unsafe { destination.copy_from(source, size) }
    }
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(count: &mut i32) { *count = 1 }
    hipMemsetD8() {}
    hipMemcpy() {}
    hipHostMalloc() {}
    hipHostFree() {}
    hipHostRegister() {}
    hipHostUnregister() {}
    hipPointerGetAttribute() {}
    hipModuleLoadData() {}
    hipModuleUnload() {}
    hipModuleGetFunction() {}
    hipModuleLaunchKernel() {}
    hipStreamSynchronize() {}
    hipDeviceSynchronize() {}
}
