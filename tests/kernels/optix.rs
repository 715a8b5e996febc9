//! Kernels and OptiX in one process.

use std::ffi::c_void;
use std::sync::LazyLock;

use optix_client::{Buffer, BufferType, Context, Format, Library, Object, Result, Scope};

use crate::support::*;

/// A context whose launch adds 100 to each element of a buffer of 40.
fn context() -> Result<(Context, Buffer)> {
    static PTX: LazyLock<String> = LazyLock::new(|| compile("beside_kernels", 2));
    let path = library_path("cuda").with_file_name(libloading::library_filename("optix"));
    let context = Library::load(path).unwrap().context()?;
    context.set_entry_point_count(1)?;
    context.set_ray_generation_program(0, context.program(&*PTX, "raise")?)?;
    let buffer = context.buffer(BufferType::INPUT_OUTPUT, Format::UNSIGNED_INT, &[40])?;
    context.set("numbers", buffer)?;
    Ok((context, buffer))
}

#[test]
fn kernels_and_programs_take_turns_on_an_optix_buffer() -> Result {
    let ((context, buffer), rig) = (context()?, Rig::new(&KERNELS[0]));
    let address: *mut c_void =
        buffer.get_with(|api, this, out| (api.buffer_get_device_pointer)(this, 0, out))?;
    rig.launch(c"rotate", line(1, 40), &[address as u64, 0]);
    assert_eq!(buffer.read::<u32>()?, Vec::from_iter(0..40));

    buffer.write(&[2u32; 40])?;
    context.launch(0, &[40])?;
    let total = rig.zeros(4);
    rig.launch(c"sum", line(1, 32), &[address as u64, total]);
    assert_eq!(rig.read::<u32>(total, 1), [32 * 102]);
    assert_eq!(rig.read::<u32>(address as u64, 40), [102; 40]);
    Ok(())
}

#[test]
fn an_optix_buffer_can_lie_in_cuda_s_memory() -> Result {
    let ((context, buffer), rig) = (context()?, Rig::new(&KERNELS[0]));
    let memory = rig.zeros(4 * 40);
    let start = std::ptr::with_exposed_provenance_mut(memory as usize);
    // SAFETY: the memory has as many elements as the buffer, and outlives its uses.
    buffer.call(|api, this| unsafe { (api.buffer_set_device_pointer)(this, 0, start) })?;
    rig.launch(c"rotate", line(1, 40), &[memory, 0]);
    context.launch(0, &[40])?;
    assert_eq!(rig.read::<u32>(memory, 40), Vec::from_iter(100..140));
    assert_eq!(buffer.read::<u32>()?, Vec::from_iter(100..140));
    Ok(())
}
