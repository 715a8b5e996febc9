//! The largest input that is accepted. Below these limits, cost is linear in the text.

/// Bytes of PTX in one module, all of its inputs together.
pub const SOURCE_SIZE: usize = 256 << 20;
/// Bytes of all globals of a module together, and of any one declaration.
pub const DATA_SIZE: u32 = 1 << 30;
/// Bytes of `.local` and `.param` memory in one function.
pub const LOCAL_SIZE: u32 = 16 << 20;
/// Bytes of a function's frame: the local memory that remains after optimising, and its own state.
pub const FRAME_SIZE: u32 = 512 << 10;
/// Bytes of one parameter or result; CUDA allows as many for all parameters of a kernel.
pub const PARAMETER_SIZE: u32 = 32 << 10;
/// Bytes of all attributes that one program uses. Each reported hit copies them.
pub const ATTRIBUTE_SIZE: u32 = 4 << 10;
/// Bytes of a payload, or of any other variable with a built-in semantic.
pub const SEMANTIC_SIZE: u32 = 512 << 10;
/// Words passed to and from all functions and calls of a module.
pub const PASSED_WORDS: usize = 4 << 20;
/// Registers in one declaration such as `%r<100>`.
pub const REGISTERS: u32 = 1 << 24;
/// Braces that are open at once, and dimensions of an array.
pub const NESTING: usize = 64;
pub const ALIGNMENT: u32 = 1 << 16;
