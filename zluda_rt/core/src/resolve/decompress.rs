//! Turns block-compressed levels into plain texels.

use rayon::ThreadPool;
use rayon::prelude::*;
use shaders::abi::BufferView;

use crate::Result;
use crate::format::Compression;
use crate::graph::Buffer;
use crate::memory::{Memory, Mirrors};

/// The texels along each side of a block.
const SIDE: usize = 4;

pub(super) struct Decoded {
    memory: Memory,
    size: [u32; 3],
    texel_size: usize,
}

impl Decoded {
    pub fn view(&self) -> BufferView {
        self.memory.view(self.size, self.texel_size as u32)
    }
}

pub(super) fn decompress(
    buffer: &Buffer,
    level: u32,
    compression: Compression,
    mirrors: &Mirrors,
    workers: &ThreadPool,
) -> Result<Decoded> {
    let texel_size = match compression {
        Compression::Bc4 { .. } => 1,
        Compression::Bc5 { .. } => 2,
        Compression::Bc6h { .. } => 6,
        Compression::Bc1 | Compression::Bc2 | Compression::Bc3 | Compression::Bc7 => 4,
    };
    let blocks = buffer.shape.level_size(level).map(|extent| extent as usize);
    // The smallest levels use only a corner of their one block.
    let texels = |axis: usize| {
        let full = buffer.shape.size[axis] as usize * SIDE;
        (full >> level).max(1).min(blocks[axis] * SIDE).min(u32::MAX as usize)
    };
    let height = if buffer.shape.dimensions > 1 { texels(1) } else { 1 };
    let [width, height, depth] = [texels(0), height, blocks[2]];
    let mut memory = mirrors.share(Memory::zeroed(width * height * depth * texel_size)?)?;
    zluda_rt_os::prefer_huge_pages(memory.bytes());

    let (block_size, row_size) = (buffer.shape.element_size as usize, width * texel_size);
    let tile_row_size = SIDE * texel_size;
    // A band is a row of blocks.
    let decode_band = |(band, blocks): (&mut [u8], &[u8])| {
        let starts = (0..row_size).step_by(tile_row_size);
        for (block, start) in blocks.chunks_exact(block_size).zip(starts) {
            let (tile, len) = (decode(block, compression), tile_row_size.min(row_size - start));
            let tile_rows = bytemuck::cast_slice::<u16, u8>(&tile).chunks_exact(tile_row_size);
            for (row, tile_row) in band.chunks_exact_mut(row_size).zip(tile_rows) {
                row[start..start + len].copy_from_slice(&tile_row[..len]);
            }
        }
    };
    let (source, band_size) =
        (buffer.levels[level as usize].fetch()?.bytes(), blocks[0] * block_size);
    if !source.is_empty() {
        let layers = memory.bytes_mut().par_chunks_mut(height * row_size);
        let layers = layers.zip(source.par_chunks(blocks[1] * band_size));
        let bands = layers.flat_map(|(layer, blocks)| {
            layer.par_chunks_mut(SIDE * row_size).zip(blocks.par_chunks(band_size))
        });
        workers.install(|| bands.for_each(decode_band));
    }
    Ok(Decoded { memory, size: [width, height, depth].map(|extent| extent as u32), texel_size })
}

/// The block's texels, packed at the start of the result.
fn decode(block: &[u8], compression: Compression) -> [u16; SIDE * SIDE * 3] {
    let mut tile = [0; SIDE * SIDE * 3];
    let bytes = bytemuck::cast_slice_mut(&mut tile);
    match compression {
        Compression::Bc1 => bcdec_rs::bc1(block, bytes, SIDE * 4),
        Compression::Bc2 => bcdec_rs::bc2(block, bytes, SIDE * 4),
        Compression::Bc3 => bcdec_rs::bc3(block, bytes, SIDE * 4),
        Compression::Bc4 { is_signed } => bcdec_rs::bc4(block, bytes, SIDE, is_signed),
        Compression::Bc5 { is_signed } => bcdec_rs::bc5(block, bytes, SIDE * 2, is_signed),
        Compression::Bc6h { is_signed } => {
            bcdec_rs::bc6h_half(block, &mut tile, SIDE * 3, is_signed)
        }
        Compression::Bc7 => bcdec_rs::bc7(block, bytes, SIDE * 4),
    }
    tile
}
