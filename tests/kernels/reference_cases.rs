//! Modules that others wrote. They run if `ZLUDA_RT_TEST_PTX_CASES` names their folder.

use std::ffi::CString;
use std::path::Path;

use bytemuck::Pod;

use crate::images::{array, surface, texture};
use crate::support::*;

fn case(name: &str) -> Option<String> {
    let folder = std::env::var_os("ZLUDA_RT_TEST_PTX_CASES")?;
    Some(std::fs::read_to_string(Path::new(&folder).join(name)).unwrap())
}

#[test]
fn vectors_are_added_with_every_block_size() {
    let Some(rig) = case("vec_add.ptx").map(|ptx| Rig::new(&ptx)) else { return };
    let numbers = |scale: f64| Vec::from_iter((0..1500).map(|at| f64::from(at) * scale));
    let (a, b) = (rig.upload(&numbers(1.0)), rig.upload(&numbers(0.5)));
    let expected = [&numbers(1.5)[..1234], &numbers(-1.0)[1234..]].concat();
    for threads in 1..=1024 {
        let c = rig.upload(&numbers(-1.0));
        rig.launch(c"_Z6vecAddPdS_S_i", line(1234u32.div_ceil(threads), threads), &[a, b, c, 1234]);
        assert_eq!(rig.read::<f64>(c, 1500), expected, "{threads} threads");
    }
}

#[test]
fn textures_and_surfaces_tell_their_sizes() {
    let Some(mut ptx) = case("texture_queries.ptx") else { return };
    let names = ["t0", "t1", "t2", "t3", "s0", "s1", "s2", "s3"];
    for (index, name) in names.iter().enumerate() {
        let argument = ["(%handle)", "()"][index % 2];
        ptx += &format!(
            "\n.entry run_{name}(.param .u64 out, .param .u64 handle) {{
                .reg .b64 %out, %handle; .reg .b32 %size;
                ld.param.u64 %out, [out]; ld.param.u64 %handle, [handle];
                call (%size), {name}, {argument}; st.u32 [%out], %size; ret; }}"
        );
    }
    let rig = Rig::new(&ptx);
    call!(cuTexRefSetArray(get!(cuModuleGetTexRef(rig.module, c"tex0".as_ptr())), array(3, 5), 1));
    let bound = get!(cuModuleGetSurfRef(rig.module, c"surf0".as_ptr()));
    call!(cuSurfRefSetArray(bound, array(7, 9), 0));
    let (out, texture, surface) = (rig.zeros(4), texture(array(2, 4)), surface(array(6, 8)));
    for (name, expected) in names.into_iter().zip(2..) {
        let handle = if name.starts_with('t') { texture } else { surface };
        rig.launch(&CString::new(format!("run_{name}")).unwrap(), line(1, 1), &[out, handle]);
        assert_eq!(rig.read::<u32>(out, 1), [expected], "{name}");
    }
}

fn matrix(rig: &Rig, indices: u64, data: u64) -> u64 {
    rig.upload(&[0, 0, indices, 0, data])
}

fn reduce<T: Pod + From<u16> + PartialEq + std::fmt::Debug>(
    rig: &Rig,
    kernel: &std::ffi::CStr,
    combine: fn(T, T) -> T,
) {
    const BLOCKS: usize = 3;
    let values: Vec<T> = (0..10_001u32).map(|at| T::from((at * at % 997) as u16)).collect();
    let (input, partials) = (matrix(rig, 0, rig.upload(&values)), rig.zeros(8 * BLOCKS));
    for threads in (0..=10).map(|power| 1usize << power) {
        let parameters = [input, matrix(rig, 0, partials), values.len() as u64];
        rig.launch(kernel, line(BLOCKS as u32, threads as u32), &parameters);
        let expected = (0..BLOCKS).map(|block| {
            let own = values.chunks(2 * threads).skip(block).step_by(BLOCKS);
            own.flatten().copied().reduce(combine).unwrap()
        });
        assert_eq!(rig.read::<T>(partials, BLOCKS), Vec::from_iter(expected), "{threads} threads");
    }
}

#[test]
fn reductions_are_right_with_every_block_size() {
    let Some(rig) = case("reduction.ptx").map(|ptx| Rig::new(&ptx)) else { return };
    reduce::<f32>(&rig, c"reduce_sum_f", |a, b| a + b);
    reduce::<f64>(&rig, c"reduce_sum_d", |a, b| a + b);
    reduce(&rig, c"reduce_max_f", f32::max);
}

#[test]
fn a_reduction_to_sparse_data_prints_and_traps() {
    let Some(ptx) = case("reduction.ptx") else { return };
    let printed =
        printed_by("reference_cases::a_reduction_to_sparse_data_prints_and_traps", || {
            let rig = Rig::new(&ptx);
            let data = rig.zeros(400);
            let parameters = [matrix(&rig, 0, data), matrix(&rig, data, data), 100];
            assert_eq!(rig.try_launch(c"reduce_sum_f", line(1, 64), &parameters), LAUNCH_FAILED);
        });
    assert!(printed.is_none_or(|text| text.contains("TBI: val_sparse_rc(")));
}
