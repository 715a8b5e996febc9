//! Sizes, layers and cube maps.

use super::*;

#[test]
fn a_texture_knows_its_size() -> Result {
    let rig = textures()?;
    let sampler = rig.texture(Format::FLOAT, &[4, 3, 2], &counting(24))?;
    let sizes = rig.look_up("extents", &[Lookup::plane(sampler, 0.0, 0.0)])?;
    assert_eq!(sizes, [[4.0, 3.0, 2.0, 0.0]]);
    Ok(())
}

#[test]
fn layers_are_clamped_and_never_blended() -> Result {
    let rig = textures()?;
    let layered = |size: &[usize]| {
        let texels = counting(size.iter().product());
        make_linear(rig.texture_of_kind(BufferType::LAYERED, Format::FLOAT, size, &texels)?)
    };
    let (lines, planes) = (layered(&[2, 1, 3])?, layered(&[2, 2, 3])?);
    let through = |sampler, kind| {
        [-1, 0, 1, 2, 3]
            .map(|layer| Lookup { layer, ..Lookup::new(sampler, kind, [0.5, 0.5, 0.0]) })
    };
    assert_eq!(rig.reds("base", &through(lines, LAYERED_LINE))?, [0.5, 0.5, 2.5, 4.5, 4.5]);
    assert_eq!(rig.reds("base", &through(planes, LAYERED_PLANE))?, [1.5, 1.5, 5.5, 9.5, 9.5]);
    Ok(())
}

#[test]
fn every_level_has_all_the_layers() -> Result {
    let rig = textures()?;
    let buffer = rig.buffer(BufferType::INPUT | BufferType::LAYERED, Format::FLOAT, &[2, 2, 4])?;
    buffer.set_mip_level_count(2)?;
    buffer.write_level(1, &counting(4))?;
    let sampler = rig.texture_sampler(buffer)?;
    let lookup = Lookup { layer: 3, level: 1.0, ..Lookup::new(sampler, LAYERED_PLANE, [0.5; 3]) };
    assert_eq!(rig.reds("level", &[lookup])?, [3.0]);
    Ok(())
}

/// For each face: its axis, and the directions in which its columns and its rows are counted.
const FACES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::NEG_X, Vec3::Z, Vec3::NEG_Y],
    [Vec3::Y, Vec3::X, Vec3::Z],
    [Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z],
    [Vec3::Z, Vec3::X, Vec3::NEG_Y],
    [Vec3::NEG_Z, Vec3::NEG_X, Vec3::NEG_Y],
];

/// A direction near the outer corner of each texel of a 2 by 2 cube map, in their order.
fn towards_texels() -> impl Iterator<Item = [f32; 3]> {
    FACES.into_iter().flat_map(|[axis, across, down]| {
        [(-0.9, -0.9), (0.9, -0.9), (-0.9, 0.9), (0.9, 0.9)]
            .map(|(s, t)| (3.0 * (axis + s * across + t * down)).into())
    })
}

#[test]
fn a_cube_map_has_six_oriented_faces_that_do_not_repeat() -> Result {
    let rig = textures()?;
    let cube =
        rig.texture_of_kind(BufferType::CUBEMAP, Format::FLOAT, &[2, 2, 6], &counting(24))?;
    make_linear(cube)?;
    let lookups: Vec<_> = towards_texels().map(|at| Lookup::new(cube, CUBE, at)).collect();
    assert_eq!(rig.reds("base", &lookups)?, counting(24));
    Ok(())
}

#[test]
fn a_layer_of_a_cube_map_is_a_whole_cube() -> Result {
    let rig = textures()?;
    let kind = BufferType::CUBEMAP | BufferType::LAYERED;
    let cubes = rig.texture_of_kind(kind, Format::FLOAT, &[2, 2, 12], &counting(48))?;
    let in_layer = |layer| {
        towards_texels().map(move |at| Lookup { layer, ..Lookup::new(cubes, LAYERED_CUBE, at) })
    };
    let lookups: Vec<_> = in_layer(0).chain(in_layer(9)).collect();
    assert_eq!(rig.reds("base", &lookups)?, counting(48));
    Ok(())
}
