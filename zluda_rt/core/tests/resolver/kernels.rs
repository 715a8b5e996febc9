//! Which kernels are loaded, and where they find their variables.

use ptx::program::{Kind as ProgramKind, Layout, Place, Role};

use crate::rig::*;

#[test]
fn many_program_objects_share_one_kernel_and_alike_ones_a_record() -> Result {
    let mut rig = Rig::new()?;
    let instances = (0..50).map(|_| rig.shaded("shade")).collect::<Result<Vec<_>>>()?;
    rig.set(instances[3], c"colour", int(30))?;
    rig.show_leaf(&instances)?;
    let seen = rig.run()?;
    assert_eq!(rig.notes.lock().loads, [4]);
    let calls: Vec<_> = seen.hit_groups.iter().map(|group| group.closest_hit).collect();
    assert!(calls[4..].iter().all(|&call| call == calls[0]));
    assert!(matches!(rig.read(&seen, calls[0], "colour"), (Place::Record(_), 7)));
    assert!(matches!(rig.read(&seen, calls[3], "colour"), (Place::Record(_), 30)));
    Ok(())
}

#[test]
fn a_variable_that_moves_between_scopes_recompiles_once() -> Result {
    let mut rig = Rig::new()?;
    let instance = rig.shaded("shade")?;
    rig.show_leaf(&[instance])?;
    rig.set(Object::context(), c"colour", int(1))?;
    let colour = |rig: &mut Rig| {
        rig.run().map(|seen| rig.read(&seen, seen.hit_groups[0].closest_hit, "colour"))
    };
    assert!(matches!(colour(&mut rig)?, (Place::Shared(_), 1)));
    for _ in 0..3 {
        let variable = rig.declare_variable(instance.into(), c"colour")?;
        rig.set_variable(variable, int(2))?;
        assert!(matches!(colour(&mut rig)?, (Place::Record(_), 2)));
        rig.remove_variable(instance.into(), variable)?;
        assert!(matches!(colour(&mut rig)?, (Place::Record(_), 1)));
    }
    let notes = rig.notes.lock();
    assert_eq!((notes.loads.as_slice(), notes.kernels.len()), ([4, 1].as_slice(), 4));
    Ok(())
}

#[test]
fn an_attribute_is_computed_from_when_it_is_first_read() -> Result {
    let mut rig = Rig::new()?;
    let (material, geometry) = (rig.create::<MaterialKey>()?, rig.custom(1)?);
    let instance = rig.instance(Surface::Custom(geometry), &[material])?;
    rig.show_leaf(&[instance])?;
    let (blind, reader) = (rig.program("shade_plainly")?, rig.program("shade")?);
    let mut unread = Vec::new();
    for program in [blind, reader, blind, reader] {
        rig.edit_hit_programs(material, 0)?.closest_hit = Some(program);
        let stage = rig.run()?.instances[0].candidate.stage;
        unread.push(rig.notes.lock().kernels[&stage].layout.unread.len());
    }
    assert_eq!(unread, [1, 0, 0, 0]);
    // The second load is the reader, and the intersection program again.
    assert_eq!(rig.notes.lock().loads, [4, 2]);
    Ok(())
}

#[test]
fn a_new_program_among_a_hundred_is_all_that_compiles() -> Result {
    let mut rig = Rig::new()?;
    let (geometry, mut instances) = (rig.custom(1)?, Vec::new());
    let leaf = rig.show_leaf(&[])?;
    for count in [100, 101] {
        for number in instances.len()..count {
            let text = format!("{}// {number}", *PTX);
            let program = rig.create_program(&[text.as_bytes()], "shade_plainly")?;
            let material = rig.create()?;
            rig.edit_hit_programs(material, 0)?.closest_hit = Some(program);
            instances.push(rig.instance(Surface::Custom(geometry), &[material])?);
        }
        fill(&mut rig.edit(leaf)?.children, &instances)?;
        rig.run()?;
    }
    assert_eq!(rig.notes.lock().loads, [103, 1]);
    Ok(())
}

#[test]
fn a_kernel_lives_as_long_as_a_program_with_its_code() -> Result {
    let mut rig = Rig::new()?;
    let (material, geometry) = (rig.create::<MaterialKey>()?, rig.custom(1)?);
    let instance = rig.instance(Surface::Custom(geometry), &[material])?;
    rig.show_leaf(&[instance])?;
    let programs = [rig.program("shade")?, rig.program("shade_plainly")?];
    for program in programs.repeat(3) {
        rig.edit_hit_programs(material, 0)?.closest_hit = Some(program);
        rig.run()?;
    }
    assert_eq!(rig.notes.lock().loads, [4, 1]);
    rig.destroy(programs[0].into())?;
    rig.run()?;
    assert_eq!(rig.notes.lock().kernels.len(), 4);
    Ok(())
}

#[test]
fn checks_are_compiled_in_when_an_exception_needs_them() -> Result {
    let mut rig = Rig::new()?;
    rig.show_leaf(&[])?;
    let (user, index) = (abi::exception::USER, abi::exception::BUFFER_INDEX);
    for (code, is_enabled, checked) in
        [(user, true, false), (index, true, true), (index, false, false)]
    {
        rig.options.enable_exception(code, is_enabled)?;
        let stage = rig.run()?.launch.start.stage;
        assert_eq!(rig.notes.lock().kernels[&stage].checked, checked);
    }
    assert_eq!(rig.notes.lock().loads, [1, 1]);
    Ok(())
}

