//! Buffers and samplers that stand for OpenGL objects.
//!
//! Each has memory of its own, like any other. OpenGL does not say what has changed, so an input is
//! copied in whenever something may read it, and an output is copied out whenever something may have
//! written it. On a thread with no OpenGL context nothing is copied, and results wait for one.

use rustc_hash::FxHashSet;
use zluda_rt_interop::opengl::{self, Channel, Gl, ImageShape, Target};

use super::Context;
use crate::format::Format;
use crate::graph::buffer_flag::{CUBE_MAP, INPUT, LAYERED, OUTPUT};
use crate::graph::*;
use crate::{Error, Result, require};

/// In the order of `RTgltarget`.
const TARGETS: [Target; 9] = [
    Target::Plane,
    Target::Rectangle,
    Target::Volume,
    Target::Renderbuffer,
    Target::Line,
    Target::LayeredLine,
    Target::LayeredPlane,
    Target::Cube,
    Target::LayeredCube,
];

impl GlObject {
    fn new(name: u32, image: Option<Target>) -> Self {
        GlObject { name, image, is_registered: true, is_behind: false }
    }

    fn blame(self) -> impl Fn(opengl::Error) -> Error {
        let kind = match self.image {
            None => "buffer",
            Some(Target::Renderbuffer) => "renderbuffer",
            Some(_) => "texture",
        };
        move |source| Error::Gl { kind, name: self.name, source }
    }
}

impl Context {
    pub fn create_gl_buffer(&mut self, flags: u32, name: u32) -> Result<BufferKey> {
        require(name != 0, "the OpenGL name", name, "that of a buffer object")?;
        let object = GlObject::new(name, None);
        Gl::current().map_or(Ok(()), |gl| gl.check_buffer(name)).map_err(object.blame())?;
        let key = self.create_buffer(flags)?;
        self.graph[key].gl = Some(object);
        self.gl_buffers.insert(key);
        Ok(key)
    }

    /// The texels are kept in a buffer that the application never sees.
    pub fn create_gl_sampler(&mut self, name: u32, target: u32) -> Result<SamplerKey> {
        let error = || Error::bad("the target", target, "an RTgltarget");
        let target = *TARGETS.get(target as usize).ok_or_else(error)?;
        let layers = if target.is_layered() { LAYERED } else { 0 };
        let mut buffer = Buffer::new(INPUT | layers | if target.is_cube() { CUBE_MAP } else { 0 })?;
        buffer.gl = Some(GlObject::new(name, Some(target)));
        let key = self.add_buffer(buffer, false)?;
        let sampler = self.fit_to_image(key).and_then(|()| self.create_sampler());
        let Ok(sampler) = sampler else { return self.destroy(key.object()).and(sampler) };
        self.gl_buffers.insert(key);
        self.set_sampler_buffer(sampler, key).map(|()| sampler)
    }

    /// The buffer behind a sampler that was made from an image.
    pub(super) fn image_buffer(&self, key: SamplerKey) -> Option<BufferKey> {
        let is_image = |&it: &BufferKey| self.get(it).is_ok_and(Buffer::is_gl_image);
        self.get(key).ok()?.buffer.filter(is_image)
    }

    pub(super) fn check_not_gl_image(&self, key: SamplerKey) -> Result<()> {
        let problem = "was made from an OpenGL image, and so has no buffer";
        let error = Error::WrongState { object: key.object(), problem };
        self.image_buffer(key).map_or(Ok(()), |_| Err(error))
    }

    /// What a buffer or sampler was made from.
    fn gl_object(&self, object: Object) -> Option<(BufferKey, GlObject)> {
        let key = object.downcast().ok().or_else(|| self.image_buffer(object.downcast().ok()?))?;
        Some((key, self.get(key).ok()?.gl?))
    }

    /// 0 for a buffer or sampler that was not made from an OpenGL object.
    pub fn gl_name(&self, object: Object) -> u32 {
        self.gl_object(object).map_or(0, |(_, it)| it.name)
    }

    pub fn set_gl_registered(&mut self, object: Object, is_registered: bool) -> Result<()> {
        let problem = "was not made from an OpenGL object";
        let (key, old) = self.gl_object(object).ok_or(Error::WrongState { object, problem })?;
        match (old.is_registered, is_registered) {
            (true, true) => return Err(Error::Registered(object)),
            (false, false) => return Err(Error::Unregistered(object)),
            (false, true) if old.image.is_some() => self.fit_to_image(key)?,
            _ => {}
        }
        self.graph[key].gl = Some(GlObject { is_registered, ..old });
        Ok(())
    }

    /// Comes before the scene is updated, which is when triangles are read.
    pub(super) fn read_gl_triangles(&mut self) -> Result<FxHashSet<BufferKey>> {
        // Such a buffer is an error only if a program still uses it.
        if self.gl_buffers.iter().any(|&key| !self.graph[key].is_gl_registered()) {
            self.resolver.forget_leftovers();
        }
        let mut keys = FxHashSet::default();
        if !self.gl_buffers.is_empty() && self.resolver.may_build() {
            keys.extend(self.graph.pools.meshes.values().flat_map(Mesh::buffers));
            keys.retain(|key| self.gl_buffers.contains(key) && self.graph[*key].is_gl_registered());
        }
        keys.iter().try_for_each(|&key| self.read_gl(key)).map(|()| keys)
    }

