//! What programs of each role may read and call.

use crate::support::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Place {
    index1: u32,
    index3: [u32; 3],
    size3: [u32; 3],
    index2: [u32; 2],
    size1: u32,
    subframe: u32,
    entry_point: u32,
    called: u32,
    time: f32,
}

#[test]
fn every_role_sees_its_place_in_the_launch_and_can_call() -> Result {
    // Ray generation, miss, exception, closest hit, any hit, intersection, attribute.
    const TIMES: [f32; 7] = [0.0, 0.25, 0.0, 0.25, 0.25, 0.25, 0.25];
    let rig = Rig::new("roles")?;
    rig.set_entry_point_count(2)?;
    rig.set_ray_generation_program(1, rig.load("generation")?)?;
    rig.set_exception_program(1, rig.load("exception")?)?;
    rig.set_miss_program(0, rig.load("miss")?)?;
    rig.set_exception_enabled(Exception::USER, true)?;
    rig.set("callee", rig.load("add_hundred")?.id()?)?;
    let material = rig.shader("closest_hit")?;
    material.set_any_hit_program(0, rig.load("any_hit")?)?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    mesh.set_attribute_program(rig.load("attribute")?)?;
    let custom = rig.instance(rig.everywhere(rig.load("intersection")?)?, &[material])?;
    rig.show(&[rig.triangle_instance(mesh, &[material])?, custom])?;

    for launch in [&[19][..], &[5, 3], &[3, 2, 4]] {
        let size3: [u32; 3] = std::array::from_fn(|axis| *launch.get(axis).unwrap_or(&1) as u32);
        let threads: u32 = size3.iter().product();
        let places = rig.bind_zeros::<Place>("places", &[7 * threads as usize])?;
        rig.launch(1, launch)?;
        let expected = (0..7 * threads).map(|slot| {
            let (thread, role) = (slot / 7, slot % 7);
            let [x, y, z] =
                [thread % size3[0], thread / size3[0] % size3[1], thread / size3[0] / size3[1]];
            Place {
                index1: x,
                index3: [x, y, z],
                size3,
                index2: [x, y],
                size1: size3[0],
                subframe: 0,
                entry_point: 1,
                called: 100 + role,
                time: TIMES[role as usize],
            }
        });
        assert_each_eq(&places.read()?, expected);
    }
    Ok(())
}

#[test]
fn what_a_role_does_not_have_reads_as_zero() -> Result {
    let values: [f32; 8] = floats(Rig::new("roles")?.run("read_without_a_ray")?);
    assert_eq!(values, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn transforms_are_the_identity_in_ray_generation() -> Result {
    let values: [f32; 6] = floats(Rig::new("roles")?.run("transform_without_a_ray")?);
    assert_eq!(values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    Ok(())
}

#[test]
fn transforms_are_the_identity_in_miss_and_bounds() -> Result {
    let rig = Rig::probing("roles")?;
    rig.set_miss_program(0, rig.load("transform_in_miss")?)?;
    let output = rig.bind_zeros::<f32>("output", &[3])?;
    let geometry = rig.plates(&[plate(0.0)])?;
    geometry.set_bounding_box_program(rig.load("transform_in_bounds")?)?;
    let group = rig.geometry_group(&[rig.instance(geometry, &[rig.material()?])?])?;
    rig.set("top", rig.transform(&translation(5.0, 6.0, 7.0), group)?)?;
    assert_eq!(rig.trace(RAY)?.values, row_major(Mat4::IDENTITY));
    assert_eq!(output.read::<f32>()?, [1.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn a_bounding_box_program_can_call() -> Result {
    let rig = Rig::probing("roles")?;
    rig.set("callee", rig.load("add_hundred")?.id()?)?;
    let output = rig.bind_zeros::<f32>("output", &[1])?;
    let geometry = rig.plates(&[plate(0.0)])?;
    geometry.set_bounding_box_program(rig.load("call_in_bounds")?)?;
    rig.show(&[rig.instance(geometry, &[rig.material()?])?])?;
    rig.trace(RAY)?;
    assert_eq!(output.read::<f32>()?, [105.0]);
    Ok(())
}

#[test]
fn a_call_that_a_role_may_not_make_fails_validation() -> Result {
    type Attach = fn(&Rig, Material, Geometry, Program) -> Result;
    let cases: [(Attach, &[&str]); 6] = [
        (
            |rig, _, _, p| rig.set_ray_generation_program(0, p),
            &["ignores", "terminates", "reports", "visits"],
        ),
        (|rig, _, _, p| rig.set_miss_program(0, p), &["ignores", "reports"]),
        (|rig, _, _, p| rig.set_exception_program(0, p), &["traces"]),
        (
            |_, material, _, p| material.set_closest_hit_program(0, p),
            &["ignores", "terminates", "reports"],
        ),
        (|_, material, _, p| material.set_any_hit_program(0, p), &["traces", "reports", "visits"]),
        (|_, _, geometry, p| geometry.set_intersection_program(p), &["traces_per_primitive"]),
    ];
    for (attach, names) in cases {
        for name in names {
            let rig = Rig::probing("roles")?;
            let (material, geometry) = (rig.material()?, rig.plates(&[plate(0.0)])?);
            rig.show(&[rig.instance(geometry, &[material])?])?;
            rig.bind_zeros::<f32>("output", &[1])?;
            attach(&rig, material, geometry, rig.load(name)?)?;
            assert_fails(rig.trace(RAY), Code::INVALID_SOURCE);
        }
    }
    Ok(())
}

#[test]
fn shared_memory_and_barriers_are_refused() -> Result {
    let shared = handwritten(
        ".shared .align 4 .b8 tile[64];",
        "ld.shared.u32 %r2, [tile];\nst.u32 [%out], %r2;",
    );
    for module in [shared, handwritten("", "bar.sync 0;")] {
        assert_fails(Rig::bare()?.run_ptx::<1>(module), Code::INVALID_SOURCE);
    }
    Ok(())
}

#[test]
fn malloc_and_free_are_illegal_symbols() -> Result {
    let calls = [
        (
            ".extern .func (.param .b64 address) malloc(.param .b64 size);",
            "call.uni (result), malloc, (argument);",
        ),
        (".extern .func free(.param .b64 address);", "call.uni free, (argument);"),
    ];
    for (declaration, call) in calls {
        let body = format!(
            "{{\n.param .b64 argument;\n.param .b64 result;\nst.param.b64 [argument], %rd1;\n{call}\n}}"
        );
        assert_fails(
            Rig::bare()?.run_ptx::<1>(handwritten(declaration, &body)),
            Code::ILLEGAL_SYMBOL,
        );
    }
    Ok(())
}
