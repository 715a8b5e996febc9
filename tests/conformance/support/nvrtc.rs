//! Compiles a topic with NVIDIA's compiler, which is the one that applications use.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null;

use super::Options;

type Create = unsafe extern "C" fn(
    &mut usize,
    *const c_char,
    *const c_char,
    i32,
    *const (),
    *const (),
) -> i32;
type Compile = unsafe extern "C" fn(usize, i32, *const *const c_char) -> i32;
type GetSize = unsafe extern "C" fn(usize, &mut usize) -> i32;
type GetText = unsafe extern "C" fn(usize, *mut u8) -> i32;
type Destroy = unsafe extern "C" fn(&mut usize) -> i32;

pub fn compile(library: &OsStr, file: &Path, options: Options) -> String {
    let mut flags = ["-arch=compute_60", "-std=c++17", "-rdc=true"].map(String::from).to_vec();
    flags.push(format!("-I{}", cuda_compile::INCLUDE_FOLDER));
    flags.push(format!("-I{}", file.parent().unwrap().display()));
    flags.extend(options.fast_math.then(|| "--use_fast_math".into()));
    flags.extend((options.optimisation_level == 0).then(|| "-G".into()));
    let flags: Vec<_> = flags.into_iter().map(|flag| CString::new(flag).unwrap()).collect();
    let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
    let source = CString::new(std::fs::read(file).unwrap()).unwrap();

    // SAFETY: the setting names NVRTC, whose functions have these signatures. Every pointer is to
    // a live C string, or to as many bytes as NVRTC asked for.
    let (status, text) = unsafe {
        let nvrtc = ManuallyDrop::new(libloading::Library::new(library).unwrap());
        let (mut program, mut size) = (0, 0);
        let create = nvrtc.get::<Create>(b"nvrtcCreateProgram").unwrap();
        assert_eq!(create(&mut program, source.as_ptr(), null(), 0, null(), null()), 0);
        let compile = nvrtc.get::<Compile>(b"nvrtcCompileProgram").unwrap();
        let status = compile(program, flags.len() as i32, flags.as_ptr());
        let getter = if status == 0 { "nvrtcGetPTX" } else { "nvrtcGetProgramLog" };
        nvrtc.get::<GetSize>(format!("{getter}Size").as_bytes()).unwrap()(program, &mut size);
        let mut text = vec![0; size];
        nvrtc.get::<GetText>(getter.as_bytes()).unwrap()(program, text.as_mut_ptr());
        nvrtc.get::<Destroy>(b"nvrtcDestroyProgram").unwrap()(&mut program);
        (status, text)
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy();
    assert_eq!(status, 0, "NVRTC cannot compile {}:\n{text}", file.display());
    text.into_owned()
}
