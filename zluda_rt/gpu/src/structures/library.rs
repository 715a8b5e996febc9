//! BLAS builds with libhiprt, for `ZLUDA_RT_GPU_BUILDER=hiprt`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiprt_sys::{
    BuildOptions, Context, ContextCreationInput, GeometryBuildInput, Status, build_flag,
    build_operation,
};
use parking_lot::Mutex;
use zluda_rt_core::device::DeviceError;

use super::MemoryPool;
use crate::{Result, system};

/// A split would report a primitive twice. In a pair, 2.5 skips the second triangle when the filter
/// rejects the first.
const OPTIONS: BuildOptions = BuildOptions {
    flags: build_flag::BALANCED | build_flag::NO_SPATIAL_SPLITS | build_flag::NO_TRIANGLE_PAIRS,
    batch_max_primitives: 0,
};

/// One per process, since each context of libhiprt compiles the builders again.
pub struct Library {
    functions: hiprt_sys::Library,
    context: Mutex<usize>,
    working_directory: PathBuf,
}

pub struct Geometry {
    library: Arc<Library>,
    pub handle: u64,
}

/// libhiprt writes to `./cache`, and without `HIPRT_PATH` reads its kernels' source from `..`.
/// Setting a variable is not safe in the application's process, so this creates a directory whose
/// parent has links into `installation`.
fn create_working_directory(installation: &Path) -> io::Result<PathBuf> {
    let name = blake3::hash(installation.as_os_str().as_encoded_bytes());
    let parent = system::resolve_cache_path(&format!("hiprt-work/{:.16}", name.to_hex()));
    let parent = parent.ok_or(io::ErrorKind::NotFound)?;
    std::fs::create_dir_all(parent.join("work"))?;
    for name in ["hiprt", "contrib"] {
        let sources = [installation.join("include").join(name), installation.join(name)];
        if let Some(source) = sources.iter().find(|source| source.is_dir()) {
            system::create_link(source, &parent.join(name))?;
        }
    }
    Ok(parent.join("work"))
}

impl Library {
    /// # Safety
    /// `input` has a live context, and the libraries that libhiprt opens for it exist.
    pub unsafe fn open(
        functions: hiprt_sys::Library,
        installation: &Path,
        input: ContextCreationInput,
    ) -> Result<Self, String> {
        let working_directory = create_working_directory(installation)
            .map_err(|error| format!("cannot create its working directory: {error}"))?;
        let library = Library { functions, context: Mutex::new(0), working_directory };
        let hiprt_sys::Library { create_context, set_cache_folder, version, .. } =
            library.functions;
        let (context, device, device_type) =
            (input.context as usize, input.device, input.device_type);
        let mut created = 0;
        // SAFETY: the caller's promise; the directory is set only in a context that was created.
        let outcome = library.call("create a context", |_| unsafe {
            let input = ContextCreationInput { context: context as *mut _, device, device_type };
            let mut context = std::ptr::null_mut();
            let status = create_context(version.number(), &input, &mut context);
            if status == 0 {
                set_cache_folder(context, c".".as_ptr());
                created = context as usize;
            }
            status
        });
        outcome.map_err(|error| error.to_string())?;
        system::register_exit_handler();
        *library.context.lock() = created;
        Ok(library)
    }

    /// Each call has a thread of its own, because libhiprt leaves its GPU context current.
    fn call(&self, action: &str, call: impl FnOnce(Context) -> Status + Send) -> Result<()> {
        let failure =
            |cause| Err(DeviceError::Failed(format!("libhiprt cannot {action}: {cause}")));
        if system::is_exiting() {
            return failure("the process is exiting".into());
        }
        let guard = self.context.lock();
        let context = *guard;
        match system::run_in_directory(&self.working_directory, || call(context as Context))? {
            0 => Ok(()),
            status => failure(format!("error {status}")),
        }
    }

    /// # Safety
    /// The input names valid arrays on the device, which are not empty.
    pub unsafe fn build_geometry(
        self: &Arc<Self>,
        input: &GeometryBuildInput,
        memory: &MemoryPool,
    ) -> Result<Geometry> {
        let hiprt_sys::Library { get_temporary_size, create_geometry, build_geometry, .. } =
            self.functions;
        let (mut size, mut handle) = (0, 0);
        // SAFETY: the caller's promise, and all three calls get the same input and options.
        unsafe {
            self.call("size a build", |context| {
                get_temporary_size(context, input, OPTIONS, &mut size)
            })?;
            let scratch = memory.create_block(size)?;
            self.call("allocate", |context| create_geometry(context, input, OPTIONS, &mut handle))?;
            let (geometry, scratch) =
                (Geometry { library: self.clone(), handle }, scratch.address());
            // On the default stream, which later copies, frees and kernels wait for.
            self.call("build", |context| {
                let (operation, stream) = (build_operation::BUILD, std::ptr::null_mut());
                build_geometry(context, operation, input, OPTIONS, scratch, stream, handle)
            })?;
            Ok(geometry)
        }
    }
}

impl Drop for Geometry {
    fn drop(&mut self) {
        let (destroy, handle) = (self.library.functions.destroy_geometry, self.handle);
        // SAFETY: the handle is ours.
        if let Err(error) = self.library.call("free", |context| unsafe { destroy(context, handle) })
        {
            tracing::warn!(%error);
        }
    }
}
