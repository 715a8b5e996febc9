//! Arrays, and the textures and surfaces that show them or linear memory to kernels.

use shaders::abi::{BufferView, SamplerView, channel, sampler_flag, wrap};
use zluda_rt_core::compute::{ComputeDevice, Residence};

use crate::device::{MAX_EXTENT, MAX_LINEAR_TEXELS};
use crate::error::{Code, Error, Result};
use crate::memory::{Memory, Rows};
use crate::state::{Handle, Objects, State};

/// A `CUarray_format` and a count of channels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Format {
    pub code: u32,
    pub channels: u32,
}

impl Format {
    /// One of `channel::`, and the bytes of a texel.
    fn decode(self) -> Result<(u32, u32)> {
        let (channel, bytes) = match self.code {
            0x01 => (channel::U8, 1),
            0x02 => (channel::U16, 2),
            0x03 => (channel::U32, 4),
            0x08 => (channel::I8, 1),
            0x09 => (channel::I16, 2),
            0x0A => (channel::I32, 4),
            0x10 => (channel::F16, 2),
            0x20 => (channel::F32, 4),
            code => return Err(Error::invalid(format_args!("the format {code:#x} is unknown"))),
        };
        match self.channels {
            1 | 2 | 4 => Ok((channel, bytes * self.channels)),
            count => {
                Err(Error::invalid(format_args!("a texel has 1, 2 or 4 channels, not {count}")))
            }
        }
    }
}

/// `CUDA_ARRAY3D_DESCRIPTOR`. An extent of 0 is an axis that the array lacks.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    pub size: [usize; 3],
    pub format: Format,
    pub flags: u32,
}

/// Texels with no gaps between them.
#[derive(Clone, Copy)]
pub struct Texels {
    view: BufferView,
    channel: u32,
    channel_count: u32,
}

impl Texels {
    fn new(size: [usize; 3], format: Format, most: u32) -> Result<Self> {
        let (channel, element_size) = format.decode()?;
        if size[0] == 0 || size.iter().any(|&extent| extent > most as usize) {
            let cause = format_args!("the size is {size:?}, and each extent must be 1 to {most}");
            return Err(Error::invalid(cause));
        }
        let size = size.map(|extent| extent.max(1) as u32);
        let view = BufferView { size, element_size, ..Default::default() };
        Ok(Texels { view, channel, channel_count: format.channels })
    }

    /// With the width in bytes.
    fn extents(&self) -> [usize; 3] {
        let [width, height, depth] = self.view.size.map(|extent| extent as usize);
        [width * self.view.element_size as usize, height, depth]
    }
}

pub struct Array {
    pub shape: Shape,
    texels: Texels,
    memory: Memory,
}

impl Array {
    pub fn new(state: &State, shape: Shape) -> Result<Self> {
        let mut texels = Texels::new(shape.size, shape.format, MAX_EXTENT)?;
        let memory = Memory::new(
            &*state.device()?.backend,
            texels.extents().iter().product(),
            Residence::Device,
        )?;
        texels.view.address = memory.address();
        Ok(Array { shape, texels, memory })
    }

    /// The part that starts at `origin`. Both it and `size` count bytes along a row.
    pub fn rows(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Rows> {
        let extents = self.texels.extents();
        let rows = Rows { address: 0, pitch: extents[0], rows_per_slice: extents[1] };
        let fits = (0..3).all(|axis| origin[axis].saturating_add(size[axis]) <= extents[axis]);
        let misfit = || format!("{size:?} at {origin:?} does not fit an array of {extents:?}");
        let offset =
            rows.offset(origin).filter(|_| fits).ok_or_else(|| Error::invalid(misfit()))?;
        Ok(Rows { address: self.memory.address() + offset as u64, ..rows })
    }

    /// The address of `size` bytes, if the rows are taken as one.
    pub fn bytes(&self, offset: usize, size: usize) -> Result<u64> {
        self.memory.within(offset, size)
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Array(Handle),
    Linear(Texels),
}

/// The start of a `CUDA_TEXTURE_DESC`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Sampling {
    pub address_modes: [u32; 3],
    pub filter: u32,
    pub flags: u32,
}

impl Sampling {
    const READ_AS_INTEGER: u32 = 1;
    const NORMALIZED_COORDINATES: u32 = 2;
    const SRGB: u32 = 0x10;

