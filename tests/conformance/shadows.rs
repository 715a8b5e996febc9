//! Any-hit programs that only end their ray, which traversal does not wait for.

use crate::support::*;

fn blocker(rig: &Rig, program: &str, tag: i32) -> Result<Material> {
    let material = rig.material()?;
    material.set_any_hit_program(0, rig.load(program)?)?;
    material.set("tag", tag).map(|()| material)
}

/// Walls behind one another, of triangles and of custom primitives, and few or many.
fn walls(rig: &Rig, material: Material) -> Result<Vec<GeometryInstance>> {
    let mut instances = Vec::new();
    for count in [3, 100] {
        let depths = || (0..count).map(|z| z as f32);
        let triangles = Vec::from_iter(depths().map(|z| moved(TRIANGLE, 0.0, 0.0, z)));
        instances.push(rig.mesh_instance(&triangles, material)?);
        instances.push(rig.plate_instance(&Vec::from_iter(depths().map(plate)), material)?);
    }
    Ok(instances)
}

/// How often the any-hit, closest-hit and miss programs ran.
fn runs(record: &Record) -> [u32; 3] {
    [record.any_hit.runs, record.hit.runs, record.miss.runs]
}

#[test]
fn a_blocker_runs_once_with_its_variables_however_the_ray_gets_there() -> Result {
    let rig = Rig::probing("shadows")?;
    for instance in walls(&rig, blocker(&rig, "block", 7)?)? {
        let group: Node = rig.geometry_group(&[instance])?.into();
        let selector = rig.selector(rig.load("visit_first")?, &[group])?;
        for top in [group, rig.group(&[selector.into()])?.into()] {
            rig.set("top", top)?;
            for count in [1, 64] {
                for record in rig.trace_all(&vec![RAY; count])? {
                    assert_eq!((runs(&record), record.any_hit.tag), ([1, 0, 0], 7));
                }
            }
            assert_eq!(runs(&rig.trace(RAY.moved(50.0, 0.0, 0.0))?), [0, 0, 1]);
        }
    }
    Ok(())
}

#[test]
fn a_blocker_follows_the_flags_of_rays_and_instances() -> Result {
    let rig = Rig::probing("shadows")?;
    let cases = [
        (RayFlags::NONE, [[1, 0, 0], [0, 0, 0]]),
        (RayFlags::DISABLE_ANY_HIT, [[0, 0, 0], [0, 0, 0]]),
        (RayFlags::FORCE_ANY_HIT, [[1, 0, 0], [1, 0, 0]]),
        (RayFlags::DISABLE_CLOSEST_HIT, [[1, 0, 0], [0, 0, 0]]),
        (RayFlags::CULL_DISABLED_ANY_HIT, [[1, 0, 0], [0, 0, 1]]),
        (RayFlags::CULL_ENABLED_ANY_HIT, [[0, 0, 1], [0, 0, 0]]),
    ];
    for instance in walls(&rig, blocker(&rig, "block", 0)?)? {
        let group = rig.geometry_group(&[instance])?;
        rig.set("top", rig.group(&[group.into()])?)?;
        for (at, flags) in
            [InstanceFlags::NONE, InstanceFlags::DISABLE_ANY_HIT].into_iter().enumerate()
        {
            group.set_flags(flags)?;
            let records = rig.trace_all(&cases.map(|(flags, _)| RAY.with_flags(flags)))?;
            let expected = cases.map(|(_, expected)| expected[at]);
            assert_eq!(Vec::from_iter(records.iter().map(runs)), expected, "{flags:?}");
        }
    }
    Ok(())
}

#[test]
fn a_closest_hit_program_still_follows_a_blocker() -> Result {
    let rig = Rig::probing("shadows")?;
    let material = blocker(&rig, "block", 0)?;
    for instance in walls(&rig, material)? {
        rig.show(&[instance])?;
        material.set_closest_hit_program(0, rig.load_from("probe", "record_hit")?)?;
        assert_eq!(runs(&rig.trace(RAY)?), [1, 1, 0]);
    }
    Ok(())
}

#[test]
fn a_program_that_may_let_the_ray_pass_is_asked_each_time() -> Result {
    let rig = Rig::probing("shadows")?;
    let materials = [blocker(&rig, "block_if_tagged", 0)?, blocker(&rig, "block", 0)?];
    // The instance also has a blocker, which this ray does not meet.
    let aside = Plate { material: 1, ..plate(-10.0) };
    rig.show(&[rig.instance(rig.plates(&[plate(0.0), plate(1.0), aside])?, &materials)?])?;
    assert_eq!(runs(&rig.trace(RAY)?), [2, 0, 1]);
    materials[0].set_any_hit_program(0, rig.load("block")?)?;
    assert_eq!(runs(&rig.trace(RAY)?), [1, 0, 0]);
    Ok(())
}
