//! The PTX of the suite's programs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

use super::{Options, nvrtc};

pub const UNOPTIMISED: Options = Options { optimisation_level: 0, fast_math: false };
pub const FAST_MATH: Options = Options { optimisation_level: 3, fast_math: true };

/// The PTX of `programs/TOPIC.cu`.
pub fn ptx(topic: &'static str) -> &'static str {
    ptx_with(topic, Options::default())
}

/// Compiles a topic once for each set of options, without holding up the other topics.
pub fn ptx_with(topic: &'static str, options: Options) -> &'static str {
    type Modules = HashMap<(&'static str, Options), &'static OnceLock<String>>;
    static MODULES: LazyLock<Mutex<Modules>> = LazyLock::new(Mutex::default);
    let module =
        *MODULES.lock().entry((topic, options)).or_insert_with(|| Box::leak(Box::default()));
    module.get_or_init(|| cuda_compile::kept(topic, options, || compile(topic, options)).unwrap())
}

fn compile(topic: &str, options: Options) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{topic}.cu"));
    match std::env::var_os("ZLUDA_RT_TEST_NVRTC") {
        Some(nvrtc) => nvrtc::compile(&nvrtc, &file, options),
        None => cuda_compile::compile(&file, options).unwrap_or_else(|error| panic!("{error}")),
    }
}

/// A module whose program `start` runs `body` with `%out` pointing at the words of `output`.
pub fn handwritten(declarations: &str, body: &str) -> String {
    format!(
        ".version 6.4
.target sm_50
.address_size 64
.global .align 1 .b8 output[1];
{declarations}
.visible .entry _Z5startv()
{{
    .reg .b32 %r<16>;
    .reg .f32 %f<16>;
    .reg .b64 %rd<8>, %out;
    mov.u64 %rd0, output;
    cvta.global.u64 %rd0, %rd0;
    mov.u32 %r0, 1;
    mov.u32 %r1, 4;
    mov.u64 %rd1, 0;
    call (%out), _rt_buffer_get_64, (%rd0, %r0, %r1, %rd1, %rd1, %rd1, %rd1);
{body}
    ret;
}}
"
    )
}

/// A module whose program `start` stores `value` in the first word of `output`.
pub fn storing(value: i32) -> String {
    handwritten("", &format!("mov.u32 %r2, {value};\nst.u32 [%out], %r2;"))
}

/// The declarations of a plain variable in handwritten PTX.
pub fn declare_variable(name: &str, type_name: &str, size: u32) -> String {
    declare_semantic(name, type_name, size, "")
}

pub fn declare_semantic(name: &str, type_name: &str, size: u32, semantic: &str) -> String {
    let metadata = |namespace: &str, bytes: &[u8]| {
        let symbol = format!("_ZN{}{namespace}{}{name}E", namespace.len(), name.len());
        let list: Vec<_> = bytes.iter().map(u8::to_string).collect();
        format!(".global .align 4 .b8 {symbol}[{}] = {{{}}};\n", bytes.len(), list.join(", "))
    };
    let text = |text: &str| [text.as_bytes(), &[0]].concat();
    [
        format!(".global .align 16 .b8 {name}[{size}];\n"),
        metadata("rti_internal_typeinfo", [*b"Ray\0", size.to_le_bytes()].as_flattened()),
        metadata("rti_internal_typename", &text(type_name)),
        metadata("rti_internal_typeenum", &4919u32.to_le_bytes()),
        metadata("rti_internal_semantic", &text(semantic)),
        metadata("rti_internal_annotation", &text("")),
    ]
    .concat()
}
