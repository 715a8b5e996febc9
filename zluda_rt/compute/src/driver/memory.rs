//! Allocations and copies.

use zluda_rt_core::compute::Residence::{self, Device, Host};

use super::*;
use crate::memory::Rows;
use crate::textures::Array;

/// Where one side of a copy lies.
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    kind: u32,
    host: u64,
    device: u64,
    array: Handle,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Side2D {
    origin: [usize; 2],
    place: Place,
    pitch: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Side3D {
    origin: [usize; 3],
    level: usize,
    place: Place,
    reserved: u64,
    pitch: usize,
    rows_per_slice: usize,
}

impl From<Side2D> for Side3D {
    fn from(Side2D { origin: [x, y], place, pitch }: Side2D) -> Self {
        Side3D { origin: [x, y, 0], level: 0, place, reserved: 0, pitch, rows_per_slice: 0 }
    }
}

/// `CUDA_MEMCPY2D` or `CUDA_MEMCPY3D`.
#[repr(C)]
struct Transfer<Side, const AXES: usize> {
    from: Side,
    to: Side,
    size: [usize; AXES],
}

fn transfer<const AXES: usize>(
    state: &mut State,
    transfer: Option<&Transfer<impl Copy + Into<Side3D>, AXES>>,
    stream: Handle,
) -> Result {
    let Transfer { from, to, size } = *given(transfer)?;
    let size = std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1));
    let rows = |Side3D { origin, place, pitch, rows_per_slice, .. }| {
        let address = match place.kind {
            1 => place.host,
            2 | 4 => place.device,
            3 => return state.objects.get::<Array>(place.array)?.rows(origin, size),
            kind => return Err(Error::invalid(format_args!("the memory type {kind} is unknown"))),
        };
        let rows = Rows { address, pitch, rows_per_slice };
        let offset = rows.offset(origin).filter(|_| address != 0);
        let address = offset.and_then(|offset| address.checked_add(offset as u64));
        Ok(Rows {
            address: address.ok_or_else(|| Error::invalid("an address is invalid"))?,
            ..rows
        })
    };
    let (to, from) = (rows(to.into())?, rows(from.into())?);
    state.copy_rows(to, from, size, stream)
}

fn allocate(state: &mut State, out: Out<u64>, size: usize, residence: Residence) -> Result {
    out.with(|| {
        if size == 0 {
            Err(Error::invalid("the size is 0"))
        } else {
            state.allocate(size, residence)
        }
    })
}

const DEFAULT: Handle = Handle::NULL;

functions! {
    FUNCTIONS in Driver:
    cuMemGetInfo_v2(free: Out<u64>, total: Out<u64>) => |state| {
        let info = state.context().and_then(|_| Ok(state.device()?.backend.info()?))?;
        free.write(info.available_memory).and(total.write(info.total_memory))
    };
    cuMemAlloc_v2(out: Out<u64>, size: usize) => |state| allocate(state, out, size, Device);
    cuMemAllocManaged(out: Out<u64>, size: usize, _flags: u32) =>
        |state| allocate(state, out, size, Host);
    cuMemAllocHost_v2(out: Out<u64>, size: usize) => |state| allocate(state, out, size, Host);
    cuMemHostAlloc(out: Out<u64>, size: usize, _flags: u32) =>
        |state| allocate(state, out, size, Host);
    cuMemAllocPitch_v2(out: Out<u64>, pitch: Out<usize>, width: usize, height: usize, _size: u32) =>
        |state| pitch.write(width).and_then(|()| {
            allocate(state, out, width.saturating_mul(height), Device)
        });
    cuMemHostGetDevicePointer_v2(out: Out<u64>, host: u64, _flags: u32) => |_| out.write(host);
    cuMemFree_v2(address: u64) => |state| state.allocations.free(address);
    cuMemFreeHost(address: u64) => |state| state.allocations.free(address);

    cuMemcpy(to: u64, from: u64, size: usize) => |state| state.copy(to, from, size, DEFAULT);
    cuMemcpyHtoD_v2(to: u64, from: u64, size: usize) => |state| state.copy(to, from, size, DEFAULT);
    cuMemcpyDtoH_v2(to: u64, from: u64, size: usize) => |state| state.copy(to, from, size, DEFAULT);
    cuMemcpyDtoD_v2(to: u64, from: u64, size: usize) => |state| state.copy(to, from, size, DEFAULT);
    cuMemcpyAsync(to: u64, from: u64, size: usize, stream: Handle) =>
        |state| state.copy(to, from, size, stream);
    cuMemcpyHtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) =>
        |state| state.copy(to, from, size, stream);
    cuMemcpyDtoHAsync_v2(to: u64, from: u64, size: usize, stream: Handle) =>
        |state| state.copy(to, from, size, stream);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) =>
        |state| state.copy(to, from, size, stream);
    cuMemcpyHtoA_v2(to: Handle, offset: usize, from: u64, size: usize) =>
        |state| state.copy(state.objects.get::<Array>(to)?.bytes(offset, size)?, from, size, DEFAULT);
    cuMemcpyAtoH_v2(to: u64, from: Handle, offset: usize, size: usize) =>
        |state| state.copy(to, state.objects.get::<Array>(from)?.bytes(offset, size)?, size, DEFAULT);
    cuMemcpy2D_v2(it: Option<&Transfer<Side2D, 2>>) => |state| transfer(state, it, DEFAULT);
    cuMemcpy2DUnaligned_v2(it: Option<&Transfer<Side2D, 2>>) => |state| transfer(state, it, DEFAULT);
    cuMemcpy2DAsync_v2(it: Option<&Transfer<Side2D, 2>>, stream: Handle) =>
        |state| transfer(state, it, stream);
    cuMemcpy3D_v2(it: Option<&Transfer<Side3D, 3>>) => |state| transfer(state, it, DEFAULT);
    cuMemcpy3DAsync_v2(it: Option<&Transfer<Side3D, 3>>, stream: Handle) =>
        |state| transfer(state, it, stream);

    cuMemsetD8_v2(to: u64, value: u8, count: usize) => |state| state.fill(to, value, count, DEFAULT);
    cuMemsetD16_v2(to: u64, value: u16, count: usize) =>
        |state| state.fill(to, value, count, DEFAULT);
    cuMemsetD32_v2(to: u64, value: u32, count: usize) =>
        |state| state.fill(to, value, count, DEFAULT);
    cuMemsetD8Async(to: u64, value: u8, count: usize, stream: Handle) =>
        |state| state.fill(to, value, count, stream);
    cuMemsetD32Async(to: u64, value: u32, count: usize, stream: Handle) =>
        |state| state.fill(to, value, count, stream);
}
