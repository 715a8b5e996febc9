//! The driver's objects and errors.

use crate::support::*;

#[test]
fn there_is_one_device_with_warps_of_32() {
    call!(cuInit(0));
    assert_eq!(get!(cuDeviceGetCount()), 1);
    assert_eq!(get!(cuDeviceGetAttribute(10, 0)), 32);
    let mut name = [1u8; 6];
    call!(cuDeviceGetName(name.as_mut_ptr(), 5, 0));
    assert_eq!(name[4..], [0, 1]);
    assert_eq!(attempt!(cuDeviceGetName(name.as_mut_ptr(), 5, 1)), 101);
    assert_eq!(attempt!(cuDeviceGetCount(0)), INVALID_VALUE);
}

#[test]
fn contexts_stack_and_take_their_objects_with_them() {
    let (outer, inner) = (Rig::new(&KERNELS[0]), Rig::new(&KERNELS[0]));
    let (memory, stream) = (inner.zeros(4), get!(cuStreamCreate(0)));
    assert_eq!(get!(cuCtxGetCurrent()), inner.context);
    call!(cuCtxDestroy_v2(inner.context));
    assert_eq!(get!(cuCtxGetCurrent()), outer.context);
    assert_eq!(attempt!(cuStreamSynchronize(stream)), INVALID_HANDLE);
    assert_eq!(attempt!(cuModuleUnload(inner.module)), INVALID_HANDLE);
    assert_eq!(attempt!(cuMemFree_v2(memory + 1)), INVALID_VALUE);
    assert_eq!(get!(cuCtxPopCurrent_v2()), outer.context);
    assert_eq!(attempt!(cuCtxSynchronize()), 201);
}

#[test]
fn events_measure_forwards_once_they_are_recorded() {
    let rig = Rig::new(&KERNELS[0]);
    let (stream, [start, end]) = (get!(cuStreamCreate(0)), [0; 2].map(|_| get!(cuEventCreate(0))));
    let mut time = 0f32;
    call!(cuEventRecord(start, stream));
    assert_eq!(attempt!(cuEventElapsedTime(&raw mut time, start, end)), INVALID_HANDLE);
    rig.launch(c"multiply", line(1, 1), &[1]);
    call!(cuEventRecord(end, 0));
    call!(cuEventElapsedTime(&raw mut time, start, end));
    assert!(time > 0.0);
}

#[test]
fn kernels_and_the_application_share_host_and_managed_memory() {
    let rig = Rig::new(&KERNELS[0]);
    for address in [get!(cuMemAllocHost_v2(160)), get!(cuMemAllocManaged(160, 1))] {
        rig.launch(c"rotate", line(1, 40), &[address, 0]);
        // SAFETY: this is the memory that was just allocated, and the kernel has ended.
        assert!(unsafe { *(address as *const [u32; 40]) }.into_iter().eq(0..40));
    }
}

#[test]
fn a_long_fill_ends_where_it_should() {
    let rig = Rig::new(&KERNELS[0]);
    let memory = rig.zeros(600_000);
    call!(cuMemsetD16_v2(memory + 2, 0x0102, 299_998));
    assert!(rig.read::<u16>(memory, 300_000) == [&[0], &[0x0102; 299_998][..], &[0]].concat());
}

#[test]
fn what_does_not_fit_is_refused() {
    let rig = Rig::new(&KERNELS[0]);
    let memory = rig.zeros(10);
    assert_eq!(attempt!(cuMemcpyHtoD_v2(memory + 4, [1u8; 7].as_ptr(), 7)), INVALID_VALUE);
    assert_eq!(attempt!(cuMemsetD32_v2(memory, 1, 3)), INVALID_VALUE);
    assert_eq!(rig.read::<u8>(memory, 10), [0; 10]);
    assert_eq!(attempt!(cuMemAlloc_v2([0u64].as_mut_ptr(), u64::MAX)), 2);
    let square = Shape { block: [64, 64, 1], ..line(1, 1) };
    for shape in [line(0, 1), line(1, 1025), square, Shape { shared: 1 << 20, ..line(1, 1) }] {
        assert_eq!(rig.try_launch(c"multiply", shape, &[1]), INVALID_VALUE);
    }
}

#[test]
fn errors_name_their_cause() {
    let rig = Rig::new(&KERNELS[0]);
    let mut out = 0u64;
    let fails = |code, expected, cause: &str| {
        assert_eq!(code, expected);
        assert!(error_text(code).contains(cause), "{}", error_text(code));
    };
    fails(attempt!(cuModuleGetFunction(&raw mut out, rig.module, c"no".as_ptr())), 500, "`no`");
    let code = attempt!(cuModuleGetFunction(&raw mut out, rig.module, c"recurse".as_ptr()));
    fails(code, 218, "the recursion of `_Z5pathsj`");
    fails(attempt!(cuModuleLoadData(&raw mut out, c"\x7FELF".as_ptr())), 209, "no PTX");
    fails(attempt!(cuModuleLoad(&raw mut out, c"no such.ptx".as_ptr())), 301, "no such.ptx");
    fails(attempt!(cuLinkDestroy(0)), NOT_SUPPORTED, "cuLinkDestroy");
    call!(cuGetErrorName(LAUNCH_FAILED, &raw mut out));
    assert_eq!(text_at(out), "CUDA_ERROR_LAUNCH_FAILED");

    let (mut log, text) = ([0u8; 400], c".version 6.0\n.target sm_52\nnonsense");
    let (options, mut values) = ([5u32, 6], [log.as_mut_ptr() as u64, 400]);
    let (options, values) = (options.as_ptr(), values.as_mut_ptr());
    assert_eq!(attempt!(cuModuleLoadDataEx(&raw mut out, text.as_ptr(), 2, options, values)), 218);
    assert!(text_at(log.as_ptr() as u64).contains("nonsense"));
}
