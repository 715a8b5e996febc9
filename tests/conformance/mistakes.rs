//! Programs that are wrong or unusual, with the default settings.

use crate::support::*;

fn for_each_build(test: impl Fn(&Rig) -> Result) -> Result {
    [Options::default(), UNOPTIMISED]
        .into_iter()
        .try_for_each(|options| test(&Rig::with_options("mistakes", options)?))
}

/// Runs a thread for each number, and gives its word of `output`.
fn run_for(rig: &Rig, program: &str, numbers: &[u64]) -> Result<Vec<u32>> {
    rig.bind("numbers", numbers)?;
    rig.start_with(program)?;
    rig.output(numbers.len(), &[numbers.len()])
}

#[test]
fn no_index_reaches_past_its_buffer() -> Result {
    // Near each power of two, where an index or its offset in bytes may wrap.
    let wrapping =
        (3..64).flat_map(|bit| [-1, 0, 1].map(|it| (1u64 << bit).wrapping_add_signed(it)));
    let indices = Vec::from_iter((4..40).chain(wrapping).chain([u64::MAX]));
    for_each_build(|rig| {
        let buffers = [
            rig.bind_zeros::<u32>("before", &[64])?,
            rig.bind_zeros::<u32>("line", &[4])?,
            rig.bind_zeros::<u32>("volume", &[4, 4, 4])?,
            rig.bind_zeros::<u32>("after", &[64])?,
        ];
        assert_each_eq(&run_for(rig, "use_bad_indices", &indices)?, indices.iter().map(|_| 1));
        for buffer in buffers {
            assert!(buffer.read::<u32>()?.iter().all(|&word| word == 0));
        }
        Ok(())
    })
}

#[test]
fn a_bad_id_of_any_kind_reads_as_zero_and_runs_nothing() -> Result {
    for_each_build(|rig| {
        let gone = rig.input_buffer(Format::UNSIGNED_INT, &[9])?;
        let ids = [0, gone.id()? as u64, 1000, 1 << 30, 1 << 31, u32::MAX.into()].repeat(7);
        gone.destroy()?;
        assert_each_eq(&run_for(rig, "use_bad_ids", &ids)?, ids.iter().map(|_| 1));
        Ok(())
    })
}

#[test]
fn an_entry_is_not_run_as_a_callable() -> Result {
    let rig = Rig::new("mistakes")?;
    rig.bind_zeros::<[u32; 3]>("tallies", &[1])?;
    rig.set("tracer", rig.load_from("probe", "bound_everything")?)?;
    let message = assert_fails(rig.run::<1>("pass_element_to_tracer"), Code::INVALID_SOURCE);
    assert!(message.contains("bound_everything"), "{message}");
    Ok(())
}

#[test]
fn rays_of_any_numbers_end_and_leave_their_neighbours_alone() -> Result {
    let rig = Rig::probing("mistakes")?;
    let material = rig.recorder(Some("accept"))?;
    let far = |index: u32| 1.0 + index as f32;
    let triangles = Vec::from_iter((0..100).map(|it| moved(TRIANGLE, 0.0, 0.0, far(it))));
    let leaf = rig.geometry_group(&[
        rig.mesh_instance(&triangles, material)?,
        rig.plate_instance(&Vec::from_iter((0..100).map(|it| plate(far(it)))), material)?,
    ])?;
    let keys = [0.0, 1.0].map(|z| MatrixKey::try_from(&translation(0.0, 0.0, z)[..12]).unwrap());
    let children = [
        rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], material)?])?.into(),
        rig.transform(&translation(0.0, 0.0, 1.0), leaf)?.into(),
        rig.moving_transform(&keys, leaf)?.into(),
        rig.selector(rig.load_from("selectors", "visit_choice")?, &[leaf.into()])?.into(),
    ];
    rig.set("top", rig.group(&children)?)?;
    rig.start_with("trace_at_times")?;

    let odd = [f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, f32::MIN, 1e-45, 0.0, -0.0];
    let mut random = fastrand::Rng::with_seed(1);
    let mut spoil =
        |number| if random.u8(..3) == 0 { odd[random.usize(..odd.len())] } else { number };
    let (mut queries, mut times) = (vec![RAY; 2000], vec![0.0; 2000]);
    for (Query { ray, .. }, time) in queries.iter_mut().zip(&mut times).step_by(2) {
        [ray.origin, ray.direction] =
            [ray.origin, ray.direction].map(|it| it.to_array().map(&mut spoil).into());
        [ray.tmin, ray.tmax, *time] = [ray.tmin, ray.tmax, *time].map(&mut spoil);
    }
    rig.bind("times", &times)?;
    for (records, queries) in rig.trace_all(&queries)?.chunks(2).zip(queries.chunks(2)) {
        let Ray { origin, direction, tmin, tmax, .. } = queries[0].ray;
        let may_hit = origin.is_finite() && direction.is_finite() && tmin < tmax;
        assert!(records[0].outcome().is_none() || may_hit, "{:?}", queries[0]);
        records[1].assert_base_hit();
    }
    Ok(())
}

