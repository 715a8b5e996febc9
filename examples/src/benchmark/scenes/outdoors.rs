//! Diffuse triangles under sun and sky: what the scenes of meshes share. They differ in their
//! graph and in their `Look`. `outdoors.h` and `outdoors.cu` have the programs.

use anyhow::Result;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec4, vec3};
use optix_client::{Material, Scope};

use super::Scene;
use super::daylight::{Daylight, Surface};
use super::meshes::upload_triangles;
use crate::benchmark::embree::{self, Cutout, Embree, Hit, RayHit, SceneBuilder};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector, gather};
use crate::benchmark::port::{Bounce, Path, Port, Shading};
use crate::common::{Mesh, Random, Session};

pub const PTX: &str = ptx!("benchmark/outdoors");

/// A kind of material, in both of its forms.
pub trait Look: Sync + Sized + 'static {
    fn material(&self, session: &Session) -> optix_client::Result<Material>;

    fn albedo<'a, L: Lanes>(
        spots: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>,
        position: Vector<L>,
    ) -> Vector<L>;

    fn has_holes(&self) -> bool {
        false
    }

    #[inline(always)]
    fn is_hole<'a, L: Lanes>(_: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>) -> Mask<L> {
        Mask::first(0)
    }
}

pub struct Shape<K> {
    mesh: Mesh,
    look: K,
}

/// Hits on shapes. A look fetches from them what it has a use for, and pays for nothing else.
#[derive(Clone, Copy)]
pub struct Spots<'h, L: Lanes, F> {
    /// Not empty.
    pub mask: Mask<L>,
    /// That of a lane.
    shape: F,
    hit: &'h Hit<L>,
}

impl<'a, L: Lanes, K: 'a, F: Fn(usize) -> &'a Shape<K> + Copy> Spots<'_, L, F> {
    #[inline(always)]
    pub fn look(self, lane: usize) -> &'a K {
        &(self.shape)(lane).look
    }

    #[inline(always)]
    pub fn texcoord(self) -> [Float<L>; 2] {
        let [[u, v, ..]] =
            gather!(self.mask, |lane| [(self.shape)(lane).mesh.texcoord_at(self.hit, lane)]);
        [u, v]
    }
}

impl<K: Look> Cutout for Shape<K> {
    #[inline(always)]
    fn is_hole<L: Lanes>(&self, mask: Mask<L>, hit: &Hit<L>) -> Mask<L> {
        K::is_hole(Spots { mask, shape: |_| self, hit })
    }
}

#[derive(Clone, Copy)]
pub struct ShapeId(usize);

#[derive(Clone, Copy)]
pub struct NodeId(usize);

enum Node {
    Object { shape: ShapeId, tint: Vec3 },
    Group(Vec<(Affine3A, NodeId)>),
}

/// Rays start at the node that was added last.
pub struct Outdoors<K> {
    shapes: Vec<Shape<K>>,
    nodes: Vec<Node>,
    daylight: Daylight,
}

impl<K> Outdoors<K> {
    pub fn new(sun_samples: u32, sky_brightness: f32) -> Self {
        Self {
            shapes: Vec::new(),
            nodes: Vec::new(),
            daylight: Daylight { sun_samples, sky_brightness },
        }
    }

    pub fn shape(&mut self, mesh: Mesh, look: K) -> ShapeId {
        self.shapes.push(Shape { mesh, look });
        ShapeId(self.shapes.len() - 1)
    }

    pub fn object(&mut self, shape: ShapeId, tint: Vec3) -> NodeId {
        self.add(Node::Object { shape, tint })
    }

    pub fn group(&mut self, children: Vec<(Affine3A, NodeId)>) -> NodeId {
        self.add(Node::Group(children))
    }

    /// Stands `rows` by `rows` objects of about unit radius on `ground`, two units apart, taking
    /// the shapes in turn.
    pub fn plant(&mut self, ground: ShapeId, shapes: &[ShapeId], rows: usize) {
        let mut random = Random::new(0, 0);
        let mut children = vec![(Affine3A::IDENTITY, self.object(ground, Vec3::splat(0.7)))];
        for (index, shape) in shapes.iter().cycle().take(rows * rows).enumerate() {
            let scale = random.between(0.55..0.95);
            let cell = vec3((index % rows) as f32, 0.0, (index / rows) as f32) - 0.5 * rows as f32;
            let place = (2.0 * cell + random.point(0.8..1.2)).with_y(scale);
            let tilt = Quat::from_rotation_x(random.between(-0.5..0.5));
            let turn = Quat::from_rotation_y(random.between(0.0..6.3)) * tilt;
            let transform =
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, place);
            children.push((transform, self.object(*shape, random.point(0.35..0.95))));
        }
        self.group(children);
    }

    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// Every object with its place in the world. Embree has one level of instances, which is also
    /// its fastest.
    fn flatten(&self) -> Vec<(Affine3A, ShapeId, Vec3)> {
        let mut objects = Vec::new();
        let mut pending = vec![(Affine3A::IDENTITY, NodeId(self.nodes.len() - 1))];
        while let Some((world_from_node, node)) = pending.pop() {
            match &self.nodes[node.0] {
                Node::Object { shape, tint } => objects.push((world_from_node, *shape, *tint)),
                Node::Group(children) => {
                    pending.extend(children.iter().map(|(node_from_child, child)| {
                        (world_from_node * *node_from_child, *child)
                    }))
                }
            }
        }
        objects
    }
}

