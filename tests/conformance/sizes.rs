//! Things far larger than usual either work or are refused.

use crate::support::*;

const SIZES: [u32; 5] = [4 << 10, 400 << 10, 3 << 20, 1 << 30, u32::MAX - 15];

/// The smallest size must work. A refusal must be one that explains itself.
#[track_caller]
fn assert_works_or_is_refused<const N: usize>(
    size: u32,
    outcome: Result<[i32; N]>,
    expected: [i32; N],
) {
    match outcome {
        Ok(words) => assert_eq!(words, expected, "{size} bytes"),
        Err(error) => {
            assert!(size > SIZES[0] && error.code != Code::UNKNOWN, "{size} bytes: {error}")
        }
    }
}

/// Stores 4 in the last word of `size` bytes at `%rd2`, and copies that word to the output.
fn use_last_word(size: u32) -> String {
    format!(
        "add.u64 %rd2, %rd2, {};\nst.volatile.u32 [%rd2], %r1;\nld.volatile.u32 %r2, [%rd2];\nst.u32 [%out], %r2;",
        size - 4
    )
}

#[test]
fn a_large_frame_works_or_is_refused() -> Result {
    for size in SIZES {
        let body = format!(
            ".local .align 4 .b8 frame[{size}];\ncvta.local.u64 %rd2, frame;\n{}",
            use_last_word(size)
        );
        assert_works_or_is_refused(size, Rig::bare()?.run_ptx(handwritten("", &body)), [4]);
    }
    Ok(())
}

#[test]
fn a_large_element_that_does_not_exist_reads_as_zero_or_ends_the_index() -> Result {
    for size in SIZES {
        let body = format!(
            "mov.u32 %r3, 0;\nmov.u32 %r4, {size};\ncall (%rd2), _rt_buffer_get_id_64, (%r3, %r0, %r4, %rd1, %rd1, %rd1, %rd1);\n{}",
            use_last_word(size)
        );
        assert_works_or_is_refused(size, Rig::bare()?.run_ptx(handwritten("", &body)), [0]);
    }
    Ok(())
}

#[test]
fn a_large_payload_or_attribute_works_or_is_refused() -> Result {
    for semantic in ["rtPayload", "attribute large"] {
        for size in SIZES {
            let rig = Rig::new("language")?;
            let declaration = declare_semantic("large", "Large", size, semantic);
            let body = format!("cvta.global.u64 %rd2, large;\n{}", use_last_word(size));
            let outcome =
                rig.program(handwritten(&declaration, &body), "start").and_then(|program| {
                    let mesh = rig.mesh(&[TRIANGLE])?;
                    mesh.set_attribute_program(program)?;
                    rig.show(&[rig.triangle_instance(mesh, &[rig.material()?])?])?;
                    rig.run("trace_only")
                });
            assert_works_or_is_refused(size, outcome, [4]);
        }
    }
    Ok(())
}

#[test]
fn a_payload_that_is_overrun_harms_no_other_thread() -> Result {
    let fill = "mov.u64 %rd2, large;\n.reg .pred %more;\nagain: add.u64 %rd3, %rd2, %rd1;\n\
                st.u32 [%rd3], -1;\nadd.u64 %rd1, %rd1, 4;\nsetp.lt.u64 %more, %rd1, 8192;\n\
                @%more bra again;\nred.add.u32 [%out], 1;";
    let miss = handwritten(&declare_semantic("large", "Large", 8192, "rtPayload"), fill);
    let rig = Rig::new("language")?;
    rig.start_with("trace_only")?;
    rig.set_miss_program(0, rig.program(miss, "start")?)?;
    rig.show(&[])?;
    assert_eq!(rig.output::<u32>(1, &[1000])?, [1000]);
    Ok(())
}

#[test]
fn a_group_may_have_many_children_with_materials_of_their_own() -> Result {
    let rig = Rig::probe()?;
    let (mesh, program) = (rig.mesh(&[TRIANGLE])?, rig.load("record_hit")?);
    let place = |index: i32| (8.0 * (index % 100) as f32, 8.0 * (index / 100) as f32);
    let child = |index| {
        let material = rig.material()?;
        material.set_closest_hit_program(0, program)?;
        material.set("tag", index)?;
        let group = rig.geometry_group(&[rig.triangle_instance(mesh, &[material])?])?;
        Ok(rig.transform(&translation(place(index).0, place(index).1, 0.0), group)?.into())
    };
    rig.set("top", rig.group(&(0..10_000).map(child).collect::<Result<Vec<_>>>()?)?)?;
    let queries: Vec<_> = (0..10_000).map(place).map(|(x, y)| RAY.moved(x, y, 0.0)).collect();
    let tags: Vec<_> = rig.trace_all(&queries)?.iter().map(|record| record.hit.tag).collect();
    assert_each_eq(&tags, 0..10_000);
    Ok(())
}
