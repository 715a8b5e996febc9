//! Writes fat binaries, with none of the reader's definitions.

pub const PTX: u16 = 1;
pub const MACHINE_CODE: u16 = 2;

#[derive(Clone, Copy)]
pub enum Compression {
    None = 0,
    Lz4 = 0x2000,
    Zstd = 0x8000,
}

pub fn entry(kind: u16, architecture: u64, text: &str, compression: Compression) -> Vec<u8> {
    let plain = [text.as_bytes(), &[0]].concat();
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let mut content = match compression {
        Compression::None => plain.clone(),
        Compression::Lz4 => lz4_flex::block::compress(&plain),
        Compression::Zstd => ruzstd::encoding::compress_to_vec(&plain[..], level),
    };
    let used = content.len() as u64;
    content.resize(content.len().next_multiple_of(8), 0);
    let (size, plain_size) = (content.len() as u64, plain.len() as u64);
    let (start, flags) = (u64::from(kind) | 72 << 32, compression as u64);
    let header = [start, size, used, architecture << 32, 0, flags, 0, plain_size, 0];
    [bytemuck::cast_slice(&header), &content[..]].concat()
}

pub fn image(entries: &[Vec<u8>]) -> Vec<u8> {
    let entries = entries.concat();
    let header = [0x0010_0001_BA55_ED50, entries.len() as u64];
    [bytemuck::cast_slice(&header), &entries[..]].concat()
}
