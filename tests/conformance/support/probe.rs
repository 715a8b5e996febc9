//! Traces given rays and records what each program saw. The device half is `programs/probe.h`.

use super::*;

pub type Triangle = [Vec3; 3];

/// [`RAY`] meets it at t = 3, with barycentrics (0.25, 0.5), on its back face.
pub const TRIANGLE: Triangle = [Vec3::ZERO, vec3(4.0, 0.0, 0.0), vec3(0.0, 4.0, 0.0)];

pub const RAY: Query = Query::new(vec3(1.0, 2.0, -3.0), Vec3::Z);

/// A ray that passes beside [`TRIANGLE`] and every [`plate`].
pub const STRAY_RAY: Query = Query::new(vec3(-50.0, 2.0, -3.0), Vec3::Z);

pub fn moved(triangle: Triangle, x: f32, y: f32, z: f32) -> Triangle {
    triangle.map(|vertex| vertex + vec3(x, y, z))
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
    pub ray_type: u32,
    pub tmin: f32,
    pub tmax: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Query {
    pub ray: Ray,
    pub mask: u32,
    pub flags: RayFlags,
}

impl Query {
    pub const fn new(origin: Vec3, direction: Vec3) -> Self {
        let ray = Ray { origin, direction, ray_type: 0, tmin: 0.0, tmax: 1e27 };
        Self { ray, mask: 0xff, flags: RayFlags::NONE }
    }

    pub fn within(self, tmin: f32, tmax: f32) -> Self {
        Self { ray: Ray { tmin, tmax, ..self.ray }, ..self }
    }

    pub fn moved(self, x: f32, y: f32, z: f32) -> Self {
        Self { ray: Ray { origin: self.ray.origin + vec3(x, y, z), ..self.ray }, ..self }
    }

    pub fn with_flags(self, flags: RayFlags) -> Self {
        Self { flags, ..self }
    }
}

/// How often the programs of one role ran for a ray, and what the last of them saw.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct View {
    pub runs: u32,
    pub ray: Ray,
    pub t: f32,
    pub primitive: u32,
    pub barycentrics: [f32; 2],
    /// The attribute `label`.
    pub label: u32,
    /// The variable `tag`.
    pub tag: i32,
    /// Whether the hit is on a triangle, on its front and on its back.
    pub facing: [u32; 3],
    pub group_child: u32,
    pub mask: u32,
    pub flags: RayFlags,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Record {
    pub hit: View,
    pub any_hit: View,
    pub miss: View,
    pub intersection: View,
    /// Bit `n` is set if an any-hit program saw the label `n`.
    pub labels_seen: u32,
    /// Bit `n` is set if `rtPotentialIntersection` was true for offer `n`.
    pub offers_in_range: u32,
    /// Bit `n` is set if `rtReportIntersection` was true for offer `n`.
    pub offers_accepted: u32,
    pub exception: Exception,
    /// For a topic's own programs.
    pub values: [f32; 16],
}

impl Record {
    /// The primitive and the distance of the closest hit, or `None` for a miss.
    #[track_caller]
    pub fn outcome(&self) -> Option<(u32, f32)> {
        assert_eq!(self.hit.runs + self.miss.runs, 1, "one hit or one miss: {self:?}");
        (self.hit.runs == 1).then_some((self.hit.primitive, self.hit.t))
    }

    #[track_caller]
    pub fn assert_hit(&self, primitive: u32, t: f32) {
        let (hit_primitive, hit_t) = self.outcome().expect("a hit");
        assert_eq!(hit_primitive, primitive, "the primitive at t = {hit_t}");
        assert_close([hit_t], [t]);
    }

    #[track_caller]
    pub fn assert_miss(&self) {
        assert_eq!(self.outcome(), None);
    }

    /// Asserts the result of [`RAY`] against [`TRIANGLE`].
    #[track_caller]
    pub fn assert_base_hit(&self) {
        self.assert_hit(0, 3.0);
        assert_close(self.hit.barycentrics, [0.25, 0.5]);
    }
}

/// A custom primitive: the face of a box at its lowest z.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Plate {
    pub low: Vec3,
    pub high: Vec3,
    pub material: u32,
}

