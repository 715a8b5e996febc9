//! Which pages of a demand-loaded buffer are resident, and which have been asked for.

use std::ffi::c_void;

use shaders::abi::{PageTable, page};

use super::{BufferKey, BufferShape};
use crate::Result;
use crate::format::Format;
use crate::memory::{Memory, Mirrors};

/// The most bytes in a page, unless one element is larger.
pub const PAGE_SIZE: u32 = 1 << 16;

/// `RTmemoryblock`: a box of elements, and the memory that they go to.
#[repr(C)]
pub struct MemoryBlock {
    pub format: u32,
    pub start: *mut u8,
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
    pub row_pitch: u32,
    pub plane_pitch: u32,
}

/// `RTbuffercallback`, whose second argument is the buffer's handle.
pub type PageCallback = unsafe extern "C" fn(*mut c_void, u64, *mut MemoryBlock) -> i32;

#[derive(Clone, Copy)]
pub struct Loader {
    pub callback: PageCallback,
    /// The address that the callback is given.
    pub data: usize,
}

/// A page that a launch wanted and did not find.
pub struct PageRequest {
    pub buffer: BufferKey,
    pub loader: Loader,
    pub(crate) shape: BufferShape,
    pub(crate) level: u32,
    origin: [u32; 3],
    size: [u32; 3],
    /// Where its state is in the tables.
    state: usize,
}

impl PageRequest {
    pub fn byte_count(&self) -> usize {
        (self.size.iter().product::<u32>() * self.shape.element_size) as usize
    }

    /// Describes the page as packed at `start`.
    pub fn block(&self, start: *mut u8) -> MemoryBlock {
        let PageRequest { shape, level, origin, size, .. } = *self;
        let (format, row_pitch) = (shape.format.raw(), size[0] * shape.element_size);
        let plane_pitch = row_pitch * size[1];
        MemoryBlock { format, start, level, origin, size, row_pitch, plane_pitch }
    }

    /// Copies the packed page to its place in the level.
    pub(crate) fn unpack(&self, page: &[u8], level: &mut [u8]) {
        let [width, height, _] = self.shape.level_size(self.level).map(|it| it as usize);
        let ([x, y, z], rows) = (self.origin.map(|it| it as usize), self.size[1] as usize);
        let element_size = self.shape.element_size as usize;
        for (index, row) in page.chunks_exact(self.size[0] as usize * element_size).enumerate() {
            let first = ((z + index / rows) * height + y + index % rows) * width + x;
            level[first * element_size..][..row.len()].copy_from_slice(row);
        }
    }
}

/// How one level is cut into pages.
struct Grid {
    /// The logarithms of a page's extents.
    shifts: [u32; 3],
    counts: [usize; 3],
    /// Where its table starts.
    offset: usize,
}

impl Grid {
    /// Pages are as near to cubes as the level allows, and hold one layer.
    fn new(shape: &BufferShape, level: u32, offset: usize) -> Self {
        let size = shape.level_size(level);
        let mut shifts = [0; 3];
        for _ in 0..(PAGE_SIZE / shape.element_size).max(1).ilog2() {
            let axes = 0..if shape.has_layers { 2 } else { 3 };
            let open = axes.filter(|&axis| size[axis] > 1 << shifts[axis]);
            if let Some(axis) = open.min_by_key(|&axis| shifts[axis]) {
                shifts[axis] += 1;
            }
        }
        let counts = [0, 1, 2].map(|axis| size[axis].div_ceil(1 << shifts[axis]) as usize);
        Grid { shifts, counts, offset }
    }

    fn states(&self) -> std::ops::Range<usize> {
        let first = self.offset + size_of::<PageTable>();
        first..first + self.counts.iter().product::<usize>()
    }

    /// Programs address a compressed level by texels, four to the side of a block.
    fn header(&self, format: Format) -> PageTable {
        let in_block = if format.compression().is_some() { 2 } else { 0 };
        let ([x, y, z], [across, down, _]) = (self.shifts, self.counts);
        PageTable { shifts: [x + in_block, y + in_block, z], counts: [across as u32, down as u32] }
    }
}

/// The page tables of all levels, in one block that programs write their requests to.
pub(crate) struct Pages {
    grids: Vec<Grid>,
    tables: Memory,
}

impl Pages {
    /// All pages start absent.
    pub fn new(shape: &BufferShape, mirrors: &Mirrors) -> Result<Self> {
        let mut end = 0;
        let grids: Vec<_> = (0..shape.level_count)
            .map(|level| {
                let grid = Grid::new(shape, level, end);
                end = grid.states().end.next_multiple_of(Memory::ALIGN);
                grid
            })
            .collect();
        let mut tables = mirrors.share(Memory::zeroed(end)?)?;
        for grid in &grids {
            tables.bytes_mut()[grid.offset..grid.states().start]
                .copy_from_slice(bytemuck::bytes_of(&grid.header(shape.format)));
        }
        Ok(Pages { grids, tables })
    }

    pub fn address(&self, level: u32) -> u64 {
        self.tables.address() + self.grids[level as usize].offset as u64
    }

    /// The requested pages become absent again, so that one that is not filled can be asked for anew.
    pub fn take_requests(
        &mut self,
        buffer: BufferKey,
        loader: Loader,
        shape: BufferShape,
        requests: &mut Vec<PageRequest>,
    ) -> Result<()> {
        self.tables.fetch()?;
        for (grid, level) in self.grids.iter().zip(0..) {
            let ([across, down, _], extents) = (grid.counts, shape.level_size(level));
            for (index, state) in grid.states().enumerate() {
                if self.tables.bytes()[state] != page::REQUESTED as u8 {
                    continue;
                }
                self.tables.note_write();
                self.tables.bytes_mut()[state] = page::ABSENT as u8;
                let place = [index % across, index / across % down, index / across / down];
                let origin = [0, 1, 2].map(|axis| (place[axis] as u32) << grid.shifts[axis]);
                let size = [0, 1, 2]
                    .map(|axis| (extents[axis] - origin[axis]).min(1 << grid.shifts[axis]));
                requests.push(PageRequest { buffer, loader, shape, level, origin, size, state });
            }
        }
        Ok(())
    }

    pub fn mark_resident(&mut self, request: &PageRequest) -> Result<()> {
        self.tables.fetch()?.note_write();
        self.tables.bytes_mut()[request.state] = page::RESIDENT as u8;
        Ok(())
    }
}
