//! `liboptixu`: the five functions of `optixu.h` that are not inline.

use std::ffi::{c_char, c_uint};
use std::mem::MaybeUninit;

use zluda_rt_core::format::Format;

/// `RTresult`.
#[derive(Debug, PartialEq)]
#[repr(u32)]
pub enum Code {
    Success = 0,
    InvalidValue = 0x501,
    NotSupported = 0xA00,
}

type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// The enumerator of `RTobjecttype`, without its prefix.
fn type_name(object_type: u32) -> Option<String> {
    const FROM_0X200: [&str; 9] = [
        "UNKNOWN",
        "GROUP",
        "GEOMETRY_GROUP",
        "TRANSFORM",
        "SELECTOR",
        "GEOMETRY_INSTANCE",
        "BUFFER",
        "TEXTURE_SAMPLER",
        "OBJECT",
    ];
    let nth = |names: &[&str], first: u32| names[(object_type - first) as usize].to_owned();
    let vector = |scalars: &[&str], first: u32| {
        let index = (object_type - first) as usize;
        [scalars[index / 4], ["", "2", "3", "4"][index % 4]].concat()
    };
    Some(match object_type {
        0x200..=0x208 => nth(&FROM_0X200, 0x200),
        0x209..=0x211 => {
            let index = object_type - 0x209;
            format!("MATRIX_FLOAT{}x{}", 2 + index / 3, 2 + index % 3)
        }
        0x212..=0x21D => vector(&["FLOAT", "INT", "UNSIGNED_INT"], 0x212),
        0x21E..=0x221 => nth(&["USER", "PROGRAM", "COMMANDLIST", "POSTPROCESSINGSTAGE"], 0x21E),
        0x222..=0x229 => vector(&["LONG_LONG", "UNSIGNED_LONG_LONG"], 0x222),
        _ => return None,
    })
}

/// # Safety
/// `buffer` is null or has room for `size` bytes.
#[unsafe(export_name = "rtuNameForType")]
pub unsafe extern "C" fn name_for_type(object_type: u32, buffer: *mut u8, size: usize) -> Code {
    match type_name(object_type).map(|name| format!("RT_OBJECTTYPE_{name}\0")) {
        Some(name) if !buffer.is_null() && name.len() <= size => {
            // SAFETY: the caller's promise, and the name fits.
            unsafe { buffer.copy_from_nonoverlapping(name.as_ptr(), name.len()) };
            Code::Success
        }
        _ => Code::InvalidValue,
    }
}

#[unsafe(export_name = "rtuGetSizeForRTformat")]
pub extern "C" fn size_for_format(format: u32, size: Out<usize>) -> Code {
    let Some((format, size)) = Format::from_raw(format).zip(size) else {
        return Code::InvalidValue;
    };
    size.write(format.size().unwrap_or(0) as usize);
    Code::Success
}

/// Compiling CUDA takes NVIDIA's compiler. The sizes are cleared for a caller that goes on to
/// allocate them.
macro_rules! refuse_to_compile {
    ($name:ident = $symbol:literal) => {
        #[unsafe(export_name = $symbol)]
        pub extern "C" fn $name(
            _source: *const c_char,
            _arguments: *const *const c_char,
            _argument_count: c_uint,
            result_size: Out<usize>,
            error_size: Out<usize>,
        ) -> Code {
            for size in [result_size, error_size].into_iter().flatten() {
                size.write(0);
            }
            Code::NotSupported
        }
    };
}

refuse_to_compile!(compile_string = "rtuCUDACompileString");
refuse_to_compile!(compile_file = "rtuCUDACompileFile");

#[unsafe(export_name = "rtuCUDAGetCompileResult")]
pub extern "C" fn compile_result(_result: *mut c_char, _error: *mut c_char) -> Code {
    Code::NotSupported
}
