//! The pinned HIP RT. Its library sizes builds without a GPU, which shows where it reads our input.

use std::ptr::null_mut;

use hiprt_sys::*;
use zluda_rt_gpu::{Compiler, Hiprt, programs_of};

#[test]
fn libhiprt_accepts_our_version_and_finds_our_counts() {
    let library = Hiprt::find().unwrap().load_library().unwrap();
    assert_eq!(library.version.major, 2, "3.x crashes without a GPU; test with the fetched 2.5");
    let options = BuildOptions { flags: build_flag::BALANCED, batch_max_primitives: 0 };
    let input =
        ContextCreationInput { context: null_mut(), device: 0, device_type: device_type::AMD };
    let mut context = null_mut();
    // SAFETY: none of these calls reads an array or starts a kernel.
    unsafe {
        assert_ne!((library.create_context)(library.version.number() + 1, &input, &mut context), 0);
        assert_eq!((library.create_context)(library.version.number(), &input, &mut context), 0);
        let sizes = |count| {
            let boxes = GeometryBuildInput::boxes(0, AabbList { boxes: 0, count, stride: 24 });
            let (vertex_count, triangle_count) = (3 * count, count);
            let mesh = TriangleMesh { vertex_count, triangle_count, ..TriangleMesh::default() };
            let mesh = GeometryBuildInput::triangles(1, mesh);
            let [mut of_boxes, mut of_mesh] = [0; 2];
            let statuses = [
                (library.get_temporary_size)(context, &boxes, options, &mut of_boxes),
                (library.get_temporary_size)(context, &mesh, options, &mut of_mesh),
            ];
            assert_eq!(statuses, [0; 2]);
            [of_boxes, of_mesh]
        };
        let (few, many) = (sizes(1000), sizes(10_000));
        assert_eq!(few[0], 76_224);
        assert_eq!([0, 1].map(|kind| (many[kind] + few[kind] / 2) / few[kind]), [10; 2]);
    }
}

#[test]
fn the_installed_headers_are_the_pinned_ones() {
    assert!(Hiprt::find().unwrap().is_pinned);
}

/// ROCm 7 has no `uint32_t` and its relatives. The macros hide those of ROCm 6.
#[test]
fn the_headers_compile_without_the_integer_types_of_rocm_6() {
    let mut hiprt = Hiprt::find().unwrap();
    let names = ["int32_t", "uint32_t", "int64_t", "uint64_t"];
    let macros = names.map(|name| format!("#define {name} hidden_{name}\n")).concat();
    let abi = hiprt.headers.iter_mut().find(|(name, _)| name == "abi.h").unwrap();
    abi.1.extend(macros.bytes());
    let compiler = Compiler::new("gfx1100".parse().unwrap()).unwrap();
    compiler.build(&hiprt, &programs_of(&[]).unwrap()).unwrap_or_else(|error| panic!("{error}"));
}
