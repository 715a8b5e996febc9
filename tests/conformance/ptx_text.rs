//! PTX as text: what must load, what must be refused, and instructions that compilers seldom emit.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::*;

const HEADER: &str = ".version 6.4\n.target sm_50\n.address_size 64\n";
const CALL_HELPER: &str = "{\n.param .b32 result;\ncall.uni (result), helper, ();\nld.param.b32 %r2, [result];\n}\nst.u32 [%out], %r2;";

fn helper_returning(linkage: &str, value: u32) -> String {
    format!(
        "{linkage} .func (.param .b32 value) helper()\n{{\nst.param.b32 [value], {value};\nret;\n}}\n"
    )
}

#[test]
fn ldu_reads_a_variable() -> Result {
    let rig = Rig::bare()?;
    rig.set("v", [1.0f32, 2.0, 3.0, 4.0])?;
    let body = "ldu.global.v4.f32 {%f0, %f1, %f2, %f3}, [v];
        ldu.global.f32 %f4, [v+8];
        st.v4.f32 [%out], {%f0, %f1, %f2, %f3};
        st.f32 [%out+16], %f4;";
    assert_eq!(
        floats(rig.run_ptx(handwritten(&declare_variable("v", "float4", 16), body))?),
        [1.0, 2.0, 3.0, 4.0, 3.0]
    );
    Ok(())
}

#[test]
fn a_program_cannot_change_a_plain_variable() -> Result {
    let rig = Rig::bare()?;
    let variable = rig.declare("v")?;
    variable.set(7)?;
    let module = |body| handwritten(&declare_variable("v", "int", 4), body);
    if let Err(refusal) = rig.run_ptx::<1>(module("st.global.u32 [v], %r1;")) {
        assert_eq!(refusal.code, Code::INVALID_SOURCE);
    }
    assert_eq!(rig.run_ptx(module("ld.global.u32 %r2, [v];\nst.u32 [%out], %r2;"))?, [7]);
    assert_eq!(variable.get(|api| api.variable_get_1i)?, 7);
    Ok(())
}

#[test]
fn arithmetic_follows_ptx_and_not_the_host() -> Result {
    let rig = Rig::bare()?;
    // As operands from a variable, so that nothing is folded.
    rig.set("v", [f32::NAN.to_bits(), 1e20f32.to_bits(), 1, 0])?;
    let cases = [
        ("cvt.rzi.s32.f32 %r8, %r5", i32::MAX as u32),
        ("cvt.rzi.s32.f32 %r8, %r4", 0),
        ("neg.f32 %r8, %r5;\ncvt.rzi.u32.f32 %r8, %r8", 0),
        ("min.f32 %r8, %r4, %r5", 1e20f32.to_bits()),
        ("max.f32 %r8, %r5, %r4", 1e20f32.to_bits()),
        ("neg.f32 %r9, %r7;\nmin.f32 %r8, %r7, %r9", 1 << 31),
        ("neg.f32 %r9, %r7;\nmin.f32 %r8, %r9, %r7", 1 << 31),
        ("neg.f32 %r9, %r7;\nmax.f32 %r8, %r7, %r9", 0),
        ("neg.f32 %r9, %r7;\nmax.f32 %r8, %r9, %r7", 0),
        ("cvt.sat.f32.f32 %r8, %r4", 0),
        ("shl.b32 %r8, %r6, %r5", 0),
        ("neg.s32 %r8, %r6;\nshr.s32 %r8, %r8, %r5", u32::MAX),
        ("add.f32 %r8, %r6, %r6", 2),
        ("add.ftz.f32 %r8, %r6, %r6", 0),
        ("sub.cc.u32 %r8, %r5, %r6;\naddc.u32 %r8, %r7, %r7", 1),
        // The quotient is unspecified, but neither division may trap.
        ("div.u32 %r8, %r6, %r7;\nst.u32 [%out+4], %r8;\nmov.u32 %r8, 5", 5),
        ("shl.b32 %r8, %r6, 31;\nneg.s32 %r9, %r6;\nrem.s32 %r8, %r8, %r9", 0),
    ];
    for (instructions, expected) in cases {
        let body = format!(
            "ld.global.v4.b32 {{%r4, %r5, %r6, %r7}}, [v];\n{instructions};\nst.u32 [%out], %r8;"
        );
        let [result, _] =
            rig.run_ptx::<2>(handwritten(&declare_variable("v", "uint4", 16), &body))?;
        assert_eq!(result as u32, expected, "{instructions}");
    }
    Ok(())
}