    /// Comes after the scene is updated, which finds the variables that programs use.
    pub(super) fn read_gl_inputs(&mut self, already_read: &FxHashSet<BufferKey>) -> Result<()> {
        for key in self.reachable_gl_buffers()? {
            if self.graph[key].flags & INPUT != 0 && !already_read.contains(&key) {
                self.read_gl(key)?;
            }
        }
        let (resolver, graph, mut target) = self.resolving();
        resolver.refresh_textures(graph, &mut target)
    }

    pub(super) fn write_gl_outputs(&mut self) -> Result<()> {
        for key in self.reachable_gl_buffers()? {
            if self.graph[key].flags & OUTPUT != 0 {
                self.write_gl(key)?;
            }
        }
        Ok(())
    }

    /// Subframes are rendered on a thread that has no OpenGL context.
    pub(super) fn read_gl_for_subframes(&mut self) -> Result<()> {
        let is_input = |it: &Buffer| it.flags & INPUT != 0 && it.is_gl_registered();
        let keys = self.gl_buffers.iter().copied().filter(|&key| is_input(&self.graph[key]));
        keys.collect::<Vec<_>>().into_iter().try_for_each(|key| self.read_gl(key))
    }

    /// The registered ones that programs name by a variable, or may name by an id.
    fn reachable_gl_buffers(&self) -> Result<Vec<BufferKey>> {
        let mut reachable = Vec::new();
        for &key in &self.gl_buffers {
            let buffer = &self.graph[key];
            let samplers = buffer.samplers.iter().map(|it| it.object());
            let mut users = samplers.chain([key.object()]);
            if let Some(named) = users.clone().find(|&it| self.resolver.is_used(it)) {
                self.check_gl_registered(key, named)?;
                reachable.push(key);
            } else if buffer.is_gl_registered() && users.any(|it| self.known_ids.contains(&it)) {
                reachable.push(key);
            }
        }
        Ok(reachable)
    }

    pub(super) fn check_gl_registered(&self, key: BufferKey, object: Object) -> Result<()> {
        let problem = "cannot be used while it is unregistered from OpenGL";
        let error = Error::WrongState { object, problem };
        self.graph[key].gl.filter(|it| !it.is_registered).map_or(Ok(()), |_| Err(error))
    }

    /// What a buffer is to be copied to or from, if there is anything and it can be reached.
    fn gl_counterpart(&self, key: BufferKey) -> Result<Option<(Gl, GlObject)>> {
        self.check_gl_registered(key, key.object())?;
        let object = self.graph[key].gl.filter(|_| !self.graph[key].levels.is_empty());
        Ok(object.and_then(|object| Some((Gl::current()?, object))))
    }

    /// Brings in what OpenGL has, unless ours is the newer. Does nothing to a plain buffer.
    pub(super) fn read_gl(&mut self, key: BufferKey) -> Result<()> {
        let Some((gl, object)) = self.gl_counterpart(key)? else { return Ok(()) };
        if object.is_behind {
            return self.write_gl(key);
        }
        if let Some(target) = object.image {
            self.fit_to_image(key)?;
            let image = gl.image(object.name, target).map_err(object.blame())?;
            for level in 0..self.graph[key].shape.level_count {
                let read = |bytes: &mut _| image.read(level, bytes).map_err(object.blame());
                self.graph[key].overwrite(level, read)?;
            }
        } else {
            let read = |bytes: &mut _| gl.read_buffer(object.name, bytes).map_err(object.blame());
            self.graph[key].overwrite(0, read)?;
        }
        self.resolver.note_contents(&self.graph, key);
        Ok(())
    }

    /// Gives OpenGL what has been written here. Does nothing to a plain buffer.
    pub(super) fn write_gl(&mut self, key: BufferKey) -> Result<()> {
        self.graph[key].set_gl_behind(true);
        let Some((gl, object)) = self.gl_counterpart(key)? else { return Ok(()) };
        let bytes = self.graph[key].level(key.object(), 0)?.bytes();
        gl.write_buffer(object.name, bytes).map_err(object.blame())?;
        self.graph[key].set_gl_behind(false);
        Ok(())
    }

    /// Gives a buffer the format, size and levels that its image has now.
    fn fit_to_image(&mut self, key: BufferKey) -> Result<()> {
        let Buffer { gl: Some(object @ GlObject { image: Some(target), .. }), shape: old, .. } =
            self.graph[key]
        else {
            return Ok(());
        };
        let gl = Gl::current().ok_or(opengl::Error::NoContext);
        let described = gl.and_then(|gl| gl.image(object.name, target)?.describe());
        let (image, level_count) = described.map_err(object.blame())?;
        let shape = (old.with_format(format_of(image)).with_level_count(level_count)?)
            .with_size(&image.size.map(u64::from)[..target.dimensions()])?;
        if shape == old { Ok(()) } else { self.reshape(key, shape) }
    }
}

fn format_of(image: ImageShape) -> Format {
    use shaders::abi::channel::*;
    let channel = match image.channel {
        Channel::F32 => F32,
        Channel::F16 => F16,
        Channel::U8 => U8,
        Channel::I8 => I8,
        Channel::U16 => U16,
        Channel::I16 => I16,
        Channel::U32 => U32,
        Channel::I32 => I32,
    };
    Format::with_channels(channel, image.channel_count)
}
