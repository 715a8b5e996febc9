//! Brings the tables up to date for a launch: by patches, by a revision, or from the start.

use shaders::abi::{Approach, Call};

use super::plan::Plan;
use super::records::Writer;
use super::revise::{Changes, Reviser};
use super::{Resolver, Target, Validation, gates, instances};
use crate::Result;
use crate::graph::*;

impl Resolver {
    /// Readies the scene for a launch, which must end with [`Resolver::finish`] even if this fails.
    /// Gives the number of kernels that it loaded.
    pub fn update(&mut self, graph: &Graph, mut target: Target) -> Result<usize> {
        self.refresh_textures(graph, &mut target)?;
        let (checked, mut loaded) = (target.checked, 0);
        // Until this succeeds the tables count as stale, so that not even a panic leaves them torn.
        let is_current = self.current.take() == Some(checked);
        let (plan, changes) = match self.validation.take() {
            Some(Validation::Planned(plan)) => (Some(*plan), None),
            Some(Validation::Revised(changes)) => (None, Some(changes)),
            None => (None, None),
        };
        if !(is_current && self.patch(graph, &mut target, changes, &mut loaded)?) {
            loaded += self.rewrite(graph, &mut target, plan)?;
        }
        self.scene.edits.placements.sort_unstable();
        self.scene.edits.placements.dedup();
        self.current = Some(checked);
        Ok(loaded)
    }

    /// Gives the number of structures that the launch was to build.
    pub fn finish(&mut self, graph: &mut Graph, succeeded: bool) -> usize {
        if succeeded {
            self.scene.edits = Default::default();
        } else {
            self.invalidate();
        }
        for key in std::mem::take(&mut self.dirty).into_iter().filter(|_| succeeded) {
            graph[key].is_dirty = false;
        }
        self.structures.finish(&mut self.scene, succeeded)
    }

    /// Applies the edits, moves and builds, unless that takes a rewrite. It then builds nothing.
    /// `changes` are those of a revision that validation has already made.
    fn patch(
        &mut self,
        graph: &Graph,
        target: &mut Target,
        mut changes: Option<Changes>,
        loaded: &mut usize,
    ) -> Result<bool> {
        if changes.is_some() || self.reviser.has_work() {
            changes = changes.or_else(|| self.revise_plan(graph));
            // The block of a new kernel goes before the records.
            match changes.as_ref().map(|_| self.load_kernels(graph, target)) {
                Some(Ok(0)) => {}
                Some(Ok(count)) => {
                    *loaded = count;
                    return Ok(false);
                }
                Some(Err(_)) | None => return Ok(false),
            }
        }
        // Groups are flattened away, so their accelerations have nothing to build.
        let is_left = |key: &AccelerationKey| {
            let is_revised = |group| changes.as_ref().is_some_and(|it| it.groups.contains(&group));
            self.plan.structures.get(key).is_some_and(|structure| !is_revised(structure.group))
        };
        let builds: Vec<_> = self.dirty.iter().copied().filter(is_left).collect();
        if !builds.iter().all(|&key| self.structures.can_rebuild(key)) {
            return Ok(false);
        }
        if let Some(changes) = &changes {
            self.write_changes(graph, changes, target.checked)?;
        }
        for key in builds {
            let structure = self.structures.rebuild(graph, &mut self.scene, key)?;
            self.roots.follow_build(&mut self.scene, structure);
        }
        self.roots.follow_moves(graph, &mut self.scene);
        self.gates.follow_roots(&mut self.scene, &self.roots);
        Ok(true)
    }

    fn write_changes(&mut self, graph: &Graph, changes: &Changes, checked: bool) -> Result<()> {
        self.scene.edits.everything = true;
        self.append_programs(graph, checked)?;
        let Resolver { scene, plan, calls, structures, .. } = self;
        for &index in &changes.callables {
            let id = graph.program_ids.end() as usize + index;
            scene.callables[id] = calls.get(Some(plan.bindings.callables[index]));
        }
        for &group in &changes.groups {
            structures.update(graph, scene, &plan.groups[group], calls)?;
        }
        let sources = instances::Sources { graph, plan, calls, structures, checked };
        self.instances.revise(sources, scene, &self.roots, changes)
    }

