//! Edits between launches, and starts from a warm cache, which both reuse earlier work.

use std::fs;

use crate::support::*;

fn shift(x: f32, z: f32) -> [f32; 16] {
    [1., 0., 0., x, 0., 1., 0., 0., 0., 0., 1., z, 0., 0., 0., 1.]
}

#[test]
fn every_edit_of_a_large_scene_shows_at_the_next_launch() -> Result {
    const COUNT: usize = 100;
    let rig = Rig::probe()?;
    let materials = [rig.recorder(None)?, rig.recorder(None)?];
    (0..).zip(materials).try_for_each(|(tag, material)| material.set("tag", tag))?;
    let nearer = rig.plate_instance(&[plate(-1.0)], materials[0])?;
    let mut cells = Vec::new();
    for index in 0..COUNT {
        let instance = rig.mesh_instance(&[TRIANGLE], materials[0])?;
        let group = rig.geometry_group(&[instance])?;
        cells.push((rig.transform(&shift(10.0 * index as f32, 0.0), group)?, group, instance));
    }
    rig.set("top", rig.group(&Vec::from_iter(cells.iter().map(|cell| cell.0.into())))?)?;
    let rays = Vec::from_iter((0..COUNT).map(|index| RAY.moved(10.0 * index as f32, 0.0, 0.0)));

    // For each cell: its depth, its material, and whether it has the plate.
    let mut states = [(0.0, 0, false); COUNT];
    for round in 0..300 {
        let index = round * round % 97;
        let ((transform, group, instance), (z, tag, has_plate)) =
            (cells[index], &mut states[index]);
        match round % 3 {
            0 => {
                *z = round as f32;
                transform.set_matrix(&shift(10.0 * index as f32, *z))?;
            }
            1 => {
                *tag ^= 1;
                instance.set_material(0, materials[*tag as usize])?;
            }
            _ => {
                *has_plate ^= true;
                group.set_children(&[instance, nearer][..1 + usize::from(*has_plate)])?;
                group.acceleration()?.mark_dirty()?;
            }
        }
        for (record, (z, tag, has_plate)) in rig.trace_all(&rays)?.iter().zip(states) {
            record.assert_hit(0, if has_plate { 2.0 } else { 3.0 } + z);
            assert_eq!(record.hit.tag, if has_plate { 0 } else { tag }, "round {round}");
        }
    }
    Ok(())
}

#[test]
fn an_attribute_reaches_a_reader_that_comes_after_the_first_launch() -> Result {
    let rig = Rig::probe()?;
    let instance = rig.plate_instance(&[plate(1.0), plate(0.0)], rig.material()?)?;
    rig.show(&[instance])?;
    assert_eq!(rig.trace(RAY)?.hit.runs, 0);
    instance.set_material(0, rig.recorder(None)?)?;
    assert_eq!(rig.trace(RAY)?.hit.label, 1);
    Ok(())
}

#[test]
fn a_warm_cache_tells_layouts_apart_and_may_lack_any_entry() -> Result {
    let cache = tempfile::tempdir().unwrap();
    let start = |is_tag_on_material: bool| {
        let rig = Rig::probe()?;
        rig.set_cache_folder(cache.path())?;
        let material = rig.recorder(None)?;
        rig.set("tag", 1)?;
        if is_tag_on_material {
            material.set("tag", 2)?;
        }
        rig.show(&[rig.mesh_instance(&[TRIANGLE], material)?])?;
        assert_eq!(rig.trace(RAY)?.hit.tag, 1 + i32::from(is_tag_on_material));
        Ok(())
    };
    [false, true, false].into_iter().try_for_each(start)?;
    let entries = fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path());
    for entry in Vec::from_iter(entries) {
        fs::remove_file(entry).unwrap();
        start(true)?;
    }
    Ok(())
}

#[test]
fn edits_between_validation_and_launch_take_effect() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    material.set("tag", 1)?;
    let instance = rig.mesh_instance(&[TRIANGLE], material)?;
    let group = rig.show(&[instance])?;
    rig.trace(RAY)?;
    let records = rig.bind_zeros::<Record>("records", &[1])?;
    let launch = || rig.launch(0, &[1]).and_then(|()| Ok(records.read::<Record>()?[0].hit.tag));
    // The first round revises the plan; changing the mask makes the second replace it.
    for mask in [0xff, 0x7f] {
        let other = rig.recorder(None)?;
        other.set("tag", 2)?;
        group.set_visibility_mask(mask)?;
        instance.set_material(0, other)?;
        rig.validate()?;
        other.set("tag", 3)?;
        assert_eq!(launch()?, 3);

        instance.set_material(0, material)?;
        rig.validate()?;
        instance.set_material(0, other)?;
        assert_eq!(launch()?, 3);

        other.set_any_hit_program(0, rig.load("accept")?)?;
        rig.validate()?;
        other.destroy()?;
        assert_fails(launch(), Code::INVALID_CONTEXT);
        instance.set_material(0, material)?;
        rig.validate()?;
        assert_eq!(launch()?, 1);
    }
    Ok(())
}

#[test]
fn a_variable_declared_while_unused_reaches_a_later_program() -> Result {
    let rig = Rig::new("callables")?;
    rig.set("bound", rig.load("add_one")?)?;
    assert_eq!(rig.run("call_bound")?, [11]);
    rig.set("value", 5)?;
    assert_eq!(rig.run_again()?, [11]);
    rig.set("bound", rig.load("add_value")?)?;
    assert_eq!(rig.run_again()?, [15]);
    Ok(())
}
