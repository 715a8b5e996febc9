//! Textures and renderbuffers, which are only ever read.

use super::ffi::*;
use super::{Error, Gl, Undo, query};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Plane,
    Rectangle,
    Volume,
    Renderbuffer,
    Line,
    LayeredLine,
    LayeredPlane,
    Cube,
    LayeredCube,
}

impl Target {
    pub fn is_layered(self) -> bool {
        matches!(self, Target::LayeredLine | Target::LayeredPlane | Target::LayeredCube)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Target::Cube | Target::LayeredCube)
    }

    /// Layers and faces are the third dimension.
    pub fn dimensions(self) -> usize {
        match self {
            Target::Line => 1,
            Target::Plane | Target::Rectangle | Target::Renderbuffer => 2,
            _ => 3,
        }
    }

    fn binding_point(self) -> BindingPoint {
        match self {
            Target::Plane => TEXTURE_2D,
            Target::Rectangle => TEXTURE_RECTANGLE,
            Target::Volume => TEXTURE_3D,
            Target::Renderbuffer => RENDERBUFFER,
            Target::Line => TEXTURE_1D,
            Target::LayeredLine => TEXTURE_1D_ARRAY,
            Target::LayeredPlane => TEXTURE_2D_ARRAY,
            Target::Cube => TEXTURE_CUBE_MAP,
            Target::LayeredCube => TEXTURE_CUBE_MAP_ARRAY,
        }
    }

    /// The targets by which a level is asked for: a cube has one for each face.
    fn parts(self) -> std::ops::Range<u32> {
        match (self, self.binding_point().0) {
            (Target::Cube, _) => TEXTURE_CUBE_MAP_POSITIVE_X..TEXTURE_CUBE_MAP_POSITIVE_X + 6,
            (_, target) => target..target + 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Channel {
    F32 = FLOAT,
    F16 = HALF_FLOAT,
    U8 = UNSIGNED_BYTE,
    I8 = BYTE,
    U16 = UNSIGNED_SHORT,
    I16 = SHORT,
    U32 = UNSIGNED_INT,
    I32 = INT,
}

/// One level of an image, as it is copied out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub size: [u32; 3],
    pub channel: Channel,
    /// 1, 2 or 4.
    pub channel_count: u32,
    is_integer: bool,
}

impl ImageShape {
    /// Picks the narrowest channel that loses nothing.
    fn new(size: [i32; 3], bits: [i32; 4], kind: u32) -> Result<Self, Error> {
        let channel = match (kind, bits.into_iter().max().unwrap_or(0)) {
            _ if size.contains(&0) => return Err(Error::Empty),
            _ if bits[0] == 0 => return Err(Error::Format),
            (FLOAT, ..=16) => Channel::F16,
            (UNSIGNED_NORMALIZED | UNSIGNED_INT, ..=8) => Channel::U8,
            (UNSIGNED_NORMALIZED | UNSIGNED_INT, ..=16) => Channel::U16,
            (SIGNED_NORMALIZED | INT, ..=8) => Channel::I8,
            (SIGNED_NORMALIZED | INT, ..=16) => Channel::I16,
            (UNSIGNED_INT, _) => Channel::U32,
            (INT, _) => Channel::I32,
            _ => Channel::F32,
        };
        let channel_count = match bits {
            [_, 0, 0, 0] => 1,
            [_, _, 0, 0] => 2,
            _ => 4,
        };
        let (size, is_integer) = (size.map(i32::cast_unsigned), matches!(kind, INT | UNSIGNED_INT));
        Ok(ImageShape { size, channel, channel_count, is_integer })
    }

    fn byte_count(self) -> usize {
        let channel = match self.channel {
            Channel::U8 | Channel::I8 => 1,
            Channel::F16 | Channel::U16 | Channel::I16 => 2,
            Channel::F32 | Channel::U32 | Channel::I32 => 4,
        };
        let texels: usize = self.size.iter().map(|&extent| extent as usize).product();
        texels * self.channel_count as usize * channel
    }

    fn pixel_format(self) -> u32 {
        let formats =
            if self.is_integer { [RED_INTEGER, RG_INTEGER, RGBA_INTEGER] } else { [RED, RG, RGBA] };
        formats[self.channel_count as usize / 2]
    }

    /// The next level, unless this is the smallest.
    fn halved(self, target: Target) -> Option<Self> {
        let [width, height, depth] = self.size.map(|extent| (extent / 2).max(1));
        let size = [width, height, if target == Target::Volume { depth } else { self.size[2] }];
        let has_levels = !matches!(target, Target::Rectangle | Target::Renderbuffer);
        (has_levels && size != self.size).then_some(ImageShape { size, ..self })
    }
}

/// An image that is bound for as long as this lives.
pub struct Image<'a> {
    gl: &'a Gl,
    name: u32,
    target: Target,
    _bound: Undo<Box<dyn FnMut()>>,
}

