//! The scenes with motion blur: diffuse meshes under sun and sky, each path at a time from 0 to 1.

use std::f32::consts::TAU;

use anyhow::Result;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec3A, uvec2, vec2, vec3};
use optix_client::{Format, GeometryTriangles, MatrixKey, Node, Scope, Strided};

use super::daylight::{Daylight, Surface};
use super::meshes::upload_triangles;
use super::outdoors::{self, ornament};
use super::{Scene, Shot, opaque_material};
use crate::benchmark::embree::Traversal::Together;
use crate::benchmark::embree::{self, Embree, RayHit, SceneBuilder};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector, gather};
use crate::benchmark::port::{Bounce, Path, Port, Shading};
use crate::common::{Mesh, Random, Session};

const DAYLIGHT: Daylight = Daylight { sun_samples: 1, sky_brightness: 1.0 };

struct Object {
    shape: usize,
    /// One matrix, or one for time 0 and one for time 1.
    keys: Vec<Affine3A>,
    tint: Vec3,
}

struct Blurred {
    /// The motion steps of each.
    shapes: Vec<Vec<Mesh>>,
    objects: Vec<Object>,
}

/// Each ornament turns by about 25 degrees, and moves by up to its diameter.
pub fn tumbling() -> (Shot, Box<dyn Scene>) {
    const ROWS: usize = 50;
    let mut random = Random::new(0, 0);
    let ornaments = (0..7).map(|variant| vec![ornament(variant, 20)]);
    let shapes: Vec<_> = ornaments.chain([vec![Mesh::square(140.0)]]).collect();
    let ground = shapes.len() - 1;
    let mut objects =
        vec![Object { shape: ground, keys: vec![Affine3A::IDENTITY], tint: Vec3::splat(0.7) }];
    objects.extend((0..ROWS * ROWS).map(|index| {
        let cell = vec3((index % ROWS) as f32, 0.0, (index / ROWS) as f32) - 0.5 * ROWS as f32;
        let place = 2.5 * cell.with_y(0.0) + random.point(1.0..2.0);
        let pose = Affine3A::from_quat(Quat::from_scaled_axis(random.point(-2.0..2.0)))
            * Affine3A::from_scale(Vec3::splat(random.between(0.55..0.95)));
        let (spin, travel) = (random.point(-0.25..0.25), random.point(-0.5..0.5));
        let key = |side: f32| {
            let turn = Quat::from_scaled_axis(side * spin);
            Affine3A::from_rotation_translation(turn, place + side * travel) * pose
        };
        let keys = vec![key(-1.0), key(1.0)];
        Object { shape: index % ground, keys, tint: random.point(0.35..0.95) }
    }));
    let shot = Shot::new(vec3(-28.0, 12.0, 50.0), vec3(-15.0, 0.0, 28.0), 1, 3);
    (shot.traced(Together, Together, Together), Box::new(Blurred { shapes, objects }))
}

/// A knot that turns and swells above rolling water, in three steps. The water moves by about three
/// of its triangles' widths, and the knot by up to twenty.
pub fn deforming() -> (Shot, Box<dyn Scene>) {
    let at_time = |time: f32| {
        let mut mesh = Mesh::terrain(256, 20.0, |at| {
            let waves = |frequency: f32| {
                (frequency * at + 1.2 * time).map(f32::sin).element_product() / frequency
            };
            0.02 * at.length_squared() + 0.3 * (waves(1.3) + waves(3.7))
        });
        let knot = Mesh::knot(uvec2(2500, 40), vec2(3.0, 7.0), |at| {
            0.085 + 0.012 * (TAU * (60.0 * at.x + 0.25 * time)).sin()
        });
        let turn = Quat::from_rotation_y(0.2 * time);
        mesh.append(
            &knot,
            Affine3A::from_scale_rotation_translation(Vec3::splat(3.0), turn, 1.6 * Vec3::Y),
        );
        mesh
    };
    let shapes = vec![[0.0, 0.5, 1.0].map(at_time).into()];
    let objects =
        vec![Object { shape: 0, keys: vec![Affine3A::IDENTITY], tint: vec3(0.55, 0.72, 0.8) }];
    (Shot::new(vec3(3.0, 6.0, 6.5), Vec3::Y, 1, 3), Box::new(Blurred { shapes, objects }))
}

