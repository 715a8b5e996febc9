//! A plan that is revised where edits touch it must mean what a new one would.

use fastrand::Rng;

use crate::rig::*;

/// A group of geometry groups, and things to put into them.
struct Studio {
    rig: Rig,
    leaves: Vec<GeometryGroupKey>,
    instances: Vec<InstanceKey>,
    materials: Vec<MaterialKey>,
    geometries: Vec<GeometryKey>,
    shaders: Vec<ProgramKey>,
    callables: Vec<ProgramKey>,
}

impl Studio {
    fn new() -> Result<Self> {
        let mut rig = Rig::new()?;
        let names = ["shade", "shade_plainly", "shade_by_call"];
        let shaders = names.iter().map(|name| rig.program(name)).collect::<Result<_>>()?;
        let materials: Vec<_> = names.iter().map(|it| rig.material(it)).collect::<Result<_>>()?;
        let geometries = vec![rig.custom(1)?, rig.custom(2)?];
        let callables = vec![rig.program("read_colour")?, rig.program("call_again")?];
        rig.set(Object::context(), c"bound", Value::Program(callables[0]))?;
        let (mut instances, mut leaves) = (Vec::new(), Vec::new());
        for index in 0..6 {
            let surface = Surface::Custom(geometries[index % 2]);
            instances.push(rig.instance(surface, &[materials[index % 3]])?);
            leaves.push(rig.leaf(&instances[index..])?);
        }
        let nodes: Vec<_> = leaves.iter().copied().map(Node::GeometryGroup).collect();
        let top = rig.group(&nodes)?;
        rig.show(Node::Group(top))?;
        Ok(Studio { rig, leaves, instances, materials, geometries, shaders, callables })
    }

    fn edit(&mut self, mut random: Rng) -> Result {
        fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
            items[random.usize(..items.len())]
        }
        let (rig, random) = (&mut self.rig, &mut random);
        let (leaf, geometry) = (pick(random, &self.leaves), pick(random, &self.geometries));
        let (instance, material) = (pick(random, &self.instances), pick(random, &self.materials));
        let owner = pick(random, &[instance.into(), material.into(), geometry.into()]);
        let callable = Value::Program(pick(random, &self.callables));
        match random.u8(..12) {
            0 => {
                let second = pick(random, &self.materials);
                fill(&mut rig.edit(instance)?.materials, &[material, second][..random.usize(1..3)])?
            }
            1 => {
                rig.edit_hit_programs(material, 0)?.closest_hit = Some(pick(random, &self.shaders))
            }
            2 => rig.edit(instance)?.surface = Some(Surface::Custom(geometry)),
            3 => rig.edit(geometry)?.primitive_count = random.u32(1..4),
            4 => {
                let count = if random.u8(..16) == 0 { 0 } else { random.usize(1..4) };
                let children: Vec<_> = (0..count).map(|_| pick(random, &self.instances)).collect();
                fill(&mut rig.edit(leaf)?.children, &children)?
            }
            5 => rig.mark(leaf)?,
            6 => rig.set(owner, c"colour", int(random.i32(..)))?,
            7 => rig.set(owner, c"bound", callable)?,
            8 => rig.set(Object::context(), c"bound", callable)?,
            9 => {
                if let Some(variable) =
                    rig.query_variable(owner, pick(random, &[c"colour", c"bound"]))?
                {
                    rig.remove_variable(owner, variable)?;
                }
            }
            10 => rig.edit(geometry)?.primitive_offset = random.u32(..9),
            _ => rig.edit(leaf)?.mask ^= pick(random, &[0, 0, 0, 0, 0, 1]),
        }
        Ok(())
    }

    /// Spells out what a hit in each instance would run.
    fn meaning(&self, seen: &Seen) -> Result<Vec<String>> {
        let mut lines = vec![format!("{} builds", seen.builds.len())];
        let mut placements = seen.placements[seen.roots[0].2.start as usize..].iter();
        for &leaf in &self.leaves {
            let count = self.rig.get(leaf)?.children.count() as usize;
            let Some(placement) = (count > 0).then(|| placements.next()).flatten() else {
                continue;
            };
            for instance in &seen.instances[placement.first_instance as usize..][..count] {
                let groups = &seen.hit_groups[instance.first_hit_group as usize..];
                let calls =
                    groups[..instance.material_count as usize].iter().map(|it| it.closest_hit);
                let calls = calls.chain([instance.candidate]);
                lines.extend(calls.map(|call| self.describe(seen, call, true)));
                lines.push(format!("{} {:?}", instance.primitive_offset, placement.visible_to));
            }
        }
        Ok(lines)
    }

    fn describe(&self, seen: &Seen, call: abi::Call, with_callee: bool) -> String {
        let program = self.rig.notes.lock().kernels[&call.stage].program.clone();
        let values = program.variables().iter().filter_map(|variable| {
            let word = || self.rig.read(seen, call, &variable.name).1;
            match variable.name.as_str() {
                "colour" | "label" => Some(word().to_string()),
                "bound" if with_callee => {
                    Some(self.describe(seen, seen.callables[word() as usize], false))
                }
                _ => None,
            }
        });
        format!("{} {:?}", program.function(), values.collect::<Vec<_>>())
    }
}

