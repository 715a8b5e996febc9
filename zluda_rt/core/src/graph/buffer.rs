//! Buffers: their shape, their memory and its mapping.

use std::ffi::CString;
use std::ptr::NonNull;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use shaders::abi::BufferView;
use smallvec::SmallVec;
use zluda_rt_interop::opengl::Target;

use super::pages::Pages;
use super::{BufferKey, Loader, Object, SamplerKey};
use crate::device::DeviceError;
use crate::format::Format;
use crate::memory::{Memory, Mirrors};
use crate::{Error, Result, require};

/// `RTbuffertype` and `RTbufferflag`.
pub mod buffer_flag {
    pub const INPUT: u32 = 1;
    pub const OUTPUT: u32 = 2;
    pub const GPU_LOCAL: u32 = 4;
    pub const COPY_ON_DIRTY: u32 = 8;
    pub const STREAM: u32 = 0x10;
    pub const DISCARD_HOST_MEMORY: u32 = 0x20;
    pub const LAYERED: u32 = 0x20_0000;
    pub const CUBE_MAP: u32 = 0x40_0000;
}
use buffer_flag::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferShape {
    pub format: Format,
    /// 0 until it is known.
    pub element_size: u32,
    /// 0 until a size is set.
    pub dimensions: u32,
    /// Extents past the dimension count are 1.
    pub size: [u32; 3],
    pub level_count: u32,
    /// Whether the depth counts layers or faces, which all levels have.
    pub(super) has_layers: bool,
}

impl BufferShape {
    pub fn with_format(self, format: Format) -> Self {
        if format == self.format {
            return self;
        }
        BufferShape { format, element_size: format.size().unwrap_or(0), ..self }
    }

    pub fn with_element_size(self, bytes: u64) -> Result<Self> {
        let is_valid = (1..=u64::from(u32::MAX)).contains(&bytes);
        let element_size =
            require(is_valid, "the element size", bytes, "from 1 to 2^32 - 1")? as u32;
        Ok(BufferShape { element_size, ..self })
    }

    pub fn with_size(self, extents: &[u64]) -> Result<Self> {
        let dimensions = extents.len() as u32;
        require(matches!(dimensions, 1..=3), "the dimension count", dimensions, "1, 2 or 3")?;
        let mut size = [1; 3];
        for (extent, &wanted) in size.iter_mut().zip(extents) {
            // No allocation could serve it: a view has 32 bits for an extent.
            let bytes = (extents.iter())
                .fold(u64::from(self.element_size.max(1)), |bytes, &n| bytes.saturating_mul(n));
            let purpose = "a buffer, whose extents must be below 2^32";
            *extent = wanted.try_into().map_err(|_| DeviceError::OutOfMemory { bytes, purpose })?;
        }
        Ok(BufferShape { dimensions, size, ..self })
    }

    pub fn with_level_count(self, level_count: u32) -> Result<Self> {
        require(matches!(level_count, 1..=32), "the level count", level_count, "from 1 to 32")?;
        Ok(BufferShape { level_count, ..self })
    }

    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let shrink = |extent: u32| extent.unbounded_shr(level).max(extent.min(1));
        let [width, height, depth] = self.size;
        [shrink(width), shrink(height), if self.has_layers { depth } else { shrink(depth) }]
    }

    /// What a program's declaration must agree with.
    pub(crate) fn signature(&self) -> (u32, u32) {
        (self.dimensions, self.element_size)
    }

    fn level_bytes(&self, level: u32) -> usize {
        (self.level_size(level).into_iter())
            .fold(self.element_size as usize, |bytes, extent| bytes.saturating_mul(extent as usize))
    }

    fn lacks(&self) -> Option<&'static str> {
        match self {
            BufferShape { format: Format::UNKNOWN, .. } => Some("format"),
            BufferShape { element_size: 0, .. } => Some("element size"),
            BufferShape { dimensions: 0, .. } => Some("size"),
            _ => None,
        }
    }
}

