//! Modules, and what the application finds in them.

use ptx::ir::GlobalKind;
use ptx::kernel::compute;
use ptx::limit::SOURCE_SIZE;
use rustc_hash::FxHashMap;
use zluda_rt_core::compute::Residence;

use crate::device::COMPUTE_CAPABILITY;
use crate::error::{Code, Error, Result};
use crate::memory::Memory;
use crate::state::{Handle, State};
use crate::textures::Texture;

pub struct Module {
    source: compute::Module,
    pub data: Memory,
    /// Those that the application has asked for.
    kernels: FxHashMap<String, Handle>,
    references: FxHashMap<String, Handle>,
}

fn missing(what: &str, name: &str) -> Error {
    Error::new(Code::NotFound, format_args!("the module has no {what} named `{name}`"))
}

impl State {
    pub fn load_module(&mut self, image: &[u8]) -> Result<Handle> {
        self.context()?;
        let source =
            compute::Module::parse(&fat_binary::ptx(image, COMPUTE_CAPABILITY, SOURCE_SIZE)?)?;
        let (device, mut bytes) = (&*self.device()?.backend, source.data().bytes.to_vec());
        let data = Memory::new(device, bytes.len(), Residence::Device)?;
        for &offset in &source.data().relocations {
            if let Some(word) = bytes[offset as usize..].first_chunk_mut() {
                *word = u64::from_le_bytes(*word).wrapping_add(data.address()).to_le_bytes();
            }
        }
        data.write(device, 0, &bytes)?;
        self.create(Module { source, data, kernels: <_>::default(), references: <_>::default() })
    }

    /// Compiles it the first time.
    pub fn kernel(&mut self, module: Handle, name: &str) -> Result<Handle> {
        let Module { source, kernels, .. } = self.objects.get(module)?;
        if let Some(&kernel) = kernels.get(name) {
            return Ok(kernel);
        }
        let compiled = self.device()?.backend.compile(source, name)?;
        let kernel = self.objects.insert(module, compiled);
        self.objects.get_mut::<Module>(module)?.kernels.insert(name.into(), kernel);
        Ok(kernel)
    }

    /// Its address and size.
    pub fn global(&self, module: Handle, name: &str) -> Result<(u64, usize)> {
        let Module { source, data, .. } = self.objects.get(module)?;
        let (global, offset) = source.global(name).ok_or_else(|| missing("variable", name))?;
        Ok((data.address() + u64::from(offset), global.size as usize))
    }

    /// A `.texref` or `.surfref`.
    pub fn reference(&mut self, module: Handle, name: &str) -> Result<Handle> {
        let Module { source, references, .. } = self.objects.get(module)?;
        if let Some(&reference) = references.get(name) {
            return Ok(reference);
        }
        let global = source.global(name).filter(|(global, _)| global.kind == GlobalKind::Texture);
        let (_, offset) = global.ok_or_else(|| missing("texture or surface", name))?;
        let reference = self.objects.insert(module, Texture::default());
        let Module { data, .. } = self.objects.get(module)?;
        data.write(&*self.device()?.backend, offset as usize, &[reference.id()])?;
        self.objects.get_mut::<Module>(module)?.references.insert(name.into(), reference);
        Ok(reference)
    }
}
