//! Progressive launches and their stream buffers.

use std::time::Duration;

use crate::support::*;

const SIZE: [usize; 2] = [2, 1];
const STREAM_GAMMA: u32 = 3;

struct Viewer {
    rig: Rig,
    image: Buffer,
    stream: Buffer,
}

fn bind(stream: Buffer, source: Buffer) -> Result {
    stream.call(|api, this| (api.buffer_bind_progressive_stream)(this, source.handle()))
}

fn set_gamma(buffer: Buffer, gamma: f32) -> Result {
    // SAFETY: the size is that of `gamma`.
    buffer.call(|api, this| unsafe {
        (api.buffer_set_attribute)(this, STREAM_GAMMA, 4, (&raw const gamma).cast())
    })
}

impl Viewer {
    fn new() -> Result<Self> {
        let rig = Rig::new("images")?;
        let image = rig.buffer(BufferType::OUTPUT, Format::FLOAT4, &SIZE)?;
        let stream = rig.buffer(BufferType::PROGRESSIVE_STREAM, Format::UNSIGNED_BYTE4, &SIZE)?;
        bind(stream, image)?;
        rig.start_with("paint")?;
        rig.set("image", image)?;
        rig.set("brightness", 0.04f32)?;
        Ok(Viewer { rig, image, stream })
    }

    fn start(&self, limit: u32) -> Result {
        let [width, height] = SIZE;
        self.rig
            .call(|api, this| (api.context_launch_progressive_2d)(this, 0, width, height, limit))
    }

    /// The count of subframes and their limit, if there is an update.
    fn poll(&self) -> Result<Option<[u32; 2]>> {
        let [mut count, mut limit] = [u32::MAX; 2];
        let ready = self.stream.get_with(|api, this, out| {
            (api.buffer_get_progressive_update_ready)(this, out, Some(&mut count), Some(&mut limit))
        })?;
        assert_eq!(ready == 0, count == u32::MAX, "the counters are filled with an update only");
        Ok((ready != 0).then_some([count, limit]))
    }

    /// Waits for an update with at least so many subframes.
    fn wait(&self, subframes: u32) -> Result<[u32; 2]> {
        for _ in 0..120_000 {
            if let Some(update) = self.poll()?.filter(|&[count, _]| count >= subframes) {
                return Ok(update);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        panic!("subframe {subframes} never came");
    }

    fn pixels(&self) -> Result<[[u8; 4]; 2]> {
        let start = self.stream.map(MapMode::READ, 0)?;
        // SAFETY: the stream has two pixels, and is mapped.
        let pixels = unsafe { start.cast::<[[u8; 4]; 2]>().read() };
        self.stream.unmap(0).map(|()| pixels)
    }
}

#[test]
fn the_stream_shows_the_mean_and_the_source_holds_it() -> Result {
    let viewer = Viewer::new()?;
    viewer.start(4)?;
    assert_eq!(viewer.wait(4)?, [4, 4]);
    assert_eq!(viewer.poll()?, None);
    assert_eq!(viewer.pixels()?, [[64, 10, 0, 255], [64, 10, 255, 255]]);
    assert_close(viewer.image.read::<[f32; 4]>()?[1], [0.25, 0.04, 2.0, 1.0]);

    set_gamma(viewer.stream, 2.0)?;
    viewer.start(4)?;
    viewer.wait(4)?;
    assert_eq!(viewer.pixels()?[0], [128, 51, 0, 255]);
    Ok(())
}

#[test]
fn an_endless_launch_survives_polls_maps_and_repeats() -> Result {
    let viewer = Viewer::new()?;
    viewer.start(0)?;
    let [first, limit] = viewer.wait(50)?;
    assert_eq!((viewer.pixels()?[0][1], limit), (10, 0));
    viewer.start(0)?;
    assert!(viewer.wait(1)?[0] > first);
    viewer.wait(first + 50).map(drop)
}

#[test]
fn any_other_call_stops_it_and_the_next_starts_a_new_mean() -> Result {
    let viewer = Viewer::new()?;
    viewer.start(0)?;
    viewer.wait(2)?;
    viewer.rig.set("brightness", 1f32)?;
    viewer.poll()?;
    assert_eq!((viewer.rig.get(|api| api.context_get_running_state)?, viewer.poll()?), (0, None));
    viewer.start(0)?;
    viewer.wait(1)?;
    assert_eq!(viewer.pixels()?[0][1], 255);
    Ok(())
}

#[test]
fn a_stopped_launch_keeps_its_last_picture() -> Result {
    let viewer = Viewer::new()?;
    viewer.start(0)?;
    viewer.wait(1)?;
    viewer.rig.call(|api, this| (api.context_stop_progressive)(this))?;
    assert_eq!(viewer.rig.get(|api| api.context_get_running_state)?, 0);
    assert_eq!(viewer.pixels()?[0][1], 10);
    Ok(())
}

#[test]
fn a_stream_needs_the_right_formats_and_size() -> Result {
    let viewer = Viewer::new()?;
    let Viewer { rig, image, stream } = &viewer;
    for (kind, format) in
        [(BufferType::INPUT_OUTPUT, Format::FLOAT4), (BufferType::OUTPUT, Format::FLOAT)]
    {
        assert_fails(bind(*stream, rig.buffer(kind, format, &SIZE)?), Code::INVALID_VALUE);
    }
    assert_fails(bind(*image, *image), Code::INVALID_VALUE);
    assert_fails(set_gamma(*image, 2.0), Code::INVALID_VALUE);
    stream.set_size(&[3, 1])?;
    assert_fails(viewer.start(1), Code::INVALID_CONTEXT);
    Ok(())
}