#[test]
fn no_integer_division_traps() -> Result {
    // The operands are the same in all lanes, and then each lane's own.
    for spread in ["mov.u32 %r4, 0;", "ld.global.u32 %r4, [index];\nshr.u32 %r4, %r4, 31;"] {
        let mut body =
            format!(".reg .b16 %h<3>;\n{spread}\nld.global.v2.b64 {{%rd2, %rd3}}, [v];\n");
        body += "cvt.u64.u32 %rd4, %r4;\nor.b64 %rd2, %rd2, %rd4;\nor.b64 %rd3, %rd3, %rd4;
            mov.b64 {%r5, %r6}, %rd2;\ncvt.u32.u64 %r7, %rd3;
            mov.b32 {%h0, %h1}, %r6;\ncvt.u16.u32 %h2, %r7;\n";
        let widths = [(64, "%rd5", "%rd2, %rd3"), (32, "%r8", "%r6, %r7"), (16, "%h0", "%h1, %h2")];
        for (bits, result, operands) in widths {
            for operation in ["div.s", "div.u", "rem.s", "rem.u"] {
                body += &format!("{operation}{bits} {result}, {operands};\n");
                body += &format!("st.volatile.b{bits} [%out+8], {result};\n");
            }
        }
        body += "red.add.u32 [%out], 1;";
        let declarations = declare_variable("v", "longlong2", 16)
            + &declare_semantic("index", "uint", 4, "rtLaunchIndex");
        let rig = Rig::bare()?;
        rig.set_ray_generation_program(
            0,
            rig.program(handwritten(&declarations, &body), "start")?,
        )?;
        for operands in [[i64::MIN, 0], [0, 0], [i64::MIN, -1]] {
            rig.set("v", operands)?;
            assert_eq!(rig.output::<u32>(4, &[37])?[0], 37);
        }
    }
    Ok(())
}

#[test]
fn endless_recursion_in_any_program_overflows_the_stack_once() -> Result {
    type Attach = fn(&Rig, Material, GeometryTriangles) -> Result;
    let ways: [Attach; 6] = [
        |rig, _, _| rig.start_with("recurse").map(drop),
        |rig, material, _| material.set_closest_hit_program(0, rig.load("trace_twice")?),
        |rig, material, _| material.set_closest_hit_program(0, rig.load("recurse")?),
        |rig, material, _| material.set_any_hit_program(0, rig.load("recurse")?),
        |rig, _, mesh| mesh.set_attribute_program(rig.load("recurse")?),
        |rig, _, _| {
            rig.start_with("recurse")?;
            rig.set_exception_program(0, rig.load("note_exception_and_recurse")?)
        },
    ];
    let rig = Rig::new("mistakes")?;
    let untouched = rig.bind_zeros::<u32>("line", &[20])?;
    for attach in ways {
        let (material, mesh) = (rig.material()?, rig.mesh(&[TRIANGLE])?);
        rig.show(&[rig.triangle_instance(mesh, &[material])?])?;
        rig.start_with("trace_twice")?;
        rig.set_exception_program(0, rig.load("note_exception")?)?;
        attach(&rig, material, mesh)?;
        assert_eq!(rig.output::<Exception>(20, &[20])?, [Exception::STACK_OVERFLOW; 20]);
        assert_eq!(untouched.read::<u32>()?, [0; 20]);
    }
    Ok(())
}

#[test]
fn a_payload_in_a_buffer_may_be_used_through_the_buffer_too() -> Result {
    for start in ["trace_into_buffer", "pass_element_to_tracer"] {
        let rig = Rig::new("mistakes")?;
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("use_both_names")?)?])?;
        // The hit program is first compiled for a scene whose payloads are all local.
        rig.bind_zeros::<[u32; 3]>("tallies", &[40])?;
        rig.run::<1>("trace_twice")?;
        let tallies = rig.bind_zeros::<[u32; 3]>("tallies", &[40])?;
        rig.set("tracer", rig.load("trace_into")?)?;
        rig.start_with(start)?;
        rig.launch(0, &[40])?;
        assert_each_eq(&tallies.read::<[u32; 3]>()?, [[5, 7, 57]; 40]);
    }
    Ok(())
}

#[test]
fn fast_math_flushes_tiny_floats_and_keeps_tiny_doubles() -> Result {
    // A GPU has a mode for floats alone, but its stand-in on the processor has not.
    with_children(
        |children| assert_passes(children.start(on_the_cpu)),
        || {
            let rig = Rig::with_options("mistakes", FAST_MATH)?;
            let tiny = f64::MIN_POSITIVE / 4.0;
            for (program, factor) in
                [("halve_doubles_once", 0.5), ("halve_doubles_often", (-40f64).exp2())]
            {
                rig.bind("line", &[f32::MIN_POSITIVE; 37])?;
                let doubles = rig.bind("doubles", &[tiny; 38])?;
                rig.start_with(program)?;
                assert_eq!(rig.output::<u32>(37, &[37])?, [1; 37], "{program}");
                assert_each_eq(
                    &doubles.read()?,
                    [tiny * factor; 37].into_iter().chain([tiny * 38.0]),
                );
            }
            let small = (-40f32).exp2();
            rig.bind("line", &[small])?;
            assert_eq!(floats(rig.run("pass_through_tiny_doubles")?), [2.0 * small]);
            Ok(())
        },
    )
}
