//! Plans again only the instances, geometry groups and callables that edits have touched.
//!
//! What they were before stays in the plan and the tables, unused, until the next full rewrite.
//! That also takes over whenever an edit reaches further or breaks a rule, and so it alone reports
//! errors.

use std::collections::BTreeSet;

use super::bind::Set;
use super::plan::{Plan, PlannedGroup, PlannedInstance};
use crate::graph::*;

/// A plan may grow to twice its size and by this much more, before it is made anew.
const SLACK: usize = 1024;

/// The index of a planned group, and that of one of its children.
pub(super) type Slot = (usize, usize);

/// What has been planned again.
#[derive(Default)]
pub(super) struct Changes {
    pub groups: Set<usize>,
    pub instances: Set<Slot>,
    pub callables: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Reviser {
    touched: Set<Object>,
    /// The variables and the scopes whose callables must be attached again.
    rebound: Set<Object>,
    /// The bits of each instance, surface and material, with each slot that has had it. Made when
    /// it is first needed.
    users: Option<BTreeSet<(u64, Slot)>>,
    most_entries: usize,
    has_revised: bool,
}

impl Reviser {
    pub fn new(plan: &Plan) -> Self {
        Reviser { most_entries: 2 * entries(plan) + SLACK, ..Reviser::default() }
    }

    pub fn has_work(&self) -> bool {
        !self.touched.is_empty() || !self.rebound.is_empty()
    }

    /// Whether the next launch may find unused things in the plan.
    pub fn has_leftovers(&self) -> bool {
        self.has_revised || self.has_work()
    }

    /// Notes an edit of an object. Tells if a revision may do.
    pub fn touch(&mut self, plan: &Plan, object: Object) -> bool {
        let is_out_of_reach = |node| plan.survey.expansion(node).steps == 0;
        match object.kind() {
            _ if Node::try_from(object).is_ok_and(is_out_of_reach) => true,
            Kind::GeometryGroup | Kind::Instance | Kind::Material | Kind::Geometry | Kind::Mesh => {
                self.touched.insert(object);
                self.touched.len() < self.most_entries
            }
            _ => false,
        }
    }

    /// Notes that a variable holds another program, or that an object has other variables.
    pub fn rebind(&mut self, object: Object) {
        self.rebound.insert(object);
    }

    /// Gives nothing if the plan must be made anew. Only with `has_dynamics` may geometry move.
    pub fn revise(
        &mut self,
        plan: &mut Plan,
        graph: &Graph,
        has_dynamics: bool,
    ) -> Option<Changes> {
        self.has_revised = true;
        let family_count = plan.bindings.families.len();
        let mut changes = Changes::default();
        for object in std::mem::take(&mut self.touched) {
            if let Ok(key) = object.downcast::<GeometryGroupKey>() {
                let index = plan.structures.get(&graph.get(key).ok()?.acceleration?)?.group;
                (plan.groups[index].key == key).then(|| changes.groups.insert(index))?;
            } else if matches!(object.kind(), Kind::Geometry | Kind::Mesh) {
                changes.groups.extend(self.users_of(plan, graph, object).map(|(group, _)| group));
            } else {
                changes.instances.extend(self.users_of(plan, graph, object));
            }
        }
        for &(group, child) in &changes.instances {
            if !changes.groups.contains(&group) {
                if !revise_instance(plan, graph, (group, child))? {
                    changes.groups.insert(group);
                }
                self.note_users(plan, graph, (group, child));
            }
        }
        changes.instances.retain(|(group, _)| !changes.groups.contains(group));
        for &group in &changes.groups {
            revise_group(plan, graph, group)?;
            (has_dynamics || !plan.groups[group].moves(graph)).then_some(())?;
            for child in 0..plan.groups[group].instances.len() {
                self.note_users(plan, graph, (group, child));
            }
        }
        let rebound = std::mem::take(&mut self.rebound);
        changes.callables = plan.bindings.attach_callables_again(graph, &rebound).ok()?;
        plan.bindings.attach_callables(graph).ok()?;
        // The attribute tables of bindless callables have an entry for each family.
        let has_same_families = plan.bindings.families.len() == family_count;
        (has_same_families || plan.bindings.find_bindless_readers(graph).is_empty())
            .then_some(())?;
        // A root that some other program names may be new, or out of reach by now.
        let has_same_roots = plan.bindings.roots.len() == plan.context_roots;
        (has_same_roots && entries(plan) <= self.most_entries).then_some(changes)
    }

    fn users_of(
        &mut self,
        plan: &Plan,
        graph: &Graph,
        object: Object,
    ) -> impl Iterator<Item = Slot> {
        let users = self.users.get_or_insert_with(|| {
            let groups = plan.groups.iter().enumerate();
            let slots = groups.flat_map(|(index, group)| {
                (0..group.instances.len()).map(move |child| (index, child))
            });
            slots.flat_map(|slot| uses(plan, graph, slot)).collect()
        });
        let bits = object.to_bits();
        let slots = users.range((bits, (0, 0))..(bits + 1, (0, 0))).map(|&(_, slot)| slot);
        slots.filter(|&(group, child)| child < plan.groups[group].instances.len())
    }

    fn note_users(&mut self, plan: &Plan, graph: &Graph, slot: Slot) {
        if let Some(users) = &mut self.users {
            users.extend(uses(plan, graph, slot));
        }
    }
}

fn entries(plan: &Plan) -> usize {
    plan.hit_groups.len() + plan.bindings.attachments.len() + plan.bindings.callables.len()
}

fn uses(plan: &Plan, graph: &Graph, slot: Slot) -> impl Iterator<Item = (u64, Slot)> {
    let PlannedInstance { key, surface, .. } = plan.groups[slot.0].instances[slot.1];
    let materials = graph.get(key).into_iter().flat_map(|instance| instance.materials.iter());
    let objects = materials.map(Object::from).chain([key.into(), surface.into()]);
    objects.map(move |object| (object.to_bits(), slot))
}

/// Tells whether the group's structure is still built from the same things.
fn revise_instance(plan: &mut Plan, graph: &Graph, (group, child): Slot) -> Option<bool> {
    let PlannedInstance { key, surface, bounds, first_hit_group, material_count, .. } =
        plan.groups[group].instances[child];
    if graph.get(key).ok()?.surface != Some(surface) {
        return Some(false);
    }
    graph.validate(key.object()).ok()?;
    let mut new = plan.add_instance(graph, key, surface).ok()?;
    if new.material_count == material_count {
        let added = new.first_hit_group as usize;
        plan.hit_groups.copy_within(added.., first_hit_group as usize);
        plan.hit_groups.truncate(added);
        new.first_hit_group = first_hit_group;
    }
    let is_bounded_alike = new.bounds == bounds;
    plan.groups[group].instances[child] = new;
    Some(is_bounded_alike)
}

/// Its placements must stay as they are, but for where its instances start.
fn revise_group(plan: &mut Plan, graph: &Graph, index: usize) -> Option<()> {
    let key = plan.groups[index].key;
    let (node, mut survey) = (Node::GeometryGroup(key), Survey::default());
    survey.visit(graph, node).ok()?;
    let new = plan.plan_group(graph, key).ok()?;
    let placed = |group: &PlannedGroup, survey: &Survey| {
        (group.acceleration, group.mask, group.flags, survey.expansion(node).placements)
    };
    let is_alike = placed(&new, &survey) == placed(&plan.groups[index], &plan.survey);
    (is_alike && !plan.structures[&new.acceleration].is_shared).then(|| plan.groups[index] = new)
}
