//! Textures and surfaces, bound to references and as objects.

use crate::support::*;

const PTX: &str = include_str!("images.ptx");
const ONE_FLOAT: u64 = 0x20 | 1 << 32;

/// Its texels count up from 0.
pub fn array(width: u64, height: u64) -> u64 {
    let array = get!(cuArrayCreate_v2([width, height, ONE_FLOAT].as_ptr()));
    let texels: Vec<f32> = (0..width * height).map(|at| at as f32).collect();
    let from = [0, 0, 1, texels.as_ptr() as u64, 0, 0, 4 * width];
    let transfer = [&from[..], &[0, 0, 3, 0, 0, array, 0], &[4 * width, height]].concat();
    call!(cuMemcpy2D_v2(transfer.as_ptr()));
    array
}

fn resource(array: u64) -> [u64; 18] {
    std::array::from_fn(|at| if at == 1 { array } else { 0 })
}

/// Clamped and filtered.
pub fn texture(array: u64) -> u64 {
    let description: [u32; 26] = std::array::from_fn(|at| u32::from(at < 4));
    get!(cuTexObjectCreate(resource(array).as_ptr(), description.as_ptr(), 0))
}

pub fn surface(array: u64) -> u64 {
    get!(cuSurfObjectCreate(resource(array).as_ptr()))
}

fn references(rig: &Rig) -> [u64; 2] {
    let picture = get!(cuModuleGetTexRef(rig.module, c"picture".as_ptr()));
    [picture, get!(cuModuleGetSurfRef(rig.module, c"canvas".as_ptr()))]
}

#[test]
fn kernels_ask_for_sizes_and_what_is_not_bound_has_none() {
    let rig = Rig::new(PTX);
    let (out, [picture, canvas], first) = (rig.zeros(32), references(&rig), array(2, 3));
    call!(cuTexRefSetArray(picture, first, 1));
    call!(cuSurfRefSetArray(canvas, array(6, 7), 0));
    rig.launch(c"sizes", line(1, 1), &[out, texture(array(4, 5)), surface(array(8, 9))]);
    assert_eq!(rig.read::<u32>(out, 8), [2, 3, 4, 5, 6, 7, 8, 9]);
    call!(cuArrayDestroy(first));
    rig.launch(c"sizes", line(1, 1), &[out, 12345, 0]);
    assert_eq!(rig.read::<u32>(out, 8), [0, 0, 0, 0, 6, 7, 0, 0]);
}

#[test]
fn textures_are_sampled_as_they_were_set_up() {
    let rig = Rig::new(PTX);
    let (out, [picture, _], array) = (rig.zeros(8), references(&rig), array(4, 2));
    let sample = |x: f32, y: f32| {
        let [x, y] = [x, y].map(|it| it.to_bits().into());
        rig.launch(c"sample", line(1, 1), &[out, texture(array), x, y]);
        rig.read::<f32>(out, 2)
    };
    call!(cuTexRefSetArray(picture, array, 1));
    assert_eq!(sample(1.25, 1.0), [5.0, 2.75]);
    call!(cuTexRefSetFlags(picture, 2));
    assert_eq!(sample(1.3, 0.25)[0], 1.0, "normalised coordinates repeat");
    call!(cuTexRefSetAddressMode(picture, 0, 1));
    assert_eq!(sample(1.3, 0.25)[0], 3.0);
    assert_eq!(attempt!(cuTexRefSetAddressMode(picture, 0, 4)), INVALID_VALUE);
}

#[test]
fn a_texture_shows_linear_memory_in_its_format() {
    let rig = Rig::new(PTX);
    let (out, [picture, _]) = (rig.zeros(4), references(&rig));
    call!(cuTexRefSetAddress_v2(0, picture, rig.upload(&[10u16, 20, 30, 40]), 8));
    call!(cuTexRefSetFormat(picture, 2, 1));
    call!(cuTexRefSetFlags(picture, 1));
    for (index, texel) in [(3, 40), (4, 0)] {
        rig.launch(c"fetch", line(1, 1), &[out, index]);
        assert_eq!(rig.read::<u32>(out, 1), [texel]);
    }
}

#[test]
fn surfaces_clamp_give_zero_or_trap_outside() {
    let rig = Rig::new(PTX);
    let ([_, canvas], source, target) = (references(&rig), surface(array(3, 2)), array(3, 2));
    call!(cuSurfRefSetArray(canvas, target, 0));
    let shape = |width| Shape { grid: [1; 3], block: [width, 2, 1], shared: 0 };
    rig.launch(c"blend", shape(3), &[source]);
    let mut texels = [0f32; 6];
    call!(cuMemcpyAtoH_v2(texels.as_mut_ptr(), target, 0, 24));
    assert_eq!(texels, [4.0, 6.0, 7.0, 4.0, 5.0, 5.0]);
    assert_eq!(rig.try_launch(c"blend", shape(4), &[source]), 700);
}
