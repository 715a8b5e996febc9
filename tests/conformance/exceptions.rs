//! Raising, enabling and describing exceptions.

use crate::support::*;

/// What a thread's word of `output` ends as.
const ABANDONED: i32 = 1;
const FINISHED: i32 = 2;

/// What the programs throw unless the variable `code` is set.
const THROWN: Exception = Exception(Exception::USER.0 + 5);

const CHECKS: [Exception; 12] = [
    Exception::PAYLOAD_ACCESS_OUT_OF_BOUNDS,
    Exception::USER_CODE_OUT_OF_BOUNDS,
    Exception::TRACE_DEPTH_EXCEEDED,
    Exception::PROGRAM_ID_INVALID,
    Exception::TEXTURE_ID_INVALID,
    Exception::BUFFER_ID_INVALID,
    Exception::INDEX_OUT_OF_BOUNDS,
    Exception::STACK_OVERFLOW,
    Exception::BUFFER_INDEX_OUT_OF_BOUNDS,
    Exception::INVALID_RAY,
    Exception::INTERNAL_ERROR,
    Exception::USER,
];

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Caught {
    code: Exception,
    launch_index: [u32; 3],
    words: [u32; 10],
    long_words: [u64; 10],
    text_length: u64,
}

/// A rig with an exception program, an empty scene and the check `enabled`.
fn catching(enabled: Exception) -> Result<Rig> {
    let rig = Rig::new("exceptions")?;
    rig.set_exception_program(0, rig.load("catch_all")?)?;
    rig.set_exception_enabled(enabled, true)?;
    rig.set("given_ray", UserData(RAY.ray))?;
    rig.show(&[])?;
    Ok(rig)
}

/// Runs one thread, and returns the exception that ended it.
#[track_caller]
fn attempt(rig: &Rig, program: &str) -> Result<Option<Caught>> {
    let caught = rig.bind_zeros::<Caught>("caught", &[1])?;
    let [progress] = rig.run::<1>(program)?;
    let caught = Some(caught.read::<Caught>()?[0]).filter(|caught| caught.code != Exception(0));
    assert_eq!(progress, if caught.is_some() { ABANDONED } else { FINISHED }, "{caught:?}");
    Ok(caught)
}

#[track_caller]
fn code_of(rig: &Rig, program: &str) -> Result<Option<Exception>> {
    Ok(attempt(rig, program)?.map(|caught| caught.code))
}

#[track_caller]
fn expect(rig: &Rig, program: &str, code: Exception) -> Result<Caught> {
    let caught = attempt(rig, program)?.expect("an exception");
    assert_eq!(caught.code, code);
    assert!(
        code == Exception::TEXTURE_ID_INVALID || caught.text_length > 0,
        "no description of the place"
    );
    Ok(caught)
}

fn is_enabled(rig: &Rig, exception: Exception) -> Result<bool> {
    Ok(rig.get_with(|api, this, out| (api.context_get_exception_enabled)(this, exception, out))?
        != 0)
}

#[test]
fn only_stack_overflow_is_enabled_at_first() -> Result {
    let rig = Rig::bare()?;
    for check in CHECKS {
        assert_eq!(is_enabled(&rig, check)?, check == Exception::STACK_OVERFLOW, "{check:?}");
    }
    Ok(())
}

