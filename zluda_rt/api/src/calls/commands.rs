//! Command lists and post-processing stages.

use std::ffi::c_void;

use super::*;
use crate::devices;

entry_points! {
    rtPostProcessingStageCreateBuiltin(_context: TheContext, name: Text, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_stage(name.get()?));

    rtCommandListCreate(_context: TheContext, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_command_list());
    // A stage takes its size from its buffers.
    rtCommandListAppendPostprocessingStage(
        this: CommandListKey, stage: Handle, _x: Size, _y: Size
    ) =>
        |cx| cx.key(stage).and_then(|stage| cx.append(this, Command::Stage(stage)));
    rtCommandListAppendLaunch1D(this: CommandListKey, entry_point: u32, x: Size) =>
        |cx| cx.append(this, Command::Launch { entry_point, size: [x, 1, 1] });
    rtCommandListAppendLaunch2D(this: CommandListKey, entry_point: u32, x: Size, y: Size) =>
        |cx| cx.append(this, Command::Launch { entry_point, size: [x, y, 1] });
    rtCommandListAppendLaunch3D(
        this: CommandListKey, entry_point: u32, x: Size, y: Size, z: Size
    ) =>
        |cx| cx.append(this, Command::Launch { entry_point, size: [x, y, z] });
    rtCommandListFinalize(this: CommandListKey) => |cx| cx.finalize(this);
    rtCommandListExecute(this: CommandListKey) => |cx| cx.execute(this);

    rtCommandListSetDevices(_this: CommandListKey, count: u32, ordinals: In<i32>) =>
        |_| devices::check(&ordinals.to_vec(count as usize)?);
    rtCommandListGetDevices(_this: CommandListKey, out: Out<i32>) => |_| out.write(0);
    rtCommandListGetDeviceCount(_this: CommandListKey, out: Out<u32>) => |_| out.write(1);
    rtCommandListSetCudaStream(this: CommandListKey, stream: *mut c_void) =>
        |cx| cx.set_cuda_stream(this, stream.expose_provenance());
    rtCommandListGetCudaStream(this: CommandListKey, out: Out<usize>) =>
        |cx| out.write(cx.get(this)?.cuda_stream);
}
