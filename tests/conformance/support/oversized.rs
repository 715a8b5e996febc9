//! Input that is past a limit, or that needs more than [`LITTLE_MEMORY`].

use super::*;

pub const LITTLE_MEMORY: u64 = 768 << 20;

pub struct Oversized {
    pub name: &'static str,
    pub code: Code,
    /// A part of the error string.
    pub says: &'static str,
    /// Gives it to a [`Rig::base_scene`], up to the call that must fail.
    pub offer: fn(&Rig) -> Result,
}

impl Oversized {
    #[track_caller]
    pub fn assert_refused(&self, rig: &Rig) {
        match (self.offer)(rig) {
            Err(Error { code, message }) if code == self.code && message.contains(self.says) => {}
            other => panic!("{}: {other:?}", self.name),
        }
    }
}

pub fn base_group(rig: &Rig) -> Result<Node> {
    rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?]).map(Node::from)
}

/// Groups above a node, each of which has `width` slots that hold the next.
pub fn tower(rig: &Rig, base: Node, height: usize, width: usize) -> Result<Node> {
    (0..height).try_fold(base, |node, _| rig.group(&vec![node; width]).map(Node::from))
}

pub fn selector_chain(rig: &Rig, length: usize) -> Result<Node> {
    let visit = rig.load_from("selectors", "visit_choice")?;
    (0..length).try_fold(base_group(rig)?, |node, _| rig.selector(visit, &[node]).map(Node::from))
}

fn trace(rig: &Rig, top: Node) -> Result {
    rig.set("top", top)?;
    rig.trace(RAY).map(drop)
}

fn run(rig: &Rig, declarations: &str, body: &str) -> Result {
    rig.run_ptx::<1>(handwritten(declarations, body)).map(drop)
}

/// Uses `large` at an offset that is not known before the launch.
const USE_LARGE: &str = "mov.u64 %rd2, large;\nld.u32 %rd3, [%out];\nadd.u64 %rd2, %rd2, %rd3;
    ld.volatile.u32 %r2, [%rd2];\nst.u32 [%out], %r2;";

pub fn custom_primitives(rig: &Rig, count: u32, steps: u32) -> Result {
    let [bounds, intersection] = ["bound", "intersect"].map(|name| rig.load_from("model", name));
    let geometry = rig.geometry(count, bounds?, intersection?)?;
    geometry.call(|api, this| (api.geometry_set_motion_steps)(this, steps))?;
    trace(rig, rig.geometry_group(&[rig.instance(geometry, &[rig.material()?])?])?.into())
}

/// With no stride, any number of triangles fits in a small buffer.
pub fn equal_triangles(rig: &Rig, count: u32, steps: u32) -> Result {
    let mesh = rig.mesh(&[TRIANGLE])?;
    let vertices = Strided::whole(rig.input_buffer(Format::FLOAT3, &TRIANGLE)?)?;
    let indices = Strided::whole(rig.input_buffer(Format::UNSIGNED_INT3, &[[0, 1, 2]])?)?;
    mesh.call(|api, this| (api.geometry_triangles_set_motion_steps)(this, steps))?;
    mesh.set_motion_vertices(3, vertices, 0)?;
    mesh.set_indices(Strided { stride: 0, ..indices })?;
    mesh.set_primitive_count(count)?;
    trace(rig, rig.geometry_group(&[rig.triangle_instance(mesh, &[rig.material()?])?])?.into())
}

fn hit_groups(rig: &Rig, instances: usize) -> Result {
    rig.set_ray_type_count(1 << 10)?;
    let plates = rig.instance(rig.plates(&[plate(0.0)])?, &[rig.material()?; 64])?;
    trace(rig, rig.geometry_group(&vec![plates; instances])?.into())
}

macro_rules! cases {
    ($($name:literal: $code:ident $says:literal, $offer:expr;)*) => {
        &[$(Oversized { name: $name, code: Code::$code, says: $says, offer: $offer }),*]
    };
}

