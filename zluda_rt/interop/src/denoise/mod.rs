//! Denoising with Open Image Denoise 2, on the processor.

mod repair;

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use crate::platform::{DENOISER, Library};

const SETTING: &str = "ZLUDA_RT_OIDN";

const DEVICE_CPU: i32 = 1;
const ERROR_NONE: i32 = 0;
const ERROR_OUT_OF_MEMORY: i32 = 4;
const FORMAT_FLOAT: i32 = 1;
const FORMAT_FLOAT3: i32 = 3;

/// Red, green, blue and alpha as floats, at any alignment.
pub type Pixel = [u8; 16];
const ALPHA_OFFSET: usize = 12;

type Handle = *mut c_void;
type Name = *const c_char;

crate::functions! {
    new_device = oidnNewDevice(i32) -> Handle;
    set_device_bool = oidnSetDeviceBool(Handle, Name, bool);
    set_device_int = oidnSetDeviceInt(Handle, Name, i32);
    commit_device = oidnCommitDevice(Handle);
    take_error = oidnGetDeviceError(Handle, *mut Name) -> i32;
    release_device = oidnReleaseDevice(Handle);
    new_filter = oidnNewFilter(Handle, Name) -> Handle;
    set_image = oidnSetSharedFilterImage(Handle, Name, *mut u8, i32, usize, usize, usize, usize, usize);
    unset_image = oidnUnsetFilterImage(Handle, Name);
    set_bool = oidnSetFilterBool(Handle, Name, bool);
    set_int = oidnSetFilterInt(Handle, Name, i32);
    commit_filter = oidnCommitFilter(Handle);
    execute_filter = oidnExecuteFilter(Handle);
    release_filter = oidnReleaseFilter(Handle);
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the denoiser needs Open Image Denoise 2: {0}. Run `zluda-rt setup denoiser`, or \
         set {SETTING} to the path of its {DENOISER}"
    )]
    NotLoaded(String),
    #[error("the denoiser has run out of memory; a lower `maxmem` makes it work in smaller tiles")]
    OutOfMemory,
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}

/// The library that the setting names, or else one in our cache folder, or else the system's.
fn places() -> Vec<PathBuf> {
    if let Some(path) = std::env::var_os(SETTING).filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let cached = zluda_rt_os::cache_folder().map(|cache| cache.join("oidn/lib").join(DENOISER));
    cached.into_iter().chain([DENOISER.into()]).collect()
}

fn library() -> Result<&'static Functions, Error> {
    static LOADED: OnceLock<Functions> = OnceLock::new();
    if let Some(functions) = LOADED.get() {
        return Ok(functions);
    }
    let mut failures = Vec::new();
    for path in places() {
        // SAFETY: the user has installed this as Open Image Denoise, whose functions these are.
        let loaded = unsafe {
            Library::open(&path).map_err(|error| error.to_string()).and_then(|library| {
                Functions::load(|name| library.function(name))
                    .map_err(|name| format!("{} lacks {name}", path.display()))
            })
        };
        match loaded {
            Ok(functions) => {
                tracing::info!("denoising with {}", path.display());
                return Ok(LOADED.get_or_init(|| functions));
            }
            Err(failure) => failures.push(failure),
        }
    }
    Err(Error::NotLoaded(failures.join("; ")))
}

/// What to denoise. All images have `width` pixels in a row, and equally many rows.
pub struct Job<'a> {
    pub width: usize,
    pub colour: &'a [Pixel],
    pub albedo: Option<&'a [Pixel]>,
    /// Only together with the albedo.
    pub normal: Option<&'a [Pixel]>,
    /// Otherwise colours are from 0 to 1, and encoded for a display.
    pub is_hdr: bool,
    pub includes_alpha: bool,
    /// In bytes. A small one makes the work go tile by tile.
    pub memory_limit: Option<u64>,
}

/// Keeps its networks and their memory from one image to the next.
pub struct Denoiser {
    oidn: &'static Functions,
    thread_count: Option<usize>,
    device: Handle,
    colour_filter: Handle,
    alpha_filter: Handle,
}

// SAFETY: the library's objects belong to no thread.
unsafe impl Send for Denoiser {}

