//! A context on a device that only takes notes.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ops::{Deref, DerefMut, Range};
use std::path::Path;
use std::sync::{Arc, LazyLock};

pub use glam::{Mat4, Vec3};
use parking_lot::Mutex;
use ptx::program::Place;
pub use shaders::abi;
use zluda_rt_core::device::{Device, DeviceError, KernelSource, Settings};
pub use zluda_rt_core::format::Format;
pub use zluda_rt_core::graph::*;
use zluda_rt_core::scene::{Revision, Scene};
pub use zluda_rt_core::{Context, Error};

pub type Result<T = ()> = zluda_rt_core::Result<T>;

pub static PTX: LazyLock<String> = LazyLock::new(|| {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/resolver/programs.cu");
    cuda_compile::compile(&file, Default::default()).unwrap_or_else(|error| panic!("{error}"))
});

/// The scene of a launch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    pub launch: abi::Launch,
    pub records: Vec<u8>,
    pub callables: Vec<abi::Call>,
    pub buffers: Vec<abi::BufferView>,
    pub instances: Vec<abi::Instance>,
    pub hit_groups: Vec<abi::HitGroup>,
    pub placements: Vec<abi::Placement>,
    /// The revision, the shape revision and the placements.
    pub roots: Vec<(Revision, Revision, Range<u32>)>,
    pub changed_placements: Vec<Option<Vec<u32>>>,
    pub structures: Vec<Option<Revision>>,
    /// For each structure with parts to build, whether it may be refitted.
    pub builds: Vec<bool>,
}

#[derive(Default)]
pub struct Notes {
    /// By stage.
    pub kernels: BTreeMap<u32, KernelSource>,
    /// The number of kernels in each call of `load`.
    pub loads: Vec<usize>,
    pub fail_next_launch: bool,
    seen: Seen,
}

struct Recorder(Arc<Mutex<Notes>>);

impl Device for Recorder {
    fn workers(&mut self, _: &Settings) -> std::result::Result<&rayon::ThreadPool, DeviceError> {
        Err(DeviceError::Failed("this device has no threads".into()))
    }

    fn load(
        &mut self,
        kernels: &[KernelSource],
        _: &Settings,
    ) -> std::result::Result<Vec<u32>, DeviceError> {
        let mut notes = self.0.lock();
        let first = abi::stage::FIRST + notes.loads.iter().sum::<usize>() as u32;
        notes.loads.push(kernels.len());
        notes.kernels.extend((first..).zip(kernels.iter().cloned()));
        Ok((first..).take(kernels.len()).collect())
    }

    fn unload(&mut self, stage: u32) {
        assert!(self.0.lock().kernels.remove(&stage).is_some());
    }

    fn launch(
        &mut self,
        scene: &Scene,
        launch: abi::Launch,
        _: &Settings,
    ) -> std::result::Result<Vec<u8>, DeviceError> {
        let mut notes = self.0.lock();
        if std::mem::take(&mut notes.fail_next_launch) {
            return Err(DeviceError::Failed("as the test asked".into()));
        }
        let (roots, structures) = (scene.roots.iter(), scene.structures.iter());
        notes.seen = Seen {
            launch,
            records: bytemuck::cast_slice(&scene.records).into(),
            callables: scene.callables.clone(),
            buffers: scene.buffers.clone(),
            instances: scene.instances.clone(),
            hit_groups: scene.hit_groups.clone(),
            placements: scene.placements.clone(),
            changed_placements: roots
                .clone()
                .map(|it| scene.changed_placements(it).map(Vec::from))
                .collect(),
            roots: roots
                .map(|it| (it.revision, it.shape_revision, it.placements.clone()))
                .collect(),
            structures: structures.clone().map(|it| Some(it.as_ref()?.revision)).collect(),
            builds: structures
                .flatten()
                .filter(|it| !it.parts.is_empty())
                .map(|it| it.refit)
                .collect(),
        };
        Ok(Vec::new())
    }
}

pub struct Rig {
    context: Context,
    pub notes: Arc<Mutex<Notes>>,
}

impl Deref for Rig {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.context
    }
}

pub fn int(value: i32) -> Value {
    Value::Bytes(ValueType::Int(1), value.to_ne_bytes().as_slice().into())
}

pub fn shift(x: f32) -> Matrices {
    Matrices::new(Some(Mat4::from_translation(Vec3::X * x)), None).unwrap()
}

impl Rig {
    /// A context that can launch once it has a `top`.
    pub fn new() -> Result<Self> {
        let notes = Arc::<Mutex<Notes>>::default();
        let mut rig = Rig { context: Context::new(Box::new(Recorder(notes.clone()))), notes };
        let (start, output) = (rig.program("start")?, rig.buffer(Format::UNSIGNED_INT, &[0u32])?);
        let programs = rig.edit_programs();
        programs.set_entry_point_count(1)?;
        programs.miss.resize(1)?;
        programs.ray_generation.set(0, Some(start))?;
        rig.set(Object::context(), c"output", Value::Buffer(output))?;
        Ok(rig)
    }

    pub fn run(&mut self) -> Result<Seen> {
        self.launch(0, [1; 3])?;
        Ok(std::mem::take(&mut self.notes.lock().seen))
    }

