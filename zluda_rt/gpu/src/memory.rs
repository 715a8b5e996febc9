//! Memory on the device, and the copies of the scene's tables in it.

use std::sync::Arc;

use bytemuck::Pod;
use shaders::abi::Launch;
use zluda_rt_core::compute::Allocation;
use zluda_rt_core::device::Heap;
use zluda_rt_core::memory::Memory;
use zluda_rt_core::scene::{Change, PAGE_SIZE, Scene};

use crate::Result;

/// Bytes on the device, which start as zeros.
pub struct Block {
    heap: Arc<dyn Heap>,
    purpose: &'static str,
    /// 0 while there are no bytes.
    address: u64,
    len: usize,
}

impl Block {
    pub fn empty(heap: Arc<dyn Heap>, purpose: &'static str) -> Self {
        Block { heap, purpose, address: 0, len: 0 }
    }

    pub fn new(heap: Arc<dyn Heap>, len: usize, purpose: &'static str) -> Result<Self> {
        let mut block = Block::empty(heap, purpose);
        block.reserve(len).map(|_| block)
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn get_capacity(&self) -> usize {
        self.len
    }

    /// Makes room for `len` bytes. If that takes a new block, the contents are lost.
    pub fn reserve(&mut self, len: usize) -> Result<u64> {
        if self.address == 0 || len > self.len {
            self.release();
            // As in a buffer, a whole row may be read at the end.
            self.address = self.heap.allocate(len.saturating_add(Memory::ALIGN), self.purpose)?;
            self.len = len;
        }
        Ok(self.address)
    }

    /// Replaces the contents, and gives their address.
    pub fn set<T: Pod>(&mut self, items: &[T]) -> Result<u64> {
        self.reserve(size_of_val(items))?;
        self.write(0, items).map(|()| self.address)
    }

    pub fn write<T: Pod>(&self, offset: usize, items: &[T]) -> Result<()> {
        assert!(offset + size_of_val(items) <= self.len, "a write past {}", self.purpose);
        // SAFETY: the bytes are within the block.
        unsafe { self.heap.write(self.address + offset as u64, bytemuck::cast_slice(items)) }
    }

    pub fn read<T: Pod>(&self, offset: usize, items: &mut [T]) -> Result<()> {
        assert!(offset + size_of_val(items) <= self.len, "a read past {}", self.purpose);
        // SAFETY: the bytes are within the block.
        unsafe { self.heap.read(self.address + offset as u64, bytemuck::cast_slice_mut(items)) }
    }

    fn release(&mut self) {
        self.len = 0;
        if self.address != 0 {
            // SAFETY: the address is the heap's, and is forgotten here.
            unsafe { self.heap.free(std::mem::take(&mut self.address)) };
        }
    }
}

impl Allocation for Block {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.release();
    }
}

pub struct Tables {
    heap: Arc<dyn Heap>,
    /// Each with the length that its table had.
    copies: Vec<(Block, Option<usize>)>,
}

impl Tables {
    pub fn new(heap: Arc<dyn Heap>) -> Self {
        Tables { heap, copies: Vec::new() }
    }

    /// Sends what has changed, and tells the launch where the tables are.
    pub fn update(&mut self, scene: &Scene, launch: &mut Launch) -> Result<()> {
        for (index, table) in scene.tables().enumerate() {
            if index == self.copies.len() {
                self.copies.push((Block::empty(self.heap.clone(), "a table of the scene"), None));
            }
            let (block, len) = &mut self.copies[index];
            match (len.take() == Some(table.bytes.len()), table.change) {
                (true, Change::Nothing) => {}
                (true, Change::Pages(pages)) => pages.offsets().try_for_each(|offset| {
                    let end = table.bytes.len().min(offset + PAGE_SIZE);
                    block.write(offset, &table.bytes[offset..end])
                })?,
                _ => drop(block.set(table.bytes)?),
            }
            *len = Some(table.bytes.len());
            *(table.field)(launch) = block.address();
        }
        Ok(())
    }
}
