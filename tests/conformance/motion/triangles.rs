//! Built-in triangles with motion steps.

use super::*;

/// Each step has all the triangles, in a buffer of its own.
fn moving_mesh(rig: &Rig, steps: &[impl AsRef<[Triangle]>]) -> Result<GeometryTriangles> {
    let buffer = |step: &_| {
        rig.input_buffer(Format::FLOAT3, AsRef::<[Triangle]>::as_ref(step).as_flattened())
    };
    let buffers = steps.iter().map(buffer).collect::<Result<Vec<_>>>()?;
    let mesh = rig.triangles(buffers[0], None)?;
    mesh.set_motion_buffers(buffers[0], &buffers[1..]).map(|()| mesh)
}

fn at_depth(z: f32) -> Triangle {
    moved(TRIANGLE, 0.0, 0.0, z)
}

fn show(rig: &Rig, mesh: GeometryTriangles, any_hit: Option<&str>) -> Result<GeometryGroup> {
    rig.show(&[rig.triangle_instance(mesh, &[rig.recorder(any_hit)?])?])
}

#[test]
fn vertices_move_linearly_from_step_to_step() -> Result {
    let rig = timed_rig("motion")?;
    let steps =
        [[moved(TRIANGLE, -9.0, 0.0, 0.0)], [moved(TRIANGLE, 9.0, 0.0, 4.0)], [at_depth(1.0)]];
    show(&rig, moving_mesh(&rig, &steps)?, None)?;
    rig.assert_distances(&[(0.0, None), (0.25, Some(5.0)), (0.5, None), (1.0, Some(4.0))])?;
    assert_close(rig.trace_at(RAY, 0.25)?.hit.barycentrics, [0.25, 0.5]);
    Ok(())
}

#[test]
fn one_buffer_may_hold_all_steps_with_indices_and_a_pre_transform() -> Result {
    let rig = timed_rig("motion")?;
    // The steps of each vertex lie side by side.
    let pairs = TRIANGLE.map(|corner| [corner, corner + 2.0 * Vec3::Z]);
    let buffer = rig.input_buffer(Format::FLOAT3, pairs.as_flattened())?;
    let mesh =
        rig.triangles(buffer, Some(rig.input_buffer(Format::UNSIGNED_INT3, &[[0u32, 2, 1]])?))?;
    mesh.set_motion_steps(2)?;
    mesh.set_motion_vertices(3, Strided { stride: 24, ..Strided::whole(buffer)? }, 12)?;
    mesh.set_pre_transform(&shift(0.0, 0.0, 10.0))?;
    show(&rig, mesh, None)?;
    let record = rig.trace_at(RAY, 0.5)?;
    record.assert_hit(0, 14.0);
    assert_close(record.hit.barycentrics, [0.5, 0.25]);

    mesh.set_motion_steps(3)?;
    assert!(assert_fails(rig.trace_at(RAY, 0.5), Code::INVALID_CONTEXT).contains("bytes"));
    Ok(())
}

#[test]
fn each_step_needs_a_buffer() -> Result {
    let rig = timed_rig("motion")?;
    let mesh = moving_mesh(&rig, &[[TRIANGLE]; 2])?;
    mesh.set_motion_steps(3)?;
    assert!(assert_fails(mesh.validate(), Code::INVALID_CONTEXT).contains("3 motion steps"));
    Ok(())
}

#[test]
fn each_end_of_the_range_clamps_or_vanishes() -> Result {
    let rig = timed_rig("motion")?;
    let mesh = moving_mesh(&rig, &[[at_depth(1.0)], [at_depth(2.0)]])?;
    mesh.set_motion_range(2.0, 4.0)?;
    show(&rig, mesh, None)?;
    rig.assert_borders([4.0, 5.0], |before, after| mesh.set_motion_borders(before, after))
}

#[test]
fn programs_and_flags_treat_them_as_they_do_still_triangles() -> Result {
    let rig = timed_rig("motion")?;
    let [a, b, c] = at_depth(1.0);
    let triangles = [at_depth(2.0), [a, c, b], TRIANGLE];
    let steps = [-1.0, 1.0].map(|z| triangles.map(|triangle| moved(triangle, 0.0, 0.0, z)));
    let choices = Strided::whole(rig.input_buffer(Format::UNSIGNED_BYTE, &[0u8, 0, 1])?)?;
    let materials = [rig.recorder(None)?, rig.recorder(Some("ignore"))?];
    let queries = [
        RAY,
        RAY.within(3.0, 4.0),
        RAY.within(4.0, 9.0),
        RAY.with_flags(RayFlags::DISABLE_ANY_HIT),
        RAY.with_flags(RayFlags::CULL_FRONT_FACES),
        RAY.with_flags(RayFlags::CULL_BACK_FACES),
        RAY.within(4.5, 9.0).with_flags(RayFlags::TERMINATE_ON_FIRST_HIT),
        Query::new(vec3(1.0, 2.0, 0.5), Vec3::NEG_Z),
    ];
    let mut outcomes = Vec::new();
    for mesh in [rig.mesh(&triangles)?, moving_mesh(&rig, &steps)?] {
        mesh.set_material_count(2)?;
        mesh.set_material_indices(choices)?;
        mesh.set_primitive_index_offset(5)?;
        mesh.set_attribute_program(rig.load_from("motion", "label_by_primitive")?)?;
        rig.show(&[rig.triangle_instance(mesh, &materials)?])?;
        outcomes.push(rig.trace_timed(&queries, &[0.5; 8])?);
    }
    assert_eq!((outcomes[1][0].hit.label, outcomes[1][0].any_hit.label), (6, 7));
    assert_each_eq(&outcomes[1], outcomes[0].clone());
    Ok(())
}