#[test]
fn random_revisions_agree_with_a_full_resolve() -> Result {
    let mut random = Rng::with_seed(2);
    let (mut revised, mut rewritten) = (Studio::new()?, Studio::new()?);
    let mut revisions = 0;
    for round in 0..3000 {
        for _ in 0..random.usize(1..4) {
            let random = random.fork();
            revised.edit(random.clone())?;
            rewritten.edit(random)?;
        }
        rewritten.rig.edit_programs();
        let (seen, expected) = (revised.rig.run()?, rewritten.rig.run()?);
        assert_eq!(revised.meaning(&seen)?, rewritten.meaning(&expected)?, "round {round}");
        assert!(seen.hit_groups.len() < 2000, "leftovers pile up");
        revisions += u32::from(seen.changed_placements[0].is_some());
    }
    assert!(revisions > 2000, "only {revisions} rounds did without a rewrite");
    Ok(())
}

#[test]
fn a_revision_tells_the_device_which_placements_changed() -> Result {
    let Studio { mut rig, leaves, instances, materials, .. } = Studio::new()?;
    let first = rig.run()?;
    assert_eq!(first.changed_placements, [None]);
    fill(&mut rig.edit(instances[1])?.materials, &materials)?;
    assert_eq!(rig.run()?.roots, first.roots);

    fill(&mut rig.edit(leaves[2])?.children, &instances)?;
    rig.mark(leaves[2])?;
    rig.mark(leaves[4])?;
    let seen = rig.run()?;
    assert_eq!((seen.changed_placements, seen.builds.len()), (vec![Some(vec![2, 4])], 2));
    assert_eq!(seen.roots[0].1, first.roots[0].1);

    // What no launch can reach is edited and destroyed for free.
    let apart = rig.leaf(&instances)?;
    rig.destroy(apart.into())?;
    assert_eq!(rig.run()?.changed_placements, [Some(Vec::new())]);
    Ok(())
}

#[test]
fn a_revision_that_would_break_a_rule_is_found() -> Result {
    type Edit = fn(&mut Studio) -> Result;
    let edits: [(Edit, &str); 7] = [
        (|it| it.rig.destroy(it.materials[0].into()), "material #"),
        (|it| it.rig.destroy(it.instances[0].into()), "geometry instance #"),
        (|it| it.rig.destroy(it.geometries[0].into()), "geometry #"),
        (|it| it.rig.destroy(it.leaves[0].into()), "geometry group #"),
        (|it| it.rig.edit(it.leaves[0])?.children.resize(2), "child"),
        (|it| it.rig.declare_variable(it.materials[0].into(), c"colour").map(drop), "`colour`"),
        (
            |it| {
                let shared = it.rig.get(it.leaves[1])?.acceleration;
                it.rig.edit(it.leaves[0]).map(|leaf| leaf.acceleration = shared)
            },
            "whose geometry differs",
        ),
    ];
    for (edit, cause) in edits {
        let mut studio = Studio::new()?;
        studio.rig.run()?;
        edit(&mut studio)?;
        for error in [studio.rig.validate(Object::context()).err(), studio.rig.run().err()] {
            assert!(error.is_some_and(|error| error.to_string().contains(cause)), "{cause}");
        }
    }
    Ok(())
}