/// A square that [`RAY`] meets at t = 3 + z.
pub fn plate(z: f32) -> Plate {
    Plate { low: vec3(0.0, 0.0, z), high: vec3(4.0, 4.0, z), material: 0 }
}

impl Rig {
    pub fn probe() -> Result<Self> {
        Self::probing("probe")
    }

    /// A rig for `topic` whose ray generation, miss and exception programs are the probe's.
    pub fn probing(topic: &'static str) -> Result<Self> {
        let rig = Self::new(topic)?;
        rig.set_ray_generation_program(0, rig.load_from("probe", "trace_queries")?)?;
        rig.set_exception_program(0, rig.load_from("probe", "record_exception")?)?;
        rig.set_miss_program(0, rig.load_from("probe", "record_miss")?)?;
        Ok(rig)
    }

    /// A probe whose scene is [`TRIANGLE`].
    pub fn base_scene() -> Result<Self> {
        let rig = Self::probe()?;
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?])?;
        Ok(rig)
    }

    /// A material that records its closest hit. `any_hit` names a program of the probe.
    pub fn recorder(&self, any_hit: Option<&str>) -> Result<Material> {
        let material = self.material()?;
        material.set_closest_hit_program(0, self.load_from("probe", "record_hit")?)?;
        if let Some(name) = any_hit {
            material.set_any_hit_program(0, self.load_from("probe", name)?)?;
        }
        Ok(material)
    }

    /// A material whose closest-hit program is a function of the topic.
    pub fn shader(&self, closest_hit: &str) -> Result<Material> {
        let material = self.material()?;
        material.set_closest_hit_program(0, self.load(closest_hit)?).map(|()| material)
    }

    pub fn mesh(&self, triangles: &[Triangle]) -> Result<GeometryTriangles> {
        self.triangles(self.input_buffer(Format::FLOAT3, triangles.as_flattened())?, None)
    }

    pub fn mesh_instance(
        &self,
        triangles: &[Triangle],
        material: Material,
    ) -> Result<GeometryInstance> {
        self.triangle_instance(self.mesh(triangles)?, &[material])
    }

    /// Custom geometry whose hits have their primitive's index as their label.
    pub fn plates(&self, plates: &[Plate]) -> Result<Geometry> {
        let bounds = self.load_from("probe", "bound_plate")?;
        let geometry = self.geometry(
            plates.len() as u32,
            bounds,
            self.load_from("probe", "intersect_plate")?,
        )?;
        geometry.set("plates", self.input_buffer(Format::USER, plates)?).map(|()| geometry)
    }

    pub fn plate_instance(&self, plates: &[Plate], material: Material) -> Result<GeometryInstance> {
        self.instance(self.plates(plates)?, &[material])
    }

    /// One custom primitive in a box of ±1e27, whose program is `intersection`.
    pub fn everywhere(&self, intersection: Program) -> Result<Geometry> {
        self.geometry(1, self.load_from("probe", "bound_everything")?, intersection)
    }

    /// Makes a new geometry group the object that rays are traced against.
    pub fn show(&self, instances: &[GeometryInstance]) -> Result<GeometryGroup> {
        let group = self.geometry_group(instances)?;
        self.set("top", group).map(|()| group)
    }

    pub fn trace_all(&self, queries: &[Query]) -> Result<Vec<Record>> {
        self.bind("queries", queries)?;
        let records = self.bind_zeros::<Record>("records", &[queries.len()])?;
        self.launch(0, &[queries.len()])?;
        records.read()
    }

    pub fn trace(&self, query: Query) -> Result<Record> {
        Ok(self.trace_all(&[query])?[0])
    }
}