impl Denoiser {
    pub fn new(thread_count: Option<usize>) -> Result<Self, Error> {
        let oidn = library()?;
        // SAFETY: takes no pointer.
        let device = unsafe { (oidn.new_device)(DEVICE_CPU) };
        let (colour_filter, alpha_filter) = (null_mut(), null_mut());
        let mut denoiser = Denoiser { oidn, thread_count, device, colour_filter, alpha_filter };
        let not_loaded = |error: Error| Error::NotLoaded(error.to_string());
        denoiser.check().map_err(not_loaded)?;
        let count = thread_count.map_or(0, |count| count.min(i32::MAX as usize) as i32);
        // SAFETY: the device exists, since making it reported no error.
        unsafe {
            // The calling thread takes part in the work, and is not ours to pin.
            (oidn.set_device_bool)(device, c"setAffinity".as_ptr(), false);
            (oidn.set_device_int)(device, c"numThreads".as_ptr(), count);
            (oidn.commit_device)(device);
            denoiser.colour_filter = (oidn.new_filter)(device, c"RT".as_ptr());
            denoiser.alpha_filter = (oidn.new_filter)(device, c"RT".as_ptr());
        }
        denoiser.check().map_err(not_loaded).map(|()| denoiser)
    }

    pub fn thread_count(&self) -> Option<usize> {
        self.thread_count
    }

    /// Writes the denoised channels of `output`, and leaves any other alone.
    pub fn run(&mut self, job: &Job, output: &mut [Pixel]) -> Result<(), Error> {
        let inputs = [Some(job.colour), job.albedo, job.normal];
        assert!(inputs.iter().flatten().all(|image| image.len() == output.len()));
        if output.is_empty() {
            return Ok(());
        }
        let repair = |image| repair::replace_invalid_values(image, job.width);
        let colour = &*repair(job.colour)?;
        let (albedo, normal) =
            (job.albedo.map(repair).transpose()?, job.normal.map(repair).transpose()?);
        let job = &Job { colour, albedo: albedo.as_deref(), normal: normal.as_deref(), ..*job };
        self.filter(self.colour_filter, job, (FORMAT_FLOAT3, 0), output)?;
        if job.includes_alpha {
            let alpha = Job { albedo: None, normal: None, is_hdr: false, ..*job };
            self.filter(self.alpha_filter, &alpha, (FORMAT_FLOAT, ALPHA_OFFSET), output)?;
        }
        Ok(())
    }

    /// Filters the channels of that format at that offset in each pixel.
    fn filter(
        &self,
        filter: Handle,
        job: &Job,
        (format, offset): (i32, usize),
        output: &mut [Pixel],
    ) -> Result<(), Error> {
        let (oidn, width, height) = (self.oidn, job.width, output.len() / job.width);
        let start = |image: &[Pixel]| image.as_ptr().cast_mut();
        let images = [
            (c"color", Some(start(job.colour))),
            (c"albedo", job.albedo.map(start)),
            (c"normal", job.normal.map(start)),
            (c"output", Some(output.as_mut_ptr())),
        ];
        let megabytes =
            job.memory_limit.map_or(-1, |bytes| (bytes >> 20).clamp(1, i32::MAX as u64) as i32);
        // SAFETY: each image has `width` x `height` pixels, only the output is written, and the
        // filter touches none of them after it has run.
        unsafe {
            for (name, start) in images {
                let (name, step) = (name.as_ptr(), size_of::<Pixel>());
                match start.map(<*mut Pixel>::cast) {
                    Some(start) => (oidn.set_image)(
                        filter, name, start, format, width, height, offset, step, 0,
                    ),
                    None => (oidn.unset_image)(filter, name),
                }
            }
            (oidn.set_bool)(filter, c"hdr".as_ptr(), job.is_hdr);
            (oidn.set_bool)(filter, c"srgb".as_ptr(), !job.is_hdr);
            (oidn.set_int)(filter, c"maxMemoryMB".as_ptr(), megabytes);
            (oidn.commit_filter)(filter);
            self.check()?;
            (oidn.execute_filter)(filter);
        }
        self.check()
    }

    /// Gives the first error of this thread's calls since the last check.
    fn check(&self) -> Result<(), Error> {
        let mut message = null();
        // SAFETY: a null device stands for the calls that make devices.
        match unsafe { (self.oidn.take_error)(self.device, &mut message) } {
            ERROR_NONE => Ok(()),
            ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory),
            code if message.is_null() => Err(Error::Failed(format!("error {code}"))),
            // SAFETY: the message lasts until the next call.
            _ => Err(Error::Failed(unsafe { CStr::from_ptr(message) }.to_string_lossy().into())),
        }
    }
}

impl Drop for Denoiser {
    fn drop(&mut self) {
        let objects = [
            (self.oidn.release_filter, self.colour_filter),
            (self.oidn.release_filter, self.alpha_filter),
            (self.oidn.release_device, self.device),
        ];
        for (release, object) in objects.into_iter().filter(|(_, object)| !object.is_null()) {
            // SAFETY: each object is ours, and is released once.
            unsafe { release(object) };
        }
    }
}
