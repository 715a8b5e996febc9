//! A module read as OptiX programs.

use std::mem::offset_of;
use std::sync::Arc;

use ptx::Error;
use ptx::kernel::compute::{self, Kernel, Processor};
use ptx::program::{Kind, Module, Program, Role, Semantic, VariableKind};
use shaders::abi::Thread;

use crate::support::{HEADER, assert_fails, wrapped};

fn program(text: &str, name: &str) -> ptx::Result<Program> {
    Program::new(Arc::new(Module::parse(&[format!("{HEADER}{text}").as_bytes()])?), name)
}

/// What `rtDeclareVariable` gives. `namespace` is mangled.
fn declare(namespace: &str, name: &str, [ty, semantic]: [&str; 2], type_number: u32) -> String {
    let tail = format!("{}{name}E", name.len());
    let symbol = if namespace.is_empty() { name.into() } else { format!("_ZN{namespace}{tail}") };
    let mut text = format!(".global .align 4 .b8 {symbol}[4] = {{7}};");
    for (field, bytes) in [
        ("typeinfo", &b"Ray\0\x04"[..]),
        ("typename", ty.as_bytes()),
        ("typeenum", &type_number.to_le_bytes()),
        ("semantic", semantic.as_bytes()),
        ("annotation", b"\"note\""),
    ] {
        let (field, bytes) = (format!("rti_internal_{field}"), format!("{bytes:?}"));
        let (length, values) = (field.len(), &bytes[1..bytes.len() - 1]);
        text += &format!(".global .b8 _ZN{namespace}{length}{field}{tail}[32] = {{{values}}};");
    }
    text
}

fn entry_using(name: &str, symbols: &[&str]) -> String {
    let uses: String = symbols.iter().map(|symbol| format!("mov.u64 a, {symbol};")).collect();
    format!(".entry {name}() {{ .reg .b64 a; {uses} }}")
}

fn kinds(program: &Program) -> Vec<(&str, VariableKind)> {
    program.variables().iter().map(|variable| (&*variable.name, variable.kind.clone())).collect()
}

#[test]
fn variables_get_their_kinds_from_the_metadata() {
    let register = "_ZN21rti_internal_register21reg_exception_detail2E";
    let text = [
        declare("", "first", ["float", "attribute z"], 4919),
        declare("", "second", ["float", "attribute a"], 4919),
        declare("1a1b", "v", ["float", ""], 4919),
        declare("", "unused", ["rtObject", ""], 4919),
        declare("", "top", ["rtObject", ""], 4919),
        declare("", "bound", ["Shade", ""], 4921),
        declare("", "by_id", ["Shade", ""], 4920),
        declare("", "v", ["Result", "rtPayload"], 4919),
        format!(".global .texref map; .global .u32 {register};"),
        entry_using(
            "f",
            &["first", "second", "_ZN1a1b1vE", "top", "bound", "by_id", "v", "map", register],
        ),
    ];
    let program = program(&text.concat(), "f").unwrap();
    let detail = Semantic::ThreadRegister(offset_of!(Thread, details) as u32 + 8);
    let expected = [
        ("a::b::v", VariableKind::Plain),
        ("top", VariableKind::Node),
        ("bound", VariableKind::BoundCallable),
        ("by_id", VariableKind::Plain),
        ("v", VariableKind::Semantic(Semantic::Payload)),
        ("map", VariableKind::Sampler),
        ("rti_internal_register::reg_exception_detail2", VariableKind::Semantic(detail)),
        ("second", VariableKind::Attribute("a".into())),
        ("first", VariableKind::Attribute("z".into())),
    ];
    assert_eq!(kinds(&program), expected);
    let plain = &program.variables()[0];
    assert_eq!((plain.size, &plain.initializer[..], &*plain.annotation), (4, &[7][..], "\"note\""));
    assert_eq!(program.module().variables().len(), expected.len() + 1);
    assert!(!program.uses_data());
}

#[test]
fn an_unknown_semantic_matters_only_if_it_is_used() {
    let declaration = declare("", "v", ["int", "rtLunchIndex"], 4919);
    assert_eq!(kinds(&program(&(declaration.clone() + &entry_using("f", &[])), "f").unwrap()), []);
    let used = program(&(declaration + &entry_using("f", &["v"])), "f");
    assert_fails(used, "`v` has the unknown semantic `rtLunchIndex`");
}

