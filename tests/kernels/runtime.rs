//! The runtime, called as the code that nvcc generates calls it.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStringExt;

use fat_binary::testing::{Compression, MACHINE_CODE, PTX, entry};

use crate::support::*;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

/// A registered fat binary. Its symbols are known by addresses in its wrapper.
struct Binary {
    _image: Vec<u8>,
    wrapper: Box<[u64; 3]>,
    handle: u64,
}

impl Binary {
    fn new(entries: &[Vec<u8>]) -> Self {
        let image = fat_binary::testing::image(entries);
        let wrapper = Box::new([0x1_4662_43B1, image.as_ptr() as u64, 0]);
        let register: extern "C" fn(&[u64; 3]) -> u64 = function("__cudaRegisterFatBinary");
        let binary = Binary { handle: register(&wrapper), _image: image, wrapper };
        let (kernel, variable) = (c"multiply".as_ptr(), c"product".as_ptr());
        attempt!(__cudaRegisterFunction(binary.handle, binary.kernel(), kernel, kernel));
        attempt!(__cudaRegisterVar(binary.handle, binary.kernel() + 1, variable, variable));
        binary
    }

    fn kernel(&self) -> u64 {
        self.wrapper.as_ptr() as u64
    }

    fn multiply(&self, more: u32) -> i32 {
        let (mut grid, mut block, mut shared, mut stream) = (Dim3([0; 3]), Dim3([0; 3]), 1, 1);
        begin("__cudaPushCallConfiguration");
        call!(__cudaPopCallConfiguration(
            &raw mut grid,
            &raw mut block,
            &raw mut shared,
            &raw mut stream
        ));
        let launch: extern "C" fn(u64, Dim3, Dim3, &&u32, u64, u64) -> i32 =
            function("cudaLaunchKernel");
        launch(self.kernel(), grid, block, &&more, shared, stream)
    }

    fn product(&self) -> u64 {
        get!(cudaMemcpyFromSymbol(self.kernel() + 1, 4, 0, 2))
    }
}

impl Drop for Binary {
    fn drop(&mut self) {
        attempt!(__cudaUnregisterFatBinary(self.handle));
    }
}

fn begin(name: &str) {
    let begin: extern "C" fn(Dim3, Dim3, u64, u64) -> i32 = function(name);
    check(begin(Dim3([1; 3]), Dim3([1; 3]), 0, 0));
}

#[test]
fn kernels_come_from_fat_binaries_compressed_or_not() {
    for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
        let binary = Binary::new(&[
            entry(MACHINE_CODE, 61, "\x7FELF", Compression::None),
            entry(PTX, 90, "too new", compression),
            entry(PTX, 60, &KERNELS[0], compression),
            entry(PTX, 30, "older", compression),
        ]);
        check(binary.multiply(7));
        assert_eq!(binary.product(), 42);
    }
}

#[test]
fn the_launches_of_cuda_9_work() {
    let binary = Binary::new(&[entry(PTX, 60, &KERNELS[0], Compression::None)]);
    begin("cudaConfigureCall");
    call!(cudaSetupArgument([5u32].as_ptr(), 4, 0));
    call!(cudaLaunch(binary.kernel()));
    assert_eq!(binary.product(), 30);
}

#[test]
fn a_binary_without_usable_ptx_says_so() {
    let mut cut_short = entry(PTX, 60, &KERNELS[0], Compression::Lz4);
    cut_short.truncate(500);
    let machine_code = entry(MACHINE_CODE, 61, "\x7FELF", Compression::None);
    let text_of: extern "C" fn(i32) -> u64 = function("cudaGetErrorString");
    for (entry, code, cause) in [(machine_code, 209, "machine code"), (cut_short, 200, "damaged")] {
        assert_eq!(Binary::new(&[entry]).multiply(1), code);
        assert!(text_at(text_of(code)).contains(cause));
        assert_eq!([attempt!(cudaGetLastError()), attempt!(cudaGetLastError())], [code, 0]);
    }
}

#[test]
fn memory_is_shared_with_the_driver() {
    let (memory, mut bytes) = (get!(cudaMalloc(4)), [0u8; 4]);
    call!(cudaMemset(memory + 1, 0x107, 2));
    call!(cuMemcpyDtoH_v2(bytes.as_mut_ptr(), memory, 4));
    assert_eq!(bytes[1..3], [7, 7]);
    call!(cudaFree(memory));
    assert_eq!(attempt!(cudaFreeArray(0)), NOT_SUPPORTED);
}

#[test]
fn each_version_of_a_symbol_has_its_own_number_and_layout() {
    let path = CString::new(library_path("cudart").into_os_string().into_vec()).unwrap();
    // The offset of the warp's size, and the size of the struct.
    for (version, number, warp_size, size) in [
        (c"libcudart.so.9.0", 9000, 276, 672),
        (c"libcudart.so.10.1", 10010, 308, 712),
        (c"libcudart.so.11.0", 11080, 308, 728),
        (c"libcudart.so.12", 12090, 308, 1032),
    ] {
        let mut words = [u32::MAX; 300];
        let mut fill = |name: &CStr| {
            // SAFETY: the library is ours, and both functions take a pointer and at most an integer.
            let function: Option<extern "C" fn(*mut u32, i32) -> i32> = unsafe {
                let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
                std::mem::transmute(libc::dlvsym(library, name.as_ptr(), version.as_ptr()))
            };
            check(function.unwrap()(words.as_mut_ptr(), 0));
            words
        };
        assert_eq!(fill(c"cudaRuntimeGetVersion")[0], number);
        assert!(get!(cudaDriverGetVersion()) >= number.into());
        let properties = fill(c"cudaGetDeviceProperties");
        assert_eq!(properties[warp_size / 4], 32);
        assert_eq!(properties[size / 4 - 1..][..2], [0, u32::MAX]);
    }
}
