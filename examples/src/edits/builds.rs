//! The hierarchy of one large mesh.

use anyhow::Result;
use glam::{UVec2, Vec3};
use optix_client::{Acceleration, Format, GeometryTriangles, Scope};

use super::meter::{self, Sample};
use super::{Bench, PTX};
use crate::benchmark::embree::{Embree, SceneBuilder};
use crate::common::{Mesh, Random, Session};

/// A bumpy ball that fits into a unit cube about the origin, with about so many triangles.
pub fn ball(triangles: u32) -> Mesh {
    let rings = (triangles / 4).isqrt().max(2);
    let wave = |turns: Vec3| (turns.fract_gl() - 0.5).abs().element_product();
    Mesh::blob(UVec2::new(2 * rings, rings), |direction| 0.4 + 0.5 * wave(9.0 * direction))
}

/// How the triangles of a mesh follow one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row by row, so that each two make a quad.
    Rows,
    Shuffled,
}

fn ordered_ball(order: Order, triangles: u32) -> Mesh {
    let (mut mesh, mut random) = (ball(triangles), Random::new(0, 0));
    if order == Order::Shuffled {
        for end in 1..mesh.triangles.len() {
            mesh.triangles.swap(end, random.between(0.0..end as f32) as usize);
        }
    }
    mesh
}

pub fn upload(session: &Session, mesh: &Mesh) -> Result<GeometryTriangles> {
    let positions = session.input_buffer(Format::FLOAT3, &mesh.positions)?;
    let indices = session.input_buffer(Format::UNSIGNED_INT3, &mesh.triangles)?;
    Ok(session.triangles(positions, Some(indices))?)
}

fn show(session: &Session, mesh: &Mesh) -> Result<Acceleration> {
    let material = session.material()?;
    material.set_closest_hit_program(0, session.shared_program(PTX, "shade")?)?;
    let instance = session.triangle_instance(upload(session, mesh)?, &[material])?;
    let group = session.geometry_group(&[instance])?;
    session.set("top", group)?;
    Ok(group.acceleration()?)
}

/// Builds, and later refits.
pub fn build(bench: &Bench, order: Order, triangles: u32) -> Result<Sample> {
    let probe = bench.probe("trace_ray")?;
    let session = &probe.session;
    session.set("origin", [0.01f32, 0.01, -1.0])?;
    session.set("colour", 1u32)?;
    show(session, &ball(100))?;
    session.prepare()?;

    let mesh = ordered_ball(order, triangles);
    let acceleration = show(session, &mesh)?;
    acceleration.set_property("refit", "1")?;
    let ((), mut sample) = meter::once(|| Ok(session.render()?))?;
    probe.expect(1)?;
    let refit = |_| Ok(acceleration.mark_dirty().and_then(|()| session.render())?);
    sample.later_seconds = meter::typical(refit, |_| probe.expect(1))?.seconds;
    Ok(sample)
}

pub fn build_on_embree(embree: &Embree, order: Order, triangles: u32) -> Result<Sample> {
    SceneBuilder::new(embree).meshes([&ball(100)]).build()?;
    let mesh = ordered_ball(order, triangles);
    let scene = SceneBuilder::new(embree).meshes([&mesh]);
    Ok(meter::once(|| scene.build())?.1)
}
