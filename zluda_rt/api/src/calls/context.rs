//! Contexts: their life, their settings and their launches.

use std::ffi::c_void;

use zluda_rt_core::Context;

use super::*;
use crate::devices;
use crate::guard;
use crate::result::{Code, Failure, describe};
use crate::session::{self, ReportCallback, Reporter};

entry_points! {
    without a context:
    rtContextCreate(out: Out<Handle>) =>
        out.write_with(|| session::register(Context::new(devices::open()?)));
    rtContextDestroy(context: Handle) =>
        session::unregister(context).map(progressive::wait_for_worker);
}

/// The details are those of this thread's last failure, or else of the context's.
#[unsafe(no_mangle)]
extern "C" fn rtContextGetErrorString(context: Handle, code: Code, out: OutText) {
    guard::unlocked("rtContextGetErrorString", || {
        let last = Failure::of_thread(context, code)
            .or_else(|| session::find(context)?.lock().as_ref()?.last_failure.clone());
        out.write(lend(describe(code, last.as_ref()).as_bytes()))
    });
}

macro_rules! context_programs {
    ($($field:ident $set:ident $get:ident;)*) => { entry_points! {$(
        $set(_context: TheContext, index: u32, program: Handle) => |cx| {
            let program = cx.optional(program)?;
            // Some applications set their programs before every launch.
            if cx.programs().$field.get(index)? == program {
                return Ok(());
            }
            cx.edit_programs().$field.set(index, program)
        };
        $get(_context: TheContext, index: u32, out: Out<Handle>) =>
            |cx| out.write(cx.reference(cx.programs().$field.get(index)?));
    )*}};
}

context_programs! {
    ray_generation rtContextSetRayGenerationProgram rtContextGetRayGenerationProgram;
    exception rtContextSetExceptionProgram rtContextGetExceptionProgram;
    miss rtContextSetMissProgram rtContextGetMissProgram;
}

entry_points! {
    rtContextValidate(context: TheContext) => |cx| cx.validate(context.into());
    // Launches compile what they need.
    rtContextCompile(_context: TheContext) => |_| Ok(());
    rtContextLaunch1D(_context: TheContext, entry_point: u32, width: Size) =>
        |cx| cx.launch(entry_point, [width, 1, 1]);
    rtContextLaunch2D(_context: TheContext, entry_point: u32, width: Size, height: Size) =>
        |cx| cx.launch(entry_point, [width, height, 1]);
    rtContextLaunch3D(
        _context: TheContext, entry_point: u32, width: Size, height: Size, depth: Size
    ) =>
        |cx| cx.launch(entry_point, [width, height, depth]);

    rtContextSetEntryPointCount(_context: TheContext, count: u32) =>
        |cx| cx.set_entry_point_count(count);
    rtContextGetEntryPointCount(_context: TheContext, out: Out<u32>) =>
        |cx| out.write(cx.programs().ray_generation.count());
    rtContextSetRayTypeCount(_context: TheContext, count: u32) =>
        |cx| cx.set_ray_type_count(count);
    rtContextGetRayTypeCount(_context: TheContext, out: Out<u32>) =>
        |cx| out.write(cx.programs().miss.count());

    rtContextSetDevices(_context: TheContext, count: u32, ordinals: In<i32>) =>
        |_| devices::check(&ordinals.to_vec(count as usize)?);
    rtContextGetDevices(_context: TheContext, out: Out<i32>) => |_| out.write(0);
    rtContextGetDeviceCount(_context: TheContext, out: Out<u32>) => |_| out.write(1);

    rtContextSetStackSize(_context: TheContext, bytes: Size) => |cx| {
        cx.options.stack_size = bytes;
        Ok(())
    };
    rtContextGetStackSize(_context: TheContext, out: Out<Size>) =>
        |cx| out.write(cx.options.stack_size);
    rtContextSetMaxCallableProgramDepth(_context: TheContext, depth: u32) => |cx| {
        cx.options.callable_depth = depth;
        Ok(())
    };
    rtContextGetMaxCallableProgramDepth(_context: TheContext, out: Out<u32>) =>
        |cx| out.write(cx.options.callable_depth);
    rtContextSetMaxTraceDepth(_context: TheContext, depth: u32) =>
        |cx| cx.options.set_trace_depth(depth);
    rtContextGetMaxTraceDepth(_context: TheContext, out: Out<u32>) =>
        |cx| out.write(cx.options.trace_depth());
    rtContextSetExceptionEnabled(_context: TheContext, code: u32, enabled: i32) =>
        |cx| cx.options.enable_exception(code, enabled != 0);
    rtContextGetExceptionEnabled(_context: TheContext, code: u32, out: Out<i32>) =>
        |cx| out.write(cx.options.is_exception_enabled(code)?.into());

    rtContextSetPrintEnabled(_context: TheContext, enabled: i32) => |cx| {
        cx.options.is_print_enabled = enabled != 0;
        Ok(())
    };
    rtContextGetPrintEnabled(_context: TheContext, out: Out<i32>) =>
        |cx| out.write(cx.options.is_print_enabled.into());
    rtContextSetPrintBufferSize(_context: TheContext, bytes: Size) =>
        |cx| cx.options.set_print_buffer_size(bytes);
    rtContextGetPrintBufferSize(_context: TheContext, out: Out<Size>) =>
        |cx| out.write(cx.options.print_buffer_size());
    rtContextSetPrintLaunchIndex(_context: TheContext, x: i32, y: i32, z: i32) => |cx| {
        cx.options.print_index = [x, y, z];
        Ok(())
    };
    rtContextGetPrintLaunchIndex(
        _context: TheContext, x: Out<i32>, y: Out<i32>, z: Out<i32>
    ) => |cx| {
        for (out, index) in [x, y, z].iter().zip(cx.options.print_index) {
            out.write_if_wanted(index);
        }
        Ok(())
    };

    // As in OptiX 6, the callback is never called.
    rtContextSetTimeoutCallback(_context: TheContext, _callback: *const c_void, _seconds: f64) =>
        |_| Ok(());
    rtContextSetUsageReportCallback(
        _context: TheContext, callback: Option<ReportCallback>, level: i32, data: *mut c_void
    ) => |cx| {
        if level > 0 && callback.is_none() {
            return Err(Error::Null);
        }
        cx.options.set_report_level(level)?;
        let data = data.expose_provenance();
        cx.reporter = callback.map(|callback| Reporter { callback, data });
        Ok(())
    };
}
