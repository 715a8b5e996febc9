//! Decides which acceleration structures to build, and remembers what each was built from.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shaders::abi::{Call, Schedule, geometry_flag};

use super::Calls;
use super::internal::InternalBuffer;
use super::plan::PlannedGroup;
use super::space::Space;
use crate::Result;
use crate::graph::*;
use crate::memory::Memory;
use crate::scene::{Corners, MovingTriangles, Part, Scene, Structure, grow_to};

/// What a hit in a structure may refer to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    is_triangles: bool,
    primitives: u32,
    materials: u32,
    schedule: Schedule,
}

/// What a build takes from a child, apart from the positions.
#[derive(PartialEq)]
pub(super) struct Shape {
    pub size: Size,
    /// By material. Custom geometry has one entry for all.
    flags: BTreeMap<u32, u32>,
}

impl Shape {
    pub fn of(graph: &Graph, surface: Surface) -> Self {
        let schedule = graph.schedule(surface);
        match surface {
            Surface::Custom(key) => {
                let Geometry { primitive_count: primitives, flags, .. } = graph[key];
                let size = Size { is_triangles: false, primitives, materials: 1, schedule };
                Shape { size, flags: (flags != 0).then_some((0, flags)).into_iter().collect() }
            }
            Surface::Triangles(key) => {
                let Mesh { primitive_count: primitives, material_count: materials, .. } =
                    graph[key];
                let size = Size { is_triangles: true, primitives, materials, schedule };
                Shape { size, flags: graph[key].flags.clone() }
            }
        }
    }

    pub fn geometry_flags(&self, material: u32) -> u32 {
        let material = if self.size.is_triangles { material } else { 0 };
        self.flags.get(&material).map_or(0, |flags| flags & geometry_flag::DISABLE_ANY_HIT)
    }

    /// Whether every hit in a structure that was built from `self` exists in `child`.
    fn fits(&self, child: &Shape) -> bool {
        let (built, child) = (self.size, child.size);
        built.is_triangles == child.is_triangles
            && built.schedule == child.schedule
            && built.primitives <= child.primitives
            && built.materials <= child.materials
    }
}

pub(super) struct Built {
    /// Into the scene's structures.
    pub index: u32,
    /// These two have an entry for each child at the time of the build.
    pub shapes: Vec<Shape>,
    pub copies: Vec<Copies<InternalBuffer>>,
}

/// What programs read of built-in triangles, whose buffers the application may then change or free.
pub(super) struct Copies<T> {
    pub material_indices: Option<T>,
    pub moving_corners: Option<T>,
}

impl Copies<Arc<Memory>> {
    fn into_buffers(self, scene: &mut Scene) -> Copies<InternalBuffer> {
        let mut buffer = |memory, size: usize| InternalBuffer::new(scene, memory, size as u32);
        Copies {
            material_indices: self.material_indices.map(|it| buffer(it, size_of::<u16>())),
            moving_corners: self.moving_corners.map(|it| buffer(it, size_of::<Corners>())),
        }
    }
}

impl Copies<InternalBuffer> {
    fn replace(&mut self, scene: &mut Scene, new: Copies<Arc<Memory>>) {
        let materials = self.material_indices.as_mut().zip(new.material_indices);
        let corners = self.moving_corners.as_mut().zip(new.moving_corners);
        for (buffer, memory) in materials.into_iter().chain(corners) {
            buffer.replace(scene, memory);
        }
    }
}

/// All that a build reads.
struct Recipe {
    group: GeometryGroupKey,
    /// For each child.
    bounds: Vec<Call>,
}

#[derive(Default)]
pub(super) struct Structures {
    /// Kept for as long as the acceleration lives, even while no root leads to it.
    built: FxHashMap<AccelerationKey, Built>,
    /// Gates take theirs from here too.
    pub indices: Space,
    /// For the structures that a launch can reach and whose shapes are still those of their
    /// children. Building one of these again changes no table.
    recipes: FxHashMap<AccelerationKey, Recipe>,
    /// The structures whose parts the device has yet to see.
    pending: Vec<AccelerationKey>,
}

impl Structures {
    pub fn get(&self, key: AccelerationKey) -> &Built {
        &self.built[&key]
    }

    /// For when a launch may reach other structures.
    pub fn forget_recipes(&mut self) {
        self.recipes.clear();
    }

    /// Takes the recipe of a structure that a launch can reach, and builds it if that is needed.
    pub fn update(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        group: &PlannedGroup,
        calls: &Calls,
    ) -> Result<()> {
        let (key, instances) = (group.acceleration, group.instances.iter());
        let bounds = instances.clone().map(|instance| calls.get(instance.bounds)).collect();
        let recipe = Recipe { group: group.key, bounds };
        let shapes: Vec<_> = instances.map(|instance| Shape::of(graph, instance.surface)).collect();
        self.recipes.remove(&key);
        let kept = self.built.get(&key).filter(|built| {
            !graph[key].is_dirty
                && built.shapes.len() <= shapes.len()
                && built.shapes.iter().zip(&shapes).all(|(built, child)| built.fits(child))
        });
        match kept {
            Some(built) if built.shapes != shapes => return Ok(()),
            Some(_) => {}
            None => self.build(graph, scene, key, &recipe, Some(shapes))?,
        }
        self.recipes.insert(key, recipe);
        Ok(())
    }

