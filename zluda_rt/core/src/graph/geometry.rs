//! Geometry, materials, and the instances that pair them.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4};
use smallvec::SmallVec;

use super::*;
use crate::format::Format;
use crate::memory::Memory;
use crate::scene::{Corners, IndexFormat, Strided, Triangles, VertexFormat};
use crate::{Error, Result, require};

fn geometry_flags(flags: u32) -> Result<u32> {
    require(flags < 4, "the set of flags", flags, "RTgeometryflags")
}

fn motion_steps(steps: u32) -> Result<u32> {
    require(steps > 0, "the count of motion steps", steps, "at least 1")
}

/// Custom primitives.
pub struct Geometry {
    pub primitive_count: u32,
    pub primitive_offset: u32,
    pub bounds: Option<ProgramKey>,
    pub intersection: Option<ProgramKey>,
    pub flags: u32,
    pub motion_steps: u32,
    pub timing: Timing,
}

impl Default for Geometry {
    fn default() -> Self {
        Geometry {
            primitive_count: 0,
            primitive_offset: 0,
            bounds: None,
            intersection: None,
            flags: 0,
            motion_steps: 1,
            timing: Timing::default(),
        }
    }
}

impl Geometry {
    pub fn set_flags(&mut self, flags: u32) -> Result<()> {
        geometry_flags(flags).map(|flags| self.flags = flags)
    }

    pub fn set_motion_steps(&mut self, steps: u32) -> Result<()> {
        motion_steps(steps).map(|steps| self.motion_steps = steps)
    }
}

/// Where items lie in a buffer, in bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Source {
    pub buffer: BufferKey,
    pub offset: usize,
    pub stride: usize,
}

impl Source {
    fn open(self, graph: &Graph, owner: Object) -> Result<Strided> {
        let memory = graph.follow(owner, self.buffer)?.level(self.buffer.object(), 0)?.clone();
        Ok(Strided { memory, offset: self.offset, stride: self.stride })
    }
}

#[derive(PartialEq)]
pub struct Vertices {
    pub count: u32,
    pub format: VertexFormat,
    /// One for all motion steps, or one for each.
    pub sources: SmallVec<[Source; 1]>,
    /// The bytes between motion steps, if one source holds them all.
    pub step_stride: Option<usize>,
}

impl Vertices {
    pub fn new(
        count: u32,
        format: Format,
        sources: &[Source],
        step_stride: Option<usize>,
    ) -> Result<Self> {
        let format = match format {
            Format::FLOAT3 => VertexFormat::Float3,
            Format::FLOAT2 => VertexFormat::Float2,
            Format::HALF3 => VertexFormat::Half3,
            Format::HALF2 => VertexFormat::Half2,
            _ => return Err(bad_format(format, "FLOAT3, FLOAT2, HALF3 or HALF2")),
        };
        require(!sources.is_empty(), "the count of vertex buffers", 0, "at least 1")?;
        Ok(Vertices { count, format, sources: sources.into(), step_stride })
    }

    fn source(&self, step: u32) -> Source {
        let Some(stride) = self.step_stride else { return self.sources[step as usize] };
        let first = self.sources[0];
        Source {
            offset: first.offset.saturating_add(stride.saturating_mul(step as usize)),
            ..first
        }
    }
}

fn bad_format(format: Format, expected: &'static str) -> Error {
    Error::bad("the format", format_args!("{:#x}", format.raw()), expected)
}

/// Built-in triangles: `RTgeometrytriangles`.
pub struct Mesh {
    pub primitive_count: u32,
    pub primitive_offset: u32,
    pub vertices: Option<Vertices>,
    pub attribute: Option<ProgramKey>,
    pub pre_transform: Option<Mat4>,
    pub material_count: u32,
    pub motion_steps: u32,
    pub timing: Timing,
    pub indices: Option<(Source, IndexFormat)>,
    /// With the bytes of one index.
    pub material_indices: Option<(Source, usize)>,
    /// By material; only those that are not 0.
    pub(crate) flags: BTreeMap<u32, u32>,
}

impl Default for Mesh {
    fn default() -> Self {
        Mesh {
            primitive_count: 0,
            primitive_offset: 0,
            vertices: None,
            attribute: None,
            pre_transform: None,
            material_count: 1,
            motion_steps: 1,
            timing: Timing::default(),
            indices: None,
            material_indices: None,
            flags: BTreeMap::new(),
        }
    }
}

