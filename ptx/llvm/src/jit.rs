//! Loads object files into the process.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMConsumeError, LLVMErrorRef};
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

use crate::compile::{check, initialize};
use crate::{Error, StageFunction, runtime};

pub struct Jit(LLVMOrcLLJITRef);

// SAFETY: an ORC session does its own locking.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

/// A loaded function. Dropping it frees its memory and its symbol.
pub struct Code {
    function: StageFunction,
    _memory: Tracker,
}

impl Code {
    /// Valid for as long as `self` is.
    pub fn function(&self) -> StageFunction {
        self.function
    }
}

struct Tracker {
    handle: LLVMOrcResourceTrackerRef,
    _jit: Arc<Jit>,
}

// SAFETY: a tracker works through its session.
unsafe impl Send for Tracker {}
// SAFETY: as above.
unsafe impl Sync for Tracker {}

/// Without this ORC prints errors, which the failed lookup reports anyway.
extern "C" fn ignore(_: *mut c_void, error: LLVMErrorRef) {
    if !error.is_null() {
        // SAFETY: whoever is given an error owns it.
        unsafe { LLVMConsumeError(error) }
    }
}

impl Jit {
    pub fn new() -> Result<Arc<Self>, Error> {
        initialize();
        let mut handle = null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { check("start", LLVMOrcCreateLLJIT(&raw mut handle, null_mut()))? };
        let jit = Jit(handle);
        let flags = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        // SAFETY: the handle is valid, and ORC takes over the names and the unit.
        unsafe {
            let session = LLVMOrcLLJITGetExecutionSession(handle);
            LLVMOrcExecutionSessionSetErrorReporter(session, ignore, null_mut());
            let mut symbols: Vec<_> = (runtime::symbols())
                .map(|(name, address)| LLVMOrcCSymbolMapPair {
                    Name: LLVMOrcLLJITMangleAndIntern(handle, name.as_ptr()),
                    Sym: LLVMJITEvaluatedSymbol {
                        Address: address as u64,
                        Flags: LLVMJITSymbolFlags { GenericFlags: flags, TargetFlags: 0 },
                    },
                })
                .collect();
            let unit = LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len());
            check("define", LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(handle), unit))?;
        }
        Ok(Arc::new(jit))
    }

    /// # Safety
    /// `object` is what [`compile`](crate::compile) gave for this symbol.
    pub unsafe fn load(self: &Arc<Self>, object: &[u8], symbol: &CStr) -> Result<Code, Error> {
        // SAFETY: ORC takes over the buffer, and the symbol has a stage's signature.
        unsafe {
            let handle = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(self.0));
            let memory = Tracker { handle, _jit: self.clone() };
            let bytes = object.as_ptr().cast();
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, object.len(), symbol.as_ptr());
            check("load", LLVMOrcLLJITAddObjectFileWithRT(self.0, handle, buffer))?;
            let mut address = 0;
            check("link", LLVMOrcLLJITLookup(self.0, &raw mut address, symbol.as_ptr()))?;
            let function = std::mem::transmute::<u64, StageFunction>(address);
            Ok(Code { function, _memory: memory })
        }
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        // SAFETY: we own the tracker, and its session is still there.
        unsafe {
            ignore(null_mut(), LLVMOrcResourceTrackerRemove(self.handle));
            LLVMOrcReleaseResourceTracker(self.handle);
        }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: all code has gone, since it keeps the `Jit` alive.
        ignore(null_mut(), unsafe { LLVMOrcDisposeLLJIT(self.0) });
    }
}
