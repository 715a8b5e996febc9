//! From LLVM's text form to an object file.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::Error;

const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
/// Our own passes have done the rest. `instcombine` would also undo the choice of mask types.
const PASSES: &CStr = c"function(mem2reg,early-cse,instsimplify,jump-threading,\
    correlated-propagation,adce,simplifycfg)";
/// Sinking the shuffles of a row towards their uses keeps more registers alive than it frees, and
/// the order that we emit is as good as the scheduler's. The longer searches of the register
/// allocator take time and find no better code. This copy of LLVM has no other users.
const COMMAND_LINE: [&CStr; 5] = [
    c"zluda_rt",
    c"-disable-machine-sink",
    c"-enable-misched=false",
    c"-grow-region-complexity-budget=200",
    c"-regalloc-eviction-max-interference-cutoff=2",
];

/// Everything besides the text that decides what `compile` gives.
pub fn compiler_version() -> String {
    let mut version = [0; 3];
    let [major, minor, patch] = &mut version;
    // SAFETY: the three pointers are to distinct integers.
    unsafe { LLVMGetVersion(major, minor, patch) };
    format!("LLVM {version:?} {TRIPLE:?} {PASSES:?} {COMMAND_LINE:?}")
}

pub(crate) fn initialize() {
    static ONCE: Once = Once::new();
    // SAFETY: these only set up LLVM's globals, and `Once` keeps them from running together.
    ONCE.call_once(|| unsafe {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        let words = COMMAND_LINE.map(CStr::as_ptr);
        LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr());
    });
}

/// One of LLVM's objects, with the function that frees it.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: LLVM gave us the object, and nothing else frees it.
        unsafe { self.1(self.0) }
    }
}

/// Runs a function that returns whether it failed, and then has written a message.
fn attempt(action: &'static str, call: impl FnOnce(*mut *mut c_char) -> i32) -> Result<(), Error> {
    let mut message = Owned(null_mut(), LLVMDisposeMessage);
    if call(&raw mut message.0) == 0 {
        return Ok(());
    }
    // SAFETY: on failure LLVM has stored a C string.
    let message = unsafe { CStr::from_ptr(message.0) }.to_string_lossy().into_owned();
    Err(Error { action, message })
}

/// # Safety
/// `error` is null, or has just come from LLVM.
pub(crate) unsafe fn check(action: &'static str, error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: this consumes the error, and gives a C string that we own.
    let message = unsafe { Owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage) };
    // SAFETY: as above.
    let message = unsafe { CStr::from_ptr(message.0) }.to_string_lossy().into_owned();
    Err(Error { action, message })
}

/// Compiles what [`emit`](crate::emit) wrote, as a function named `symbol`. Any number of threads
/// can do so at once.
pub fn compile(text: &str, symbol: &CStr) -> Result<Vec<u8>, Error> {
    initialize();
    // SAFETY: each object is used only after the call that makes it has succeeded, and is freed
    // before those that it depends on. None is shared with another thread.
    unsafe {
        let context = Owned(LLVMContextCreate(), LLVMContextDispose);
        let source = Owned(
            LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr().cast(),
                text.len(),
                c"".as_ptr(),
            ),
            LLVMDisposeMemoryBuffer,
        );
        let mut module = null_mut();
        attempt("parse", |out| LLVMParseIRInContext2(context.0, source.0, &raw mut module, out))?;
        let module = Owned(module, LLVMDisposeModule);
        // LLVM ends the process on code that is not valid.
        let on_failure = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        attempt("verify", |out| LLVMVerifyModule(module.0, on_failure, out))?;

        LLVMSetValueName2(LLVMGetFirstFunction(module.0), symbol.as_ptr(), symbol.count_bytes());

        let mut target = null_mut();
        attempt("find x86", |out| LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &raw mut target, out))?;
        let machine = LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            c"x86-64".as_ptr(),
            c"".as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        let machine = Owned(machine, LLVMDisposeTargetMachine);
        let layout = Owned(LLVMCreateTargetDataLayout(machine.0), LLVMDisposeTargetData);
        LLVMSetTarget(module.0, TRIPLE.as_ptr());
        LLVMSetModuleDataLayout(module.0, layout.0);
        let options = Owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
        check("optimise", LLVMRunPasses(module.0, PASSES.as_ptr(), machine.0, options.0))?;

        let mut object = null_mut();
        attempt("generate code", |out| {
            let kind = LLVMCodeGenFileType::LLVMObjectFile;
            LLVMTargetMachineEmitToMemoryBuffer(machine.0, module.0, kind, out, &raw mut object)
        })?;
        let object = Owned(object, LLVMDisposeMemoryBuffer);
        let bytes = LLVMGetBufferStart(object.0).cast();
        Ok(std::slice::from_raw_parts(bytes, LLVMGetBufferSize(object.0)).to_vec())
    }
}
