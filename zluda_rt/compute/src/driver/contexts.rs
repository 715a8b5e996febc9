//! Devices, contexts, streams, events and errors.

use std::ffi::c_char;

use super::*;
use crate::guard::describe;
use crate::state::{CONTEXTS, Context, Event, Stream, current_context};

fn text_of(code: i32, out: Out<*const c_char>, text: impl Fn(Code) -> *const c_char) -> Result {
    let known = Code::from_repr(code);
    out.write(known.map_or(std::ptr::null(), text))?;
    known.map(drop).ok_or_else(|| Error::invalid(format_args!("the code {code} is unknown")))
}

fn push(state: &State, context: Handle) -> Result {
    state.objects.get::<Context>(context)?;
    CONTEXTS.with_borrow_mut(|stack| stack.push(context));
    Ok(())
}

fn pop() -> Option<Handle> {
    CONTEXTS.with_borrow_mut(|stack| stack.pop())
}

fn release_primary(state: &mut State, ordinal: i32) -> Result {
    state.check_ordinal(ordinal)?;
    let unused = || Error::new(Code::InvalidContext, "the primary context is not retained");
    state.primary_users = state.primary_users.checked_sub(1).ok_or_else(unused)?;
    if state.primary_users == 0 { reset_primary(state, ordinal) } else { Ok(()) }
}

fn reset_primary(state: &mut State, ordinal: i32) -> Result {
    state.check_ordinal(ordinal)?;
    let primary = state.primary_context();
    state.reset(primary);
    Ok(())
}

functions! {
    FUNCTIONS in Driver:
    cuInit(_flags: u32) => |state| state.initialize();
    cuDriverGetVersion(out: Out<i32>) => |_| out.write(device::DRIVER_VERSION);
    cuGetErrorName(code: i32, out: Out<*const c_char>) =>
        |_| text_of(code, out, |code| code.names()[0].as_ptr());
    cuGetErrorString(code: i32, out: Out<*const c_char>) => |_| text_of(code, out, describe);

    cuDeviceGetCount(out: Out<i32>) => |state| state.check_ordinal(0).and_then(|()| out.write(1));
    cuDeviceGet(out: Out<i32>, ordinal: i32) =>
        |state| out.with(|| state.check_ordinal(ordinal).map(|()| ordinal));
    cuDeviceGetName(out: Out<u8>, room: i32, ordinal: i32) => |state| {
        let name = state.device_at(ordinal)?.name(room.max(0) as usize);
        // SAFETY: the name is cut to the room that there is.
        unsafe { out.write_bytes(&name) }
    };
    cuDeviceTotalMem_v2(out: Out<u64>, ordinal: i32) =>
        |state| out.with(|| Ok(state.device_at(ordinal)?.info.total_memory));
    cuDeviceGetAttribute(out: Out<u32>, attribute: u32, ordinal: i32) =>
        |state| out.with(|| state.device_at(ordinal)?.attribute(attribute));
    cuDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, ordinal: i32) => |state| {
        state.check_ordinal(ordinal)?;
        major.write(device::COMPUTE_CAPABILITY[0]).and(minor.write(device::COMPUTE_CAPABILITY[1]))
    };

    cuDevicePrimaryCtxRetain(out: Out<Handle>, ordinal: i32) => |state| out.with(|| {
        state.check_ordinal(ordinal)?;
        state.primary_users = state.primary_users.saturating_add(1);
        Ok(state.primary_context())
    });
    cuDevicePrimaryCtxRelease(ordinal: i32) => |state| release_primary(state, ordinal);
    cuDevicePrimaryCtxRelease_v2(ordinal: i32) => |state| release_primary(state, ordinal);
    cuDevicePrimaryCtxReset(ordinal: i32) => |state| reset_primary(state, ordinal);
    cuDevicePrimaryCtxReset_v2(ordinal: i32) => |state| reset_primary(state, ordinal);
    cuCtxCreate_v2(out: Out<Handle>, _flags: u32, ordinal: i32) => |state| out.with(|| {
        state.check_ordinal(ordinal)?;
        let context = state.objects.insert(Handle::NULL, Context::default());
        push(state, context).map(|()| context)
    });
    cuCtxDestroy_v2(context: Handle) => |state| {
        state.destroy::<Context>(context)?;
        if current_context() == context {
            pop();
        }
        Ok(())
    };
    cuCtxPushCurrent_v2(context: Handle) => |state| push(state, context);
    cuCtxPopCurrent_v2(out: Out<Handle>) => |_| {
        let none = || Error::new(Code::InvalidContext, "no context is current");
        pop().map(|context| out.write_if_wanted(context)).ok_or_else(none)
    };
    cuCtxSetCurrent(context: Handle) => |state| {
        if context == Handle::NULL {
            pop();
            return Ok(());
        }
        state.objects.get::<Context>(context)?;
        pop();
        push(state, context)
    };
    cuCtxGetCurrent(out: Out<Handle>) => |_| out.write(current_context());
    cuCtxGetDevice(out: Out<i32>) => |state| out.with(|| state.context().map(|_| 0));
    cuCtxSynchronize() => |state| state.synchronize(Handle::NULL);

    cuStreamCreate(out: Out<Handle>, _flags: u32) => |state| out.with(|| state.create(Stream));
    cuStreamDestroy_v2(stream: Handle) => |state| state.destroy::<Stream>(stream);
    cuStreamSynchronize(stream: Handle) => |state| state.synchronize(stream);
    cuStreamQuery(stream: Handle) => |state| state.synchronize(stream);
    cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) =>
        |state| state.wait_for(event, stream);
    cuEventCreate(out: Out<Handle>, _flags: u32) => |state| out.with(|| state.create(Event(None)));
    cuEventDestroy_v2(event: Handle) => |state| state.destroy::<Event>(event);
    cuEventRecord(event: Handle, stream: Handle) => |state| state.record(event, stream);
    cuEventSynchronize(event: Handle) => |state| state.wait_for(event, Handle::NULL);
    cuEventQuery(event: Handle) => |state| state.wait_for(event, Handle::NULL);
    cuEventElapsedTime(out: Out<f32>, start: Handle, end: Handle) =>
        |state| out.with(|| state.milliseconds_between(start, end));
}
