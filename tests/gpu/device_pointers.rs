//! Buffer device pointers, for each of our devices beside an application that uses NVIDIA's driver.
//!
//! With `ZLUDA_RT_TEST_DRIVER=system` that driver is the real one.

use std::ffi::{CStr, c_void};

use crate::drivers::*;
use crate::support::*;

/// Each thread adds 5 to one word.
const KERNEL: &CStr = c".version 6.4
.target sm_60
.address_size 64
.visible .entry add_five(.param .u64 words) {
    .reg .b32 %r<2>;
    .reg .b64 %rd;
    ld.param.u64 %rd, [words];
    mov.u32 %r0, %tid.x;
    mad.wide.u32 %rd, %r0, 4, %rd;
    atom.add.u32 %r1, [%rd], 5;
    ret;
}";

/// Calls a driver function whose parameters are integers and pointers.
fn call_cuda(name: &str, arguments: &[u64]) {
    let mut words = [0; 11];
    words[..arguments.len()].copy_from_slice(arguments);
    let [a, b, c, d, e, f, g, h, i, j, k] = words;
    type Function = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> i32;
    // SAFETY: the calling convention lets a caller pass more arguments than the function reads.
    let status = unsafe { get_cuda_function::<Function>(name) }(a, b, c, d, e, f, g, h, i, j, k);
    assert_eq!(status, 0, "{name}");
}

/// The same for a function that returns a word through its first parameter.
fn get_from_cuda(name: &str, arguments: &[u64]) -> u64 {
    let mut result = 0u64;
    call_cuda(name, &[&[&raw mut result as u64], arguments].concat());
    result
}

fn initialize_cuda() {
    call_cuda("cuInit", &[0]);
    call_cuda("cuCtxSetCurrent", &[get_from_cuda("cuDevicePrimaryCtxRetain", &[0])]);
}

/// Starts the kernel on four words, and does not wait for it.
fn launch_kernel(address: u64) {
    let module = get_from_cuda("cuModuleLoadData", &[KERNEL.as_ptr() as u64]);
    let kernel = get_from_cuda("cuModuleGetFunction", &[module, c"add_five".as_ptr() as u64]);
    let parameters = [&raw const address];
    call_cuda("cuLaunchKernel", &[kernel, 1, 1, 1, 4, 1, 1, 0, 0, parameters.as_ptr() as u64, 0]);
}

fn run_beside_driver(devices: &[&str], child: impl FnOnce() -> Result) -> Result {
    let parent = |children: Children| {
        let is_real = std::env::var_os("ZLUDA_RT_TEST_DRIVER").is_some_and(|name| name == "system");
        for &device in devices {
            let drivers = Drivers::new(match device {
                "hip" => &[CUDA, HIP],
                _ if is_real => &[],
                _ => &[CUDA],
            });
            assert_passes(children.start(|command| drivers.configure(command, device)));
        }
    };
    with_children(parent, child)
}

/// Returns a context whose launch increments the last word of the buffer's one element.
fn create_scene() -> Result<(Rig, Buffer)> {
    let rig = Rig::new("launches")?;
    rig.start_with("sign_in")?;
    let buffer = rig.bind_zeros::<[u32; 4]>("output", &[1])?;
    Ok((rig, buffer))
}

fn get_pointer(buffer: Buffer) -> Result<u64> {
    let pointer: *mut c_void =
        buffer.get_with(|api, this, out| (api.buffer_get_device_pointer)(this, 0, out))?;
    Ok(pointer as u64)
}

fn set_pointer(buffer: Buffer, address: u64) -> Result {
    // SAFETY: each address that is accepted has 16 bytes, and is never freed.
    buffer.call(|api, this| unsafe { (api.buffer_set_device_pointer)(this, 0, address as _) })
}

/// Gives the buffer the memory at `address`, and updates it from a kernel and from a launch.
fn assert_memory_is_shared(rig: &Rig, buffer: Buffer, address: u64) -> Result {
    call_cuda("cuMemsetD8_v2", &[address, 0, 16]);
    set_pointer(buffer, address)?;
    launch_kernel(address);
    rig.launch(0, &[1])?;
    assert_eq!(buffer.read::<[u32; 4]>()?, [[5, 5, 5, 6]]);
    Ok(())
}

#[test]
fn a_kernel_can_use_a_buffer_of_the_cpu_and_cuda_devices() -> Result {
    run_beside_driver(&["cpu", "cuda"], || {
        // Later rounds reuse the host addresses of the buffers before them.
        for _ in 0..3 {
            let ((rig, buffer), (_other_rig, neighbour)) = (create_scene()?, create_scene()?);
            let [address, _] = [get_pointer(buffer)?, get_pointer(neighbour)?];
            initialize_cuda();
            assert_eq!(get_from_cuda("cuPointerGetAttribute", &[3, address]), address);
            launch_kernel(address);
            rig.launch(0, &[1])?;
            launch_kernel(get_pointer(buffer)?);
            assert_eq!(buffer.read::<[u32; 4]>()?, [[10, 10, 10, 11]]);
        }
        Ok(())
    })
}

#[test]
fn a_buffer_can_use_pinned_host_memory() -> Result {
    run_beside_driver(&["cpu", "cuda"], || {
        initialize_cuda();
        let ((rig, buffer), address) = (create_scene()?, get_from_cuda("cuMemHostAlloc", &[16, 3]));
        assert_memory_is_shared(&rig, buffer, address)
    })
}

#[test]
fn the_cuda_device_accepts_gpu_memory_and_rejects_other_host_memory() -> Result {
    run_beside_driver(&["cuda"], || {
        initialize_cuda();
        let ((rig, buffer), address) = (create_scene()?, get_from_cuda("cuMemAlloc_v2", &[16]));
        let words = [0u32; 4];
        let message = assert_fails(set_pointer(buffer, words.as_ptr() as u64), Code::INVALID_VALUE);
        assert!(message.contains("allocate it through CUDA"), "{message}");
        assert_memory_is_shared(&rig, buffer, address)
    })
}

#[test]
fn the_cpu_device_rejects_gpu_memory() -> Result {
    run_beside_driver(&["cpu"], || {
        initialize_cuda();
        let ((rig, buffer), address) = (create_scene()?, get_from_cuda("cuMemAlloc_v2", &[16]));
        let message = assert_fails(set_pointer(buffer, address), Code::INVALID_VALUE);
        assert!(message.contains("which the CPU device cannot access"), "{message}");
        rig.launch(0, &[1])?;
        assert_eq!(buffer.read::<[u32; 4]>()?, [[0, 0, 0, 1]]);
        Ok(())
    })
}

#[test]
fn the_hip_device_rejects_both_directions() -> Result {
    run_beside_driver(&["hip"], || {
        initialize_cuda();
        let ((_rig, buffer), address) = (create_scene()?, get_from_cuda("cuMemAlloc_v2", &[16]));
        for result in [get_pointer(buffer).map(drop), set_pointer(buffer, address)] {
            let message = assert_fails(result, Code::INVALID_VALUE);
            assert!(message.contains("--cuda ours"), "{message}");
        }
        Ok(())
    })
}
