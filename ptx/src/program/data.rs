//! The globals in use that are not variables: tables, strings and the application's own state.

use rustc_hash::FxHashMap;

use crate::ir::{Global, Name};
use crate::{Error, Result, limit};

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    /// The offsets of the 64-bit words to which the address of `bytes` must be added. In a packed
    /// struct they are not aligned.
    pub relocations: Vec<u32>,
    offsets: FxHashMap<Name, u32>,
}

impl Data {
    pub(crate) fn new(globals: &[(&Name, &Global)]) -> Result<Self> {
        let (mut data, mut size) = (Data::default(), 0u32);
        for &(name, global) in globals {
            let offset = size.next_multiple_of(global.align);
            data.offsets.insert(name.clone(), offset);
            size = offset + global.size;
            if size > limit::DATA_SIZE {
                let problem = format!("globals are past the limit of {} bytes", limit::DATA_SIZE);
                return Err(Error::InvalidSource(problem));
            }
        }
        data.bytes =
            bytemuck::try_zeroed_vec(size as usize).map_err(|()| Error::OutOfMemory(size))?;
        for &(name, global) in globals {
            let start = data.offsets[name];
            let bytes = &mut data.bytes[start as usize..];
            bytes[..global.initializer.len()].copy_from_slice(&global.initializer);
            // `Program::new` refuses a program that can reach the address of anything else.
            for (offset, target) in &global.relocations {
                let word = bytes[*offset as usize..].first_chunk_mut();
                if let (Some(word), Some(&target)) = (word, data.offsets.get(target)) {
                    *word = u64::from_le_bytes(*word).wrapping_add(target.into()).to_le_bytes();
                    data.relocations.push(start + offset);
                }
            }
        }
        Ok(data)
    }

    pub fn offset_of(&self, symbol: &str) -> Option<u32> {
        self.offsets.get(symbol).copied()
    }
}