#[test]
fn a_consumer_finds_the_attributes_of_its_instance() -> Result {
    let mut rig = Rig::new()?;
    let (material, any_hit) = (rig.material("shade")?, rig.program("shade")?);
    rig.edit_hit_programs(material, 0)?.any_hit = Some(any_hit);
    let (custom, bare, labelled) = (rig.custom(1)?, rig.mesh(1)?, rig.mesh(1)?);
    rig.edit(labelled)?.attribute = Some(rig.program("write_label")?);
    let surfaces =
        [Surface::Custom(custom), Surface::Triangles(bare), Surface::Triangles(labelled)];
    let instances = surfaces.map(|surface| rig.instance(surface, &[material]).unwrap());
    rig.show_leaf(&instances)?;

    let seen = rig.run()?;
    let word = |call, name| rig.read(&seen, call, name).1;
    let both = |call| [word(call, "label"), word(call, "barycentrics")];
    let ([custom, bare, labelled], groups) =
        ([0, 1, 2].map(|i| seen.instances[i]), &seen.hit_groups);
    assert_eq!(both(groups[0].closest_hit), [word(custom.candidate, "label"), 0]);
    assert_eq!(both(groups[1].closest_hit), [0, Layout::BARYCENTRICS]);
    assert_eq!(both(groups[1].any_hit), [0, word(bare.candidate, "barycentrics")]);
    assert_eq!(both(groups[2].closest_hit), [word(labelled.attribute, "label"), 0]);
    assert_eq!(both(groups[2].any_hit), [word(labelled.candidate, "label"), 0]);
    assert_eq!(bare.attribute, abi::Call::default());
    Ok(())
}

#[test]
fn an_attribute_is_looked_up_from_when_its_producers_first_disagree() -> Result {
    let mut rig = Rig::new()?;
    let material = rig.material("shade")?;
    let surfaces = [Surface::Custom(rig.custom(1)?), Surface::Triangles(rig.mesh(1)?)];
    let [custom, bare] = surfaces.map(|surface| rig.instance(surface, &[material]).unwrap());
    let mut is_looked_up = Vec::new();
    for shown in [&[custom][..], &[bare], &[custom]] {
        rig.show_leaf(shown)?;
        let seen = rig.run()?;
        let instance = seen.instances.iter().find(|it| it.material_count == 1).unwrap();
        let shader = seen.hit_groups[instance.first_hit_group as usize].closest_hit;
        let (place, position) = rig.read(&seen, shader, "label");
        assert_eq!(position != 0, shown == [custom]);
        is_looked_up.push(matches!(place, Place::Record(_)));
    }
    assert_eq!(is_looked_up, [false, true, true]);
    Ok(())
}

#[test]
fn an_attribute_program_is_skipped_only_if_nothing_would_notice() -> Result {
    for (attribute, is_shaded, runs) in
        [("write_label", false, false), ("write_label", true, true), ("write_output", false, true)]
    {
        let mut rig = Rig::new()?;
        let material = if is_shaded { rig.material("shade")? } else { rig.create()? };
        let mesh = rig.mesh(1)?;
        rig.edit(mesh)?.attribute = Some(rig.program(attribute)?);
        let instance = rig.instance(Surface::Triangles(mesh), &[material])?;
        rig.show_leaf(&[instance])?;
        let seen = rig.run()?;
        let expected = if runs { seen.instances[0].attribute } else { abi::Call::default() };
        assert_eq!(seen.hit_groups[0].first, expected, "{attribute}");
    }
    Ok(())
}

#[test]
fn a_bound_callable_has_its_caller_s_scopes_and_swaps_without_compiling() -> Result {
    let mut rig = Rig::new()?;
    let instances = [rig.shaded("shade_by_call")?, rig.shaded("shade_by_call")?];
    rig.set(instances[1], c"colour", int(20))?;
    rig.show_leaf(&instances)?;
    let (reader, recursive) = (rig.program("read_colour")?, rig.program("call_again")?);
    for _ in 0..2 {
        rig.set(Object::context(), c"bound", Value::Program(reader))?;
        let seen = rig.run()?;
        for (index, colour) in [7, 20].into_iter().enumerate() {
            let id = rig.read(&seen, seen.hit_groups[index].closest_hit, "bound").1;
            let callee = seen.callables[id as usize];
            let label = rig.read(&seen, seen.instances[index].candidate, "label").1;
            assert_eq!(
                ["colour", "label"].map(|name| rig.read(&seen, callee, name).1),
                [colour, label]
            );
            let role = rig.notes.lock().kernels[&callee.stage].role;
            assert_eq!(role, Role { kind: ProgramKind::ClosestHit, is_bound: true });
        }

        rig.set(Object::context(), c"bound", Value::Program(recursive))?;
        let seen = rig.run()?;
        let id = rig.read(&seen, seen.hit_groups[1].closest_hit, "bound").1;
        assert_eq!(rig.read(&seen, seen.callables[id as usize], "bound").1, id);
    }
    assert_eq!(rig.notes.lock().loads, [5, 1]);
    Ok(())
}