/// The OpenGL object that a buffer stands for.
#[derive(Clone, Copy)]
pub struct GlObject {
    pub name: u32,
    /// `None` for a buffer object.
    pub image: Option<Target>,
    pub is_registered: bool,
    /// OpenGL lacks something that has been written here.
    pub is_behind: bool,
}

/// The settings of a buffer that shows the result of progressive launches.
pub struct Stream {
    pub source: Option<BufferKey>,
    pub gamma: f32,
    /// These three concern remote devices only.
    pub encoding: CString,
    pub bit_rate: i32,
    pub frame_rate: i32,
    /// Whether subframes have been added since the application last asked.
    pub(crate) has_update: bool,
}

pub struct Buffer {
    pub id: u32,
    pub flags: u32,
    pub shape: BufferShape,
    pub(crate) gl: Option<GlObject>,
    /// What fills a demand-loaded buffer, and once its shape is complete, how far it has.
    pub(crate) loader: Option<Loader>,
    pub(crate) pages: Option<Pages>,
    pub stream: Option<Box<Stream>>,
    /// Empty until the shape is complete.
    pub(crate) levels: SmallVec<[Arc<Memory>; 1]>,
    /// One bit for each level.
    pub(crate) mapped: u32,
    /// The samplers that read this buffer.
    pub(crate) samplers: FxHashSet<SamplerKey>,
    /// The application's memory, which then serves as level 0. It has no length of its own.
    external: Option<Memory>,
}

impl Buffer {
    pub(crate) fn new(flags: u32) -> Result<Self> {
        let direction = flags & (INPUT | OUTPUT);
        let allowed = match direction {
            INPUT => DISCARD_HOST_MEMORY,
            0 | OUTPUT => STREAM,
            _ => GPU_LOCAL,
        };
        require(
            flags & (INPUT | OUTPUT | STREAM) != 0
                && flags & !(direction | allowed | COPY_ON_DIRTY | LAYERED | CUBE_MAP) == 0,
            "the buffer's description",
            format_args!("{flags:#x}"),
            "a buffer type with flags that suit it",
        )?;
        let shape = BufferShape {
            format: Format::UNKNOWN,
            element_size: 0,
            dimensions: 0,
            size: [0; 3],
            level_count: 1,
            has_layers: flags & (LAYERED | CUBE_MAP) != 0,
        };
        let stream = (flags & STREAM != 0).then(|| {
            Box::new(Stream {
                source: None,
                gamma: 1.0,
                encoding: c"auto".into(),
                bit_rate: 5_000_000,
                frame_rate: 30,
                has_update: false,
            })
        });
        Ok(Buffer {
            id: 0,
            flags,
            shape,
            gl: None,
            loader: None,
            pages: None,
            stream,
            levels: SmallVec::new(),
            mapped: 0,
            samplers: FxHashSet::default(),
            external: None,
        })
    }

    /// Levels whose extents and element size stay keep their contents. A failure changes nothing.
    pub(crate) fn reshape(&mut self, shape: BufferShape, mirrors: &Mirrors) -> Result<()> {
        let level_count = if shape.lacks().is_some() { 0 } else { shape.level_count };
        let is_same =
            shape.size == self.shape.size && shape.element_size == self.shape.element_size;
        let levels = (0..level_count).map(|level| {
            let len = shape.level_bytes(level);
            match (self.external.as_ref().and_then(|memory| NonNull::new(memory.as_ptr())), level) {
                // SAFETY: the promise that `borrow` was given.
                (Some(start), 0) => Ok(Arc::new(unsafe { mirrors.borrow(start, len) }?)),
                _ => match self.levels.get(level as usize) {
                    Some(memory) if is_same => Ok(memory.clone()),
                    _ => {
                        let memory = mirrors.zeroed(len)?;
                        if self.loader.is_none() {
                            zluda_rt_os::prefer_huge_pages(memory.bytes());
                        }
                        Ok(Arc::new(memory))
                    }
                },
            }
        });
        let levels = levels.collect::<Result<_>>()?;
        if shape != self.shape {
            let is_paged = self.loader.is_some() && level_count > 0;
            self.pages = is_paged.then(|| Pages::new(&shape, mirrors)).transpose()?;
            self.set_gl_behind(false);
        }
        self.levels = levels;
        self.shape = shape;
        Ok(())
    }