pub const OVERSIZED: &[Oversized] = cases! {
    "a PTX file of 64 GiB": INVALID_SOURCE "limit of 268435456", |rig| {
        let sparse = tempfile::NamedTempFile::new().unwrap();
        sparse.as_file().set_len(64 << 30).unwrap();
        rig.program_from_file(&sparse, "start").map(drop)
    };
    "a million open braces": INVALID_SOURCE "64", |rig| run(rig, "", &"{".repeat(1 << 20));
    "a global of 2 GiB": INVALID_SOURCE "1073741824",
        |rig| run(rig, ".global .b8 large[2147483648];", USE_LARGE);
    "4 billion registers": INVALID_SOURCE "16777216", |rig| run(rig, "", ".reg .b32 %x<4000000000>;");
    "a frame of 1 MiB": INVALID_SOURCE "524288",
        |rig| run(rig, "", &format!(".local .b8 large[1048576];\n{USE_LARGE}"));
    "a payload of 1 MiB": INVALID_SOURCE "524288",
        |rig| run(rig, &declare_semantic("large", "T", 1 << 20, "rtPayload"), USE_LARGE);
    "an attribute of 8 KiB": INVALID_SOURCE "4096",
        |rig| run(rig, &declare_semantic("large", "T", 8 << 10, "attribute a"), USE_LARGE);
    "a parameter of 1 MiB": INVALID_SOURCE "32768",
        |rig| run(rig, ".func f(.param .b8 large[1048576]) { ret; }", "");
    "variables of 4.5 GiB in one program": INVALID_SOURCE "1073741824", |rig| {
        let names = (0..9).map(|it| format!("large{it}"));
        let declarations: String = names.clone().map(|it| declare_variable(&it, "T", 1 << 29)).collect();
        run(rig, &declarations, &names.map(|it| USE_LARGE.replace("large", &it)).collect::<String>())
    };
    "variables of 4.5 GiB in nine programs": NOT_SUPPORTED "2147483647", |rig| {
        rig.set_entry_point_count(9)?;
        for entry in 0..9 {
            let module = handwritten(&declare_variable("large", "T", (1 << 29) + entry), USE_LARGE);
            rig.set_ray_generation_program(entry, rig.program(module, "start")?)?;
        }
        rig.run_again::<1>().map(drop)
    };
    "a launch 2^32 wide": INVALID_VALUE "2^32", |rig| rig.launch(0, &[1 << 32]);
    "2^32 - 1 children": INVALID_VALUE "2^24", |rig| rig.blank_group()?.set_child_count(u32::MAX);
    "2^25 paths": NOT_SUPPORTED "16777216", |rig| trace(rig, tower(rig, base_group(rig)?, 25, 2)?);
    "2^1000 paths": NOT_SUPPORTED "16777216", |rig| trace(rig, tower(rig, base_group(rig)?, 1000, 2)?);
    "2^20 paths of 100 nodes": NOT_SUPPORTED "67108864",
        |rig| trace(rig, tower(rig, tower(rig, base_group(rig)?, 100, 1)?, 20, 2)?);
    "256 selectors on a path": NOT_SUPPORTED "255", |rig| trace(rig, selector_chain(rig, 256)?);
    "2^28 instances x materials x ray types": NOT_SUPPORTED "134217728", |rig| hit_groups(rig, 1 << 12);
    "2^31 custom primitives": MEMORY_ALLOCATION_FAILED "", |rig| custom_primitives(rig, 1 << 31, 1);
    "600 million triangles": MEMORY_ALLOCATION_FAILED "", |rig| equal_triangles(rig, 600_000_000, 1);
    "2^31 motion steps": MEMORY_ALLOCATION_FAILED "", |rig| custom_primitives(rig, 1, 1 << 31);

    "no memory for a buffer": MEMORY_ALLOCATION_FAILED "a buffer",
        |rig| rig.buffer(BufferType::INPUT, Format::FLOAT4, &[1 << 30]).map(drop);
    "no memory for globals": MEMORY_ALLOCATION_FAILED "",
        |rig| run(rig, ".global .b8 large[1000000000];", USE_LARGE);
    "no memory for variables": MEMORY_ALLOCATION_FAILED "",
        |rig| run(rig, &declare_variable("large", "T", 1_000_000_000), USE_LARGE);
    "no memory for paths": MEMORY_ALLOCATION_FAILED "placements",
        |rig| trace(rig, tower(rig, base_group(rig)?, 24, 2)?);
    "no memory for hit programs": MEMORY_ALLOCATION_FAILED "", |rig| hit_groups(rig, 1 << 11);
    "no memory for boxes": MEMORY_ALLOCATION_FAILED "", |rig| custom_primitives(rig, 100_000_000, 1);
    "no memory for triangles": MEMORY_ALLOCATION_FAILED "", |rig| equal_triangles(rig, 100_000_000, 1);
    "no memory for moving triangles": MEMORY_ALLOCATION_FAILED "", |rig| equal_triangles(rig, 1 << 20, 100);
    "no memory for printing": MEMORY_ALLOCATION_FAILED "print", |_| {
        // Only a context that has not launched can be given this size.
        let rig = Rig::base_scene()?;
        rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, 1)?;
        rig.set_print_buffer_size(1 << 30)?;
        rig.set_print_enabled(true)?;
        rig.trace(RAY).map(drop)
    };
};