    /// The place of a variable in the kernel of a call, and the word that is there.
    pub fn read(&self, seen: &Seen, call: abi::Call, name: &str) -> (Place, i32) {
        let KernelSource { program, layout, shared, .. } = &self.notes.lock().kernels[&call.stage];
        let place =
            layout.places[program.variables().iter().position(|it| it.name == name).unwrap()];
        let word = |at: u32| bytemuck::pod_read_unaligned(&seen.records[at as usize..][..4]);
        match place {
            Place::Shared(offset) => (place, word(shared + offset)),
            Place::Record(offset) => (place, word(call.record + offset)),
            Place::Attribute(offset) => (place, offset),
            Place::Semantic => panic!("{name} has no value"),
        }
    }

    pub fn program(&mut self, name: &str) -> Result<ProgramKey> {
        self.create_program(&[PTX.as_bytes()], name)
    }

    pub fn set(&mut self, owner: impl Into<Object>, name: &CStr, value: Value) -> Result {
        let owner = owner.into();
        let key = self.query_variable(owner, name)?;
        let key = key.map_or_else(|| self.declare_variable(owner, name), Ok)?;
        self.set_variable(key, value)
    }

    pub fn show(&mut self, top: Node) -> Result {
        self.set(Object::context(), c"top", Value::Node(top))
    }

    pub fn buffer<T: Copy>(&mut self, format: Format, items: &[T]) -> Result<BufferKey> {
        assert_eq!(format.size(), Some(size_of::<T>() as u32));
        const MAP_WRITE_DISCARD: u32 = 8;
        let key = self.create_buffer(buffer_flag::INPUT)?;
        self.set_format(key, format)?;
        self.resize(key, &[items.len() as u64])?;
        let start = self.map(key, MAP_WRITE_DISCARD, 0)?;
        // SAFETY: the buffer has as many elements as `items`, of the same size.
        unsafe { start.cast::<T>().copy_from(items.as_ptr(), items.len()) };
        self.unmap(key, 0).map(|()| key)
    }

    pub fn material(&mut self, closest_hit: &str) -> Result<MaterialKey> {
        let (key, program) = (self.create()?, self.program(closest_hit)?);
        self.edit_hit_programs(key, 0)?.closest_hit = Some(program);
        Ok(key)
    }

    pub fn custom(&mut self, count: u32) -> Result<GeometryKey> {
        let (bounds, intersection) = (self.program("bounds")?, self.program("intersect")?);
        let key: GeometryKey = self.create()?;
        let geometry = self.edit(key)?;
        (geometry.bounds, geometry.intersection) = (Some(bounds), Some(intersection));
        geometry.primitive_count = count;
        Ok(key)
    }

    pub fn mesh(&mut self, count: u32) -> Result<MeshKey> {
        let buffer = self.buffer(Format::FLOAT3, &vec![Vec3::ZERO; 3 * count as usize])?;
        let key: MeshKey = self.create()?;
        let mesh = self.edit(key)?;
        let source = Source { buffer, offset: 0, stride: 12 };
        mesh.vertices = Some(Vertices::new(3 * count, Format::FLOAT3, &[source], None)?);
        mesh.primitive_count = count;
        Ok(key)
    }

    pub fn instance(&mut self, surface: Surface, materials: &[MaterialKey]) -> Result<InstanceKey> {
        let key: InstanceKey = self.create()?;
        let instance = self.edit(key)?;
        instance.surface = Some(surface);
        fill(&mut instance.materials, materials).map(|()| key)
    }

    /// One custom primitive with a material of its own.
    pub fn shaded(&mut self, closest_hit: &str) -> Result<InstanceKey> {
        let (geometry, material) = (self.custom(1)?, self.material(closest_hit)?);
        self.instance(Surface::Custom(geometry), &[material])
    }

    fn acceleration(&mut self) -> Result<Option<AccelerationKey>> {
        let key = self.create_acceleration()?;
        self.set_builder(key, c"Bvh").map(|()| Some(key))
    }

    pub fn leaf(&mut self, children: &[InstanceKey]) -> Result<GeometryGroupKey> {
        let key: GeometryGroupKey = self.create()?;
        self.edit(key)?.acceleration = self.acceleration()?;
        fill(&mut self.edit(key)?.children, children).map(|()| key)
    }

    pub fn show_leaf(&mut self, children: &[InstanceKey]) -> Result<GeometryGroupKey> {
        let key = self.leaf(children)?;
        self.show(Node::GeometryGroup(key)).map(|()| key)
    }

    pub fn mark(&mut self, leaf: GeometryGroupKey) -> Result {
        let acceleration = self.get(leaf)?.acceleration.unwrap();
        self.mark_dirty(acceleration)
    }

    pub fn group(&mut self, children: &[Node]) -> Result<GroupKey> {
        let key: GroupKey = self.create()?;
        self.edit(key)?.acceleration = self.acceleration()?;
        fill(&mut self.edit(key)?.children, children).map(|()| key)
    }

    pub fn transform(&mut self, x: f32, child: Node) -> Result<TransformKey> {
        let key: TransformKey = self.create()?;
        self.edit(key)?.child = Some(child);
        self.set_matrices(key, shift(x)).map(|()| key)
    }
}

pub fn fill<T: Copy>(slots: &mut Slots<T>, items: &[T]) -> Result {
    slots.resize(items.len() as u32)?;
    items.iter().zip(0..).try_for_each(|(&item, index)| slots.set(index, Some(item)))
}
