//! The kernels and variables that a program registers as it starts, and their launches.

use std::thread::{self, ThreadId};

use rustc_hash::FxHashMap;

use super::*;
use crate::launch::{Configuration, Parameters};
use crate::modules::Module;

/// A binary is known by the address of its wrapper. Nothing is read of it until it is used.
#[derive(Default)]
pub struct Registry {
    /// The binary and the name, by the address that the host has for a kernel or a variable.
    symbols: FxHashMap<u64, (u64, String)>,
    /// By context and binary.
    modules: FxHashMap<(Handle, u64), Handle>,
    /// The launches that a thread has begun, with the parameters given so far. They nest.
    begun: FxHashMap<ThreadId, Vec<(Configuration, Vec<u8>)>>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

impl State {
    fn register(&mut self, binary: u64, host: u64, name: Text) -> Result {
        self.registry.symbols.insert(host, (binary, name.name()?.into_owned()));
        Ok(())
    }

    /// The module and the name of a symbol.
    fn resolve(&mut self, host: u64, if_unknown: Code) -> Result<(Handle, String)> {
        let unknown = || Error::new(if_unknown, format!("nothing is registered at {host:#x}"));
        let (binary, name) = self.registry.symbols.get(&host).ok_or_else(unknown)?.clone();
        let key = (self.context()?, binary);
        let loaded = self.registry.modules.get(&key).copied();
        let module = match loaded.filter(|&module| self.objects.get::<Module>(module).is_ok()) {
            Some(module) => module,
            // SAFETY: the compiler's own code has registered this wrapper.
            None => self.load_module(unsafe { fat_binary::measure(binary as *const u8)? })?,
        };
        self.registry.modules.insert(key, module);
        Ok((module, name))
    }

    fn registered_kernel(&mut self, host: u64) -> Result<Handle> {
        let (module, name) = self.resolve(host, Code::InvalidFunction)?;
        self.kernel(module, &name)
    }

    fn registered_global(&mut self, host: u64) -> Result<(u64, usize)> {
        let (module, name) = self.resolve(host, Code::InvalidSymbol)?;
        self.global(module, &name)
    }

    /// The address of `size` bytes in a variable.
    fn within_global(&mut self, host: u64, offset: usize, size: usize) -> Result<u64> {
        let (address, total) = self.registered_global(host)?;
        if offset.saturating_add(size) > total {
            let cause = format_args!("{size} bytes at {offset} do not fit a variable of {total}");
            return Err(Error::invalid(cause));
        }
        Ok(address + offset as u64)
    }

    fn begin_launch(&mut self, configuration: Configuration, parameters: Vec<u8>) -> Result {
        let begun = self.registry.begun.entry(thread::current().id()).or_default();
        begun.push((configuration, parameters));
        Ok(())
    }

    fn take_launch(&mut self) -> Result<(Configuration, Vec<u8>)> {
        let thread = thread::current().id();
        let mut begun = self.registry.begun.remove(&thread).unwrap_or_default();
        let innermost = begun.pop();
        if !begun.is_empty() {
            self.registry.begun.insert(thread, begun);
        }
        innermost.ok_or_else(|| Error::new(Code::Configuration, "no launch was configured"))
    }
}

fn configuration(grid: Dim3, block: Dim3, shared_size: usize, stream: Handle) -> Configuration {
    Configuration { grid: grid.0, block: block.0, shared_size, stream }
}

pub const HANDLES: Functions = &[("__cudaRegisterFatBinary", handle_of as *const c_void)];

extern "C" fn handle_of(wrapper: u64) -> u64 {
    wrapper
}

functions! {
    REGISTRATION in Registration:
    __cudaRegisterFatBinaryEnd(_binary: u64) => |_| Ok(());
    __cudaRegisterFunction(binary: u64, host: u64, _device: u64, name: Text) =>
        |state| state.register(binary, host, name);
    __cudaRegisterVar(binary: u64, host: u64, _device: u64, name: Text) =>
        |state| state.register(binary, host, name);
    __cudaUnregisterFatBinary(binary: u64) => |state| {
        let Registry { symbols, modules, .. } = &mut state.registry;
        symbols.retain(|_, symbol| symbol.0 != binary);
        let loaded: Vec<_> = modules.extract_if(|key, _| key.1 == binary).collect();
        // Some have gone with their context.
        loaded.into_iter().for_each(|(_, module)| drop(state.destroy::<Module>(module)));
        Ok(())
    };
}

functions! {
    LAUNCHES in Runtime:
    __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared: usize, stream: Handle) =>
        |state| state.begin_launch(configuration(grid, block, shared, stream), Vec::new());
    __cudaPopCallConfiguration(
        grid: Out<[u32; 3]>, block: Out<[u32; 3]>, shared: Out<usize>, stream: Out<Handle>
    ) => |state| {
        let (it, _) = state.take_launch()?;
        grid.write(it.grid).and(block.write(it.block))?;
        shared.write(it.shared_size).and(stream.write(it.stream))
    };
    cudaLaunchKernel(
        host: u64, grid: Dim3, block: Dim3, list: *const *const u8, shared: usize, stream: Handle
    ) => |state| {
        let kernel = state.registered_kernel(host)?;
        let configuration = configuration(grid, block, shared, stream);
        // SAFETY: CUDA's interface makes the same demands.
        unsafe { state.launch(kernel, configuration, Parameters::Listed(list)) }
    };

    // Up to CUDA 9.1 a launch takes these three.
    cudaConfigureCall(grid: Dim3, block: Dim3, shared: usize, stream: Handle) =>
        |state| state.begin_launch(configuration(grid, block, shared, stream), Vec::new());
    cudaSetupArgument(value: u64, size: usize, offset: usize) => |state| {
        let (end, limit) = (offset.saturating_add(size), ptx::limit::PARAMETER_SIZE as usize);
        let (configuration, mut bytes) = state.take_launch()?;
        if end > limit {
            return Err(Error::invalid(format!("parameters are past the limit of {limit} bytes")));
        }
        bytes.resize(bytes.len().max(end), 0);
        state.copy(bytes[offset..].as_mut_ptr() as u64, value, size, DEFAULT)?;
        state.begin_launch(configuration, bytes)
    };
    cudaLaunch(host: u64) => |state| {
        let (configuration, bytes) = state.take_launch()?;
        let kernel = state.registered_kernel(host)?;
        // SAFETY: CUDA's interface makes the same demands.
        unsafe { state.launch(kernel, configuration, Parameters::Packed(&bytes)) }
    };

    cudaFuncSetCacheConfig(host: u64, _preference: u32) =>
        |state| state.registered_kernel(host).map(drop);
    cudaGetSymbolAddress(out: Out<u64>, host: u64) =>
        |state| out.write(state.registered_global(host)?.0);
    cudaGetSymbolSize(out: Out<usize>, host: u64) =>
        |state| out.write(state.registered_global(host)?.1);
    cudaMemcpyToSymbol(host: u64, from: u64, size: usize, offset: usize, _direction: u32) =>
        |state| state.within_global(host, offset, size).and_then(|to| {
            state.copy(to, from, size, DEFAULT)
        });
    cudaMemcpyFromSymbol(to: u64, host: u64, size: usize, offset: usize, _direction: u32) =>
        |state| state.within_global(host, offset, size).and_then(|from| {
            state.copy(to, from, size, DEFAULT)
        });
}