    pub fn checked(self) -> Result<Self> {
        let Sampling { address_modes, filter, .. } = self;
        if filter > 1 || address_modes.iter().any(|&mode| mode > wrap::BORDER) {
            let cause =
                format_args!("the filter {filter} or a mode in {address_modes:?} is unknown");
            return Err(Error::invalid(cause));
        }
        Ok(self)
    }

    fn sampler_flags(self) -> u32 {
        let has = |flag| self.flags & flag != 0;
        let flags = [
            (self.filter == 1, sampler_flag::LINEAR_MINIFY | sampler_flag::LINEAR_MAGNIFY),
            (!has(Self::READ_AS_INTEGER), sampler_flag::NORMALIZED_READ),
            (has(Self::NORMALIZED_COORDINATES), sampler_flag::NORMALIZED_COORDINATES),
            (has(Self::SRGB), sampler_flag::SRGB),
        ];
        flags.iter().filter(|it| it.0).map(|it| it.1).sum()
    }
}

/// A reference or an object, to a texture or a surface.
#[derive(Clone, Copy, Default)]
pub struct Texture {
    pub source: Option<Source>,
    pub sampling: Sampling,
    /// Of the line of memory that a reference is bound to.
    pub format: Option<Format>,
}

impl State {
    pub fn edit_texture(&mut self, texture: Handle) -> Result<&mut Texture> {
        self.tables = None;
        self.objects.get_mut(texture)
    }

    pub fn create_texture(&mut self, source: Source, sampling: Sampling) -> Result<Handle> {
        self.tables = None;
        self.create(Texture { source: Some(source), sampling: sampling.checked()?, format: None })
    }

    /// Applications set a reference's format before or after they bind it to a line of memory.
    pub fn set_format(&mut self, reference: Handle, format: Format) -> Result {
        format.decode()?;
        let source = match self.objects.get::<Texture>(reference)?.source {
            Some(Source::Linear(texels)) if texels.view.size[1] == 1 => {
                Some(self.linear_source(texels.view.address, format, texels.extents()[0])?)
            }
            source => source,
        };
        let texture = self.edit_texture(reference)?;
        (texture.source, texture.format) = (source, Some(format));
        Ok(())
    }

    pub fn array_source(&self, array: Handle) -> Result<Source> {
        self.objects.get::<Array>(array).map(|_| Source::Array(array))
    }

    pub fn linear_source(&self, address: u64, format: Format, bytes: usize) -> Result<Source> {
        let size = [bytes / format.decode()?.1 as usize, 1, 1];
        self.source_at(address, Texels::new(size, format, MAX_LINEAR_TEXELS)?)
    }

    pub fn pitched_source(
        &self,
        address: u64,
        format: Format,
        [width, height, pitch]: [usize; 3],
    ) -> Result<Source> {
        let texels = Texels::new([width, height, 1], format, MAX_EXTENT)?;
        let row = texels.extents()[0];
        if pitch != row {
            let cause = format_args!("the pitch is {pitch}, and must be the size of a row, {row}");
            return Err(Error::new(Code::NotSupported, cause));
        }
        self.source_at(address, texels)
    }

    fn source_at(&self, address: u64, mut texels: Texels) -> Result<Source> {
        self.allocations.check(address, texels.extents().iter().product())?;
        texels.view.address = address;
        Ok(Source::Linear(texels))
    }
}

/// What kernels see, by id. A texture whose array has gone is not bound.
pub struct Tables {
    pub samplers: Memory,
    pub levels: Memory,
}

impl Tables {
    pub fn new(device: &dyn ComputeDevice, objects: &Objects) -> Result<Self> {
        let (mut samplers, mut levels) =
            (vec![SamplerView::default()], vec![BufferView::default()]);
        for (handle, &Texture { source, sampling, .. }) in objects.all() {
            let texels = source.and_then(|source| match source {
                Source::Array(array) => objects.get::<Array>(array).ok().map(|array| array.texels),
                Source::Linear(texels) => Some(texels),
            });
            let Some(Texels { view, channel, channel_count }) = texels else { continue };
            let id = handle.id() as usize;
            samplers.resize(samplers.len().max(id + 1), SamplerView::default());
            samplers[id] = SamplerView {
                first_level: levels.len() as u32,
                level_count: 1,
                channel,
                channel_count,
                flags: sampling.sampler_flags(),
                wrap: sampling.address_modes,
                ..Default::default()
            };
            levels.push(view);
        }
        Ok(Tables {
            samplers: Memory::holding(device, &samplers)?,
            levels: Memory::holding(device, &levels)?,
        })
    }
}
