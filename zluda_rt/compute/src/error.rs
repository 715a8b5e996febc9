//! Error codes, which both interfaces have numbered alike since CUDA 10.1.

use std::ffi::CStr;
use std::fmt::Display;

use zluda_rt_core::device::DeviceError;

pub type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($code:ident = $number:literal $driver:literal $runtime:literal $text:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
        #[repr(i32)]
        pub enum Code { $($code = $number,)* }

        impl Code {
            /// In the driver's interface, and in the runtime's.
            pub fn names(self) -> [&'static CStr; 2] {
                match self { $(Code::$code => [$driver, $runtime],)* }
            }

            pub fn text(self) -> &'static CStr {
                match self { $(Code::$code => $text,)* }
            }
        }
    };
}

codes! {
    Success = 0 c"CUDA_SUCCESS" c"cudaSuccess" c"no error";
    InvalidValue = 1 c"CUDA_ERROR_INVALID_VALUE" c"cudaErrorInvalidValue" c"invalid argument";
    OutOfMemory = 2 c"CUDA_ERROR_OUT_OF_MEMORY" c"cudaErrorMemoryAllocation" c"out of memory";
    NotInitialized = 3 c"CUDA_ERROR_NOT_INITIALIZED" c"cudaErrorInitializationError"
        c"not initialised";
    Configuration = 9 c"CUDA_ERROR_INVALID_VALUE" c"cudaErrorInvalidConfiguration"
        c"invalid launch configuration";
    InvalidSymbol = 13 c"CUDA_ERROR_NOT_FOUND" c"cudaErrorInvalidSymbol" c"invalid symbol";
    InvalidFunction = 98 c"CUDA_ERROR_NOT_FOUND" c"cudaErrorInvalidDeviceFunction"
        c"invalid kernel";
    NoDevice = 100 c"CUDA_ERROR_NO_DEVICE" c"cudaErrorNoDevice" c"no device";
    InvalidDevice = 101 c"CUDA_ERROR_INVALID_DEVICE" c"cudaErrorInvalidDevice" c"invalid device";
    InvalidImage = 200 c"CUDA_ERROR_INVALID_IMAGE" c"cudaErrorInvalidKernelImage"
        c"invalid kernel image";
    InvalidContext = 201 c"CUDA_ERROR_INVALID_CONTEXT" c"cudaErrorDeviceUninitialized"
        c"invalid context";
    NoPtx = 209 c"CUDA_ERROR_NO_BINARY_FOR_GPU" c"cudaErrorNoKernelImageForDevice"
        c"no kernel image for this device";
    InvalidPtx = 218 c"CUDA_ERROR_INVALID_PTX" c"cudaErrorInvalidPtx" c"invalid PTX";
    FileNotFound = 301 c"CUDA_ERROR_FILE_NOT_FOUND" c"cudaErrorFileNotFound" c"file not found";
    InvalidHandle = 400 c"CUDA_ERROR_INVALID_HANDLE" c"cudaErrorInvalidResourceHandle"
        c"invalid handle";
    NotFound = 500 c"CUDA_ERROR_NOT_FOUND" c"cudaErrorSymbolNotFound" c"symbol not found";
    NotReady = 600 c"CUDA_ERROR_NOT_READY" c"cudaErrorNotReady" c"not ready";
    IllegalAddress = 700 c"CUDA_ERROR_ILLEGAL_ADDRESS" c"cudaErrorIllegalAddress"
        c"illegal memory access";
    OutOfResources = 701 c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES" c"cudaErrorLaunchOutOfResources"
        c"too many resources requested for the launch";
    Assertion = 710 c"CUDA_ERROR_ASSERT" c"cudaErrorAssert" c"an assertion failed";
    LaunchFailed = 719 c"CUDA_ERROR_LAUNCH_FAILED" c"cudaErrorLaunchFailure" c"the launch failed";
    NotSupported = 801 c"CUDA_ERROR_NOT_SUPPORTED" c"cudaErrorNotSupported" c"not supported";
    Unknown = 999 c"CUDA_ERROR_UNKNOWN" c"cudaErrorUnknown" c"unknown error";
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub cause: String,
}

impl Error {
    pub fn new(code: Code, cause: impl Display) -> Self {
        Error { code, cause: cause.to_string() }
    }

    pub fn invalid(cause: impl Display) -> Self {
        Error::new(Code::InvalidValue, cause)
    }

    pub fn null() -> Self {
        Error::invalid("a pointer is null")
    }
}

impl From<ptx::Error> for Error {
    fn from(error: ptx::Error) -> Self {
        let is_missing = matches!(error, ptx::Error::NoSuchProgram(_));
        Error::new(if is_missing { Code::NotFound } else { Code::InvalidPtx }, error)
    }
}

impl From<fat_binary::Error> for Error {
    fn from(error: fat_binary::Error) -> Self {
        match error {
            fat_binary::Error::Null => Error::null(),
            fat_binary::Error::NoPtx => Error::new(Code::NoPtx, error),
            fat_binary::Error::Damaged(_) => Error::new(Code::InvalidImage, error),
            fat_binary::Error::TooLarge { .. } => Error::new(Code::InvalidPtx, error),
        }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Program(error) => error.into(),
            DeviceError::OutOfMemory { .. } => Error::new(Code::OutOfMemory, error),
            DeviceError::Unavailable(_) => Error::new(Code::NoDevice, error),
            _ => Error::new(Code::Unknown, error),
        }
    }
}
