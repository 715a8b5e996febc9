//! A bindless callable sees the ray, hit, attributes and payload of its caller.

use crate::support::*;

fn create_fixture(outer: &str) -> Result<Rig> {
    let rig = Rig::probing("bindless_semantics")?;
    rig.set("outer", rig.load(outer)?.id()?)?;
    rig.set("inner", rig.load("record_view")?.id()?)?;
    rig.bind_zeros::<f32>("output", &[1])?;
    rig.set_miss_program(0, rig.load("miss")?).map(|()| rig)
}

#[test]
fn hit_and_miss_programs_share_their_semantics_with_callables() -> Result {
    for outer in ["record_view", "forward_call"] {
        let rig = create_fixture(outer)?;
        let material = rig.shader("closest_hit")?;
        material.set_any_hit_program(0, rig.load("any_hit")?)?;
        let labelled = rig.mesh(&[TRIANGLE])?;
        labelled.set_attribute_program(rig.load("set_attributes")?)?;
        // Each with its primitive, label, barycentrics and last component of `color`.
        let cases = [
            (rig.mesh_instance(&[TRIANGLE], material)?, (0, 0, [0.25, 0.5], 0.0)),
            (rig.triangle_instance(labelled, &[material])?, (0, 42, [0.0; 2], 9.0)),
            (rig.plate_instance(&[plate(-9.0), plate(0.0)], material)?, (1, 1, [0.0; 2], 0.0)),
        ];
        let mut children = Vec::new();
        for (index, (instance, _)) in cases.iter().enumerate() {
            let matrix = translation(10.0 * index as f32, 0.0, 0.0);
            children.push(rig.transform(&matrix, rig.geometry_group(&[*instance])?)?.into());
        }
        rig.set("top", rig.group(&children)?)?;
        for (index, (_, expected)) in cases.into_iter().enumerate() {
            let query = RAY.moved(10.0 * index as f32, 0.0, 0.0);
            let Record { hit, any_hit, values, .. } = rig.trace(query)?;
            for (view, color, origin) in
                [(hit, values[0], query.ray.origin), (any_hit, values[1], RAY.ray.origin)]
            {
                assert_eq!((view.runs, view.ray.origin, view.t), (1, origin, 3.0), "{outer}");
                assert_eq!((view.primitive, view.label, view.barycentrics, color), expected);
            }
        }
        let miss = rig.trace(STRAY_RAY)?.miss;
        assert_eq!((miss.runs, miss.ray, miss.label), (1, STRAY_RAY.ray, 0));
    }
    Ok(())
}

#[test]
fn semantics_read_as_zero_below_ray_generation() -> Result {
    let rig = create_fixture("forward_call")?;
    rig.bind_zeros::<Record>("records", &[1])?;
    assert_eq!(floats(rig.run("ray_generation")?), [1.0]);
    Ok(())
}