    fn rewrite(
        &mut self,
        graph: &Graph,
        target: &mut Target,
        validated: Option<Plan>,
    ) -> Result<usize> {
        self.scene.edits.everything = true;
        // The old plan makes room for the new one.
        (self.plan, self.reviser) = Default::default();
        self.plan = validated.map_or_else(|| Plan::new(graph), Ok)?;
        self.reviser = Reviser::new(&self.plan);
        let loaded = self.load_kernels(graph, target)?;
        self.roots.assign(&mut self.scene, &self.plan.roots, &self.plan.survey)?;
        self.write_programs(graph, target.checked)?;

        let Resolver { scene, plan, calls, structures, instances, roots, .. } = self;
        structures.forget_recipes();
        for structure in plan.structures.values() {
            structures.update(graph, scene, &plan.groups[structure.group], calls)?;
        }
        let sources =
            instances::Sources { graph, plan, calls, structures, checked: target.checked };
        let mut leaves = instances.write(sources, scene)?;
        let tables = gates::Tables { graph, plan, calls, roots, instances };
        self.gates.write(&tables, scene, &mut structures.indices, &mut leaves)?;
        roots.flatten(graph, scene, &plan.roots, &plan.survey, &leaves)?;
        self.gates.follow_roots(scene, roots);
        self.kernels.unload_retired(target.device);

        let accelerations = plan.survey.accelerations.keys().copied();
        self.dirty = accelerations.filter(|&key| graph[key].is_dirty).collect();
        Ok(loaded)
    }

    fn load_kernels(&mut self, graph: &Graph, target: &mut Target) -> Result<usize> {
        let Target { device, settings, checked } = target;
        self.kernels.load(&graph.library, &self.plan.bindings, *checked, *device, settings)
    }

    /// Writes all records, and the tables of the programs that the context names.
    fn write_programs(&mut self, graph: &Graph, checked: bool) -> Result<()> {
        let Resolver { scene, roots, copies, .. } = self;
        let mut writer = Writer { graph, roots, records: &mut scene.records, copies };
        writer.clear(self.kernels.blocks_end())?;
        self.calls.0.clear();
        scene.callables = vec![Call::default(); graph.program_ids.end() as usize];
        scene.has_gates = !self.plan.gates.is_empty();
        self.append_programs(graph, checked)?;

        let Resolver { scene, plan, calls, .. } = self;
        self.entry_points = plan.entry_points.iter().map(|it| it.map(|it| calls.get(it))).collect();
        scene.miss_programs = plan.miss_programs.iter().map(|&it| calls.get(it)).collect();
        for &(id, attached) in &plan.bindless {
            scene.callables[id as usize] = calls.get(Some(attached));
        }
        Ok(())
    }

    /// Writes the records and the callables that the plan has gained.
    fn append_programs(&mut self, graph: &Graph, checked: bool) -> Result<()> {
        let Resolver { scene, plan: Plan { bindings, .. }, calls, roots, copies, .. } = self;
        let mut kernels = Vec::new();
        for family in &bindings.families {
            let data = self.module_data.id(scene, &graph.library.codes[family.code])?;
            kernels.push((self.kernels.get(family, checked), data));
        }
        let sizes = kernels.iter().map(|(kernel, _)| kernel.layout.attribute_size);
        let approach = if scene.has_gates { size_of::<Approach>() as u32 } else { 0 };
        scene.attribute_size = sizes.max().unwrap_or(0) + approach;
        let mut writer = Writer { graph, roots, records: &mut scene.records, copies };
        writer.append(bindings, &kernels, &mut calls.0)?;
        let new = &bindings.callables[scene.callables.len() - graph.program_ids.end() as usize..];
        scene.callables.extend(new.iter().map(|&it| calls.get(Some(it))));
        Ok(())
    }
}