fn upload_shape(session: &Session, steps: &[Mesh]) -> optix_client::Result<GeometryTriangles> {
    if let [still] = steps {
        return upload_triangles(session, still);
    }
    let all_steps = |of: fn(&Mesh) -> &Vec<Vec3>| {
        session
            .input_buffer(Format::FLOAT3, &steps.iter().flat_map(of).copied().collect::<Vec<_>>())
    };
    let (first, positions) = (&steps[0], all_steps(|mesh| &mesh.positions)?);
    let triangles = session.input_buffer(Format::UNSIGNED_INT3, &first.triangles)?;
    let geometry = session.triangles(positions, Some(triangles))?;
    geometry.set("positions", positions)?;
    geometry.set("triangles", triangles)?;
    geometry.set("normals", all_steps(|mesh| &mesh.normals)?)?;
    let (step_count, vertex_count) = (steps.len() as u32, first.positions.len() as u32);
    let step_stride = size_of_val(&first.positions[..]);
    geometry.set_motion_steps(step_count)?;
    geometry.set_motion_vertices(vertex_count, Strided::whole(positions)?, step_stride)?;
    geometry.set("step_count", step_count)?;
    geometry.set("vertex_count", vertex_count)?;
    geometry.set_attribute_program(
        session.shared_program(ptx!("benchmark/motion"), "moving_attributes")?,
    )?;
    Ok(geometry)
}

impl Scene for Blurred {
    fn upload(&self, session: &Session) -> optix_client::Result {
        DAYLIGHT.upload(session)?;
        let start = session.program(ptx!("benchmark/path"), "trace_blurred_paths")?;
        session.set_ray_generation_program(0, start)?;
        let material = opaque_material(session, outdoors::PTX, "hit_plain")?;
        let shapes = (self.shapes.iter())
            .map(|steps| Ok((upload_shape(session, steps)?, session.new_acceleration()?)))
            .collect::<optix_client::Result<Vec<_>>>()?;
        let mut children: Vec<Node> = Vec::new();
        for Object { shape, keys, tint } in &self.objects {
            let (geometry, acceleration) = shapes[*shape];
            let instance = session.triangle_instance(geometry, &[material])?;
            instance.set("tint", tint.to_array())?;
            let rows = |&key: &Affine3A| -> MatrixKey {
                let [x, y, z, _] = Mat4::from(key).transpose().to_cols_array_2d();
                bytemuck::cast([x, y, z])
            };
            let keys: Vec<_> = keys.iter().map(rows).collect();
            let leaf = session.gather(&[instance], acceleration)?;
            children.push(session.moving_transform(&keys, leaf)?.into());
        }
        session.set("top_object", session.group(&children)?)
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let build = |steps: &Vec<Mesh>| SceneBuilder::new(embree).moving_triangles(steps).build();
        let mut meshes = self.shapes.iter().map(build).collect::<Result<Vec<_>>>()?;
        let scene = match &self.objects[..] {
            [only] if only.keys == [Affine3A::IDENTITY] => meshes.swap_remove(only.shape),
            objects => (objects.iter())
                .fold(SceneBuilder::new(embree), |top, it| {
                    top.instance(&meshes[it.shape], &it.keys)
                })
                .build()?,
        };
        Ok(Box::new(BlurredPort { scene, data: self }))
    }
}

struct BlurredPort<'a> {
    scene: embree::Scene<'a>,
    data: &'a Blurred,
}

impl BlurredPort<'_> {
    #[inline(always)]
    fn surface<L: Lanes>(&self, mask: Mask<L>, RayHit { ray, hit }: &RayHit<L>) -> Surface<L> {
        let Blurred { shapes, objects } = self.data;
        let [x, y, z, normal] = gather!(mask, |lane| {
            // A lone object is no instance, and its hits have no instance number.
            let object = objects.get(hit.instance.index(lane)).unwrap_or(&objects[0]);
            let (time, tint) = (ray.time.lane(lane), object.tint);
            let matrix = match &object.keys[..] {
                [from, to] => from.matrix3 + (to.matrix3 - from.matrix3) * time,
                keys => keys[0].matrix3,
            };
            let normal = match &shapes[object.shape][..] {
                [still] => still.normal_at(hit, lane),
                steps => {
                    let position = time * (steps.len() - 1) as f32;
                    let step = position as usize;
                    let from: Vec3A = steps[0].interpolate(&steps[step].normals, hit, lane);
                    let to = steps[0].interpolate(&steps[step + 1].normals, hit, lane);
                    from.lerp(to, position - step as f32).extend(0.0)
                }
            };
            let row = |axis| matrix.col(axis).extend(tint[axis]);
            [row(0), row(1), row(2), normal]
        });
        let albedo = Vector::new(x[3], y[3], z[3]);
        let (x, y, z) = (Vector::from(x), Vector::from(y), Vector::from(z));
        // The cofactors are the inverse transpose, but for a scale that does not matter.
        let normal_matrix = [y.cross(z), z.cross(x), x.cross(y)];
        Surface { normal_matrix, shading_normal: normal.into(), albedo }
    }
}

impl Shading for BlurredPort<'_> {
    #[inline(always)]
    fn start<L: Lanes>(&self, shot: &Shot, pixel: [Float<L>; 2], path: &mut Path<L>) {
        path.leave_camera(shot, pixel);
        path.time = path.random.uniform();
    }

    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, path: Path<L>) -> Vector<L> {
        DAYLIGHT.shade(
            &self.scene,
            bounce,
            path,
            #[inline(always)]
            |mask, query| self.surface(mask, query),
        )
    }
}
