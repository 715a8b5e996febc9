//! A context with one entry point, and the steps of building a scene in it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::time::Instant;

use bytemuck::Pod;
use glam::{Affine3A, Mat4, UVec2};
use optix_client::{
    Acceleration, Buffer, BufferType, Context, ContextAttribute, Filter, Format, GeometryGroup,
    GeometryInstance, Group, Indexing, Library, MatrixKey, Node, Program, ReadMode, Result, Scope,
    TextureSampler, Wrap,
};

pub const RADIANCE_RAY: u32 = 0;
pub const SHADOW_RAY: u32 = 1;

/// What it takes to get ready for the first ray.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Timings {
    /// Making the objects, parsing and compiling; none for a port, which is compiled already.
    pub compile_seconds: Option<f64>,
    pub build_seconds: f64,
}

pub struct Session {
    context: Context,
    started: Instant,
    size: [usize; 2],
    output: Buffer,
    /// By the address of the PTX and the name.
    programs: RefCell<HashMap<(*const u8, &'static str), Program>>,
    accelerations: RefCell<Vec<Acceleration>>,
}

impl Deref for Session {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Session {
    /// Programs write to `rtBuffer<float4, 2> output`, and trace two types of ray.
    pub fn new(library: Library, threads: Option<NonZeroUsize>, size: UVec2) -> Result<Self> {
        let started = Instant::now();
        let context = library.context()?;
        if let Some(threads) = threads {
            context.set_attribute(ContextAttribute::CPU_NUM_THREADS, threads.get() as i32)?;
        }
        context.set_entry_point_count(1)?;
        context.set_ray_type_count(2)?;
        let size = size.to_array().map(|side| side as usize);
        let output = context.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &size)?;
        context.set("output", output)?;
        let (programs, accelerations) = Default::default();
        Ok(Self { context, started, size, output, programs, accelerations })
    }

    /// One object for all who ask for this program.
    pub fn shared_program(&self, ptx: &'static str, name: &'static str) -> Result<Program> {
        let (mut programs, key) = (self.programs.borrow_mut(), (ptx.as_ptr(), name));
        if let Some(program) = programs.get(&key) {
            return Ok(*program);
        }
        let program = self.program(ptx, name)?;
        programs.insert(key, program);
        Ok(program)
    }

    pub fn new_acceleration(&self) -> Result<Acceleration> {
        let acceleration = self.acceleration("Trbvh")?;
        self.accelerations.borrow_mut().push(acceleration);
        Ok(acceleration)
    }

    /// Groups of the same geometry may share their acceleration structure.
    pub fn gather(
        &self,
        instances: &[GeometryInstance],
        acceleration: Acceleration,
    ) -> Result<GeometryGroup> {
        let group = self.blank_geometry_group()?;
        group.set_acceleration(acceleration)?;
        group.set_children(instances)?;
        Ok(group)
    }

    /// Several matrices are spread evenly over the times from 0 to 1.
    pub fn place(&self, parent_from_child: &[Affine3A], child: Node) -> Result<Node> {
        let rows = |matrix: &Affine3A| Mat4::from(*matrix).transpose().to_cols_array();
        Ok(Node::from(match parent_from_child {
            [still] => self.transform(&rows(still), child)?,
            moving => {
                let keys = moving.iter().map(rows).map(|rows| std::array::from_fn(|i| rows[i]));
                self.moving_transform(&keys.collect::<Vec<MatrixKey>>(), child)?
            }
        }))
    }

    pub fn arrange(&self, children: impl Iterator<Item = Result<Node>>) -> Result<Group> {
        let group = self.blank_group()?;
        group.set_acceleration(self.new_acceleration()?)?;
        group.set_children(&children.collect::<Result<Vec<_>>>()?)?;
        Ok(group)
    }

    /// A sampler that filters linearly and repeats, and reads integers as 0 to 1.
    pub fn texture<T: Pod>(
        &self,
        format: Format,
        size: (u32, u32),
        data: &[T],
    ) -> Result<TextureSampler> {
        let texels = self.buffer(BufferType::INPUT, format, &[size.0 as usize, size.1 as usize])?;
        texels.write(data)?;
        let sampler = self.texture_sampler(texels)?;
        sampler.set_filters(Filter::LINEAR, Filter::LINEAR, Filter::NONE)?;
        sampler.set_indexing_mode(Indexing::NORMALIZED_COORDINATES)?;
        sampler.set_read_mode(ReadMode::NORMALIZED_FLOAT)?;
        sampler.set_wrap_mode(0, Wrap::REPEAT)?;
        sampler.set_wrap_mode(1, Wrap::REPEAT)?;
        Ok(sampler)
    }

    /// Makes the next launch measure a first compile, and not a read from the disk cache.
    pub fn disable_cache(&self) -> Result {
        self.set_attribute(ContextAttribute::DISK_CACHE_ENABLED, 0)
    }

    /// Compiles and builds, which a launch of no size does.
    pub fn prepare(&self) -> Result {
        self.launch(0, &[0, 0])
    }

    /// As `prepare`. The interface does not tell compiling from building, so this builds again.
    pub fn prepare_timed(&self) -> Result<Timings> {
        self.prepare()?;
        let whole_seconds = self.started.elapsed().as_secs_f64();
        self.accelerations.borrow().iter().try_for_each(Acceleration::mark_dirty)?;
        let rebuild = Instant::now();
        self.prepare()?;
        let build_seconds = rebuild.elapsed().as_secs_f64();
        Ok(Timings {
            compile_seconds: Some((whole_seconds - build_seconds).max(0.0)),
            build_seconds,
        })
    }

    /// Launches once for each pixel.
    pub fn render(&self) -> Result {
        self.launch(0, &self.size)
    }

    pub fn output(&self) -> Buffer {
        self.output
    }
}
