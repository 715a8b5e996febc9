//! The processor as a GPU, for tests. clang compiles the megakernel, and a block runs on one core.
//!
//! Its memory is apart from the application's, so a copy that is missed shows as it would on a GPU.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use hiprt_sys::{ContextCreationInput, device_type};
use parking_lot::Mutex;
use ptx::hip::Programs;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::compute::Allocation;
use zluda_rt_core::device::{DeviceError, DeviceInfo, Heap, Settings};
use zluda_rt_core::memory::Memory;
use zluda_rt_runtime::flush_denormals;

use super::{Adapter, Backend, Extent, Module};
use crate::memory::Block;
use crate::structures::Library;
use crate::{Compiler, Hiprt, Result, system};

/// Lists architectures, for each of which every megakernel is compiled as well.
const TARGETS_SETTING: &str = "ZLUDA_RT_GPU_TARGETS";
const FRAME: &str = "#include \"kernel.h\"\n";
/// A misaligned access stops the process, since it would end the kernel on NVIDIA's GPUs.
const OPTIONS: &str = "-fPIC -ffp-contract=off -fno-math-errno -fno-exceptions -w -I. \
    -fsanitize=alignment -fsanitize-trap=alignment";

pub struct Host {
    hiprt: Hiprt,
    clang: std::ffi::OsString,
    clang_version: String,
    others: Vec<Compiler>,
    /// The object of the kernel's frame, which is the same for all programs.
    frame: Mutex<Option<Vec<u8>>>,
    blocks: Mutex<FxHashMap<u64, Memory>>,
    library: OnceLock<Result<Arc<Library>, String>>,
}

fn failure(error: impl std::fmt::Display) -> DeviceError {
    DeviceError::Failed(format!("cannot compile for the host: {error}"))
}

/// For objects that take seconds and do not depend on programs, whatever cache a test has chosen.
fn open_tool_cache() -> Cache {
    Cache::open(&Settings {
        cache: system::resolve_cache_path("hiprt-host"),
        ..Settings::default()
    })
}

impl Host {
    pub fn open() -> Result<Self> {
        let hiprt = Hiprt::find()?;
        let clang = std::env::var_os("CLANG").unwrap_or("clang-22".into());
        let version = Command::new(&clang).arg("--version").output().map_err(|error| {
            let remedy = "install clang 22, or set CLANG";
            DeviceError::Unavailable(format!("{clang:?} does not run ({error}); {remedy}"))
        })?;
        let targets = std::env::var(TARGETS_SETTING).unwrap_or_default();
        let others = targets
            .split_terminator(',')
            .map(|target| Compiler::new(target.trim().parse().map_err(DeviceError::Unavailable)?));
        let host = Host {
            hiprt,
            clang,
            clang_version: String::from_utf8_lossy(&version.stdout).into_owned(),
            others: others.collect::<Result<_>>()?,
            frame: Mutex::default(),
            blocks: Mutex::default(),
            library: OnceLock::new(),
        };
        let cache = &open_tool_cache();
        let compile = |source: &str| host.compile(source, "-c", false, &[], cache).map(drop);
        host.hiprt.check_node_layout(compile)?;
        Ok(host)
    }

    /// Gives the output of clang, run on `source` in a folder that also has `frame.o`.
    fn compile(
        &self,
        source: &str,
        own: &str,
        flushes: bool,
        frame: &[u8],
        cache: &Cache,
    ) -> Result<Vec<u8>> {
        let mut options = self.hiprt.options(flushes);
        options
            .extend([OPTIONS, own].iter().flat_map(|it| it.split_whitespace()).map(String::from));
        options.extend(is_x86_feature_detected!("fma").then(|| "-mfma".into()));
        let compile = || {
            let _span = tracing::info_span!("compile").entered();
            let folder = tempfile::tempdir()?;
            let path = |name: &str| folder.path().join(name);
            fs::create_dir_all(path("hiprt/impl"))?;
            self.hiprt.headers.iter().try_for_each(|(name, text)| fs::write(path(name), text))?;
            fs::write(path("frame.o"), frame)?;
            fs::write(path("source.cpp"), source)?;
            let mut clang = Command::new(&self.clang);
            clang.current_dir(&folder).args(["source.cpp", "-o", "output"]).args(&options);
            let output = clang.output()?;
            if !output.status.success() {
                return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
            }
            fs::read(path("output"))
        };
        let key = self.hiprt.cache_key(&self.clang_version, &options, source);
        cache.get_or_insert(key, compile).map_err(failure)
    }

