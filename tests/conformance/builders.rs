//! No builder name or acceleration property changes which rays hit custom geometry.

use crate::support::*;

const SQUARES: u32 = 100;

/// A row of unit squares along x, each of the two triangles `2 * x` and `2 * x + 1`.
fn strip(rig: &Rig, builder: &str) -> Result<(Geometry, Acceleration)> {
    let corners = (0..=SQUARES).flat_map(|x| [0.0, 1.0].map(|y| vec3(x as f32, y, 0.0)));
    let halves = (0..2 * SQUARES).map(|first| [first, first + 1, first + 2]);
    let geometry =
        rig.geometry(2 * SQUARES, rig.load("bound_triangle")?, rig.load("intersect_triangle")?)?;
    geometry.set("vertex_buffer", rig.input_buffer(Format::FLOAT3, &Vec::from_iter(corners))?)?;
    geometry
        .set("index_buffer", rig.input_buffer(Format::UNSIGNED_INT3, &Vec::from_iter(halves))?)?;
    let acceleration =
        rig.show(&[rig.instance(geometry, &[rig.recorder(None)?])?])?.acceleration()?;
    acceleration.set_builder(builder).map(|()| (geometry, acceleration))
}

/// The primitives that lie at these points.
fn hits(rig: &Rig, points: impl IntoIterator<Item = [f32; 2]>) -> Result<Vec<Option<u32>>> {
    let rays = points.into_iter().map(|[x, y]| Query::new(vec3(x, y, -1.0), Vec3::Z));
    let records = rig.trace_all(&Vec::from_iter(rays))?;
    Ok(records.iter().map(|record| record.outcome().map(|(primitive, _)| primitive)).collect())
}

fn middles() -> impl Iterator<Item = [f32; 2]> {
    (0..SQUARES).flat_map(|x| [0.3, 0.7].map(|part| [x as f32 + part, part]))
}

#[test]
fn every_builder_and_stride_gives_the_same_hits() -> Result {
    let rig = Rig::probing("builders")?;
    for builder in ["Bvh", "Trbvh", "Sbvh"] {
        let (_, acceleration) = strip(&rig, builder)?;
        for stride in ["", "12", "4", "24", "4294967295", "-1"] {
            for property in ["vertex_buffer_stride", "index_buffer_stride"] {
                acceleration.set_property(property, stride)?;
                acceleration.mark_dirty()?;
                assert_each_eq(&hits(&rig, middles())?, (0..2 * SQUARES).map(Some));
            }
        }
    }
    Ok(())
}

#[test]
fn the_triangles_start_at_the_primitive_offset() -> Result {
    let rig = Rig::probing("builders")?;
    let (geometry, _) = strip(&rig, "Trbvh")?;
    // The two halves of a square have the same box, so boxes alone cannot tell.
    geometry.set_primitive_count(2 * SQUARES - 1)?;
    geometry.set_primitive_index_offset(1)?;
    assert_each_eq(&hits(&rig, middles())?, (0..2 * SQUARES).map(|it| (it > 0).then_some(it)));
    Ok(())
}

#[test]
fn primitives_that_are_more_than_their_triangles_are_hit_all_over() -> Result {
    let rig = Rig::probing("builders")?;
    let (geometry, acceleration) = strip(&rig, "Trbvh")?;
    acceleration.set_property("refit", "1")?;
    for (fringe, expected) in [(0.0f32, None), (0.1, Some(20)), (0.0, None)] {
        geometry.set("fringe", fringe)?;
        acceleration.mark_dirty()?;
        assert_eq!(hits(&rig, [[10.5, -0.05], [10.7, 0.7]])?, [expected, Some(21)]);
    }
    Ok(())
}

#[test]
fn rectangles_with_the_bounds_of_their_first_three_vertices_are_hit_everywhere() -> Result {
    let rig = Rig::probing("builders")?;
    for builder in ["Bvh", "Trbvh", "Sbvh"] {
        let (geometry, acceleration) = strip(&rig, builder)?;
        let indices = Vec::from_iter((0..SQUARES).map(|x| [2 * x, 2 * x + 1, 2 * x + 2]));
        geometry.set("index_buffer", rig.input_buffer(Format::UNSIGNED_INT3, &indices)?)?;
        geometry.set_primitive_count(SQUARES)?;
        geometry.set_intersection_program(rig.load("intersect_rectangle")?)?;
        acceleration.mark_dirty()?;
        assert_each_eq(&hits(&rig, middles())?, (0..2 * SQUARES).map(|index| Some(index / 2)));
    }
    Ok(())
}