#[test]
fn all_reads_as_enabled_only_when_every_check_is() -> Result {
    let rig = Rig::bare()?;
    for check in CHECKS {
        rig.set_exception_enabled(Exception::ALL, true)?;
        assert!(is_enabled(&rig, Exception::ALL)? && is_enabled(&rig, check)?);
        rig.set_exception_enabled(check, false)?;
        assert!(!is_enabled(&rig, Exception::ALL)?, "{check:?}");
    }
    assert_fails(rig.set_exception_enabled(Exception(1), true), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn a_disabled_throw_is_ignored() -> Result {
    let rig = catching(Exception::USER)?;
    for code in [Exception::USER, Exception::USER_MAX] {
        rig.set("code", code.0)?;
        assert_eq!(code_of(&rig, "try_throw")?, Some(code));
    }
    rig.set_exception_enabled(Exception::USER, false)?;
    assert_eq!(code_of(&rig, "try_throw")?, None);
    Ok(())
}

#[test]
fn an_exception_abandons_only_its_own_launch_index() -> Result {
    let rig = catching(Exception::USER)?;
    let caught = rig.bind_zeros::<Caught>("caught", &[105])?;
    rig.start_with("try_throw_in_some")?;
    let progress = rig.output::<i32>(105, &[7, 5, 3])?;
    for (thread, (caught, progress)) in
        (0..).zip(caught.read::<Caught>()?.into_iter().zip(progress))
    {
        let expected = match thread % 3 {
            1 => (ABANDONED, Exception::USER.0 + thread, [thread % 7, thread / 7 % 5, thread / 35]),
            _ => (FINISHED, 0, [0; 3]),
        };
        assert_eq!((progress, caught.code.0, caught.launch_index), expected);
    }
    Ok(())
}

#[test]
fn every_program_of_a_ray_can_throw() -> Result {
    type Attach = fn(&Rig, Material, GeometryTriangles, Program) -> Result;
    let roles: [Attach; 3] = [
        |_, material, _, program| material.set_closest_hit_program(0, program),
        |_, material, _, program| material.set_any_hit_program(0, program),
        |_, _, mesh, program| mesh.set_attribute_program(program),
    ];
    for name in ["throws", "calls"] {
        let rig = catching(Exception::USER)?;
        rig.set("callee", rig.load("throw_in_callable")?.id()?)?;
        rig.set_miss_program(0, rig.load(name)?)?;
        assert_eq!(code_of(&rig, "try_trace")?, Some(THROWN));
        for attach in roles {
            let (material, mesh) = (rig.material()?, rig.mesh(&[TRIANGLE])?);
            attach(&rig, material, mesh, rig.load(name)?)?;
            rig.show(&[rig.triangle_instance(mesh, &[material])?])?;
            assert_eq!(code_of(&rig, "try_trace")?, Some(THROWN));
        }
    }
    Ok(())
}

#[test]
fn an_exception_leaves_an_intersection_program() -> Result {
    let rig = catching(Exception::USER)?;
    let (plain, throwing) = (rig.material()?, rig.material()?);
    throwing.set_any_hit_program(0, rig.load("throws")?)?;
    for (intersection, material) in [("throws_per_primitive", plain), ("report_material", throwing)]
    {
        rig.show(&[rig.instance(rig.everywhere(rig.load(intersection)?)?, &[material])?])?;
        assert_eq!(code_of(&rig, "try_trace")?, Some(THROWN));
    }
    Ok(())
}

#[test]
fn a_throw_in_a_bounding_box_program_leaves_its_primitive_out() -> Result {
    let rig = Rig::probing("exceptions")?;
    rig.set_exception_enabled(Exception::USER, true)?;
    let plates = rig.plates(&[plate(0.0), plate(1.0)])?;
    plates.set_bounding_box_program(rig.load("throw_for_first_box")?)?;
    rig.show(&[rig.instance(plates, &[rig.recorder(None)?])?])?;
    // A build has no launch index, so it has no exception program to run.
    rig.set_exception_program(0, rig.load("catch_all")?)?;
    let caught = rig.bind_zeros::<Caught>("caught", &[1])?;
    rig.trace(RAY)?.assert_hit(1, 4.0);
    assert_eq!(caught.read::<Caught>()?, [Caught::zeroed()]);
    Ok(())
}

#[test]
fn without_an_exception_program_the_index_ends_silently() -> Result {
    let rig = Rig::new("exceptions")?;
    rig.set_exception_enabled(Exception::USER, true)?;
    rig.set("callee", rig.load("throw_in_callable")?.id()?)?;
    assert_eq!(rig.run("try_call")?, [ABANDONED]);
    Ok(())
}

#[test]
fn a_code_outside_the_user_range_is_caught() -> Result {
    let rig = catching(Exception::ALL)?;
    for code in [3u32, 0x10000] {
        rig.set("code", code)?;
        assert_eq!(expect(&rig, "try_throw", Exception::USER_CODE_OUT_OF_BOUNDS)?.words[0], code);
    }
    Ok(())
}

#[test]
fn a_buffer_index_out_of_bounds_is_described() -> Result {
    let rig = catching(Exception::BUFFER_INDEX_OUT_OF_BOUNDS)?;
    let grid = rig.bind_zeros::<u32>("grid", &[3, 7])?;
    let caught = expect(&rig, "try_grid", Exception::BUFFER_INDEX_OUT_OF_BOUNDS)?;
    assert_eq!(caught.words[..3], [2, 4, grid.id()? as u32]);
    assert_eq!((&caught.long_words[1..3], &caught.long_words[4..6]), (&[3, 7][..], &[1, 7][..]));
    grid.set_size(&[3, 8])?;
    assert_eq!(code_of(&rig, "try_grid")?, None);
    Ok(())
}

#[test]
fn null_unknown_and_deleted_ids_are_told_apart() -> Result {
    let rig = catching(Exception::ALL)?;
    let (buffer, program) =
        (rig.input_buffer(Format::UNSIGNED_INT, &[0])?, rig.load("throw_in_callable")?);
    let cases = [
        ("by_id", "try_buffer_id", Exception::BUFFER_ID_INVALID, buffer.id()?),
        ("callee", "try_call", Exception::PROGRAM_ID_INVALID, program.id()?),
        ("texture_id", "try_texture", Exception::TEXTURE_ID_INVALID, -1),
    ];
    buffer.destroy()?;
    program.destroy()?;
    for (variable, program, code, deleted) in cases {
        for (id, reason) in [(0, 1), (1 << 20, 2), (deleted, 3)] {
            rig.set(variable, id)?;
            assert_eq!(expect(&rig, program, code)?.words[..2], [id as u32, reason], "{code:?}");
        }
    }
    Ok(())
}

#[test]
fn a_bad_material_number_is_an_index_exception() -> Result {
    let rig = catching(Exception::INDEX_OUT_OF_BOUNDS)?;
    rig.show(&[
        rig.instance(rig.everywhere(rig.load("report_material")?)?, &[rig.material()?; 2])?
    ])?;
    rig.set("material", 6u32)?;
    assert_eq!(expect(&rig, "try_trace", Exception::INDEX_OUT_OF_BOUNDS)?.long_words[1..3], [2, 6]);
    Ok(())
}

#[test]
fn an_access_past_the_payload_is_caught() -> Result {
    let rig = catching(Exception::PAYLOAD_ACCESS_OUT_OF_BOUNDS)?;
    rig.set_miss_program(0, rig.load("read_third_word")?)?;
    assert_eq!(
        expect(&rig, "try_trace", Exception::PAYLOAD_ACCESS_OUT_OF_BOUNDS)?.long_words[1..4],
        [8, 4, 4]
    );
    Ok(())
}

fn invalid_rays() -> impl Iterator<Item = Query> {
    let spoil = |bad| {
        [Query::new(vec3(1.0, bad, -3.0), Vec3::Z), Query::new(RAY.ray.origin, vec3(bad, 0.0, 1.0))]
    };
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().flat_map(spoil)
}

#[test]
fn an_invalid_ray_is_described() -> Result {
    let rig = catching(Exception::INVALID_RAY)?;
    for Query { ray, .. } in invalid_rays() {
        rig.set("given_ray", UserData(ray))?;
        assert_eq!(
            expect(&rig, "try_trace", Exception::INVALID_RAY)?.words[..9],
            bytemuck::cast::<_, [u32; 9]>(ray)
        );
    }
    Ok(())
}

#[test]
fn an_unchecked_invalid_ray_misses_without_visiting_anything() -> Result {
    let rig = Rig::probe()?;
    rig.show(&[rig.plate_instance(&[plate(0.0); 100], rig.recorder(None)?)?])?;
    for record in rig.trace_all(&Vec::from_iter(invalid_rays()))? {
        assert_eq!((record.outcome(), record.intersection.runs), (None, 0));
    }
    Ok(())
}

fn descend(rig: &Rig, depth: u32) -> Result<Option<Exception>> {
    rig.set_miss_program(0, rig.load("go_deeper")?)?;
    rig.set("depth_wanted", depth)?;
    code_of(rig, "try_trace")
}

#[test]
fn the_trace_depth_is_five_at_first_and_at_most_31() -> Result {
    let rig = Rig::bare()?;
    assert_eq!(rig.get(|api| api.context_get_max_trace_depth)?, 5);
    rig.set_max_trace_depth(31)?;
    assert_fails(rig.set_max_trace_depth(32), Code::INVALID_VALUE);
    assert_eq!(rig.get(|api| api.context_get_max_trace_depth)?, 31);
    Ok(())
}

#[test]
fn the_trace_depth_binds_only_when_it_is_both_set_and_checked() -> Result {
    let rig = catching(Exception::ALL)?;
    rig.set_stack_size(600)?;
    assert_eq!(descend(&rig, 100)?, None);
    rig.set_max_trace_depth(3)?;
    assert_eq!(descend(&rig, 3)?, None);
    assert_eq!(descend(&rig, 4)?, Some(Exception::TRACE_DEPTH_EXCEEDED));
    rig.set_exception_enabled(Exception::TRACE_DEPTH_EXCEEDED, false)?;
    assert_eq!(descend(&rig, 100)?, None);
    Ok(())
}

#[test]
fn the_requested_stack_size_holds_for_any_number_of_threads() -> Result {
    let rig = catching(Exception::STACK_OVERFLOW)?;
    rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, 256)?;
    rig.set_stack_size(128 << 10)?;
    assert_eq!(descend(&rig, 300)?, None);
    Ok(())
}

#[test]
fn endless_recursion_ends_as_a_stack_overflow() -> Result {
    let rig = catching(Exception::STACK_OVERFLOW)?;
    for enabled in [true, false] {
        rig.set_exception_enabled(Exception::STACK_OVERFLOW, enabled)?;
        assert_eq!(descend(&rig, u32::MAX)?, Some(Exception::STACK_OVERFLOW));
    }
    rig.set("callee", rig.load("call_for_ever")?.id()?)?;
    assert_eq!(code_of(&rig, "try_call")?, Some(Exception::STACK_OVERFLOW));
    Ok(())
}

#[test]
fn unchecked_mistakes_do_not_end_the_process_or_spoil_the_context() -> Result {
    let rig = catching(Exception::STACK_OVERFLOW)?;
    let caught = rig.bind_zeros::<Caught>("caught", &[40])?;
    let run = |program| {
        rig.start_with(program)?;
        assert!(!rig.output::<i32>(40, &[40])?.contains(&0), "{program}");
        Ok(())
    };
    for id in [0, -1, 1 << 20] {
        rig.set("callee", id)?;
        rig.set("texture_id", id)?;
        run("try_call")?;
        run("try_texture")?;
    }
    rig.show(&[rig.instance(rig.everywhere(rig.load("report_material")?)?, &[rig.material()?])?])?;
    for (material, ray_type) in [(1 << 30, 0), (0u32, 1 << 30)] {
        rig.set("material", material)?;
        rig.set("given_ray", UserData(Ray { ray_type, ..RAY.ray }))?;
        run("try_trace")?;
    }
    caught.destroy()?;
    rig.set_exception_enabled(Exception::USER, true)?;
    assert_eq!(code_of(&rig, "try_throw")?, Some(THROWN));
    Ok(())
}

#[test]
fn a_throw_in_the_exception_program_ends_the_index() -> Result {
    let rig = catching(Exception::USER)?;
    rig.set_exception_program(0, rig.load("catch_and_throw")?)?;
    assert_eq!(code_of(&rig, "try_throw")?, Some(THROWN));
    Ok(())
}

#[test]
fn the_registers_may_be_external_as_in_the_optix_3_headers() -> Result {
    let rig = catching(Exception::USER)?;
    let register = "_ZN21rti_internal_register14reg_rayIndex_xE";
    let handler = handwritten(
        &format!(".extern .global .align 4 .u32 {register};"),
        &format!("ld.volatile.global.u32 %r2, [{register}];\natom.add.u32 %r3, [%out], %r2;"),
    );
    rig.set_exception_program(0, rig.program(handler, "start")?)?;
    rig.start_with("throws")?;
    assert_eq!(rig.output::<i32>(1, &[5])?, [1 + 2 + 3 + 4]);
    Ok(())
}
