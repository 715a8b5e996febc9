//! When structures and roots get new revisions, and how nodes are flattened.

use crate::rig::*;

fn xs(seen: &Seen) -> Vec<f32> {
    seen.placements.iter().map(|placement| placement.world_from_object[0][3]).collect()
}

#[test]
fn a_move_changes_a_root_s_matrices_and_not_its_shape() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    let leaf = Node::GeometryGroup(rig.leaf(&[instance])?);
    let inner = rig.transform(1.0, leaf)?;
    let pair = Node::Group(rig.group(&[Node::Transform(inner), leaf])?);
    let outer = rig.transform(10.0, pair)?;
    let top = rig.group(&[pair, Node::Transform(outer)])?;
    rig.show(Node::Group(top))?;
    let before = rig.run()?;
    assert_eq!(xs(&before), [1.0, 0.0, 11.0, 10.0]);

    rig.set_matrices(inner, shift(2.0))?;
    rig.set_matrices(outer, shift(20.0))?;
    let after = rig.run()?;
    assert_eq!(xs(&after), [2.0, 0.0, 22.0, 20.0]);
    assert!(after.roots[0].0 > before.roots[0].0);
    assert_eq!((after.roots[0].1, after.structures), (before.roots[0].1, before.structures));
    Ok(())
}

#[test]
fn an_edit_below_one_root_leaves_the_other_alone() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    let (growing, still) = (rig.show_leaf(&[instance])?, rig.leaf(&[instance])?);
    rig.set(Object::context(), c"other", Value::Node(Node::GeometryGroup(still)))?;
    let before = rig.run()?;
    let index = 1 - rig.read(&before, before.launch.start, "top").1 as usize;

    fill(&mut rig.edit(growing)?.children, &[instance; 3])?;
    rig.mark(growing)?;
    let after = rig.run()?;
    assert_eq!((after.builds.len(), &after.roots[index]), (1, &before.roots[index]));
    assert_ne!(after.roots[1 - index], before.roots[1 - index]);
    Ok(())
}

#[test]
fn a_clean_structure_is_built_again_only_if_a_hit_could_dangle() -> Result {
    let mut rig = Rig::new()?;
    let (geometry, material) = (rig.custom(5)?, rig.material("shade")?);
    let instance = rig.instance(Surface::Custom(geometry), &[material])?;
    let leaf = rig.show_leaf(&[instance; 2])?;
    for (primitives, children, builds) in [(5, 2, 1), (9, 3, 0), (4, 3, 1), (4, 2, 1), (4, 2, 0)] {
        rig.edit(geometry)?.primitive_count = primitives;
        fill(&mut rig.edit(leaf)?.children, &vec![instance; children])?;
        assert_eq!(rig.run()?.builds.len(), builds, "{primitives} primitives, {children} children");
    }
    Ok(())
}

#[test]
fn a_refit_needs_the_property_and_the_same_counts() -> Result {
    let mut rig = Rig::new()?;
    let (mesh, material) = (rig.mesh(2)?, rig.material("shade")?);
    let instance = rig.instance(Surface::Triangles(mesh), &[material])?;
    let leaf = rig.show_leaf(&[instance])?;
    let acceleration = rig.get(leaf)?.acceleration.unwrap();
    for (property, count, refit) in
        [(c"1", 2, false), (c"1", 2, true), (c"1", 1, false), (c"0", 1, false)]
    {
        rig.set_property(acceleration, c"refit", property)?;
        rig.edit(mesh)?.primitive_count = count;
        rig.mark(leaf)?;
        assert_eq!(rig.run()?.builds, [refit]);
    }
    Ok(())
}

#[test]
fn material_indices_are_checked_and_outlive_their_buffer() -> Result {
    let mut rig = Rig::new()?;
    let (mesh, material) = (rig.mesh(2)?, rig.material("shade")?);
    let buffer = rig.buffer(Format::UNSIGNED_BYTE, &[2u8, 1])?;
    let source = Source { buffer, offset: 0, stride: 1 };
    rig.edit(mesh)?.set_material_indices(Some((source, Format::UNSIGNED_BYTE)))?;
    let with_materials = |rig: &mut Rig, count: usize| {
        rig.edit(mesh)?.set_material_count(count as u32)?;
        let instance = rig.instance(Surface::Triangles(mesh), &vec![material; count])?;
        rig.show_leaf(&[instance])?;
        rig.run()
    };
    let message = with_materials(&mut rig, 2).unwrap_err().to_string();
    assert!(message.contains("triangle 0 names 2"), "{message}");
    with_materials(&mut rig, 3)?;

    rig.destroy(buffer.into())?;
    let seen = rig.run()?;
    let view = seen.buffers[seen.instances[0].material_buffer as usize];
    assert_eq!((view.size, view.element_size), ([2, 1, 1], 2));
    // SAFETY: the view is of live memory, and has the size that was just checked.
    assert_eq!(unsafe { (view.address as *const [u16; 2]).read() }, [2, 1]);
    Ok(())
}

#[test]
fn a_build_is_asked_for_again_after_a_failed_launch() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    rig.show_leaf(&[instance])?;
    rig.notes.lock().fail_next_launch = true;
    assert!(matches!(rig.run(), Err(Error::Device(_))));
    assert_eq!([rig.run()?.builds.len(), rig.run()?.builds.len()], [1, 0]);
    Ok(())
}

#[test]
fn a_path_gathers_masks_and_the_slot_of_its_last_group() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    let (leaf, empty) = (rig.leaf(&[instance])?, rig.leaf(&[])?);
    let middle = rig.group(&[empty, leaf].map(Node::GeometryGroup))?;
    let top = rig.group(&[Node::Group(middle)])?;
    rig.edit(leaf)?.mask = 0b001;
    rig.edit(middle)?.mask = 0b110;
    rig.edit(top)?.mask = 0;
    rig.show(Node::Group(top))?;
    let [placement] = rig.run()?.placements[..] else { panic!("one path has primitives") };
    assert_eq!(placement.group_child, 1);
    for mask in 0..256 {
        let is_visible = placement.visible_to[mask / 32] >> (mask % 32) & 1 == 1;
        assert_eq!(is_visible, mask & 0b001 != 0 && mask & 0b110 != 0, "{mask:#b}");
    }
    Ok(())
}

#[test]
fn depth_costs_no_stack_and_an_explosion_is_refused_before_it_happens() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    let leaf = Node::GeometryGroup(rig.leaf(&[instance])?);
    let chain =
        (0..50_000).try_fold(leaf, |child, _| rig.transform(1.0, child).map(Node::Transform))?;
    rig.show(chain)?;
    assert_eq!(xs(&rig.run()?), [50_000.0]);

    let doubling = (0..100).try_fold(leaf, |child, _| rig.group(&[child; 2]).map(Node::Group))?;
    rig.show(doubling)?;
    assert!(matches!(rig.run(), Err(Error::Limit { .. })));
    Ok(())
}
