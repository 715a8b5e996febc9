//! The functions of `libcudart`.

mod kernels;

use std::ffi::{c_char, c_void};

pub use kernels::Registry;
use zluda_rt_core::compute::Residence::{self, Device, Host};

use crate::device;
use crate::error::{Code, Error, Result};
use crate::guard::{Functions, LAST_RUNTIME_ERROR, Out, Text, describe, functions};
use crate::memory::Rows;
use crate::state::{Event, Handle, State, Stream};

pub const FUNCTIONS: &[Functions] =
    &[ERRORS, VERSIONS, GENERAL, kernels::HANDLES, kernels::REGISTRATION, kernels::LAUNCHES];

const DEFAULT: Handle = Handle::NULL;

const ERRORS: Functions = &[
    ("cudaGetLastError", take_last_error as *const c_void),
    ("cudaPeekAtLastError", last_error as *const c_void),
    ("cudaGetErrorName", error_name as *const c_void),
    ("cudaGetErrorString", error_text as *const c_void),
];

const UNKNOWN_CODE: *const c_char = c"unrecognized error code".as_ptr();

extern "C" fn take_last_error() -> i32 {
    LAST_RUNTIME_ERROR.take()
}

extern "C" fn last_error() -> i32 {
    LAST_RUNTIME_ERROR.get()
}

extern "C" fn error_name(code: i32) -> *const c_char {
    Code::from_repr(code).map_or(UNKNOWN_CODE, |code| code.names()[1].as_ptr())
}

extern "C" fn error_text(code: i32) -> *const c_char {
    Code::from_repr(code).map_or(UNKNOWN_CODE, describe)
}

fn properties(state: &mut State, out: Out<u8>, ordinal: i32, version: i32) -> Result {
    let properties = state.device_at(ordinal)?.properties(version);
    // SAFETY: the application was built for the struct of this version.
    unsafe { out.write_bytes(&properties) }
}

fn allocate(state: &mut State, out: Out<u64>, size: usize, residence: Residence) -> Result {
    out.with(|| if size == 0 { Ok(0) } else { state.allocate(size, residence) })
}

// The thin library adds `version`, which it knows by the symbol that was called.
functions! {
    VERSIONS in Registration:
    cudaRuntimeGetVersion(out: Out<i32>, _unused: i32, version: i32) => |_| out.write(version);
    cudaDriverGetVersion(out: Out<i32>) => |_| out.write(device::DRIVER_VERSION);
}

functions! {
    GENERAL in Runtime:
    cudaGetDeviceCount(out: Out<i32>) => |_| out.write(1);
    cudaGetDevice(out: Out<i32>) => |_| out.write(0);
    cudaSetDevice(ordinal: i32) => |state| state.check_ordinal(ordinal);
    cudaSetDeviceFlags(_scheduling: u32) => |_| Ok(());
    cudaGetDeviceProperties(out: Out<u8>, ordinal: i32, version: i32) =>
        |state| properties(state, out, ordinal, version);
    cudaGetDeviceProperties_v2(out: Out<u8>, ordinal: i32) =>
        |state| properties(state, out, ordinal, device::DRIVER_VERSION);
    cudaDeviceGetAttribute(out: Out<u32>, attribute: u32, ordinal: i32) =>
        |state| out.with(|| state.device_at(ordinal)?.attribute(attribute));
    cudaDeviceSynchronize() => |state| state.synchronize(DEFAULT);
    cudaThreadSynchronize() => |state| state.synchronize(DEFAULT);
    cudaDeviceReset() => |state| {
        let primary = state.primary_context();
        state.reset(primary);
        Ok(())
    };

    cudaMemGetInfo(free: Out<u64>, total: Out<u64>) => |state| {
        let info = state.device()?.backend.info()?;
        free.write(info.available_memory).and(total.write(info.total_memory))
    };
    cudaMalloc(out: Out<u64>, size: usize) => |state| allocate(state, out, size, Device);
    cudaMallocHost(out: Out<u64>, size: usize) => |state| allocate(state, out, size, Host);
    cudaMallocManaged(out: Out<u64>, size: usize, _flags: u32) =>
        |state| allocate(state, out, size, Host);
    cudaHostAlloc(out: Out<u64>, size: usize, _flags: u32) =>
        |state| allocate(state, out, size, Host);
    cudaMallocPitch(out: Out<u64>, pitch: Out<usize>, width: usize, height: usize) =>
        |state| pitch.write(width).and_then(|()| {
            allocate(state, out, width.saturating_mul(height), Device)
        });
    cudaHostGetDevicePointer(out: Out<u64>, host: u64, _flags: u32) => |_| out.write(host);
    cudaFree(address: u64) => |state| state.allocations.free(address);
    cudaFreeHost(address: u64) => |state| state.allocations.free(address);
    cudaMemcpy(to: u64, from: u64, size: usize, _direction: u32) =>
        |state| state.copy(to, from, size, DEFAULT);
    cudaMemcpyAsync(to: u64, from: u64, size: usize, _direction: u32, stream: Handle) =>
        |state| state.copy(to, from, size, stream);
    cudaMemcpy2D(
        to: u64, to_pitch: usize, from: u64, from_pitch: usize, width: usize, height: usize
    ) => |state| {
        let rows = |address, pitch| Rows { address, pitch, rows_per_slice: height };
        state.copy_rows(rows(to, to_pitch), rows(from, from_pitch), [width, height, 1], DEFAULT)
    };
    cudaMemset(to: u64, value: i32, size: usize) =>
        |state| state.fill(to, value as u8, size, DEFAULT);
    cudaMemsetAsync(to: u64, value: i32, size: usize, stream: Handle) =>
        |state| state.fill(to, value as u8, size, stream);

    cudaStreamCreate(out: Out<Handle>) => |state| out.with(|| state.create(Stream));
    cudaStreamCreateWithFlags(out: Out<Handle>, _flags: u32) =>
        |state| out.with(|| state.create(Stream));
    cudaStreamDestroy(stream: Handle) => |state| state.destroy::<Stream>(stream);
    cudaStreamSynchronize(stream: Handle) => |state| state.synchronize(stream);
    cudaStreamQuery(stream: Handle) => |state| state.synchronize(stream);
    cudaStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) =>
        |state| state.wait_for(event, stream);
    cudaEventCreate(out: Out<Handle>) => |state| out.with(|| state.create(Event(None)));
    cudaEventCreateWithFlags(out: Out<Handle>, _flags: u32) =>
        |state| out.with(|| state.create(Event(None)));
    cudaEventDestroy(event: Handle) => |state| state.destroy::<Event>(event);
    cudaEventRecord(event: Handle, stream: Handle) => |state| state.record(event, stream);
    cudaEventSynchronize(event: Handle) => |state| state.wait_for(event, DEFAULT);
    cudaEventQuery(event: Handle) => |state| state.wait_for(event, DEFAULT);
    cudaEventElapsedTime(out: Out<f32>, start: Handle, end: Handle) =>
        |state| out.with(|| state.milliseconds_between(start, end));
}