#[test]
fn an_unknown_opcode_is_named_with_its_line() -> Result {
    let module = handwritten("", "\n\n\nfrob.f32 %f0, %f1;");
    assert_eq!(module.lines().nth(19), Some("frob.f32 %f0, %f1;"));
    let message = assert_fails(Rig::bare()?.run_ptx::<1>(module), Code::INVALID_SOURCE);
    assert!(message.contains("frob") && message.contains("20"), "{message}");
    Ok(())
}

#[test]
fn an_unknown_opcode_in_an_unused_function_is_ignored() -> Result {
    let module = handwritten(".func unused() { frob; }", "st.u32 [%out], %r1;");
    assert_eq!(Rig::bare()?.run_ptx(module)?, [4]);
    Ok(())
}

#[test]
fn a_callee_may_mark_unreachable_code_with_exit() -> Result {
    let helper = helper_returning("", 5).replace("ret;", "ret;\nexit;");
    assert_eq!(Rig::bare()?.run_ptx(handwritten(&helper, CALL_HELPER))?, [5]);
    Ok(())
}

#[test]
fn isspacep_returns_the_state_space_of_a_pointer() -> Result {
    let rig = Rig::bare()?;
    let declarations = ".const .u32 constant; .global .u32 global;";
    // The large array does not fit into the part of the stack that is next to the thread.
    for local_size in [4, 100_000] {
        for (pointer, expected) in [
            ("%out", [1, 0, 0, 0]),
            ("global", [1, 0, 0, 0]),
            ("constant", [0, 1, 0, 0]),
            (&format!("local+{}", local_size - 1), [0, 0, 1, 0]),
        ] {
            let mut body = format!(".reg .pred %p; .local .b8 local[{local_size}];");
            for (index, space) in ["global", "const", "local", "shared"].iter().enumerate() {
                body += &format!(
                    "mov.u64 %rd2, {pointer}; isspacep.{space} %p, %rd2;
                    selp.u32 %r2, 1, 0, %p; st.u32 [%out+4*{index}], %r2;"
                );
            }
            assert_eq!(rig.run_ptx(handwritten(declarations, &body))?, expected, "{pointer}");
        }
    }
    Ok(())
}

#[test]
fn the_trace_of_optix_5_passes_its_time() -> Result {
    let rig = Rig::bare()?;
    let declare = |name, semantic: &str| {
        let field = "_ZN21rti_internal_semantic";
        format!(
            ".global .align 4 .b8 {name}[4];
            .global .b8 _ZN21rti_internal_typeinfo4{name}E[8];
            .global .b8 {field}4{name}E[32] = {{{}}};",
            semantic.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(", ")
        )
    };
    let miss =
        ".entry miss() { .reg .b32 %r; ld.global.u32 %r, [time]; st.global.u32 [data], %r; }";
    let miss = [HEADER, &declare("time", "rtCurrentTime"), &declare("data", "rtPayload"), miss];
    rig.set_ray_type_count(1)?;
    rig.set_miss_program(0, rig.program(miss.concat(), "miss")?)?;
    rig.show(&[])?;
    let body = "ld.global.u32 %r2, [top];
        mov.f32 %f0, 1.0; mov.f32 %f1, 2.0; mov.f32 %f2, 0.25;
        call _rt_trace_with_time_64, (%r2, %f0, %f0, %f0, %f0, %f0, %f0, 0, %f0, %f1, %f2, %out, 4);";
    let module = handwritten(&declare_variable("top", "rtObject", 4), body);
    assert_eq!(floats(rig.run_ptx(module)?), [0.25]);
    Ok(())
}

#[test]
fn what_a_module_lacks_is_named() -> Result {
    let cases = [
        ("call _rt_made_up, ();", "_rt_made_up"),
        ("mov.u32 %undeclared, 1;", "%undeclared"),
        ("bra NOWHERE;", "NOWHERE"),
        ("ld.global.u32 %r2, [absent];", "absent"),
    ];
    for (body, name) in cases {
        let message =
            assert_fails(Rig::bare()?.run_ptx::<1>(handwritten("", body)), Code::INVALID_SOURCE);
        assert!(message.contains(name), "{message}");
    }
    Ok(())
}

#[test]
fn text_that_is_not_a_module_is_refused() -> Result {
    let rig = Rig::bare()?;
    let whole = storing(1);
    let cut_short = (0..whole.rfind('}').unwrap()).map(|length| whole[..length].to_owned());
    let others = [
        "int main() {}".to_owned(),
        "{".repeat(1_000_000),
        whole.replace("address_size 64", "address_size 32"),
    ];
    for text in cut_short.chain(others) {
        assert_fails(rig.run_ptx::<1>(text), Code::INVALID_SOURCE);
    }
    assert_eq!(rig.run_ptx(whole)?, [1]);
    Ok(())
}

