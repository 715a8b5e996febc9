//! Patched tables must be what resolving from the start would give.

use crate::rig::*;

/// Launches, and gives what programs and builders would see. Where records lie is left out.
fn meaning(rig: &mut Rig) -> Result<impl PartialEq + std::fmt::Debug + use<>> {
    let seen = rig.run()?;
    let hit_groups = seen.instances.iter().map(|it| seen.hit_groups[it.first_hit_group as usize]);
    let colours: Vec<_> = hit_groups.map(|it| rig.read(&seen, it.closest_hit, "colour")).collect();
    let objects = ["top", "output"].map(|name| rig.read(&seen, seen.launch.start, name));
    Ok((colours, objects, seen.buffers, seen.placements, seen.roots, seen.structures))
}

#[test]
fn random_patches_agree_with_a_full_resolve() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rig = Rig::new()?;
    let (mut owners, mut leaves) = (vec![Object::context()], Vec::new());
    for _ in 0..6 {
        let instance = rig.shaded("shade")?;
        owners.extend(random.bool().then_some(Object::from(instance)));
        leaves.push(rig.leaf(&[instance])?);
    }
    let mut nodes: Vec<_> = leaves.iter().copied().map(Node::GeometryGroup).collect();
    let mut transforms = Vec::new();
    for _ in 0..20 {
        transforms.push(rig.transform(0.0, nodes[random.usize(..nodes.len())])?);
        let moved = Node::Transform(transforms[random.usize(..transforms.len())]);
        nodes.push(Node::Group(rig.group(&[moved, nodes[random.usize(..nodes.len())]])?));
    }
    let tops = [rig.group(&nodes)?, rig.group(&nodes[20..])?].map(Node::Group);
    rig.set(Object::context(), c"first", Value::Node(tops[0]))?;
    rig.set(Object::context(), c"second", Value::Node(tops[1]))?;
    rig.show(tops[0])?;
    let mut output = rig.buffer(Format::UNSIGNED_INT, &[0u32])?;

    for round in 0..200 {
        for _ in 0..random.usize(1..4) {
            match random.u8(..6) {
                0 => {
                    rig.set(owners[random.usize(..owners.len())], c"colour", int(random.i32(..)))?
                }
                1 => rig.set_matrices(transforms[random.usize(..20)], shift(random.f32()))?,
                2 => rig.mark(leaves[random.usize(..leaves.len())])?,
                3 => rig.resize(output, &[random.u64(..100)])?,
                4 => rig.show(tops[random.usize(..2)])?,
                _ => {
                    let new = rig.buffer(Format::UNSIGNED_INT, &[0u32])?;
                    rig.set(Object::context(), c"output", Value::Buffer(new))?;
                    rig.destroy(std::mem::replace(&mut output, new).into())?;
                }
            }
        }
        let patched = meaning(&mut rig)?;
        rig.edit_programs();
        assert_eq!(meaning(&mut rig)?, patched, "round {round}");
    }
    Ok(())
}

#[test]
fn a_patch_that_would_break_a_rule_is_found() -> Result {
    type Edit = fn(&mut Rig, BufferKey) -> Result;
    let edits: [Edit; 4] = [
        |rig, buffer| rig.resize(buffer, &[1, 1]),
        |rig, buffer| rig.set_format(buffer, Format::FLOAT2),
        |rig, buffer| rig.destroy(buffer.into()),
        |rig, _| {
            let wide = rig.buffer(Format::FLOAT2, &[[0f32; 2]])?;
            rig.set(Object::context(), c"output", Value::Buffer(wide))
        },
    ];
    for edit in edits {
        let mut rig = Rig::new()?;
        rig.show_leaf(&[])?;
        rig.run()?;
        let buffer = rig.buffer(Format::UNSIGNED_INT, &[0u32])?;
        rig.set(Object::context(), c"output", Value::Buffer(buffer))?;
        rig.run()?;
        edit(&mut rig, buffer)?;
        let message = rig.run().unwrap_err().to_string();
        assert!(message.contains("`output`"), "{message}");
    }
    Ok(())
}
