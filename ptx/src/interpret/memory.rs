//! The memory that interpreted code sees.

use rustc_hash::FxHashMap;

/// Every access goes through here, so that an implementation can check it. Errors are messages.
pub trait Memory {
    /// The address of `size` new bytes, all zero.
    fn allocate(&mut self, size: u32, align: u32) -> Result<u64, String>;
    fn free(&mut self, address: u64);
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), String>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), String>;
}

/// Separate allocations, and no access outside of them. The upper half of an address numbers the
/// allocation, and no number is used twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sandbox {
    allocations: FxHashMap<u32, Vec<u8>>,
    last: u32,
}

impl Sandbox {
    /// Allocates a copy of the bytes.
    pub fn insert(&mut self, bytes: impl Into<Vec<u8>>) -> Result<u64, String> {
        self.last = self.last.checked_add(1).ok_or("there are no addresses left")?;
        self.allocations.insert(self.last, bytes.into());
        Ok(u64::from(self.last) << 32)
    }

    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], String> {
        let start = address as u32 as usize;
        let allocation = self.allocations.get_mut(&((address >> 32) as u32));
        (allocation.and_then(|bytes| bytes.get_mut(start..start + size)))
            .ok_or_else(|| format!("{size} bytes at {address:#x} are not in any allocation"))
    }
}

impl Memory for Sandbox {
    fn allocate(&mut self, size: u32, _align: u32) -> Result<u64, String> {
        self.insert(vec![0; size as usize])
    }

    fn free(&mut self, address: u64) {
        self.allocations.remove(&((address >> 32) as u32));
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), String> {
        self.bytes(address, bytes.len()).map(|source| bytes.copy_from_slice(source))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), String> {
        self.bytes(address, bytes.len()).map(|target| target.copy_from_slice(bytes))
    }
}
