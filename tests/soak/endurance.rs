//! Many rounds of the same work, after which nothing may have grown.

use crate::support::*;
use crate::{Check, Finding, MIB, check, timed};

const MOST_GROWTH: f64 = 16.0 * MIB;
/// Leaves room for a machine that is doing other things.
const MOST_SLOWING: f64 = 1.5;

pub fn checks() -> impl Iterator<Item = Check> {
    let all: [(&str, fn() -> _); 4] = [
        ("100,000 launches with edits", launches),
        ("1,000 contexts", contexts),
        ("1,000 scenes in one context", scenes),
        ("1,000 swaps of a callable and a child", swaps),
    ];
    all.into_iter().map(|(name, run)| check(format!("endure {name}"), run))
}

/// Compares the second tenth of the rounds with the last. The time of each is that of its fastest
/// tenth, since other processes slow the rest.
fn endure(rounds: u32, mut round: impl FnMut(u32) -> Result) -> Result<Finding> {
    let length = rounds / 100;
    let mut tenths = Vec::new();
    for tenth in 0..10 {
        let mut least = f64::INFINITY;
        for first in (0..10).map(|part| (tenth * 10 + part) * length) {
            least = least.min(timed(|| (first..first + length).try_for_each(&mut round))?);
        }
        let milliseconds = least * 1e3 / f64::from(length);
        tenths.push((milliseconds, memory_status("VmRSS") as f64, threads_and_files()));
    }
    let ((early_time, early_memory, early), (time, memory, late)) = (tenths[1], tenths[9]);
    let holds = memory - early_memory < MOST_GROWTH
        && time < early_time * MOST_SLOWING
        && late.iter().zip(early).all(|(&late, early)| late <= early);
    let figures = format!(
        "{early_time:.3} -> {time:.3} ms each, {:.1} -> {:.1} MiB, {} -> {} threads, {} -> {} files",
        early_memory / MIB,
        memory / MIB,
        early[0],
        late[0],
        early[1],
        late[1]
    );
    Ok(Finding { holds, figures })
}

/// One triangle in a scene of its own.
struct Piece {
    vertices: Buffer,
    mesh: GeometryTriangles,
    material: Material,
    instance: GeometryInstance,
    group: GeometryGroup,
}

impl Piece {
    fn new(rig: &Rig, z: f32) -> Result<Self> {
        let vertices = rig.input_buffer(Format::FLOAT3, &moved(TRIANGLE, 0.0, 0.0, z))?;
        let (mesh, material) = (rig.triangles(vertices, None)?, rig.recorder(None)?);
        let instance = rig.triangle_instance(mesh, &[material])?;
        Ok(Piece { vertices, mesh, material, instance, group: rig.geometry_group(&[instance])? })
    }

    fn destroy(self) -> Result {
        let program = self
            .material
            .get_with(|api, this, out| (api.material_get_closest_hit_program)(this, 0, out))?;
        self.material.call(|api, _| (api.program_destroy)(program))?;
        self.group.acceleration()?.destroy()?;
        self.group.destroy()?;
        self.instance.destroy()?;
        self.material.destroy()?;
        self.mesh.destroy()?;
        self.vertices.destroy()
    }
}

