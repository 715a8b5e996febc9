//! The functions by which NVIDIA's own runtime reaches the driver's undocumented interface.

use std::ffi::{CStr, c_void};
use std::io::Write;
use std::sync::Once;

use super::*;

/// The first table that the runtime asks for. NVRTC asks for another, and does without it.
const RUNTIME_TABLE: [u8; 16] = 0x6BD5_FB6C_5BF4_E74A_8987_D939_12FD_9DF9_u128.to_be_bytes();

/// A later one begins by looking up the function that looks up functions.
const FIRST_LOOKUP: &CStr = c"cuGetProcAddress";

const ADVICE: &str = "NVIDIA's own CUDA runtime cannot start on our libcuda. It is linked \
    statically, or is not of version 9 to 12. If the application fails, link it with \
    `nvcc -cudart shared`";

/// The runtime would blame the driver's version, so under `zluda-rt run` the user is told.
fn refuse(is_runtime: bool) -> Result {
    static SAID: Once = Once::new();
    if is_runtime && std::env::var_os("ZLUDA_RT_CUDA").is_some() {
        SAID.call_once(|| drop(writeln!(std::io::stderr(), "zluda-rt: {ADVICE}")));
    }
    Err(Error::new(Code::NotSupported, "zluda_rt lacks the driver's private interface"))
}

functions! {
    FUNCTIONS in Driver:
    cuGetExportTable(_table: *mut c_void, id: Option<&[u8; 16]>) => |_| refuse(id == Some(&RUNTIME_TABLE));
    cuGetProcAddress(name: Text) => |_| refuse(name.get()? == FIRST_LOOKUP);
    cuGetProcAddress_v2(name: Text) => |_| refuse(name.get()? == FIRST_LOOKUP);
}