#[test]
fn a_program_s_name_must_match_whole() -> Result {
    let rig = Rig::bare()?;
    for name in ["star", "started", "output", ""] {
        let message = assert_fails(rig.program(storing(1), name), Code::INVALID_SOURCE);
        assert!(message.contains(name), "{message}");
    }
    let longer_first =
        handwritten(".visible .entry _Z9start_toov()\n{\nret;\n}", "st.u32 [%out], %r1;");
    assert_eq!(rig.run_ptx(longer_first)?, [4]);
    assert_eq!(rig.run_ptx(storing(2).replace("_Z5startv", "start"))?, [2]);
    Ok(())
}

#[test]
fn any_version_and_target_are_accepted() -> Result {
    let rig = Rig::bare()?;
    for (version, target) in [("3.0", "sm_20"), ("8.4", "sm_50, debug"), ("9.0", "sm_120a")] {
        assert_eq!(rig.run_ptx(storing(3).replace("6.4", version).replace("sm_50", target))?, [3]);
    }
    Ok(())
}

#[test]
fn files_load_as_people_save_them_under_any_name() -> Result {
    let (rig, folder) = (Rig::bare()?, tempfile::tempdir().unwrap());
    let path = folder.path().join(OsStr::from_bytes(b"caf\xe9 \xff.ptx"));
    let forms: [(&[u8], &str, &[u8]); 5] = [
        (b"", "\r\n", b""),
        (b"\xef\xbb\xbf", "\n", b""),
        (b"", "\n\n", b"\0"),
        (b"// \xff\xfe \"\n/* \x80 */", "\n", b"// no final newline"),
        (b"", "\n", b".file 1 \"C:\\\\caf\xe9 // x.cu\"\n"),
    ];
    for (value, (before, newline, after)) in (0..).zip(forms) {
        std::fs::write(
            &path,
            [before, storing(value).replace('\n', newline).as_bytes(), after].concat(),
        )
        .unwrap();
        rig.set_ray_generation_program(0, rig.program_from_file(&path, "start")?)?;
        assert_eq!(rig.run_again()?, [value]);
    }
    Ok(())
}

#[test]
fn a_missing_file_is_named() -> Result {
    let path = tempfile::tempdir().unwrap().path().join("absent.ptx");
    let message = assert_fails(Rig::bare()?.program_from_file(path, "start"), Code::FILE_NOT_FOUND);
    assert!(message.contains("absent.ptx"), "{message}");
    Ok(())
}

#[test]
fn symbols_belong_to_their_module() -> Result {
    let rig = Rig::bare()?;
    rig.set_entry_point_count(2)?;
    for value in 0..2 {
        let declarations = format!(
            ".visible .global .u32 data = {};\n{}",
            value + 20,
            helper_returning(".visible", value + 10)
        );
        let body = format!("{CALL_HELPER}\nld.global.u32 %r3, [data];\nst.u32 [%out+4], %r3;");
        rig.set_ray_generation_program(
            value,
            rig.program(handwritten(&declarations, &body), "start")?,
        )?;
    }
    let output = rig.bind_zeros::<u32>("output", &[2])?;
    for value in 0..2 {
        rig.launch(value, &[1])?;
        assert_eq!(output.read::<u32>()?, [value + 10, value + 20]);
    }
    Ok(())
}

#[test]
fn several_modules_link_by_the_rules_of_c() -> Result {
    let rig = Rig::bare()?;
    let run = |modules: &[&str]| {
        rig.set_ray_generation_program(0, rig.linked_program(modules, "start")?)?;
        rig.run_again::<1>()
    };
    let [strong, weak, private] = [(".visible", 1), (".weak", 2), ("", 3)]
        .map(|(linkage, value)| HEADER.to_owned() + &helper_returning(linkage, value));
    let caller = handwritten(".extern .func (.param .b32 value) helper();", CALL_HELPER);
    assert_eq!(run(&[&caller, &weak])?, [2]);
    assert_eq!(run(&[&weak, &private, &caller, &strong])?, [1]);
    assert_eq!(run(&[&strong, &handwritten(&helper_returning("", 4), CALL_HELPER)])?, [4]);
    for modules in [&[&*caller, &private][..], &[&caller, &strong, &strong]] {
        let message = assert_fails(run(modules), Code::INVALID_SOURCE);
        assert!(message.contains("helper"), "{message}");
    }
    Ok(())
}
