//! Progressive launches, which a thread of ours renders between the application's calls.

use std::ffi::CString;
use std::thread;

use zluda_rt_core::context::ProgressiveLaunch;
use zluda_rt_core::device::DeviceError;

use super::*;
use crate::guard::{self, Progressive};
use crate::result::Code;

const STREAM_FORMAT: u32 = 0;
const STREAM_BITRATE: u32 = 1;
const STREAM_FPS: u32 = 2;
const STREAM_GAMMA: u32 = 3;
const DEMAND_PAGE_SIZE: u32 = 4;

/// The worker compiles and builds, as the application's own thread otherwise does.
const WORKER_STACK: usize = 8 << 20;

fn start(cx: &mut Session, launch: ProgressiveLaunch) -> Result<()> {
    cx.start_progressive(launch)?;
    if cx.worker.as_ref().is_none_or(|worker| worker.is_finished()) {
        let context = cx.handle(TheContext);
        let builder =
            thread::Builder::new().name("optix-subframes".into()).stack_size(WORKER_STACK);
        cx.worker = Some(builder.spawn(move || render(context)).map_err(|error| {
            cx.stop_progressive();
            DeviceError::Failed(format!("cannot start a thread: {error}"))
        })?);
    }
    Ok(())
}

/// Takes the context's lock for one subframe at a time.
fn render(context: Handle) {
    let mut is_running = true;
    while is_running {
        let name = "rtContextLaunchProgressive2D";
        let code = guard::locked(name, context, Progressive::Continues, |cx, _: TheContext| {
            cx.advance_progressive();
            is_running = cx.is_progressive_running();
            if !is_running {
                cx.worker = None;
            }
            Ok(())
        });
        is_running &= code == Code::SUCCESS;
    }
}

/// Destroys a session that has been unregistered, once its worker has noticed that.
pub fn wait_for_worker(mut session: Session) {
    let worker = session.worker.take().filter(|it| it.thread().id() != thread::current().id());
    if worker.is_some_and(|worker| worker.join().is_err()) {
        tracing::error!("the thread of a progressive launch panicked");
    }
}

fn no_attribute(attribute: u32) -> Result<()> {
    Err(Error::bad("the attribute", attribute, "an RTbufferattribute of streams"))
}

entry_points! {
    keeping a progressive launch running:
    rtContextLaunchProgressive2D(
        _context: TheContext, entry_point: u32, x: Size, y: Size, max_subframes: u32
    ) =>
        |cx| start(cx, ProgressiveLaunch { entry_point, size: [x, y], max_subframes });
    rtContextGetRunningState(_context: TheContext, out: Out<i32>) =>
        |cx| out.write(cx.is_progressive_running().into());
    rtBufferGetProgressiveUpdateReady(
        this: BufferKey, ready: Out<i32>, count: Out<u32>, limit: Out<u32>
    ) =>
        |cx| ready.write_with(|| {
            let update = cx.poll_stream(this)?.inspect(|&(subframes, max_subframes)| {
                count.write_if_wanted(subframes);
                limit.write_if_wanted(max_subframes);
            });
            Ok(update.is_some().into())
        });
}

entry_points! {
    // Like any call of this block, this one stops the launch.
    rtContextStopProgressive(_context: TheContext) => |_| Ok(());
    rtBufferBindProgressiveStream(this: BufferKey, source: Handle) =>
        |cx| cx.key(source).and_then(|source| cx.bind_stream(this, source));
    rtBufferSetAttribute(this: BufferKey, attribute: u32, size: Size, value: In<u8>) => |cx| {
        let stream = cx.edit_stream(this)?;
        match attribute {
            STREAM_FORMAT => {
                let text = value.to_vec(size as usize)?.into_iter().take_while(|&byte| byte != 0);
                stream.encoding = CString::new(text.collect::<Vec<_>>()).unwrap_or_default();
                Ok(())
            }
            STREAM_BITRATE => value.attribute(size).map(|rate| stream.bit_rate = rate),
            STREAM_FPS => value.attribute(size).map(|rate| stream.frame_rate = rate),
            STREAM_GAMMA => {
                let gamma: f32 = value.attribute(size)?;
                require(gamma > 0.0, "gamma", gamma, "above 0").map(|gamma| stream.gamma = gamma)
            }
            _ => no_attribute(attribute),
        }
    };
    rtBufferGetAttribute(this: BufferKey, attribute: u32, size: Size, out: Out<u8>) => |cx| {
        if attribute == DEMAND_PAGE_SIZE {
            return out.attribute(size, cx.page_size(this)?);
        }
        let stream = cx.stream(this)?;
        match attribute {
            STREAM_FORMAT => out.text(size, stream.encoding.to_bytes()),
            STREAM_BITRATE => out.attribute(size, stream.bit_rate),
            STREAM_FPS => out.attribute(size, stream.frame_rate),
            STREAM_GAMMA => out.attribute(size, stream.gamma),
            _ => no_attribute(attribute),
        }
    };
}
