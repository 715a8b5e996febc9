//! Finds the PTX in what an application gives as a module.

#[cfg(feature = "testing")]
pub mod testing;

use std::borrow::Cow;
use std::ffi::CStr;
use std::io::Read;

use bytemuck::{Pod, Zeroable};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the image is null")]
    Null,
    #[error(
        "the binary has machine code for NVIDIA's GPUs only, and no PTX; build it with PTX, as \
         `nvcc -arch=compute_52` does"
    )]
    NoPtx,
    #[error("the fat binary is damaged: {0}")]
    Damaged(String),
    #[error("{size} bytes of PTX are past the limit of {limit}")]
    TooLarge { size: u64, limit: usize },
}

type Result<T> = std::result::Result<T, Error>;

const WRAPPER: [u8; 4] = 0x4662_43B1_u32.to_le_bytes();
const FAT_BINARY: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
const ELF: [u8; 4] = *b"\x7FELF";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: u16,
    header_size: u16,
    size: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    kind: u16,
    version: u16,
    header_size: u32,
    size: u64,
    compressed_size: u32,
    unused: [u32; 2],
    architecture: u32,
    name: [u32; 2],
    flags: u64,
    reserved: u64,
    plain_size: u64,
}

impl Entry {
    const PTX: u16 = 1;
    const LZ4: u64 = 0x2000;
    const ZSTD: u64 = 0x8000;
}

/// The bytes of an image that is given with no size.
///
/// # Safety
/// `image` is null, a C string, machine code, a fat binary, or the wrapper that compilers put
/// around one.
pub unsafe fn measure<'a>(mut image: *const u8) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise. No magic number has a NUL, so a short string ends the reading.
    unsafe {
        let starts_with = |image: *const u8, magic: [u8; 4]| {
            !image.is_null() && (0..magic.len()).all(|at| *image.add(at) == magic[at])
        };
        if starts_with(image, WRAPPER) {
            image = image.add(8).cast::<*const u8>().read_unaligned();
        }
        if starts_with(image, FAT_BINARY) {
            let header = image.cast::<Header>().read_unaligned();
            let size = isize::try_from(header.size.saturating_add(header.header_size.into()));
            return Ok(std::slice::from_raw_parts(image, size.map_err(damaged)? as usize));
        }
        (!image.is_null()).then(|| CStr::from_ptr(image.cast()).to_bytes()).ok_or(Error::Null)
    }
}

/// Of several, the PTX that suits this compute capability best. `limit` is the most bytes that
/// are decompressed.
pub fn ptx(image: &[u8], capability: [u32; 2], limit: usize) -> Result<Cow<'_, [u8]>> {
    let text = match image.first_chunk() {
        Some(&ELF) => return Err(Error::NoPtx),
        Some(&FAT_BINARY) => extract(image, capability, limit)?,
        _ => image.into(),
    };
    Ok(match text.iter().position(|&byte| byte == 0) {
        Some(end) => text[..end].to_vec().into(),
        None => text,
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(cause.to_string())
}

fn part(bytes: &[u8], start: usize, size: usize) -> Result<&[u8]> {
    bytes.get(start..).and_then(|rest| rest.get(..size)).ok_or_else(|| damaged("it ends early"))
}

fn read<T: Pod>(bytes: &[u8]) -> Result<T> {
    part(bytes, 0, size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

fn extract(image: &[u8], [major, minor]: [u32; 2], limit: usize) -> Result<Cow<'_, [u8]>> {
    let header: Header = read(image)?;
    let mut rest = part(image, header.header_size.into(), header.size as usize)?;
    let mut candidates = Vec::new();
    while !rest.is_empty() {
        let entry: Entry = read(rest)?;
        let start = (entry.header_size as usize).max(size_of::<Entry>());
        let content = part(rest, start, entry.size as usize)?;
        rest = &rest[start + content.len()..];
        if entry.kind == Entry::PTX {
            candidates.push((entry, content));
        }
    }
    // The newest that is meant for us, or else the oldest.
    let ours = 10 * major + minor;
    let distance = |entry: &Entry| (entry.architecture > ours, entry.architecture.abs_diff(ours));
    let best = candidates.into_iter().min_by_key(|(entry, _)| distance(entry));
    let (entry, content) = best.ok_or(Error::NoPtx)?;
    if entry.flags & (Entry::LZ4 | Entry::ZSTD) == 0 {
        return Ok(content.into());
    }
    let (compressed, size) = (part(content, 0, entry.compressed_size as usize)?, entry.plain_size);
    if size > limit as u64 {
        return Err(Error::TooLarge { size, limit });
    }
    let mut text = vec![0; size as usize];
    if entry.flags & Entry::LZ4 != 0 {
        lz4_flex::block::decompress_into(compressed, &mut text).map_err(damaged)?;
    } else {
        let mut decoder = ruzstd::decoding::StreamingDecoder::new(compressed).map_err(damaged)?;
        decoder.read_exact(&mut text).map_err(damaged)?;
    }
    Ok(text.into())
}
