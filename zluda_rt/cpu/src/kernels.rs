//! Compiles the functions of kernels.
//!
//! The cache has a function's object under the hash of its LLVM text. It also has a list of each
//! kernel's objects, under a hash of what this build of the library makes the kernel from, so that
//! a warm start runs no pass.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use ptx::kernel::compute::VectorKernel;
use ptx_llvm::{Callee, Code, Jit, StageFunction, Target, Text};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shaders::abi::compute::WARP_SIZE;
use zluda_rt_bvh::Isa;
use zluda_rt_core::cache::Cache;
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::{Compiled, Order};

#[derive(Clone)]
pub enum StageCode {
    Compiled(Function),
    /// In the checked mode.
    Interpreted(Arc<zluda_rt_check::Code>),
}

#[derive(Clone)]
pub struct Function {
    pub function: StageFunction,
    pub lanes: usize,
    pub flushes_denormals: bool,
    _code: Arc<SharedCode>,
}

/// A function, apart from its object.
#[derive(Serialize, Deserialize)]
struct Label {
    name: String,
    key: [u8; blake3::OUT_LEN],
    lanes: usize,
    flushes_denormals: bool,
    callees: BTreeSet<Callee>,
}

/// Kernels that come to the same text share its code, which the first of them compiles.
type SharedCode = OnceLock<Result<Code, String>>;

pub struct Compiler {
    target: Target,
    jit: Arc<Jit>,
    codes: Mutex<FxHashMap<blake3::Hash, Weak<SharedCode>>>,
    /// There are few, so they stay.
    callees: Mutex<FxHashMap<Callee, Arc<SharedCode>>>,
}

impl Compiler {
    pub fn new(isa: Isa) -> Result<Self, DeviceError> {
        let target = match isa {
            Isa::Avx512 => Target::Avx512,
            Isa::Avx2 => Target::Avx2,
            Isa::Baseline => Target::Baseline,
        };
        let jit = Jit::new().map_err(|error| DeviceError::Unavailable(error.to_string()))?;
        Ok(Compiler { target, jit, codes: Mutex::default(), callees: Mutex::default() })
    }

    pub fn forget_unused(&mut self) {
        self.codes.get_mut().retain(|_, code| code.strong_count() > 0);
    }

    /// The key of what this build of the library makes from `source`.
    fn key_in_build(&self, source: &str) -> Option<blake3::Hash> {
        let build = buildid::build_id()?;
        Some(blake3::hash(format!("{build:?} {:?} {source}", self.target).as_bytes()))
    }

    pub fn compile(&self, order: Order, cache: &Cache) -> Result<Compiled<Function>, DeviceError> {
        let key = self.key_in_build(&order.identity());
        if let Some(kernel) = key.and_then(|key| self.recall(key, cache)) {
            return Ok(kernel);
        }
        let Compiled { codes, outline } = order.compile(|function| {
            let text = ptx_llvm::emit(function, self.target);
            let lanes = self.target.lanes_of(function);
            self.compile_text(
                &function.function.name,
                text,
                lanes,
                function.flushes_denormals,
                cache,
            )
        })?;
        let (labels, codes): (Vec<Label>, _) = codes.into_iter().unzip();
        let list = Compiled { codes: labels, outline };
        if let (Some(key), Ok(list)) = (key, serde_json::to_vec(&list)) {
            cache.insert(key, &list);
        }
        Ok(Compiled { codes, outline: list.outline })
    }

    /// The result's function is really a `WarpFunction`.
    pub fn compile_warp(
        &self,
        kernel: &VectorKernel,
        cache: &Cache,
    ) -> Result<Function, DeviceError> {
        let text = ptx_llvm::emit_warp(kernel, self.target);
        Ok(self
            .compile_text(
                &kernel.function.name,
                text,
                WARP_SIZE as usize,
                kernel.flushes_denormals,
                cache,
            )?
            .1)
    }

    fn recall(&self, key: blake3::Hash, cache: &Cache) -> Option<Compiled<Function>> {
        let Compiled::<Label> { codes, outline } = serde_json::from_slice(&cache.get(key)?).ok()?;
        let codes = codes.iter().map(|label| {
            let object = cache.get(label.key.into())?;
            self.load(label, cache, |_| Ok(object)).ok()
        });
        Some(Compiled { codes: codes.collect::<Option<_>>()?, outline })
    }

    fn compile_text(
        &self,
        name: &str,
        Text { text, callees }: Text,
        lanes: usize,
        flushes_denormals: bool,
        cache: &Cache,
    ) -> Result<(Label, Function), DeviceError> {
        let mut hasher = blake3::Hasher::new();
        let key = hasher
            .update(ptx_llvm::compiler_version().as_bytes())
            .update(text.as_bytes())
            .finalize();
        let label = Label { name: name.into(), key: key.into(), lanes, flushes_denormals, callees };
        let function = self.load(&label, cache, |symbol| {
            cache.get_or_insert(key, || compile(name, &text, symbol))
        })?;
        Ok((label, function))
    }

    /// `object` gives the code with this symbol, and is called unless that is loaded already.
    fn load(
        &self,
        &Label { ref name, key, lanes, flushes_denormals, ref callees }: &Label,
        cache: &Cache,
        object: impl FnOnce(&CStr) -> Result<Vec<u8>, ptx_llvm::Error>,
    ) -> Result<Function, DeviceError> {
        let key = blake3::Hash::from(key);
        let shared = {
            let mut codes = self.codes.lock();
            let shared = codes.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            codes.insert(key, Arc::downgrade(&shared));
            shared
        };
        let function = self.link(&shared, name, format!("stage_{key}"), |symbol| {
            let object = object(symbol).map_err(|error| error.to_string())?;
            callees.iter().try_for_each(|callee| self.load_callee(callee, cache))?;
            Ok(object)
        });
        let function = function.map_err(DeviceError::Failed)?;
        Ok(Function { function, lanes, flushes_denormals, _code: shared })
    }

    fn load_callee(&self, callee: &Callee, cache: &Cache) -> Result<(), String> {
        let shared = self.callees.lock().entry(callee.clone()).or_default().clone();
        let name = callee.symbol();
        self.link(&shared, &name, name.clone(), |symbol| {
            let make = || compile(&name, &ptx_llvm::emit_callee(callee, self.target).text, symbol);
            let object = match self.key_in_build(&name) {
                Some(key) => cache.get_or_insert(key, make),
                None => make(),
            };
            object.map_err(|error| error.to_string())
        })?;
        Ok(())
    }

    /// Loads the object of a symbol, unless `shared` has it.
    fn link(
        &self,
        shared: &SharedCode,
        name: &str,
        symbol: String,
        object: impl FnOnce(&CStr) -> Result<Vec<u8>, String>,
    ) -> Result<StageFunction, String> {
        let code = shared.get_or_init(|| {
            let symbol = CString::new(symbol).expect("our symbols have no NUL");
            // SAFETY: the object was compiled for this symbol, now or as the cache has checked.
            unsafe { self.jit.load(&object(&symbol)?, &symbol) }.map_err(|error| error.to_string())
        });
        let function = code.as_ref().map_err(|error| format!("in `{name}`: {error}"))?.function();
        tracing::debug!(name, address = ?function as *const (), "loaded");
        Ok(function)
    }
}

fn compile(name: &str, text: &str, symbol: &CStr) -> Result<Vec<u8>, ptx_llvm::Error> {
    let _span = tracing::info_span!("compile", name).entered();
    ptx_llvm::compile(text, symbol)
}