/// Each launch follows another kind of edit, and must show it.
fn launches() -> Result<Finding> {
    let rig = Rig::probe()?;
    let mut piece = Piece::new(&rig, 0.0)?;
    let transform = rig.transform(&translation(0.0, 0.0, 0.0), piece.group)?;
    let behind =
        rig.geometry_group(&[rig.plate_instance(&[plate(50.0); 64], rig.recorder(None)?)?])?;
    let top = rig.group(&[transform.into()])?;
    rig.set("top", top)?;
    rig.bind("queries", &[RAY; 64])?;
    let mut records = rig.bind_zeros::<Record>("records", &[64])?;
    let (mut z, mut shift, mut tag) = (0.0, 0.0, 0);
    endure(100_000, |round| {
        let amount = (round / 8 % 16) as f32;
        match round % 8 {
            0 => {
                tag = round as i32;
                rig.set("tag", tag)?;
            }
            1 => {
                shift = amount;
                transform.set_matrix(&translation(0.0, 0.0, shift))?;
            }
            2 => {
                z = 16.0 - amount;
                piece.vertices.write(&moved(TRIANGLE, 0.0, 0.0, z))?;
                piece.group.acceleration()?.mark_dirty()?;
            }
            3 => records.set_size(&[64 + amount as usize])?,
            4 => top.set_children(&[transform.into(), behind.into()][..1 + amount as usize % 2])?,
            5 => {
                z = amount;
                std::mem::replace(&mut piece, Piece::new(&rig, z)?).destroy()?;
                transform.set_child(piece.group.into())?;
            }
            6 => std::mem::replace(&mut records, rig.bind_zeros::<Record>("records", &[64])?)
                .destroy()?,
            _ => {
                let unset = piece.material.declare("tag")?;
                assert_fails(rig.launch(0, &[64]), Code::INVALID_VALUE);
                piece.material.remove(unset)?;
            }
        }
        top.acceleration()?.mark_dirty()?;
        rig.launch(0, &[64])?;
        let record = records.read::<Record>()?[63];
        record.assert_hit(0, 3.0 + z + shift);
        assert_eq!(record.hit.tag, tag);
        Ok(())
    })
}

/// Traces, fills 4 MiB, and runs a program that no round has had before. Gives what destroys it all.
fn use_scene(rig: &Rig, tracer: Program, round: u32) -> Result<impl FnOnce() -> Result + use<>> {
    let piece = Piece::new(rig, 0.0)?;
    let program = rig.program(storing(round as i32), "start")?;
    let records = rig.bind_zeros::<Record>("records", &[64])?;
    let buffers =
        [records, rig.bind("queries", &[RAY; 64])?, rig.bind("output", &vec![1; 1 << 20])?];
    rig.set("top", piece.group)?;
    for start in [tracer, program] {
        rig.set_ray_generation_program(0, start)?;
        rig.launch(0, &[64])?;
    }
    records.read()?.iter().for_each(Record::assert_base_hit);
    assert_eq!(buffers[2].read::<u32>()?[0], round);
    Ok(move || {
        buffers.into_iter().try_for_each(Buffer::destroy)?;
        program.destroy()?;
        piece.destroy()
    })
}

fn contexts() -> Result<Finding> {
    let cache = private_folder();
    endure(1000, |round| {
        let rig = Rig::probe()?;
        rig.set_cache_folder(&cache)?;
        use_scene(&rig, rig.load("trace_queries")?, round).map(drop)
    })
}

fn scenes() -> Result<Finding> {
    let (rig, cache) = (Rig::probe()?, private_folder());
    rig.set_cache_folder(&cache)?;
    let tracer = rig.load("trace_queries")?;
    endure(1000, |round| use_scene(&rig, tracer, round)?())
}

fn swaps() -> Result<Finding> {
    let rig = Rig::new("callables")?;
    let instances = [Piece::new(&rig, 0.0)?.instance, Piece::new(&rig, -1.0)?.instance];
    let (group, callables) = (rig.show(&[])?, [rig.load("add_one")?, rig.load("twice")?]);
    rig.bind_zeros::<i32>("output", &[2])?;
    rig.start_with("call_and_trace")?;
    let swap = |launch: usize| {
        rig.set("bound", callables[launch % 2])?;
        group.set_children(&instances[..=launch % 2])?;
        group.acceleration()?.mark_dirty()?;
        rig.launch(0, &[1])
    };
    (0..2).try_for_each(swap)?;
    let seconds = timed(|| (2..1000).try_for_each(swap))?;
    Ok(Finding { holds: seconds < 2.0, figures: format!("{seconds:.3} s after the first two") })
}
