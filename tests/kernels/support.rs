//! Calls by name, and a context with a module in it.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bytemuck::Pod;
use cuda_compile::Options;
use libloading::Library;

pub const INVALID_VALUE: i32 = 1;
pub const INVALID_HANDLE: i32 = 400;
pub const LAUNCH_FAILED: i32 = 719;
pub const NOT_SUPPORTED: i32 = 801;

/// The CPU compiles a kernel again for a launch with this many threads.
pub const LARGE: u32 = 1 << 15;

pub fn library_path(name: &str) -> PathBuf {
    let beside = std::env::var_os("ZLUDA_RT_TEST_LIBRARY").map(PathBuf::from);
    let beside =
        beside.unwrap_or_else(|| std::env::current_exe().unwrap().parent().unwrap().into());
    beside.with_file_name(libloading::library_filename(format!("zluda_rt_{name}")))
}

pub fn function<T: Copy>(name: &str) -> T {
    static LIBRARIES: LazyLock<[Library; 2]> = LazyLock::new(|| {
        // SAFETY: the libraries are ours.
        ["cuda", "cudart"].map(|name| unsafe { Library::new(library_path(name)) }.unwrap())
    });
    // SAFETY: the tests give the right types, and the libraries stay loaded.
    *unsafe { LIBRARIES[usize::from(name.contains("cuda"))].get(name.as_bytes()) }.unwrap()
}

/// Calls a function whose arguments are integers and pointers, and gives its code.
macro_rules! attempt {
    ($name:ident($($argument:expr),*)) => {
        $crate::support::function::<extern "C" fn($($crate::support::word!($argument)),*) -> i32>(
            stringify!($name),
        )($($argument as u64),*)
    };
}

macro_rules! word {
    ($_:expr) => {
        u64
    };
}

/// The same, for a call that must succeed.
macro_rules! call {
    ($($call:tt)*) => { $crate::support::check($crate::support::attempt!($($call)*)) };
}

/// The same, for a call that gives a word through its first argument.
macro_rules! get {
    ($name:ident($($argument:expr),*)) => {{
        let mut result = 0u64;
        $crate::support::call!($name(&raw mut result $(, $argument)*));
        result
    }};
}
pub(crate) use {attempt, call, get, word};

#[track_caller]
pub fn check(code: i32) {
    assert_eq!(code, 0, "{}", error_text(code));
}

pub fn text_at(address: u64) -> String {
    // SAFETY: the library has lent us a C string.
    unsafe { CStr::from_ptr(address as *const c_char) }.to_string_lossy().into_owned()
}

/// It names the thread's latest cause for this code.
pub fn error_text(code: i32) -> String {
    let mut text = 0u64;
    attempt!(cuGetErrorString(code, &raw mut text));
    text_at(text)
}

pub fn compile(topic: &str, optimisation_level: u8) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{topic}.cu"));
    let options = Options { optimisation_level, fast_math: false };
    cuda_compile::kept(topic, options, || cuda_compile::compile(&source, options).unwrap()).unwrap()
}

/// `programs/kernels.cu`, optimised and not.
pub static KERNELS: LazyLock<[String; 2]> =
    LazyLock::new(|| [2, 0].map(|level| compile("kernels", level)));

/// Runs a test on both forms of the kernels.
pub fn on_kernels(test: impl Fn(&Rig)) {
    KERNELS.iter().for_each(|ptx| test(&Rig::new(ptx)));
}

pub struct Rig {
    pub context: u64,
    pub module: u64,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
}

/// With 16 bytes of dynamic shared memory for each thread.
pub fn line(blocks: u32, threads: u32) -> Shape {
    Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], shared: 16 * threads }
}

impl Rig {
    pub fn new(ptx: &str) -> Self {
        call!(cuInit(0));
        let (context, ptx) = (get!(cuCtxCreate_v2(0, 0)), CString::new(ptx).unwrap());
        Rig { context, module: get!(cuModuleLoadData(ptx.as_ptr())) }
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> u64 {
        let address = get!(cuMemAlloc_v2(size_of_val(values)));
        call!(cuMemcpyHtoD_v2(address, values.as_ptr(), size_of_val(values)));
        address
    }

    pub fn zeros(&self, bytes: usize) -> u64 {
        self.upload(&vec![0u8; bytes])
    }

    pub fn read<T: Pod>(&self, address: u64, count: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); count];
        call!(cuMemcpyDtoH_v2(values.as_mut_ptr(), address, size_of::<T>() * count));
        values
    }

    /// A parameter of fewer than eight bytes is the low part of its word.
    pub fn try_launch(&self, name: &CStr, shape: Shape, parameters: &[u64]) -> i32 {
        let kernel = get!(cuModuleGetFunction(self.module, name.as_ptr()));
        let list: Vec<&u64> = parameters.iter().collect();
        let Shape { grid: [x, y, z], block: [w, h, d], shared } = shape;
        attempt!(cuLaunchKernel(kernel, x, y, z, w, h, d, shared, 0, list.as_ptr(), 0))
    }

    #[track_caller]
    pub fn launch(&self, name: &CStr, shape: Shape, parameters: &[u64]) {
        check(self.try_launch(name, shape, parameters));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        attempt!(cuCtxDestroy_v2(self.context));
    }
}

/// Gives `None` in a copy of this process in which `child` has run, and else what that printed.
pub fn printed_by(test: &str, child: impl FnOnce()) -> Option<String> {
    const MARK: &str = "ZLUDA_RT_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        child();
        return None;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--exact", test]).env(MARK, "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
    Some(text)
}
