//! Checks a device against known hits: triangles, a custom primitive, a rotated instance, an
//! any-hit program, and refits of both BVH levels.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3, vec3};
use optix_client::{
    Buffer, BufferType, Context, Format, GeometryGroup, GeometryInstance, Library, Material, Scope,
};

const PTX: &str = ptx!("self_test/self_test");

/// Enough triangles for several BVH levels, many warps, and every builder.
const GRID_SIDE: u32 = 24;
/// The distance from each ray's origin to its target.
const DISTANCE: f32 = 0.5;
const TOLERANCE: f32 = 1e-3;

#[derive(Clone, Copy)]
enum Object {
    Grid = 1,
    Sphere,
    Corners,
    Layers,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Query {
    origin: Vec3,
    direction: Vec3,
}

/// All zero for a miss.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
struct Hit {
    object: u32,
    primitive: u32,
    t: f32,
}

/// Returns a ray along the z axis of `world_from_object` for each of `points`, and the hit that it
/// must give. The index of a point is its primitive.
fn aim_at(object: Object, world_from_object: Mat4, points: &[Vec3]) -> Vec<(Query, Hit)> {
    let direction = world_from_object.transform_vector3(Vec3::Z);
    let aim = |(primitive, &point)| {
        let origin = world_from_object.transform_point3(point) - DISTANCE * direction;
        (Query { origin, direction }, Hit { object: object as u32, primitive, t: DISTANCE })
    };
    (0..).zip(points).map(aim).collect()
}

fn check_hits(context: &Context, feature: &str, cases: &[(Query, Hit)]) -> Result<()> {
    let queries: Vec<Query> = cases.iter().map(|case| case.0).collect();
    let query_buffer = context.input_buffer(Format::USER, &queries)?;
    let hits = context.user_buffer::<Hit>(BufferType::OUTPUT, &[cases.len()])?;
    context.set("queries", query_buffer)?;
    context.set("hits", hits)?;
    context.launch(0, &[cases.len()])?;
    for (index, (hit, (_, expected))) in hits.read::<Hit>()?.iter().zip(cases).enumerate() {
        ensure!(
            (hit.object, hit.primitive) == (expected.object, expected.primitive)
                && (hit.t - expected.t).abs() < TOLERANCE,
            "{feature}: ray {index} gives {hit:?}, expected {expected:?}"
        );
    }
    Ok(())
}

/// Returns the vertices of a small triangle in the xy plane around each of `centres`.
fn make_vertices(centres: &[Vec3]) -> Vec<Vec3> {
    let offsets = [vec3(-0.2, -0.2, 0.0), vec3(0.3, -0.1, 0.0), vec3(-0.1, 0.3, 0.0)];
    centres.iter().flat_map(|&centre| offsets.map(|offset| centre + offset)).collect()
}

fn create_group(
    context: &Context,
    object: Object,
    child: GeometryInstance,
) -> Result<GeometryGroup> {
    child.set("object", object as u32)?;
    Ok(context.geometry_group(&[child])?)
}

fn create_mesh(
    context: &Context,
    object: Object,
    centres: &[Vec3],
    material: Material,
) -> Result<(GeometryGroup, Buffer)> {
    let vertices = context.input_buffer(Format::FLOAT3, &make_vertices(centres))?;
    let instance = context.triangle_instance(context.triangles(vertices, None)?, &[material])?;
    Ok((create_group(context, object, instance)?, vertices))
}

/// The error names the first feature that gives a wrong hit.
pub fn run_self_test(library: Library) -> Result<()> {
    let context = &library.context()?;
    let load = |name| context.program(PTX, name);
    context.set_entry_point_count(1)?;
    context.set_ray_type_count(1)?;
    context.set_ray_generation_program(0, load("trace_query")?)?;
    let (opaque, filtered, record_hit) =
        (context.material()?, context.material()?, load("record_hit")?);
    opaque.set_closest_hit_program(0, record_hit)?;
    filtered.set_closest_hit_program(0, record_hit)?;
    filtered.set_any_hit_program(0, load("ignore_first_primitive")?)?;

    let get_cell = |index| vec3((index % GRID_SIDE) as f32, (index / GRID_SIDE) as f32, 0.0);
    let mut cells: Vec<Vec3> = (0..GRID_SIDE * GRID_SIDE).map(get_cell).collect();
    let (grid, grid_vertices) = create_mesh(context, Object::Grid, &cells, opaque)?;
    grid.acceleration()?.set_property("refit", "1")?;

    let (sphere_front, radius) = (vec3(-10.0, 0.0, 0.0), 2.0);
    let geometry = context.geometry(1, load("bound_sphere")?, load("intersect_sphere")?)?;
    geometry.set("sphere", (sphere_front + radius * Vec3::Z).extend(radius).to_array())?;
    let sphere = create_group(context, Object::Sphere, context.instance(geometry, &[opaque])?)?;

    // A triangle at each corner of a cube shows instance bounds that omit one.
    let get_corner = |bits: u32| 4.0 * Vec3::from([1, 2, 4].map(|bit| (bits & bit).min(1) as f32));
    let corners: Vec<Vec3> = (0..8).map(get_corner).collect();
    let cube = create_mesh(context, Object::Corners, &corners, opaque)?.0;
    let rotation = Quat::from_rotation_arc(Vec3::ONE.normalize(), Vec3::Y);
    let get_pose = |y| Mat4::from_rotation_translation(rotation, vec3(0.0, y, 0.0));
    let transform = context.transform(&get_pose(-20.0).transpose().to_cols_array(), cube)?;

    let layer_centres = [vec3(-20.0, 0.0, -DISTANCE / 2.0), vec3(-20.0, 0.0, 0.0)];
    let layers = create_mesh(context, Object::Layers, &layer_centres, filtered)?.0;

    let top = context.group(&[grid.into(), sphere.into(), transform.into(), layers.into()])?;
    context.set("top", top)?;

    let check = |feature, cases: &[_]| check_hits(context, feature, cases);
    check("triangles", &aim_at(Object::Grid, Mat4::IDENTITY, &cells))?;
    check("a custom primitive", &aim_at(Object::Sphere, Mat4::IDENTITY, &[sphere_front]))?;
    check("a rotated instance", &aim_at(Object::Corners, get_pose(-20.0), &corners))?;
    check("an any-hit program", &aim_at(Object::Layers, Mat4::IDENTITY, &layer_centres)[1..])?;

    cells[0] = vec3(100.0, 100.0, 0.0);
    grid_vertices.write(&make_vertices(&cells))?;
    grid.acceleration()?.mark_dirty()?;
    transform.set_matrix(&get_pose(-200.0).transpose().to_cols_array())?;
    top.acceleration()?.mark_dirty()?;
    check("a refit", &aim_at(Object::Grid, Mat4::IDENTITY, &cells))?;
    check("a moved instance", &aim_at(Object::Corners, get_pose(-200.0), &corners))
}
