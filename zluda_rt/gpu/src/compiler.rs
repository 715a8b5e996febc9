//! hiprtc and NVRTC, which have the same functions under two prefixes. Neither needs a GPU.

use std::ffi::{CStr, CString, c_char, c_void};

use parking_lot::Mutex;
use ptx::hip::Programs;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::device::DeviceError;

use crate::system::{self, LoadedLibrary};
use crate::{Hiprt, Result, Target};

/// A code object or a cubin; or PTX, for a GPU that is newer than its compiler.
pub struct Code {
    pub bytes: Vec<u8>,
    log: String,
}

impl Code {
    /// The vector registers and the bytes of scratch memory of a thread, as the compiler reports.
    pub fn resources(&self) -> Option<[u32; 2]> {
        let words: Vec<&str> = self.log.split_whitespace().collect();
        let beside = |label: &str, distance: isize| {
            let position = words.iter().position(|word| word.trim_end_matches(',') == label)?;
            words.get(position.checked_add_signed(distance)?)?.parse().ok()
        };
        let registers = beside("VGPRs:", 1).or(beside("registers", -1))?;
        Some([registers, beside("ScratchSize", 2).or(beside("stack", -2))?])
    }
}

type Program = *mut c_void;
type Texts = *const *const c_char;

/// Reads the size of a result, then its bytes.
struct Getter(
    unsafe extern "C" fn(Program, &mut usize) -> i32,
    unsafe extern "C" fn(Program, *mut u8) -> i32,
);

/// The last of NVIDIA's architectures in which the threads of a warp move together. Newer GPUs
/// keep to that for its PTX.
const LOCKSTEP: i32 = 61;

/// The option that names an architecture, and the way to read the code for it.
struct Output(String, Getter);

pub struct Compiler {
    target: Target,
    for_megakernels: Output,
    for_kernels: Output,
    description: String,
    create:
        unsafe extern "C" fn(&mut Program, *const c_char, *const c_char, i32, Texts, Texts) -> i32,
    compile: unsafe extern "C" fn(Program, i32, Texts) -> i32,
    destroy: unsafe extern "C" fn(&mut Program) -> i32,
    log: Getter,
}

impl Compiler {
    pub fn new(target: Target) -> Result<Self> {
        Self::find(&target, i32::MAX)
    }

    /// Returns the first installed compiler that supports `target` and whose output a CUDA driver
    /// of `cuda_version` loads. That version is 1000 * major + 10 * minor.
    pub(crate) fn find(target: &Target, cuda_version: i32) -> Result<Self> {
        let search = if let Target::Amd(_) = target { &system::HIPRTC } else { &system::NVRTC };
        search.load_first(|library| Self::load(&library, target, cuda_version))
    }

    fn load(library: &LoadedLibrary, target: &Target, cuda_version: i32) -> Result<Self> {
        let prefix = if let Target::Amd(_) = target { "hiprtc" } else { "nvrtc" };
        let version_symbol = format!("{prefix}Version");
        // SAFETY: the types are those of `hiprtc.h` and `nvrtc.h`.
        unsafe {
            let getter = |name| {
                let size = library.get(&format!("{prefix}Get{name}Size"))?;
                Ok::<_, DeviceError>(Getter(size, library.get(&format!("{prefix}Get{name}"))?))
            };
            let (mut major, mut minor) = (0, 0);
            let get_version: unsafe extern "C" fn(&mut i32, &mut i32) -> i32 =
                library.get(&version_symbol)?;
            get_version(&mut major, &mut minor);
            let outputs = match *target {
                Target::Amd(_) => {
                    check_amd_target(library, target)?;
                    [(); 2].map(|()| (format!("--offload-arch={target}"), "Code"))
                }
                Target::Nvidia(capability) => {
                    select_nvidia_outputs(library, capability, [major, minor], cuda_version)?
                }
            };
            let [for_megakernels, for_kernels] =
                outputs.map(|(option, format)| getter(format).map(|code| Output(option, code)));
            // hiprtc's own number stays the same across releases of ROCm.
            let path = library.get_real_path(&version_symbol);
            Ok(Compiler {
                target: target.clone(),
                for_megakernels: for_megakernels?,
                for_kernels: for_kernels?,
                description: format!("{prefix} {major}.{minor} {path:?}"),
                create: library.get(&format!("{prefix}CreateProgram"))?,
                compile: library.get(&format!("{prefix}CompileProgram"))?,
                destroy: library.get(&format!("{prefix}DestroyProgram"))?,
                log: getter("ProgramLog")?,
            })
        }
    }