    fn frame(&self) -> Result<Vec<u8>> {
        let cache = &open_tool_cache();
        let mut frame = self.frame.lock();
        let object =
            frame.take().map_or_else(|| self.compile(FRAME, "-c -O2", false, &[], cache), Ok)?;
        Ok(frame.insert(object).clone())
    }

    fn open_library(&self) -> Result<Library, String> {
        let library = self.hiprt.load_library()?;
        if !system::has_symbol(&library.file, "hiprtStandsInOnHost") {
            return Err("it builds with kernels that need a GPU".into());
        }
        let context = std::ptr::null_mut();
        let input = ContextCreationInput { context, device: 0, device_type: device_type::AMD };
        // SAFETY: a stand-in needs no context.
        unsafe { Library::open(library, &self.hiprt.directory, input) }
    }
}

impl Heap for Host {
    fn allocate(&self, bytes: usize, purpose: &'static str) -> Result<u64> {
        let memory = Memory::zeroed(bytes);
        let memory =
            memory.map_err(|_| DeviceError::OutOfMemory { bytes: bytes as u64, purpose })?;
        let address = memory.address();
        self.blocks.lock().insert(address, memory);
        Ok(address)
    }

    unsafe fn free(&self, address: u64) {
        self.blocks.lock().remove(&address).expect("a block is freed once");
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { (address as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { (address as *const u8).copy_to(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }
}

impl Backend for Host {
    fn info(&self) -> Result<DeviceInfo> {
        let processor = zluda_rt_runtime::processor_info();
        Ok(DeviceInfo { name: format!("HIP RT on {}", processor.name), ..processor })
    }

    fn hiprt(&self) -> &Hiprt {
        &self.hiprt
    }

    fn get_adapter(&self) -> Option<&'static Adapter> {
        None
    }

    /// Far below the real rate, so that every test exercises preemption.
    fn get_timer_khz(&self) -> u32 {
        1_000
    }

    fn has_ray_hardware(&self) -> bool {
        false
    }

    fn library(&self) -> Result<Arc<Library>, String> {
        self.library.get_or_init(|| self.open_library().map(Arc::new)).clone()
    }

    fn load(self: Arc<Self>, programs: &Programs, cache: &Cache) -> Result<Box<dyn Module>> {
        for other in &self.others {
            other.build(&self.hiprt, programs)?;
        }
        let Programs { ref text, flushes_denormals, is_kernel, has_tiny_doubles } = *programs;
        let flushes_denormals = flushes_denormals && !has_tiny_doubles;
        let (frame, options) = match is_kernel {
            true => (Vec::new(), "-O1 -shared -Wl,-Bsymbolic -lm -lstdc++"),
            false => (self.frame()?, "-O1 -shared -Wl,-Bsymbolic frame.o -lm"),
        };
        let code = self.compile(text, options, flushes_denormals, &frame, cache)?;
        let file = tempfile::NamedTempFile::new().map_err(failure)?;
        fs::write(&file, code).map_err(failure)?;
        Ok(Box::new(SharedObject::load(file.path(), flushes_denormals).map_err(failure)?))
    }

    /// As on AMD's GPUs with the wider waves, where there is more to go wrong.
    fn wave_size(&self) -> u32 {
        64
    }

    fn shared_size(&self) -> u32 {
        64 << 10
    }

    fn allocate_on_host(self: Arc<Self>, bytes: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::new(self, bytes, "kernels")?))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { (to as *mut u8).copy_from(from as *const u8, size) };
        Ok(())
    }
}

struct SharedObject {
    run_block: unsafe extern "C" fn(u64, u64, u32),
    flushes_denormals: bool,
    _library: libloading::Library,
}

impl SharedObject {
    fn load(path: &Path, flushes_denormals: bool) -> Result<Self, libloading::Error> {
        // SAFETY: the file is our own `kernel.h` or `grid.h`, compiled, which defines this function.
        unsafe {
            let library = libloading::Library::new(path)?;
            let run_block = *library.get(b"zrt_run_block")?;
            Ok(SharedObject { run_block, flushes_denormals, _library: library })
        }
    }
}

impl Module for SharedObject {
    fn resident_blocks(&self) -> u32 {
        rayon::current_num_threads() as u32
    }

    unsafe fn run(&self, job: u64, extent: Extent) -> Result<()> {
        let blocks: usize = extent.blocks.iter().map(|&count| count as usize).product();
        (0..blocks).into_par_iter().with_max_len(1).for_each(|block| {
            flush_denormals(self.flushes_denormals);
            // SAFETY: the caller's promise.
            unsafe { (self.run_block)(job, block as u64, extent.threads) };
            flush_denormals(false);
        });
        Ok(())
    }
}