#[test]
fn buffers_are_told_from_data_by_their_use() {
    let text = |buffer| {
        format!(
            ".global .b8 pixels[1]; .global .u8 flag; .global .b8 $str[1];
            .entry f() {{ .reg .b64 a, b, c; .reg .b32 r; .local .b64 slot;
                ld.global.u8 r, [flag]; mov.u64 a, $str; mov.u64 a, pixels; cvta.global.u64 b, a;
                st.u64 [slot], b; ld.u64 a, [slot]; mov.u64 c, %clock64; bra next;
                next: call (a), _rt_buffer_get_64, ({buffer}, 2, 16, a, a, a, a); }}"
        )
    };
    let shapes = [("b", Some(2), Some(16)), ("a", Some(2), Some(16)), ("c", None, None)];
    for (buffer, dimensions, element_size) in shapes {
        let program = program(&text(buffer), "f").unwrap();
        assert_eq!(
            kinds(&program),
            [("pixels", VariableKind::Buffer { dimensions, element_size })]
        );
        assert_eq!(program.module().data().bytes.len(), 2);
    }
}

#[test]
fn data_is_one_image_with_relocations() {
    let text = ".global .u8 unused[100]; .const .u16 table[2] = {1, 2}; .global .u64 p = table+2;";
    let program = program(&(text.to_owned() + &entry_using("f", &["p"])), "f").unwrap();
    let data = program.module().data();
    assert!(program.uses_data());
    assert_eq!(data.bytes, [1, 0, 2, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!((&data.relocations[..], data.offset_of("p")), (&[8][..], Some(8)));
}

#[test]
fn a_table_of_functions_is_refused_only_where_it_is_used() {
    let text =
        [".func g() {} .global .u64 p = g;", &entry_using("f", &["p"]), &entry_using("h", &[])];
    assert_fails(program(&text.concat(), "f"), "`p` starts as the address of `g`");
    program(&text.concat(), "h").unwrap();
}

#[test]
fn an_invalid_function_is_refused_only_where_it_is_reached() {
    for (body, cause) in [
        ("frob;", "unknown instruction `frob`"),
        (".reg .b128 q;", "unknown type `.b128`"),
        ("{ mov.b64 {a, #}, 1; }", "expected an operand"),
    ] {
        let text = format!(".func g() {{ {body} }} .entry f() {{ call g; }} .entry h() {{}}");
        assert_fails(program(&text, "f"), &format!("line 4: {cause}"));
        program(&text, "h").unwrap();
        let module = compute::Module::parse(format!("{HEADER}{text}").as_bytes()).unwrap();
        assert_fails(Kernel::new(&module, "f", Processor::Cpu), cause);
        Kernel::new(&module, "h", Processor::Cpu).unwrap();
    }
}

#[test]
fn programs_are_found_by_their_whole_name() {
    let text = ".entry _Z11miss_shadowv() {} .func _Z4missi(.reg .b32 r) {} .entry _Z4missv() {}
        .func _ZN1a5shadeEv() {} .func _Z3twov() {} .func _Z3twoi(.reg .b32 r) {}";
    for (name, symbol) in
        [("miss", "_Z4missv"), ("_Z4missi", "_Z4missi"), ("a::shade", "_ZN1a5shadeEv")]
    {
        assert_eq!(&**program(text, name).unwrap().function(), symbol);
    }
    assert_fails(program(text, "mis"), "no function named `mis`");
    assert_fails(program(text, "mis"), "-rdc=true");
    assert_fails(program(text, "two"), "could be `_Z3twov` or `_Z3twoi`");
    assert_eq!(program(text, "miss"), program(text, "_Z4missv"));
    assert_ne!(program(text, "miss"), program(&format!("{text} "), "miss"));
}

#[test]
fn each_input_has_its_own_private_variables() {
    let declaration = declare("", "v", ["float", ""], 4919);
    let inputs = ["f", "g"].map(|name| [HEADER, &declaration, &entry_using(name, &["v"])].concat());
    let module = Arc::new(Module::parse(&[inputs[0].as_bytes(), inputs[1].as_bytes()]).unwrap());
    for name in ["f", "g"] {
        assert_eq!(
            kinds(&Program::new(module.clone(), name).unwrap()),
            [("v", VariableKind::Plain)]
        );
    }
}

fn check(body: &str, role: impl Into<Role>) -> ptx::Result<()> {
    let role: Role = role.into();
    let kind =
        if role.is_bound || role.kind == Kind::Bindless { ".visible .func" } else { ".entry" };
    let text = wrapped(body) + kind + " f() { call test; } .func unused() { bar.sync 0; }";
    Program::new(Arc::new(Module::parse(&[text.as_bytes()])?), "f")?.check_role(role)
}

#[test]
fn calls_must_suit_the_role() {
    for (callee, allowed, refused, cause) in [
        ("_rt_trace_64", Kind::Bindless, Kind::AnyHit, "rtTrace, which an any-hit"),
        ("_rt_trace_mask_flags_64", Kind::Miss, Kind::Exception, "rtTrace"),
        ("_rt_report_intersection", Kind::Intersection, Kind::Attribute, "rtReportIntersection"),
        ("_rt_terminate_ray", Kind::AnyHit, Kind::ClosestHit, "rtTerminateRay"),
        ("_rt_ignore_intersection", Kind::AnyHit, Kind::Bindless, "rtIgnoreIntersection"),
        ("_rt_intersect_child", Kind::Visit, Kind::RayGeneration, "rtIntersectChild"),
    ] {
        let body = format!("call {callee};");
        assert_eq!(check(&body, allowed), Ok(()));
        assert_eq!(check(&body, Role { kind: allowed, is_bound: true }), Ok(()));
        assert_fails(check(&body, refused), &format!("line 5: `f` calls {cause}"));
    }
}

#[test]
fn what_no_program_may_use() {
    assert_eq!(check("call malloc;", Kind::Miss), Err(Error::IllegalSymbol("malloc".into())));
    for (body, cause) in [
        ("bar.sync 0;", "`bar.sync`"),
        ("mov.u32 %r0, %tid.x;", "`tid.x`"),
        ("vote.sync.any.pred %p0, !%p1, -1;", "`vote.sync.any.pred`"),
        (".shared .u32 s; ld.shared.u32 %r0, [s];", "the shared memory `s`"),
        ("call _Z6helperv;", "`helper`, which is not defined"),
    ] {
        assert_fails(check(body, Kind::Miss), &format!("line 5: `f` uses {cause}"));
    }
}

#[test]
fn parameters_must_suit_the_role() {
    let text = ".entry still(.param .u32 i, .param .u64 box) {}
        .entry moving(.param .u32 i, .param .u32 step, .param .u64 box) {} .entry none() {}";
    for (name, has_step) in [("still", false), ("moving", true)] {
        let program = program(text, name).unwrap();
        assert_eq!(program.check_role(Kind::Bounds.into()), Ok(()));
        assert_eq!(program.takes_motion_step(), has_step);
        assert_fails(program.check_role(Kind::Intersection.into()), "cannot be an intersection");
        assert_fails(program.check_role(Kind::Miss.into()), "takes no parameters");
    }
    assert_fails(program(text, "none").unwrap().check_role(Kind::Bounds.into()), "float result[6]");
}

#[test]
fn the_default_attribute_program_supplies_barycentrics() {
    let program = ptx::program::BuiltIn::DefaultAttribute.program();
    let attribute = VariableKind::Attribute("rtTriangleBarycentrics".into());
    assert_eq!(kinds(&program), [("barycentrics", attribute)]);
    assert_eq!(program.check_role(Kind::Attribute.into()), Ok(()));
}

#[test]
fn a_program_ends_any_ray_only_if_it_always_terminates_unseen() {
    let ray = declare("", "ray", ["Ray", "rtCurrentRay"], 0x1337);
    for (body, expected) in [
        ("call _rt_terminate_ray;", true),
        ("@%p bra end; call _rt_terminate_ray; ret; end: call _rt_terminate_ray;", true),
        ("@%p bra end; call _rt_terminate_ray; end:", false),
        ("@%p call _rt_ignore_intersection; call _rt_terminate_ray;", false),
        ("call (%r), _rt_get_primitive_index, (); call _rt_terminate_ray;", false),
        ("ld.global.u32 %r, [ray]; call _rt_terminate_ray;", false),
    ] {
        let text = format!("{ray} .entry f() {{ .reg .pred %p; .reg .b32 %r; {body} ret; }}");
        assert_eq!(program(&text, "f").unwrap().ends_any_ray(), expected, "{body}");
    }
}