    /// Identifies the compiler's version and file.
    pub(crate) fn get_description(&self) -> &str {
        &self.description
    }

    pub fn build(&self, hiprt: &Hiprt, programs: &Programs) -> Result<Code> {
        let Output(architecture, code) = self.output(programs);
        let options = self.options(hiprt, architecture, programs.flushes_denormals);
        self.run(hiprt, &options, &source_of(programs), code)
    }

    pub(crate) fn cached(
        &self,
        hiprt: &Hiprt,
        programs: &Programs,
        cache: &Cache,
    ) -> Result<Vec<u8>> {
        let options = self.options(hiprt, &self.output(programs).0, programs.flushes_denormals);
        let key = hiprt.cache_key(&self.description, &options, &source_of(programs));
        cache.get_or_insert(key, || Ok(self.build(hiprt, programs)?.bytes))
    }

    /// Compiles a source that has no programs.
    pub(crate) fn build_source(&self, hiprt: &Hiprt, source: &str, cache: &Cache) -> Result<()> {
        let Output(architecture, code) = &self.for_megakernels;
        let options = self.options(hiprt, architecture, false);
        let key = hiprt.cache_key(&self.description, &options, source);
        cache.get_or_insert(key, || Ok(self.run(hiprt, &options, source, code)?.bytes)).map(drop)
    }

    fn output(&self, programs: &Programs) -> &Output {
        if programs.is_kernel { &self.for_kernels } else { &self.for_megakernels }
    }

    fn options(&self, hiprt: &Hiprt, architecture: &str, flushes: bool) -> Vec<String> {
        let (own, flush): (&[&str], _) = match self.target {
            // For packed floats LLVM negates only one half of a vector that a select has produced.
            Target::Amd(_) => (
                &[
                    "-O3",
                    "-ffp-contract=off",
                    "-fno-slp-vectorize",
                    "-Rpass-analysis=kernel-resource-usage",
                ],
                "-fgpu-flush-denormals-to-zero",
            ),
            Target::Nvidia(_) => (&["--fmad=false", "--ptxas-options=-v"], "--ftz=true"),
        };
        let own = own.iter().copied().chain(flushes.then_some(flush)).map(String::from);
        own.chain([architecture.into()]).chain(hiprt.options(flushes)).collect()
    }

