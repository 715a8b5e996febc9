//! Device pointers of the CPU device, which are host addresses. `tests/gpu` has the other devices.

use std::ffi::c_void;

use crate::support::*;

fn counting_rig() -> Result<Rig> {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in").map(|_| rig)
}

fn device_pointer(buffer: Buffer, ordinal: i32) -> Result<*mut c_void> {
    buffer.get_with(|api, this, out| (api.buffer_get_device_pointer)(this, ordinal, out))
}

#[test]
fn a_device_pointer_is_the_memory_that_programs_use() -> Result {
    with_children(
        |children| assert_passes(children.start(on_the_cpu)),
        || {
            let rig = counting_rig()?;
            let output = rig.bind_zeros::<[u32; 4]>("output", &[1])?;
            let cell = device_pointer(output, 0)?.cast::<[u32; 4]>();
            // SAFETY: the CPU device's memory is the host's, and the buffer has one such element.
            unsafe { cell.write([5; 4]) };
            output.call(|api, this| (api.buffer_mark_dirty)(this))?;
            rig.launch(0, &[1])?;
            // SAFETY: as above.
            assert_eq!(unsafe { cell.read() }, [5, 5, 5, 6]);
            assert_fails(device_pointer(output, 9), Code::INVALID_DEVICE);
            Ok(())
        },
    )
}

#[test]
fn a_buffer_can_use_the_application_s_memory() -> Result {
    with_children(
        |children| assert_passes(children.start(on_the_cpu)),
        || {
            let rig = counting_rig()?;
            let output = rig
                .user_buffer::<[u32; 4]>(BufferType::INPUT_OUTPUT | BufferType::GPU_LOCAL, &[0])?;
            rig.set("output", output)?;
            let lend = |start| {
                // SAFETY: each pointer has as many elements as the buffer has while it is in use.
                output.call(|api, this| unsafe { (api.buffer_set_device_pointer)(this, 0, start) })
            };
            lend(std::ptr::without_provenance_mut(8))?;
            rig.launch(0, &[0])?;

            let mut own = [glam::UVec4::splat(10); 2];
            lend(own.as_mut_ptr().cast())?;
            output.set_size(&[2])?;
            rig.launch(0, &[2])?;
            output.destroy()?;
            assert_eq!(own.map(|cell| cell.to_array()), [[10, 10, 10, 11], [11, 10, 10, 11]]);
            Ok(())
        },
    )
}
