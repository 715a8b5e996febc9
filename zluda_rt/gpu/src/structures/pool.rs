//! Device memory for acceleration structures. Small ones share allocations and uploads, so that a
//! scene with many groups makes few driver calls.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use zluda_rt_core::device::Heap;

use crate::Result;
use crate::memory::Block;

const CHUNK_SIZE: usize = 4 << 20;
/// A larger region gets its own allocation and is uploaded at once.
const MAX_SHARED_SIZE: usize = CHUNK_SIZE / 8;
/// The size of a box node, which is one cache line.
pub const ALIGNMENT: usize = 128;

pub struct MemoryPool {
    heap: Arc<dyn Heap>,
    /// By address.
    chunks: Mutex<BTreeMap<u64, Chunk>>,
}

struct Chunk {
    block: Block,
    allocator: RangeAllocator<usize>,
    /// The contents of the regions that have not been uploaded, by offset.
    pending: BTreeMap<usize, Vec<u8>>,
}

pub struct Region(Storage);

enum Storage {
    Dedicated(Block),
    Shared { pool: Arc<MemoryPool>, chunk_address: u64, range: Range<usize> },
}

impl MemoryPool {
    pub fn new(heap: Arc<dyn Heap>) -> Arc<Self> {
        Arc::new(MemoryPool { heap, chunks: Mutex::default() })
    }

    pub fn create_block(&self, size: usize) -> Result<Block> {
        Block::new(self.heap.clone(), size, "an acceleration structure")
    }

    pub fn allocate(self: &Arc<Self>, size: usize) -> Result<Region> {
        if size > MAX_SHARED_SIZE {
            return Ok(Region(Storage::Dedicated(self.create_block(size)?)));
        }
        let (size, mut chunks) = (size.max(1).next_multiple_of(ALIGNMENT), self.chunks.lock());
        loop {
            for (&chunk_address, chunk) in chunks.iter_mut() {
                if let Ok(range) = chunk.allocator.allocate_range(size) {
                    return Ok(Region(Storage::Shared {
                        pool: self.clone(),
                        chunk_address,
                        range,
                    }));
                }
            }
            let (block, allocator) =
                (self.create_block(CHUNK_SIZE)?, RangeAllocator::new(0..CHUNK_SIZE));
            chunks.insert(block.address(), Chunk { block, allocator, pending: BTreeMap::new() });
        }
    }

    /// Uploads pending regions, with one copy for each run of adjacent ones, and frees empty chunks.
    pub fn flush(&self) -> Result<()> {
        let mut chunks = self.chunks.lock();
        chunks.retain(|_, chunk| !chunk.allocator.is_empty());
        for Chunk { block, pending, .. } in chunks.values_mut() {
            let mut regions = pending.iter().peekable();
            while let Some((&start, bytes)) = regions.next() {
                let mut run = bytes.clone();
                while let Some((_, bytes)) = regions.next_if(|next| *next.0 == start + run.len()) {
                    run.extend(bytes);
                }
                block.write(start, &run)?;
            }
            pending.clear();
        }
        Ok(())
    }
}

impl Region {
    pub fn address(&self) -> u64 {
        match &self.0 {
            Storage::Dedicated(block) => block.address(),
            Storage::Shared { chunk_address, range, .. } => chunk_address + range.start as u64,
        }
    }

    /// Sets the contents to the concatenation of `parts`. They are on the device after the next
    /// [`MemoryPool::flush`].
    pub fn write(&self, parts: &[&[u8]]) -> Result<()> {
        match &self.0 {
            Storage::Dedicated(block) => (parts.iter())
                .try_fold(0, |offset, part| block.write(offset, part).map(|()| offset + part.len()))
                .map(drop),
            Storage::Shared { pool, chunk_address, range } => {
                let mut bytes = parts.concat();
                assert!(bytes.len() <= range.len(), "a write past an acceleration structure");
                bytes.resize(range.len(), 0);
                let mut chunks = pool.chunks.lock();
                chunks.entry(*chunk_address).and_modify(|chunk| {
                    chunk.pending.insert(range.start, bytes);
                });
                Ok(())
            }
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Storage::Shared { pool, chunk_address, range } = &self.0 {
            pool.chunks.lock().entry(*chunk_address).and_modify(|chunk| {
                chunk.pending.remove(&range.start);
                chunk.allocator.free_range(range.clone());
            });
        }
    }
}