impl Gl {
    pub fn image(&self, name: u32, target: Target) -> Result<Image<'_>, Error> {
        self.require(if target == Target::LayeredCube { (4, 0) } else { (3, 1) })?;
        let gl = self.functions;
        let (exists, bind) = match target {
            Target::Renderbuffer => (gl.is_renderbuffer, gl.bind_renderbuffer),
            _ => (gl.is_texture, gl.bind_texture),
        };
        // SAFETY: takes no pointer.
        if unsafe { exists(name) } == 0 {
            return Err(Error::NoObject);
        }
        let mut bound = Some(self.bind(bind, target.binding_point(), name));
        if self.integer(target.binding_point().1).cast_unsigned() != name {
            // Only trying can tell a texture's target, so this one error is ours to clear.
            // SAFETY: takes no pointer.
            unsafe { (gl.get_error)() };
            return Err(Error::WrongTarget);
        }
        Ok(Image { gl: self, name, target, _bound: Undo(Box::new(move || drop(bound.take()))) })
    }

    /// Until the result is dropped, pixels are packed tightly and unchanged into the host's memory.
    fn pack_plainly(&self) -> impl Sized {
        let gl = self.functions;
        let zeroed = [
            PACK_SWAP_BYTES,
            PACK_ROW_LENGTH,
            PACK_SKIP_ROWS,
            PACK_SKIP_PIXELS,
            PACK_SKIP_IMAGES,
            PACK_IMAGE_HEIGHT,
        ];
        let store = |name, value| {
            let old = self.integer(name);
            // SAFETY: takes no pointer.
            let set = move |value| unsafe { (gl.pixel_store)(name, value) };
            set(value);
            Undo(move || set(old))
        };
        (
            zeroed.map(|name| store(name, 0)),
            store(PACK_ALIGNMENT, 1),
            self.bind(gl.bind_buffer, PIXEL_PACK_BUFFER, 0),
            self.bind(gl.clamp_colour, (CLAMP_READ_COLOR, CLAMP_READ_COLOR), 0),
        )
    }
}

impl Image<'_> {
    /// The shape of level 0, and the number of levels that continue it without a gap.
    pub fn describe(&self) -> Result<(ImageShape, u32), Error> {
        let base = self.level(0)?;
        let expected = std::iter::successors(Some(base), |shape| shape.halved(self.target));
        let present = expected.zip(0..).take_while(|&(it, at)| self.level(at).ok() == Some(it));
        Ok((base, present.count() as u32))
    }

    /// Copies one of the levels that [`Image::describe`] has counted.
    pub fn read(&self, level: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let shape = self.level(level)?;
        if shape.byte_count() != bytes.len() {
            return Err(Error::Changed);
        }
        let (gl, format, kind) = (self.gl.functions, shape.pixel_format(), shape.channel as u32);
        let _packing = self.gl.pack_plainly();
        if self.target == Target::Renderbuffer {
            let ([width, height, _], start) =
                (shape.size.map(u32::cast_signed), bytes.as_mut_ptr());
            // SAFETY: `bytes` has the size of the tightly packed image.
            self.attached(|| unsafe { (gl.read_pixels)(0, 0, width, height, format, kind, start) });
        } else {
            let parts = self.target.parts();
            let part_size = bytes.len() / parts.len();
            for (part, bytes) in parts.zip(bytes.chunks_exact_mut(part_size)) {
                // SAFETY: as above, and `level` has seen that all parts are alike.
                unsafe { (gl.get_tex_image)(part, level as i32, format, kind, bytes.as_mut_ptr()) };
            }
        }
        Ok(())
    }

    fn level(&self, level: u32) -> Result<ImageShape, Error> {
        if self.target == Target::Renderbuffer {
            return self.renderbuffer_shape();
        }
        let shape_of = |part| {
            let ask = |name| {
                // SAFETY: each parameter is one value.
                query(|out| unsafe {
                    (self.gl.functions.level_parameter)(part, level as i32, name, out)
                })
            };
            let size = match (self.target, TEXTURE_EXTENTS.map(ask)) {
                (Target::LayeredLine, [width, layers, _]) => [width, 1, layers],
                (Target::Cube, [width, height, _]) => [width, height, 6],
                (_, size) => size,
            };
            ImageShape::new(size, TEXTURE_SIZES.map(ask), ask(TEXTURE_RED_TYPE).cast_unsigned())
        };
        let mut parts = self.target.parts();
        let first = shape_of(parts.start)?;
        parts.all(|part| shape_of(part).ok() == Some(first)).then_some(first).ok_or(Error::Empty)
    }

    fn renderbuffer_shape(&self) -> Result<ImageShape, Error> {
        let gl = self.gl.functions;
        // SAFETY: each parameter is one value.
        let ask =
            |name| query(|out| unsafe { (gl.renderbuffer_parameter)(RENDERBUFFER.0, name, out) });
        let ([width, height], bits) = (RENDERBUFFER_EXTENTS.map(ask), RENDERBUFFER_SIZES.map(ask));
        if ask(RENDERBUFFER_SAMPLES) > 0 {
            return Err(Error::Format);
        }
        let kind = self.attached(|| {
            let name = FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE;
            // SAFETY: as above.
            query(|out| unsafe {
                (gl.attachment_parameter)(READ_FRAMEBUFFER.0, COLOR_ATTACHMENT0, name, out)
            })
        });
        ImageShape::new([width, height, 1], bits, kind.cast_unsigned())
    }

    /// A renderbuffer can be read only through a framebuffer.
    fn attached<T>(&self, work: impl FnOnce() -> T) -> T {
        let (gl, target) = (self.gl.functions, READ_FRAMEBUFFER.0);
        let (framebuffer, _made) = self.gl.temporary(gl.gen_framebuffers, gl.delete_framebuffers);
        let _bound = self.gl.bind(gl.bind_framebuffer, READ_FRAMEBUFFER, framebuffer);
        // SAFETY: takes no pointer.
        unsafe {
            (gl.framebuffer_renderbuffer)(target, COLOR_ATTACHMENT0, RENDERBUFFER.0, self.name)
        };
        work()
    }
}