#[test]
fn a_ray_through_a_shared_edge_or_vertex_meets_exactly_one() -> Result {
    let rig = timed_rig("motion")?;
    let point = |x: u32, y: u32| vec3(x as f32, y as f32, (mix(8 * x + y) % 4) as f32 / 8.0);
    let cells = (0..4).flat_map(|x| (0..4).map(move |y| (x, y)));
    let surface = cells.flat_map(|(x, y)| {
        let [a, b, c, d] = [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
        [[a, b, c], [a, c, d]]
    });
    let steps =
        [-1.0, 3.0].map(|x| surface.clone().map(|it| moved(it, x, 0.0, x)).collect::<Vec<_>>());
    show(&rig, moving_mesh(&rig, &steps)?, Some("ignore"))?;
    let targets = (1..8).flat_map(|x| (1..8).map(move |y| vec3(x as f32, y as f32, -9.0) / 2.0));
    let mut queries: Vec<_> = targets.map(|origin| Query::new(origin, Vec3::Z)).collect();
    let eye = vec3(1.7, 2.1, -9.3);
    queries.extend((0..9).map(|i| Query::new(eye, point(1 + i % 3, 1 + i / 3) - eye)));
    let records = rig.trace_timed(&queries, &vec![0.25; queries.len()])?;
    let runs: Vec<u32> = records.iter().map(|record| record.any_hit.runs).collect();
    assert_each_eq(&runs, vec![1; queries.len()]);
    Ok(())
}

#[test]
fn a_triangle_is_not_hit_while_it_has_no_area_or_a_nan() -> Result {
    let rig = timed_rig("motion")?;
    let line = [vec3(0.0, 1.0, 0.0), vec3(2.0, 3.0, 0.0), vec3(3.0, 4.0, 0.0)];
    let broken = [TRIANGLE[0], TRIANGLE[1], Vec3::NAN];
    show(&rig, moving_mesh(&rig, &[[TRIANGLE], [line], [broken]])?, None)?;
    rig.assert_distances(&[(0.0, Some(3.0)), (0.5, None), (0.75, None)])
}

#[test]
fn many_triangles_agree_with_a_still_copy_at_each_time() -> Result {
    let rig = timed_rig("motion")?;
    let mut random = random_numbers(11);
    // Whole numbers, so that blending them by eighths is exact.
    let mut point = move |size: f32| (size * vec3(random(), random(), random())).floor();
    let first: Vec<Triangle> = (0..3000)
        .map(|_| (point(400.0), [(); 3].map(|()| point(40.0))))
        .map(|(at, it)| it.map(|p| at + p))
        .collect();
    let mut next = |step: &Vec<Triangle>| -> Vec<Triangle> {
        step.iter().map(|it| it.map(|p| p + point(16.0) + vec3(60.0, -20.0, 0.0))).collect()
    };
    let second = next(&first);
    let third = next(&second);
    let steps = [first, second, third];
    let queries: Vec<_> =
        (0..512).map(|_| Query::new(point(400.0) + 0.37, point(999.0) - 500.3)).collect();
    let backdrop = rig.mesh_instance(&[TRIANGLE.map(|p| 200.0 * p + 0.1)], rig.recorder(None)?)?;
    let material = rig.recorder(None)?;
    let moving = rig.triangle_instance(moving_mesh(&rig, &steps)?, &[material])?;
    let moving = rig.geometry_group(&[backdrop, moving])?;
    for (step, fraction) in [(0, 0.0), (0, 0.375), (1, 0.0), (1, 0.875), (1, 1.0)] {
        let pairs = steps[step].iter().zip(&steps[step + 1]);
        let blend = |(a, b): (&Triangle, &Triangle)| [0, 1, 2].map(|i| a[i].lerp(b[i], fraction));
        let times = vec![(step as f32 + fraction) / 2.0; queries.len()];
        rig.show(&[backdrop, rig.mesh_instance(&pairs.map(blend).collect::<Vec<_>>(), material)?])?;
        let expected = rig.trace_timed(&queries, &times)?;
        assert!(expected.iter().filter(|record| record.hit.runs == 1).count() > 100);
        rig.set("top", moving)?;
        for (found, expected) in rig.trace_timed(&queries, &times)?.iter().zip(expected) {
            match expected.outcome() {
                Some((primitive, t)) => found.assert_hit(primitive, t),
                None => found.assert_miss(),
            }
        }
    }
    Ok(())
}

#[test]
fn new_vertices_take_effect_at_the_next_build() -> Result {
    let rig = timed_rig("motion")?;
    let [first, last] = [(); 2].map(|()| rig.input_buffer(Format::FLOAT3, &TRIANGLE));
    let (first, last) = (first?, last?);
    let mesh = rig.triangles(first, None)?;
    mesh.set_motion_buffers(first, &[last])?;
    let acceleration = show(&rig, mesh, None)?.acceleration()?;
    let mut distance = 3.0;
    for (refit, depth) in [("0", 8.0), ("1", 20.0)] {
        acceleration.set_property("refit", refit)?;
        rig.assert_distances(&[(0.5, Some(distance))])?;
        last.write(&at_depth(depth))?;
        rig.assert_distances(&[(0.5, Some(distance))])?;
        acceleration.mark_dirty()?;
        distance = 3.0 + depth / 2.0;
    }
    rig.assert_distances(&[(0.5, Some(distance))])
}
