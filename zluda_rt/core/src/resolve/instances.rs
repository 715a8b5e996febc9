//! Writes the tables of instances, of their dynamics and of hit groups.

use std::ops::Range;

use shaders::abi::{self, Dynamics, HitGroup, geometry_flag, instance_flag};

use super::Calls;
use super::flatten::{Leaf, Leaves, Roots};
use super::gates::Place;
use super::plan::{Plan, PlannedGroup, PlannedHitGroup};
use super::revise::Changes;
use super::space::Ranges;
use super::structures::{Built, Structures};
use crate::Result;
use crate::error::try_resize;
use crate::graph::{Graph, Surface};
use crate::scene::Scene;

/// What instances are written from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub calls: &'a Calls,
    pub structures: &'a Structures,
    /// Whether the kernels check for exceptions.
    pub checked: bool,
}

#[derive(Default)]
pub(super) struct Instances(Ranges<Place>);

impl Instances {
    /// The one instance of a gate, which [`Instances::write`] leaves blank.
    pub fn of_gate(&self, gate: Place) -> u32 {
        self.0.start(gate)
    }

    /// A group keeps its place while its child count stays, and so do the roots above it.
    pub fn write(&mut self, sources: Sources, scene: &mut Scene) -> Result<Leaves> {
        let Plan { groups, gates, .. } = sources.plan;
        let counts = groups.iter().map(|group| (group.key.into(), group.instances.len() as u32));
        self.0.assign(counts.chain(gates.iter().map(|&gate| (gate, 1))));
        scene.instances.clear();
        scene.dynamics.clear();
        scene.has_vanishing_geometry = false;
        let is_dynamic = !gates.is_empty() || groups.iter().any(|it| it.moves(sources.graph));
        self.make_room(sources.plan, scene, is_dynamic)?;
        let write = |group: &PlannedGroup| {
            (group.key.into(), self.write_children(sources, scene, group, 0..group.instances.len()))
        };
        Ok(groups.iter().map(write).collect())
    }

    /// Writes only what has been planned again.
    pub fn revise(
        &mut self,
        sources: Sources,
        scene: &mut Scene,
        roots: &Roots,
        changes: &Changes,
    ) -> Result<()> {
        let groups = changes.groups.iter().map(|&index| &sources.plan.groups[index]);
        for group in groups.clone() {
            self.0.resize(group.key.into(), group.instances.len() as u32);
        }
        let is_dynamic = !scene.dynamics.is_empty();
        self.make_room(sources.plan, scene, is_dynamic)?;
        for group in groups {
            let leaf = self.write_children(sources, scene, group, 0..group.instances.len());
            roots.follow_leaf(scene, leaf);
        }
        for &(group, child) in &changes.instances {
            self.write_children(sources, scene, &sources.plan.groups[group], child..child + 1);
        }
        Ok(())
    }

    fn make_room(&self, plan: &Plan, scene: &mut Scene, is_dynamic: bool) -> Result<()> {
        let (count, hit_groups) = (self.0.end(), plan.hit_groups.len());
        try_resize(&mut scene.instances, count, abi::Instance::default(), "instances")?;
        try_resize(&mut scene.hit_groups, hit_groups, HitGroup::default(), "hit groups")?;
        let dynamics = if is_dynamic { count } else { 0 };
        try_resize(&mut scene.dynamics, dynamics, Dynamics::default(), "instances")
    }

    fn write_children(
        &self,
        sources: Sources,
        scene: &mut Scene,
        group: &PlannedGroup,
        children: Range<usize>,
    ) -> Leaf {
        let first_instance = self.0.start(group.key.into());
        let built = sources.structures.get(group.acceleration);
        for child in children {
            write_child(sources, scene, group, built, first_instance as usize, child);
        }
        Leaf { first_instance, structure: built.index }
    }
}

fn write_child(
    Sources { graph, plan, calls, checked, .. }: Sources,
    scene: &mut Scene,
    group: &PlannedGroup,
    built: &Built,
    first: usize,
    child: usize,
) {
    let (planned, ray_types) = (&group.instances[child], graph.programs.miss.count());
    let (mut any_hit_ray_types, mut going_on_ray_types) = (0, 0);
    for slot in 0..planned.material_count * ray_types {
        let index = (planned.first_hit_group + slot) as usize;
        let PlannedHitGroup { closest_hit, any_hit, ends_any_ray } = plan.hit_groups[index];
        let is_needed = closest_hit.is_some() || planned.attribute_has_effects || checked;
        let first = planned.attribute.filter(|_| is_needed).or(closest_hit);
        let shape = built.shapes.get(child);
        let geometry_flags = shape.map_or(0, |it| it.geometry_flags(slot / ray_types));
        scene.hit_groups[index] = HitGroup {
            first: calls.get(first),
            closest_hit: calls.get(closest_hit),
            any_hit: calls.get(any_hit),
            geometry_flags,
            spare: 0,
        };
        let may_be_disabled = geometry_flags & geometry_flag::DISABLE_ANY_HIT != 0
            || group.flags & instance_flag::DISABLE_ANY_HIT != 0;
        let goes_on = !ends_any_ray || first.is_some() || may_be_disabled;
        let bit = (slot % ray_types).min(31);
        any_hit_ray_types |= u32::from(any_hit.is_some()) << bit;
        // The last bit also stands for ray types that do not exist.
        going_on_ray_types |= u32::from(goes_on || bit == 31) << bit;
    }
    let ending_ray_types = any_hit_ray_types & !going_on_ray_types;
    for slot in 0..planned.material_count * ray_types {
        let hit_group = &mut scene.hit_groups[(planned.first_hit_group + slot) as usize];
        if ending_ray_types >> (slot % ray_types).min(31) & 1 != 0 {
            hit_group.first = hit_group.any_hit;
        }
    }
    let copies = built.copies.get(child);
    let materials = copies.and_then(|it| it.material_indices.as_ref());
    if let Some(dynamics) = scene.dynamics.get_mut(first + child) {
        dynamics.schedule = graph.schedule(planned.surface);
        let corners = copies.and_then(|it| it.moving_corners.as_ref());
        dynamics.corners = corners.map_or(0, |buffer| buffer.id);
        dynamics.triangle_candidate = calls.get(Some(planned.candidate));
        scene.has_vanishing_geometry |=
            dynamics.schedule.vanishes != 0 && matches!(planned.surface, Surface::Custom(_));
    }
    scene.instances[first + child] = abi::Instance {
        candidate: calls.get(planned.moving_triangle.or(Some(planned.candidate))),
        any_hit_ray_types,
        ending_ray_types,
        primitive_offset: match planned.surface {
            Surface::Custom(key) => graph[key].primitive_offset,
            Surface::Triangles(key) => graph[key].primitive_offset,
        },
        attribute: calls.get(planned.attribute),
        first_hit_group: planned.first_hit_group,
        material_count: planned.material_count,
        material_buffer: materials.map_or(0, |buffer| buffer.id),
        candidate_producer: plan.bindings.as_producer(planned.candidate).to_index(),
        closest_producer: planned.closest_producer.to_index(),
    };
}
