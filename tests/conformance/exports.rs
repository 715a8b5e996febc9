//! What the library exports, and what `docs/compatibility.md` says of it.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};

use object::{Object as _, ObjectSymbol, SymbolKind};

use crate::support::*;

const EXPORTS: &str = include_str!("exports.txt");
const PAGE: &str = include_str!("../../docs/compatibility.md");
const STATES: [&str; 3] = ["works", "no effect", "unsupported"];

#[test]
fn the_library_exports_the_439_functions_of_optix_6_5_and_nothing_else() {
    let expected: BTreeSet<_> = EXPORTS.lines().collect();
    assert_eq!(expected.len(), 439);
    let bytes = std::fs::read(library_path()).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let exports =
        || file.dynamic_symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    let names: BTreeSet<_> = exports().map(|symbol| symbol.name().unwrap()).collect();
    assert_eq!(Vec::from_iter(names.symmetric_difference(&expected)), [&""; 0]);
    assert!(exports().all(|symbol| symbol.kind() == SymbolKind::Text));
}

#[test]
fn the_version_string_names_the_version() {
    // SAFETY: it takes nothing, and gives a string.
    let text = unsafe {
        CStr::from_ptr(export::<extern "C" fn() -> *const c_char>("_rtGetVersionString")())
    };
    assert!(text.to_string_lossy().starts_with("OptiX 6.5.0 "), "{text:?}");
}

/// The state of each function in the page's table. The first row that matches a name has it.
fn documented_states() -> Vec<(&'static str, &'static str)> {
    let section = PAGE.split("\n## ").find(|section| section.starts_with("Functions")).unwrap();
    let (mut left, mut states) = (Vec::from_iter(EXPORTS.lines()), Vec::new());
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let (count_before, state) = (states.len(), cells[3]);
        assert!(STATES.contains(&state), "{row}");
        for pattern in cells[1].split('`').skip(1).step_by(2) {
            let matches = |name: &mut &str| match pattern.split_once('*') {
                Some((start, end)) => name.starts_with(start) && name.ends_with(end),
                None => *name == pattern,
            };
            let names: Vec<_> = left.extract_if(.., matches).collect();
            assert!(!names.is_empty(), "{pattern} matches no further function");
            states.extend(names.into_iter().map(|name| (name, state)));
        }
        assert_eq!((states.len() - count_before).to_string(), cells[2], "{row}");
    }
    assert_eq!(left, [""; 0], "these are not on the page");
    states
}

/// A live object for the first argument of a function, or NULL if that is no handle.
fn subject_of(rig: &Rig, function: &str) -> Result<Handle> {
    let is_of = |kind: &str| function["rt".len()..].starts_with(kind);
    let buffer = || rig.input_buffer(Format::INT, &[1]);
    Ok(match () {
        _ if function == "rtContextCreate" => Handle::NULL,
        _ if is_of("Context") || function.contains("Create") => rig.handle(),
        _ if is_of("Acceleration") => rig.acceleration("Bvh")?.handle(),
        _ if is_of("Buffer") => buffer()?.handle(),
        _ if is_of("CommandList") => rig.command_list()?.handle(),
        _ if is_of("GeometryGroup") => rig.blank_geometry_group()?.handle(),
        _ if is_of("GeometryInstance") => rig.blank_instance()?.handle(),
        _ if is_of("GeometryTriangles") => rig.blank_triangles()?.handle(),
        _ if is_of("Geometry") => rig.blank_geometry()?.handle(),
        _ if is_of("Group") => rig.blank_group()?.handle(),
        _ if is_of("Material") => rig.material()?.handle(),
        _ if is_of("PostProcessingStage") => rig.stage("TonemapperSimple")?.handle(),
        _ if is_of("Program") => rig.program(storing(1), "start")?.handle(),
        _ if is_of("Selector") => rig.blank_selector()?.handle(),
        _ if is_of("TextureSampler") => rig.texture_sampler(buffer()?)?.handle(),
        _ if is_of("Transform") => rig.blank_transform()?.handle(),
        _ if is_of("Variable") => rig.declare("name")?.handle(),
        _ => Handle::NULL,
    })
}

#[test]
fn exactly_the_functions_that_the_page_calls_unsupported_say_so() -> Result {
    // The C convention lets a caller pass more words than a function reads.
    type Padded = extern "C" fn(Handle, u64, u64, u64, u64, u64, u64, u64) -> Code;
    let give_no_code = ["rtContextGetErrorString", "_rtGetVersionString"];
    for (name, state) in documented_states().into_iter().filter(|it| !give_no_code.contains(&it.0))
    {
        let rig = Rig::bare()?;
        // SAFETY: every other argument is zero or NULL, which a function must take or refuse.
        let code = unsafe { export::<Padded>(name) }(subject_of(&rig, name)?, 0, 0, 0, 0, 0, 0, 0);
        let message = format!("{name}: {}", library().error_string(rig.handle(), code));
        assert_eq!(code == Code::NOT_SUPPORTED, state == "unsupported", "{message}");
        assert!(code != Code::UNKNOWN && !message.contains("handle of the kind"), "{message}");
    }
    Ok(())
}

#[test]
fn the_attributes_of_encrypted_ptx_are_refused() -> Result {
    let rig = Rig::bare()?;
    for attribute in (8..=10).map(ContextAttribute) {
        let outcomes = [
            rig.set_attribute(attribute, [0u8; 32]),
            rig.attribute::<[u8; 32]>(attribute).map(drop),
        ];
        for outcome in outcomes {
            assert!(assert_fails(outcome, Code::NOT_SUPPORTED).contains("encrypted PTX"));
        }
    }
    Ok(())
}

#[test]
fn the_soname_is_that_of_optix_6_5() {
    library();
    // SAFETY: with RTLD_NOLOAD this only matches the name against the loaded libraries.
    let handle =
        unsafe { libc::dlopen(c"liboptix.so.6.5.0".as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD) };
    assert!(!handle.is_null());
}