    fn run(&self, hiprt: &Hiprt, options: &[String], source: &str, code: &Getter) -> Result<Code> {
        let _span = tracing::info_span!("compile", target = %self.target).entered();
        let names = Strings::new(hiprt.headers.iter().map(|(name, _)| name.as_bytes()))?;
        let texts = Strings::new(hiprt.headers.iter().map(|(_, text)| &text[..]))?;
        let options = Strings::new(options.iter().map(String::as_bytes))?;
        let source = Strings::new([source.as_bytes()].into_iter())?;
        // hiprtc keeps its state in globals, and does not promise to guard them.
        static HIPRTC: Mutex<()> = Mutex::new(());
        let _guard = matches!(self.target, Target::Amd(_)).then(|| HIPRTC.lock());
        let mut program = std::ptr::null_mut();
        // SAFETY: the lists have the counts given, and outlive the program.
        let (status, log, bytes) = unsafe {
            let (count, name) = (names.count(), c"megakernel.cu".as_ptr());
            let (texts, names) = (texts.pointers.as_ptr(), names.pointers.as_ptr());
            let status = (self.create)(&mut program, source.pointers[0], name, count, texts, names);
            if status != 0 {
                return Err(DeviceError::Failed(format!(
                    "{} gives error {status}",
                    self.description
                )));
            }
            let status = (self.compile)(program, options.count(), options.pointers.as_ptr());
            let results = (status, self.log.read(program), code.read(program));
            (self.destroy)(&mut program);
            results
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        if status != 0 || bytes.is_empty() {
            let target = &self.target;
            return Err(DeviceError::Failed(format!("cannot compile for {target}: {log}")));
        }
        let code = Code { bytes, log };
        if let Some([registers, scratch]) = code.resources() {
            tracing::info!(registers, scratch, "compiled");
        }
        Ok(code)
    }
}

/// hiprtc crashes on a processor that it does not know, so this asks comgr, its back end, first.
fn check_amd_target(hiprtc: &LoadedLibrary, target: &Target) -> Result<()> {
    const SYMBOL: &str = "hiprtcVersion";
    let is_rocm_6 = (hiprtc.get_real_path(SYMBOL))
        .is_some_and(|path| path.to_string_lossy().contains("libhiprtc.so.6"));
    // ROCm 6.4 changed from version 2 to version 3.
    let versions = if is_rocm_6 { [2, 3] } else { [3, 2] };
    let comgr = (versions.iter())
        .find_map(|version| hiprtc.load_sibling(SYMBOL, &format!("libamd_comgr.so.{version}")))
        .ok_or_else(|| hiprtc.reject("has no libamd_comgr"))?;
    let suffix = format!("--gfx{}", target.get_amd_processor().unwrap_or_default());
    // SAFETY: the types are those of `amd_comgr.h`, and the names are static C strings.
    let is_supported = unsafe {
        let get_count: unsafe extern "C" fn(&mut usize) -> i32 =
            comgr.get("amd_comgr_get_isa_count")?;
        let get_name: unsafe extern "C" fn(usize, &mut *const c_char) -> i32 =
            comgr.get("amd_comgr_get_isa_name")?;
        let (mut count, mut name) = (0, std::ptr::null());
        get_count(&mut count);
        (0..count).any(|index| {
            get_name(index, &mut name) == 0
                && CStr::from_ptr(name).to_bytes().ends_with(suffix.as_bytes())
        })
    };
    is_supported.then_some(()).ok_or_else(|| hiprtc.reject(format_args!("does not know {target}")))
}

/// Returns the architecture option and the output format for megakernels and for CUDA kernels.
fn select_nvidia_outputs(
    nvrtc: &LoadedLibrary,
    capability: i32,
    [major, minor]: [i32; 2],
    cuda_version: i32,
) -> Result<[(String, &'static str); 2]> {
    let too_new = || {
        let driver = format!("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
        nvrtc.reject(format_args!("is version {major}.{minor}, but the driver supports {driver}"))
    };
    // A driver loads machine code from any minor version, and PTX only up to its own.
    if major > cuda_version / 1000 {
        return Err(too_new());
    }
    // SAFETY: the types are those of `nvrtc.h`, and the list has the length that was reported.
    let supported = unsafe {
        let get = |name| nvrtc.get::<unsafe extern "C" fn(*mut i32) -> i32>(name);
        let mut count = 0;
        get("nvrtcGetNumSupportedArchs")?(&raw mut count);
        let mut supported = vec![0; count as usize];
        get("nvrtcGetSupportedArchs")?(supported.as_mut_ptr());
        supported
    };
    let nearest = supported.into_iter().filter(|&other| other <= capability).max();
    let nearest = nearest.ok_or_else(|| nvrtc.reject(format!("does not know sm_{capability}")))?;
    if nearest != capability && 1000 * major + 10 * minor > cuda_version {
        return Err(too_new());
    }
    // NVRTC opens its builtins by file name, which finds them only if they are already loaded or on
    // the dynamic loader's path.
    nvrtc.load_sibling("nvrtcVersion", &format!("libnvrtc-builtins.so.{major}.{minor}"));
    Ok([nearest, nearest.min(LOCKSTEP)].map(|architecture| match architecture == capability {
        true => (format!("-arch=sm_{capability}"), "CUBIN"),
        false => (format!("-arch=compute_{architecture}"), "PTX"),
    }))
}

fn source_of(programs: &Programs) -> String {
    let frame = if programs.is_kernel { "" } else { "#include \"kernel.h\"\n" };
    format!("{frame}{}", programs.text)
}

impl Getter {
    /// # Safety
    /// The program is alive.
    unsafe fn read(&self, program: Program) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: the caller's promise, and the bytes are as many as were asked for.
        unsafe {
            self.0(program, &mut size);
            let mut bytes = vec![0; size];
            if size > 0 && self.1(program, bytes.as_mut_ptr()) == 0 { bytes } else { Vec::new() }
        }
    }
}

struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl Strings {
    fn new<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let owned = texts.map(CString::new).collect::<Result<Vec<_>, _>>();
        let owned =
            owned.map_err(|_| DeviceError::Failed("a header of HIP RT has a NUL".into()))?;
        Ok(Strings { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }

    fn count(&self) -> i32 {
        self.pointers.len() as i32
    }
}