impl<K: Look> Scene for Outdoors<K> {
    fn upload(&self, session: &Session) -> optix_client::Result {
        self.daylight.upload(session)?;
        let mut shapes = Vec::new();
        for Shape { mesh, look } in &self.shapes {
            let geometry = upload_triangles(session, mesh)?;
            shapes.push((geometry, look.material(session)?, session.new_acceleration()?));
        }
        let mut nodes: Vec<optix_client::Node> = Vec::new();
        for node in &self.nodes {
            nodes.push(match node {
                Node::Object { shape, tint } => {
                    let (geometry, material, acceleration) = shapes[shape.0];
                    let instance = session.triangle_instance(geometry, &[material])?;
                    instance.set("tint", tint.to_array())?;
                    session.gather(&[instance], acceleration)?.into()
                }
                Node::Group(children) => session
                    .arrange(
                        children.iter().map(|(place, id)| session.place(&[*place], nodes[id.0])),
                    )?
                    .into(),
            });
        }
        session.set("top_object", nodes[nodes.len() - 1])
    }

    fn port<'a>(&'a self, embree: &'a Embree) -> Result<Box<dyn Port + 'a>> {
        let build = |shape: &'a Shape<K>| {
            let cutout = shape.look.has_holes().then_some(shape);
            SceneBuilder::new(embree).triangles(&shape.mesh, cutout).build()
        };
        let mut meshes = self.shapes.iter().map(build).collect::<Result<Vec<_>>>()?;
        let placed = self.flatten();
        let scene = match placed[..] {
            [(place, only, _)] if place == Affine3A::IDENTITY => meshes.swap_remove(only.0),
            _ => placed
                .iter()
                .fold(SceneBuilder::new(embree), |top, (world_from_object, shape, _)| {
                    top.instance(&meshes[shape.0], &[*world_from_object])
                })
                .build()?,
        };
        let objects = placed.into_iter().map(|(world_from_object, shape, tint)| {
            let matrix = world_from_object.matrix3.inverse().transpose();
            let rows = [0, 1, 2].map(|axis| matrix.col(axis).extend(tint[axis]));
            Object { rows, shape: &self.shapes[shape.0] }
        });
        Ok(Box::new(OutdoorsPort { scene, objects: objects.collect(), daylight: self.daylight }))
    }
}

struct Object<'a, K> {
    /// Each is a column of the matrix for normals, and a channel of the tint.
    rows: [Vec4; 3],
    shape: &'a Shape<K>,
}

struct OutdoorsPort<'a, K> {
    scene: embree::Scene<'a>,
    objects: Vec<Object<'a, K>>,
    daylight: Daylight,
}

impl<K: Look> OutdoorsPort<'_, K> {
    #[inline(always)]
    fn surface<L: Lanes>(&self, mask: Mask<L>, RayHit { ray, hit }: &RayHit<L>) -> Surface<L> {
        // A lone object is no instance, and its hits have no instance number.
        let object = |lane| self.objects.get(hit.instance.index(lane)).unwrap_or(&self.objects[0]);
        let [x, y, z, normal] = gather!(mask, |lane| {
            let &Object { rows: [x, y, z], shape } = object(lane);
            [x, y, z, shape.mesh.normal_at(hit, lane)]
        });
        let spots = Spots { mask, shape: |lane| object(lane).shape, hit };
        Surface {
            normal_matrix: [x.into(), y.into(), z.into()],
            shading_normal: normal.into(),
            albedo: Vector::new(x[3], y[3], z[3]) * K::albedo(spots, ray.end()),
        }
    }
}

impl<K: Look> Shading for OutdoorsPort<'_, K> {
    #[inline(always)]
    fn shade<L: Lanes>(&self, bounce: &mut Bounce<L>, path: Path<L>) -> Vector<L> {
        self.daylight.shade(
            &self.scene,
            bounce,
            path,
            #[inline(always)]
            |mask, query| self.surface(mask, query),
        )
    }
}

/// A mesh of about unit radius and 20 times `detail` squared triangles; each `variant` differs.
pub fn ornament(variant: u32, detail: u32) -> Mesh {
    let twist = (variant / 2) as f32;
    if variant.is_multiple_of(2) {
        let turns = Vec2::new(2.0, 3.0 + 2.0 * (twist % 3.0));
        Mesh::knot(glam::uvec2(10 * detail, detail), turns, |_| 0.12 + 0.04 * twist.cos())
    } else {
        let waves = 5.0 + 3.0 * twist.sin();
        Mesh::blob(glam::uvec2(5 * detail, 2 * detail), |direction| {
            0.8 + 0.25 * (waves * direction + twist).map(f32::sin).element_product()
        })
    }
}
