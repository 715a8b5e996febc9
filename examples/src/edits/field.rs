//! A field of instances, each with its own transform, material and program object, and the edits
//! that interactive applications make to one. A single ray looks at the first instance.

use anyhow::Result;
use glam::{Affine3A, Mat4, Vec3, vec3};
use optix_client::{
    GeometryGroup, GeometryInstance, GeometryTriangles, Group, Material, Node, Scope, Transform,
};

use super::builds::{ball, upload};
use super::meter::{self, Sample};
use super::{Bench, PTX, Probe};
use crate::benchmark::embree::{Embree, SceneBuilder};
use crate::common::Session;

const TRIANGLES: u32 = 256;
const COLOUR: u32 = 1;
const OTHER_COLOUR: u32 = 2;
/// Brings a second ball in front of the first.
const NEARER: Vec3 = vec3(0.0, 0.0, -2.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    Variable,
    Move,
    Callable,
    Material,
    /// Those of a geometry group.
    Children,
    /// Those of the group at the top.
    TopChildren,
    Resize,
}

struct Field {
    probe: Probe,
    mesh: GeometryTriangles,
    top: Group,
    first: (Transform, GeometryGroup, GeometryInstance),
}

fn pose(index: u32, count: u32) -> Affine3A {
    let side = count.isqrt();
    let place = vec3((index % side) as f32, (index / side) as f32, 0.0);
    Affine3A::from_translation(place) * Affine3A::from_rotation_y(index as f32)
}

/// In odd rounds the first instance is out of the ray's way.
fn moved_pose(round: u32) -> Affine3A {
    Affine3A::from_translation(-Vec3::X * (round % 2) as f32)
}

fn rows(matrix: Affine3A) -> [f32; 16] {
    Mat4::from(matrix).transpose().to_cols_array()
}

fn material(session: &Session, colour: u32) -> Result<Material> {
    let material = session.material()?;
    material.set_closest_hit_program(0, session.program(PTX, "shade")?)?;
    material.set("colour", colour)?;
    Ok(material)
}

impl Field {
    /// With its first launch. All instances but the first share their hierarchy.
    fn new(bench: &Bench, count: u32) -> Result<Self> {
        let probe = bench.probe("trace_ray")?;
        let session = &probe.session;
        let mesh = upload(session, &ball(TRIANGLES))?;
        let (own, shared) = (session.new_acceleration()?, session.new_acceleration()?);
        let place = |index, acceleration| -> Result<_> {
            let instance = session.triangle_instance(mesh, &[material(session, COLOUR)?])?;
            let group = session.gather(&[instance], acceleration)?;
            Ok((session.transform(&rows(pose(index, count)), group)?, group, instance))
        };
        let first = place(0, own)?;
        let mut children = vec![Node::from(first.0)];
        for index in 1..count {
            children.push(place(index, shared)?.0.into());
        }
        let top = session.group(&children)?;
        session.set("top", top)?;
        session.set("origin", [0.01f32, 0.01, -5.0])?;
        session.render()?;
        probe.expect(COLOUR)?;
        Ok(Self { probe, mesh, top, first })
    }
}

/// Each round makes the edit or undoes it, and launches.
pub fn edit(bench: &Bench, edit: Edit, count: u32) -> Result<Sample> {
    let Field { probe, mesh, top, first: (transform, group, instance) } = Field::new(bench, count)?;
    let session = &probe.session;
    let materials = [material(session, COLOUR)?, material(session, OTHER_COLOUR)?];
    let filters = [session.shared_program(PTX, "keep")?, session.shared_program(PTX, "twice")?];
    let (top_acceleration, acceleration) = (top.acceleration()?, group.acceleration()?);

    let mut nearer = ball(TRIANGLES);
    nearer.positions.iter_mut().for_each(|position| *position += NEARER);
    let nearer = session.triangle_instance(upload(session, &nearer)?, &materials[1..])?;
    let extra = session.geometry_group(&[session.triangle_instance(mesh, &materials[1..])?])?;
    let extra = session.transform(&rows(Affine3A::from_translation(NEARER)), extra)?;

    let apply = |round: u32| {
        let odd = round % 2;
        match edit {
            Edit::Variable => session.set("origin", [0.01 - odd as f32, 0.01, -5.0]),
            Edit::Move => {
                transform.set_matrix(&rows(moved_pose(round)))?;
                top_acceleration.mark_dirty()
            }
            Edit::Callable => session.set("filter", filters[odd as usize]),
            Edit::Material => instance.set_material(0, materials[odd as usize]),
            Edit::Children => {
                group.set_children(&[instance, nearer][..1 + odd as usize])?;
                acceleration.mark_dirty()?;
                top_acceleration.mark_dirty()
            }
            Edit::TopChildren => {
                top.set_child_count(count + odd)?;
                (count..count + odd).try_for_each(|last| top.set_child(last, extra.into()))?;
                top_acceleration.mark_dirty()
            }
            Edit::Resize => probe.result.set_size(&[1 + odd as usize]),
        }
    };
    let edited = match edit {
        Edit::Variable | Edit::Move => 0,
        Edit::Callable => 2 * COLOUR,
        Edit::Material | Edit::Children | Edit::TopChildren => OTHER_COLOUR,
        Edit::Resize => COLOUR,
    };
    meter::typical(
        |round| Ok(apply(round).and_then(|()| session.render())?),
        |round| probe.expect([COLOUR, edited][round as usize % 2]),
    )
}

pub fn move_on_embree(embree: &Embree, count: u32) -> Result<Sample> {
    let object = SceneBuilder::new(embree).meshes([&ball(TRIANGLES)]).build()?;
    let place = |scene, index| SceneBuilder::instance(scene, &object, &[pose(index, count)]);
    let mut scene = (0..count).fold(SceneBuilder::new(embree), place).build()?;
    meter::typical(|round| scene.move_instance(embree, 0, moved_pose(round)), |_| Ok(()))
}

/// A small field comes first, so that compiling does not hide how the rest grows.
pub fn create(bench: &Bench, count: u32) -> Result<Sample> {
    Field::new(bench, 2)?;
    Ok(meter::once(|| Field::new(bench, count))?.1)
}

/// Gives the first instance a new program, in a scene that has `count` distinct ones.
pub fn add_program(bench: &Bench, count: u32) -> Result<Sample> {
    let Field { probe, mesh, first: (_, group, first), .. } = Field::new(bench, 1)?;
    let session = &probe.session;
    let numbered = |number: u32| -> Result<_> {
        let (material, text) = (session.material()?, PTX.replace("123456789", &number.to_string()));
        material.set_closest_hit_program(0, session.program(text, "shade_by_number")?)?;
        Ok([material])
    };
    let mut instances = vec![first];
    for number in 1..count {
        instances.push(session.triangle_instance(mesh, &numbered(number)?)?);
    }
    // They are hidden behind the first, and stay part of the scene.
    let others = session.geometry_group(&instances)?;
    let others = session.transform(&rows(Affine3A::from_translation(-NEARER)), others)?;
    session.set("top", session.group(&[group.into(), others.into()])?)?;
    meter::typical(
        |round| {
            Ok(first.set_materials(&numbered(count + round)?).and_then(|()| session.render())?)
        },
        |round| probe.expect(count + round),
    )
}