    /// Takes effect with the next `reshape`.
    ///
    /// # Safety
    /// Whenever the buffer is used, `start` must point to as many bytes as its shape has then.
    pub(crate) unsafe fn borrow(&mut self, start: NonNull<u8>) {
        // SAFETY: no bytes are promised.
        self.external = Some(unsafe { Memory::borrowed(start, 0) });
    }

    pub(crate) fn check(&self, this: Object) -> Result<()> {
        if let Some(what) = self.shape.lacks() {
            return Err(Error::Missing { owner: this, what });
        }
        let [width, height, depth] = self.shape.size;
        let has_faces = if self.flags & LAYERED != 0 { depth % 6 == 0 } else { depth == 6 };
        if self.flags & CUBE_MAP != 0 && !(width == height && has_faces) {
            let problem = format!("is {width}x{height}x{depth}, but a cube has six square faces");
            return Err(Error::Inconsistent { object: this, problem });
        }
        Ok(())
    }

    /// Checks a buffer that a program indexes itself.
    pub(crate) fn check_for_variable(&self, this: Object) -> Result<()> {
        self.check(this)?;
        if self.shape.has_layers || self.shape.level_count > 1 {
            let problem = "has layers, faces or levels, so only a texture sampler can read it";
            return Err(Error::Inconsistent { object: this, problem: problem.into() });
        }
        if self.loader.is_some() && self.shape.format.compression().is_some() {
            let problem = "is compressed and demand-loaded, so only a texture sampler can read it";
            return Err(Error::Inconsistent { object: this, problem: problem.into() });
        }
        Ok(())
    }

    pub(crate) fn is_gl_image(&self) -> bool {
        self.gl.is_some_and(|it| it.image.is_some())
    }

    pub(crate) fn is_gl_registered(&self) -> bool {
        self.gl.is_some_and(|it| it.is_registered)
    }

    pub(crate) fn set_gl_behind(&mut self, is_behind: bool) {
        self.gl = self.gl.map(|it| GlObject { is_behind, ..it });
    }

    /// A level, for the host to read.
    pub(crate) fn level(&self, this: Object, level: u32) -> Result<&Arc<Memory>> {
        let memory = self.stale_level(this, level)?;
        memory.fetch()?;
        Ok(memory)
    }

    /// The same, but its bytes may lack what programs have written.
    pub(crate) fn stale_level(&self, this: Object, level: u32) -> Result<&Arc<Memory>> {
        self.levels.get(level as usize).ok_or_else(|| match self.shape.lacks() {
            Some(what) => Error::Missing { owner: this, what },
            None => Error::NoSlot { what: "level", index: level, count: self.shape.level_count },
        })
    }

    /// Level 0, for the host to write between launches.
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        self.level_mut(0)
    }

    pub(crate) fn level_mut(&mut self, level: u32) -> Result<&mut [u8]> {
        let Some(memory) = self.levels.get_mut(level as usize) else { return Ok(&mut []) };
        memory.fetch()?.note_write();
        exclusive(memory)
    }

    /// Lets the host replace all of a level, which is then not fetched first.
    pub(crate) fn overwrite(
        &mut self,
        level: u32,
        write: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(memory) = self.levels.get_mut(level as usize) else { return Ok(()) };
        write(exclusive(memory)?).map(|()| memory.note_write())
    }

    pub(crate) fn view(&self, level: u32) -> BufferView {
        self.levels.get(level as usize).map_or_else(BufferView::default, |memory| BufferView {
            pages: self.pages.as_ref().map_or(0, |pages| pages.address(level)),
            ..memory.view(self.shape.level_size(level), self.shape.element_size)
        })
    }
}

fn exclusive(memory: &mut Arc<Memory>) -> Result<&mut [u8]> {
    let in_use = || Error::Internal("a build still reads the buffer".into());
    Arc::get_mut(memory).map(Memory::bytes_mut).ok_or_else(in_use)
}