impl Mesh {
    /// Those that a build reads.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = BufferKey> {
        let vertices = self.vertices.iter().flat_map(|it| it.sources.iter().copied());
        let indices = self.indices.map(|it| it.0).into_iter();
        vertices.chain(indices).chain(self.material_indices.map(|it| it.0)).map(|it| it.buffer)
    }

    /// Without a source the triangles are a soup, and the format means nothing.
    pub fn set_indices(&mut self, source: Option<(Source, Format)>) -> Result<()> {
        self.indices = match source {
            None => None,
            Some((source, Format::UNSIGNED_INT3)) => Some((source, IndexFormat::U32)),
            Some((source, Format::UNSIGNED_SHORT3)) => Some((source, IndexFormat::U16)),
            Some((_, other)) => return Err(bad_format(other, "UNSIGNED_INT3 or UNSIGNED_SHORT3")),
        };
        Ok(())
    }

    pub fn set_material_indices(&mut self, source: Option<(Source, Format)>) -> Result<()> {
        self.material_indices = match source {
            None => None,
            Some((source, Format::UNSIGNED_BYTE)) => Some((source, 1)),
            Some((source, Format::UNSIGNED_SHORT)) => Some((source, 2)),
            Some((source, Format::UNSIGNED_INT)) => Some((source, 4)),
            Some((_, other)) => return Err(bad_format(other, "UNSIGNED_BYTE, _SHORT or _INT")),
        };
        Ok(())
    }

    pub fn set_material_count(&mut self, count: u32) -> Result<()> {
        let is_valid = matches!(count, 1..=0x1_0000);
        self.material_count = require(is_valid, "the material count", count, "from 1 to 65536")?;
        self.flags.retain(|&material, _| material < count);
        Ok(())
    }

    pub fn material_flags(&self, material: u32) -> Result<u32> {
        let count = self.material_count;
        if material >= count {
            return Err(Error::NoSlot { what: "material", index: material, count });
        }
        Ok(self.flags.get(&material).copied().unwrap_or(0))
    }

    pub fn set_material_flags(&mut self, material: u32, flags: u32) -> Result<()> {
        self.material_flags(material)?;
        match geometry_flags(flags)? {
            0 => self.flags.remove(&material),
            flags => self.flags.insert(material, flags),
        };
        Ok(())
    }

    pub fn set_motion_steps(&mut self, steps: u32) -> Result<()> {
        motion_steps(steps).map(|steps| self.motion_steps = steps)
    }

    /// `rows` has three rows of four.
    pub fn set_pre_transform(&mut self, rows: Option<[f32; 12]>) {
        self.pre_transform = rows.map(|rows| motion::from_rows(&rows));
    }

    /// Checks the buffers against the description, for one motion step.
    pub(crate) fn triangles(&self, graph: &Graph, this: Object, step: u32) -> Result<Triangles> {
        let blame = |source| Error::Triangles { object: this, source };
        let Some(vertices) = self.vertices.as_ref().filter(|_| self.primitive_count > 0) else {
            let nothing = Strided { memory: Memory::zeroed(0)?.into(), offset: 0, stride: 0 };
            return Triangles::new(0, 0, (nothing, VertexFormat::Float3), None, None)
                .map_err(blame);
        };
        let positions = (vertices.source(step).open(graph, this)?, vertices.format);
        let indices = match self.indices {
            Some((source, format)) => Some((source.open(graph, this)?, format)),
            None => None,
        };
        let pre_transform = self.pre_transform.map(Affine3A::from_mat4);
        Triangles::new(self.primitive_count, vertices.count, positions, indices, pre_transform)
            .map_err(blame)
    }

    /// A copy of the corners of each triangle at each motion step.
    pub(crate) fn moving_corners(&self, graph: &Graph, this: Object) -> Result<Memory> {
        let (count, steps) = (self.primitive_count, self.motion_steps);
        let what = "triangles x motion steps";
        let total =
            count.checked_mul(steps).ok_or(Error::Limit { what, limit: u32::MAX.into() })?;
        let mut memory = Memory::zeroed(total as usize * size_of::<Corners>())?;
        let copies: &mut [Corners] = bytemuck::cast_slice_mut(memory.bytes_mut());
        for step in 0..steps.min(total) {
            let triangles = self.triangles(graph, this, step)?;
            for (copy, index) in copies[step as usize..].iter_mut().step_by(steps as usize).zip(0..)
            {
                *copy = triangles.corners(index);
            }
        }
        Ok(memory)
    }

    /// The checked material index of each triangle, if there is a choice.
    pub(crate) fn materials(&self, graph: &Graph, this: Object) -> Result<Option<Memory>> {
        let has_choice = self.material_count > 1 && self.primitive_count > 0;
        let Some((source, width)) = self.material_indices.filter(|_| has_choice) else {
            return Ok(None);
        };
        let indices = source.open(graph, this)?;
        (indices.check("material indices", self.primitive_count, width))
            .map_err(|source| Error::Triangles { object: this, source })?;
        let mut memory = Memory::zeroed(self.primitive_count as usize * size_of::<u16>())?;
        for (copy, triangle) in bytemuck::cast_slice_mut(memory.bytes_mut()).iter_mut().zip(0..) {
            let material = match width {
                1 => indices.get::<u8>(triangle).into(),
                2 => indices.get::<u16>(triangle).into(),
                _ => indices.get::<u32>(triangle),
            };
            let count = self.material_count;
            if material >= count {
                let problem =
                    format!("has {count} materials, but triangle {triangle} names {material}");
                return Err(Error::Inconsistent { object: this, problem });
            }
            *copy = material as u16;
        }
        Ok(Some(memory))
    }
}

/// The programs of a material for one ray type.
#[derive(Clone, Copy, Default)]
pub struct HitPrograms {
    pub closest_hit: Option<ProgramKey>,
    pub any_hit: Option<ProgramKey>,
}

#[derive(Default)]
pub struct Material {
    /// By ray type, up to the last that was set.
    pub(super) programs: SmallVec<[HitPrograms; 2]>,
}

impl Material {
    pub fn programs(&self, ray_type: u32) -> HitPrograms {
        self.programs.get(ray_type as usize).copied().unwrap_or_default()
    }

    pub fn programs_mut(&mut self, ray_type: u32) -> &mut HitPrograms {
        let len = self.programs.len().max(ray_type as usize + 1);
        self.programs.resize(len, HitPrograms::default());
        &mut self.programs[ray_type as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    Custom(GeometryKey),
    Triangles(MeshKey),
}

impl From<Surface> for Object {
    fn from(surface: Surface) -> Self {
        match surface {
            Surface::Custom(key) => key.object(),
            Surface::Triangles(key) => key.object(),
        }
    }
}

pub struct Instance {
    pub surface: Option<Surface>,
    pub materials: Slots<MaterialKey>,
}

impl Default for Instance {
    fn default() -> Self {
        Instance { surface: None, materials: Slots::new("material") }
    }
}
