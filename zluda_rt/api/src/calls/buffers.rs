//! Buffers.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::*;
use crate::devices;

const MAP_READ_WRITE: u32 = 2;

fn level_size(cx: &Session, buffer: BufferKey, level: u32) -> Result<[Size; 3]> {
    Ok(cx.get(buffer)?.shape.level_size(level).map(Size::from))
}

fn dimensions(count: u32) -> Result<usize> {
    require(matches!(count, 1..=3), "the dimension count", count as usize, "1, 2 or 3")
}

entry_points! {
    keeping a progressive launch running:
    rtBufferMap(this: BufferKey, out: Out<*mut u8>) =>
        |cx| out.write_with(|| cx.map(this, MAP_READ_WRITE, 0));
    rtBufferMapEx(
        this: BufferKey, flags: u32, level: u32, own: *mut u8, out: Out<*mut u8>
    ) => |cx| {
        require(own.is_null(), "the application's pointer", own, "NULL")?;
        out.write_with(|| cx.map(this, flags, level))
    };
    rtBufferUnmap(this: BufferKey) => |cx| cx.unmap(this, 0);
    rtBufferUnmapEx(this: BufferKey, level: u32) => |cx| cx.unmap(this, level);
}

entry_points! {
    rtBufferCreate(_context: TheContext, flags: u32, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_buffer(flags));
    rtBufferCreateForCUDA(_context: TheContext, flags: u32, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_buffer(flags));
    rtBufferCreateFromCallback(
        _context: TheContext, flags: u32, callback: Option<PageCallback>, data: *mut c_void,
        out: Out<Handle>
    ) => |cx| cx.make(out, |cx| {
        let (callback, data) = (callback.ok_or(Error::Null)?, data.expose_provenance());
        cx.create_demand_buffer(flags, Loader { callback, data })
    });
    rtBufferGetId(this: BufferKey, out: Out<u32>) => |cx| out.write(cx.buffer_id(this)?);
    rtContextGetBufferFromId(_context: TheContext, id: u32, out: Out<Handle>) =>
        |cx| out.write_with(|| Ok(cx.handle(cx.buffer_from_id(id)?)));

    rtBufferSetFormat(this: BufferKey, raw: u32) => |cx| cx.set_format(this, format(raw)?);
    rtBufferGetFormat(this: BufferKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.shape.format.raw());
    rtBufferSetElementSize(this: BufferKey, bytes: Size) => |cx| cx.set_element_size(this, bytes);
    rtBufferGetElementSize(this: BufferKey, out: Out<Size>) =>
        |cx| out.write(cx.get(this)?.shape.element_size.into());
    rtBufferSetMipLevelCount(this: BufferKey, count: u32) => |cx| cx.set_level_count(this, count);
    rtBufferGetMipLevelCount(this: BufferKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.shape.level_count);

    rtBufferSetSize1D(this: BufferKey, x: Size) => |cx| cx.resize(this, &[x]);
    rtBufferSetSize2D(this: BufferKey, x: Size, y: Size) => |cx| cx.resize(this, &[x, y]);
    rtBufferSetSize3D(this: BufferKey, x: Size, y: Size, z: Size) =>
        |cx| cx.resize(this, &[x, y, z]);
    rtBufferSetSizev(this: BufferKey, count: u32, extents: In<Size>) =>
        |cx| cx.resize(this, &extents.to_vec(dimensions(count)?)?);
    rtBufferGetDimensionality(this: BufferKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.shape.dimensions);
    rtBufferGetSize1D(this: BufferKey, x: Out<Size>) =>
        |cx| write_each([x], level_size(cx, this, 0)?);
    rtBufferGetSize2D(this: BufferKey, x: Out<Size>, y: Out<Size>) =>
        |cx| write_each([x, y], level_size(cx, this, 0)?);
    rtBufferGetSize3D(this: BufferKey, x: Out<Size>, y: Out<Size>, z: Out<Size>) =>
        |cx| write_each([x, y, z], level_size(cx, this, 0)?);
    rtBufferGetSizev(this: BufferKey, count: u32, out: Out<Size>) =>
        |cx| out.write_all(&level_size(cx, this, 0)?[..dimensions(count)?]);
    rtBufferGetMipLevelSize1D(this: BufferKey, level: u32, x: Out<Size>) =>
        |cx| write_each([x], level_size(cx, this, level)?);
    rtBufferGetMipLevelSize2D(this: BufferKey, level: u32, x: Out<Size>, y: Out<Size>) =>
        |cx| write_each([x, y], level_size(cx, this, level)?);
    rtBufferGetMipLevelSize3D(
        this: BufferKey, level: u32, x: Out<Size>, y: Out<Size>, z: Out<Size>
    ) =>
        |cx| write_each([x, y, z], level_size(cx, this, level)?);

    rtBufferGetDevicePointer(this: BufferKey, ordinal: i32, out: Out<*mut u8>) => |cx| {
        devices::check(&[ordinal])?;
        out.write(cx.get_device_pointer(this, devices::get_cuda_interop()?)?)
    };
    rtBufferSetDevicePointer(this: BufferKey, ordinal: i32, pointer: Option<NonNull<u8>>) => |cx| {
        devices::check(&[ordinal])?;
        let interop = devices::get_cuda_interop()?;
        // SAFETY: the API obliges the application to keep this memory as large as the buffer.
        unsafe { cx.set_device_pointer(this, pointer.ok_or(Error::Null)?, interop) }
    };
    rtBufferMarkDirty(this: BufferKey) => |cx| cx.mark_buffer_dirty(this);
}