    /// Whether building a structure again would change no table.
    pub fn can_rebuild(&self, key: AccelerationKey) -> bool {
        self.recipes.contains_key(&key)
    }

    /// Gives the structure's index.
    pub fn rebuild(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        key: AccelerationKey,
    ) -> Result<u32> {
        let recipe = self.recipes.remove(&key).expect("the caller asked `can_rebuild`");
        self.build(graph, scene, key, &recipe, None)?;
        self.recipes.insert(key, recipe);
        Ok(self.built[&key].index)
    }

    /// Without `shapes`, those of the last build still hold.
    fn build(
        &mut self,
        graph: &Graph,
        scene: &mut Scene,
        key: AccelerationKey,
        recipe: &Recipe,
        shapes: Option<Vec<Shape>>,
    ) -> Result<()> {
        let children = graph.surfaces(recipe.group).zip(&recipe.bounds);
        let (parts, copies): (Vec<_>, Vec<_>) = children
            .map(|((_, surface), &bounds)| read_part(graph, scene, surface, bounds))
            .collect::<Result<_>>()?;

        let same_sizes = |built: &&mut Built| {
            let sizes = built.shapes.iter().map(|shape| shape.size);
            shapes.as_ref().is_none_or(|shapes| shapes.iter().map(|shape| shape.size).eq(sizes))
        };
        let (index, refit) = if let Some(built) = self.built.get_mut(&key).filter(same_sizes) {
            built.copies.iter_mut().zip(copies).for_each(|(old, new)| old.replace(scene, new));
            if let Some(shapes) = shapes {
                built.shapes = shapes;
            }
            (built.index, graph[key].may_refit())
        } else {
            let index = self.forget(scene, key).unwrap_or_else(|| self.indices.allocate(1).start);
            let copies = copies.into_iter().map(|it| it.into_buffers(scene)).collect();
            self.built.insert(key, Built { index, shapes: shapes.unwrap_or_default(), copies });
            (index, false)
        };
        let revision = scene.next_revision();
        *grow_to(&mut scene.structures, index) = Some(Structure { revision, refit, parts });
        self.pending.push(key);
        Ok(())
    }

    /// Gives the index that the structure had.
    fn forget(&mut self, scene: &mut Scene, key: AccelerationKey) -> Option<u32> {
        let Built { index, copies, .. } = self.built.remove(&key)?;
        let buffers = copies.into_iter().flat_map(|it| [it.material_indices, it.moving_corners]);
        buffers.flatten().for_each(|buffer| buffer.release(scene));
        Some(index)
    }

    pub fn release(&mut self, scene: &mut Scene, key: AccelerationKey) {
        let Some(index) = self.forget(scene, key) else { return };
        self.indices.free(index..index + 1);
        scene.structures[index as usize] = None;
        scene.next_revision();
    }

    /// Ends a launch. If it failed, the device may not have built the pending structures, so they
    /// are forgotten. Gives the number that was pending.
    pub fn finish(&mut self, scene: &mut Scene, succeeded: bool) -> usize {
        let count = self.pending.len();
        while let Some(key) = self.pending.pop() {
            if !succeeded {
                self.release(scene, key);
            } else if let Some(built) = self.built.get(&key)
                && let Some(structure) = &mut scene.structures[built.index as usize]
            {
                // The parts would keep buffers alive that the application may now free.
                structure.parts = Vec::new();
            }
        }
        count
    }
}

fn read_part(
    graph: &Graph,
    scene: &mut Scene,
    surface: Surface,
    bounds: Call,
) -> Result<(Part, Copies<Arc<Memory>>)> {
    let schedule = graph.schedule(surface);
    let mut copies = Copies { material_indices: None, moving_corners: None };
    let key = match surface {
        Surface::Custom(key) => {
            let Geometry { primitive_offset: first_primitive, primitive_count: count, .. } =
                graph[key];
            return Ok((Part::Custom { bounds, first_primitive, count, schedule }, copies));
        }
        Surface::Triangles(key) => key,
    };
    let (mesh, this) = (&graph[key], key.object());
    let part = if schedule.segments == 0 {
        Part::Triangles(mesh.triangles(graph, this, 0)?)
    } else {
        let memory = Arc::new(scene.mirrors.share(mesh.moving_corners(graph, this)?)?);
        copies.moving_corners = Some(memory.clone());
        Part::MovingTriangles(MovingTriangles { schedule, memory })
    };
    if let Some(indices) = mesh.materials(graph, this)? {
        copies.material_indices = Some(scene.mirrors.share(indices)?.into());
    }
    Ok((part, copies))
}
