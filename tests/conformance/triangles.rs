//! Built-in triangles: attributes, faces, formats and materials.

use half::f16;

use crate::support::*;

const FROM_BEHIND: Query = Query::new(vec3(1.0, 2.0, 3.0), Vec3::NEG_Z);

fn show_mesh(rig: &Rig, mesh: GeometryTriangles) -> Result<GeometryGroup> {
    rig.show(&[rig.triangle_instance(mesh, &[rig.recorder(None)?])?])
}

fn with_attribute_program(
    name: &str,
    material: impl FnOnce(&Rig) -> Result<Material>,
) -> Result<(Rig, Buffer)> {
    let rig = Rig::probing("triangles")?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    mesh.set_attribute_program(rig.load(name)?)?;
    rig.show(&[rig.triangle_instance(mesh, &[material(&rig)?])?])?;
    let output = rig.bind_zeros::<u32>("output", &[4])?;
    Ok((rig, output))
}

#[test]
fn barycentrics_weigh_the_second_and_third_vertex() -> Result {
    let rig = Rig::probe()?;
    let [a, b, c] = TRIANGLE;
    for (triangle, weights) in
        [([a, b, c], [0.25, 0.5]), ([b, c, a], [0.5, 0.25]), ([c, a, b], [0.25, 0.25])]
    {
        rig.show(&[rig.mesh_instance(&[triangle], rig.recorder(Some("accept"))?)?])?;
        for record in rig.trace_all(&[RAY, FROM_BEHIND])? {
            assert_close(record.any_hit.barycentrics, weights);
            assert_close(record.hit.barycentrics, weights);
        }
    }
    Ok(())
}

#[test]
fn an_attribute_program_feeds_any_hit_and_closest_hit() -> Result {
    let (rig, _) = with_attribute_program("swap_weights", |rig| rig.recorder(Some("accept")))?;
    let record = rig.trace(RAY)?;
    for view in [record.any_hit, record.hit] {
        assert_close(view.barycentrics, [0.5, 0.25]);
        assert_eq!(view.label, 10);
    }
    Ok(())
}

#[test]
fn the_attribute_program_of_closest_hit_runs_after_any_hit() -> Result {
    let (rig, output) = with_attribute_program("label_from_output", |rig| {
        let material = rig.recorder(None)?;
        material.set_any_hit_program(0, rig.load("add_to_output")?).map(|()| material)
    })?;
    output.write(&[5u32, 0, 0, 0])?;
    assert_eq!(rig.trace(RAY)?.hit.label, 11);
    Ok(())
}

#[test]
fn an_attribute_program_runs_even_for_a_material_without_programs() -> Result {
    let (rig, output) = with_attribute_program("describe_hit", |rig| rig.material())?;
    rig.trace(RAY)?;
    assert_eq!(output.read::<u32>()?, [1, 0, 1, 3]);
    Ok(())
}

#[test]
fn the_front_face_winds_counter_clockwise_seen_from_the_origin() -> Result {
    let rig = Rig::probe()?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(Some("accept"))?)?])?;
    let records = rig.trace_all(&[FROM_BEHIND, RAY])?;
    assert_eq!([records[0].any_hit.facing, records[0].hit.facing], [[1, 1, 0]; 2]);
    assert_eq!([records[1].any_hit.facing, records[1].hit.facing], [[1, 0, 1]; 2]);
    Ok(())
}

#[test]
fn custom_geometry_has_no_faces() -> Result {
    let rig = Rig::probe()?;
    rig.show(&[rig.plate_instance(&[plate(0.0)], rig.recorder(Some("accept"))?)?])?;
    for flags in [RayFlags::NONE, RayFlags::CULL_BACK_FACES, RayFlags::CULL_FRONT_FACES] {
        let record = rig.trace(RAY.with_flags(flags))?;
        record.assert_hit(0, 3.0);
        assert_eq!(
            [record.intersection, record.any_hit, record.hit].map(|view| view.facing),
            [[0; 3]; 3]
        );
    }
    Ok(())
}

#[test]
fn instance_flags_swap_or_cancel_face_culling() -> Result {
    let rig = Rig::probe()?;
    let instance = rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?;
    let culls = [RayFlags::CULL_BACK_FACES, RayFlags::CULL_FRONT_FACES];
    let queries = [RAY, FROM_BEHIND].map(|query| culls.map(|flags| query.with_flags(flags)));
    let cases = [
        (InstanceFlags::NONE, [0, 1, 1, 0]),
        (InstanceFlags::FLIP_TRIANGLE_FACING, [1, 0, 0, 1]),
        (InstanceFlags::DISABLE_TRIANGLE_CULLING, [1, 1, 1, 1]),
    ];
    for (flags, expected) in cases {
        let group = rig.geometry_group(&[instance])?;
        group.set_flags(flags)?;
        rig.set("top", rig.group(&[group.into()])?)?;
        let hits: Vec<_> =
            rig.trace_all(queries.as_flattened())?.iter().map(|record| record.hit.runs).collect();
        assert_eq!(hits, expected, "{flags:?}");
    }
    Ok(())
}

#[test]
fn vertices_come_in_four_formats() -> Result {
    let rig = Rig::probe()?;
    let raised = moved(TRIANGLE, 0.0, 0.0, 1.5).map(|vertex| vertex.to_array());
    let flat = raised.map(|[x, y, _]| [x, y]);
    let buffers = [
        (rig.input_buffer(Format::FLOAT3, &raised)?, 4.5),
        (
            rig.input_buffer(
                Format::HALF3,
                &raised.map(|v| v.map(|x| f16::from_f32(x).to_bits())),
            )?,
            4.5,
        ),
        (rig.input_buffer(Format::FLOAT2, &flat)?, 3.0),
        (
            rig.input_buffer(Format::HALF2, &flat.map(|v| v.map(|x| f16::from_f32(x).to_bits())))?,
            3.0,
        ),
    ];
    for (vertices, t) in buffers {
        show_mesh(&rig, rig.triangles(vertices, None)?)?;
        let record = rig.trace(RAY)?;
        record.assert_hit(0, t);
        assert_close(record.hit.barycentrics, [0.25, 0.5]);
    }
    Ok(())
}

#[test]
fn indices_have_16_or_32_bits() -> Result {
    let rig = Rig::probe()?;
    let [a, b, c] = TRIANGLE;
    let vertices = rig.input_buffer(Format::FLOAT3, &[c, vec3(4.0, 4.0, 0.0), a, b])?;
    let triples = [[3u16, 1, 0], [2, 3, 0]];
    let wide = triples.map(|triple| triple.map(u32::from));
    for indices in [
        rig.input_buffer(Format::UNSIGNED_SHORT3, &triples)?,
        rig.input_buffer(Format::UNSIGNED_INT3, &wide)?,
    ] {
        show_mesh(&rig, rig.triangles(vertices, Some(indices))?)?;
        let record = rig.trace(RAY)?;
        record.assert_hit(1, 3.0);
        assert_close(record.hit.barycentrics, [0.25, 0.5]);
        rig.trace(RAY.moved(2.0, 1.0, 0.0))?.assert_hit(0, 3.0);
    }
    Ok(())
}

#[test]
fn offsets_and_strides_are_in_bytes() -> Result {
    let rig = Rig::probe()?;
    let padded = TRIANGLE.map(|v| [f32::NAN, f32::NAN, v.x, v.y, v.z]);
    let vertices = rig.input_buffer(Format::FLOAT, padded.as_flattened())?;
    let indices = rig.input_buffer(Format::UNSIGNED_INT, &[99u32, 0, 0, 0, 99, 0, 1, 2])?;
    let mesh = rig.blank_triangles()?;
    mesh.set_primitive_count(2)?;
    mesh.set_vertices(
        3,
        Strided { buffer: vertices, offset: 8, stride: 20, format: Format::FLOAT3 },
    )?;
    mesh.set_indices(Strided {
        buffer: indices,
        offset: 4,
        stride: 16,
        format: Format::UNSIGNED_INT3,
    })?;
    show_mesh(&rig, mesh)?;
    rig.trace(RAY)?.assert_hit(1, 3.0);
    Ok(())
}

#[test]
fn a_null_index_buffer_means_a_soup() -> Result {
    let rig = Rig::probe()?;
    let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
    let mesh =
        rig.triangles(vertices, Some(rig.input_buffer(Format::UNSIGNED_INT3, &[[0u32; 3]])?))?;
    mesh.call(|api, this| {
        (api.geometry_triangles_set_triangle_indices)(
            this,
            Handle::NULL,
            0,
            12,
            Format::UNSIGNED_INT3,
        )
    })?;
    show_mesh(&rig, mesh)?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn the_index_offset_changes_only_the_reported_index() -> Result {
    let rig = Rig::probe()?;
    let mesh = rig.mesh(&[moved(TRIANGLE, 0.0, 0.0, 1.0), TRIANGLE])?;
    mesh.set_primitive_index_offset(1000)?;
    show_mesh(&rig, mesh)?;
    rig.trace(RAY)?.assert_hit(1001, 3.0);
    Ok(())
}

#[test]
fn the_pre_transform_moves_the_triangles_and_not_the_buffer() -> Result {
    let rig = Rig::probe()?;
    let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
    let mesh = rig.triangles(vertices, None)?;
    mesh.set_pre_transform(&[2.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 5.0])?;
    show_mesh(&rig, mesh)?;
    let record = rig.trace(RAY)?;
    record.assert_hit(0, 8.0);
    assert_close(record.hit.barycentrics, [0.125, 0.5]);
    assert_eq!(vertices.read::<Vec3>()?, TRIANGLE);
    Ok(())
}

#[test]
fn the_material_counts_of_triangles_and_instance_must_agree() -> Result {
    let rig = Rig::probe()?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    assert_eq!(mesh.get(|api| api.geometry_triangles_get_material_count)?, 1);
    assert_fails(mesh.set_material_count(65537), Code::INVALID_VALUE);
    rig.show(&[rig.triangle_instance(mesh, &[rig.recorder(None)?; 2])?])?;
    assert_fails(rig.trace(RAY), Code::INVALID_CONTEXT);
    Ok(())
}

#[test]
fn each_triangle_picks_its_material_and_that_material_s_flags() -> Result {
    let rig = Rig::probe()?;
    let materials = [0, 1, 2].map(|_| rig.recorder(Some("accept")).unwrap());
    (0..).zip(materials).try_for_each(|(tag, material)| material.set("tag", tag))?;
    let (picks, places) = ([2u8, 0, 1, 2], [0.0, 8.0, 16.0, 24.0]);
    let buffers = [
        rig.input_buffer(Format::UNSIGNED_BYTE, &picks)?,
        rig.input_buffer(Format::UNSIGNED_SHORT, &picks.map(u16::from))?,
        rig.input_buffer(Format::UNSIGNED_INT, &picks.map(u32::from))?,
    ];
    for indices in buffers {
        let mesh = rig.mesh(&places.map(|x| moved(TRIANGLE, x, 0.0, 0.0)))?;
        mesh.set_material_count(3)?;
        mesh.set_material_indices(Strided::whole(indices)?)?;
        mesh.set_flags(1, GeometryFlags::DISABLE_ANY_HIT)?;
        rig.show(&[rig.triangle_instance(mesh, &materials)?])?;
        let records = rig.trace_all(&places.map(|x| RAY.moved(x, 0.0, 0.0)))?;
        let seen: Vec<_> =
            records.iter().map(|record| (record.hit.tag, record.any_hit.runs)).collect();
        assert_eq!(seen, [(2, 1), (0, 1), (1, 0), (2, 1)]);
    }
    Ok(())
}

#[test]
fn material_indices_are_unused_when_there_is_one_material() -> Result {
    let rig = Rig::probe()?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    mesh.set_material_indices(Strided::whole(rig.input_buffer(Format::UNSIGNED_INT, &[77u32])?)?)?;
    show_mesh(&rig, mesh)?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn a_mesh_may_have_65536_materials() -> Result {
    let rig = Rig::probe()?;
    let mut materials = vec![rig.material()?; 65536];
    materials[65535] = rig.recorder(None)?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    mesh.set_material_count(65536)?;
    mesh.set_material_indices(Strided::whole(
        rig.input_buffer(Format::UNSIGNED_SHORT, &[u16::MAX])?,
    )?)?;
    rig.show(&[rig.triangle_instance(mesh, &materials)?])?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn one_group_mixes_triangles_and_custom_geometry() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    let mesh = rig.mesh_instance(&[TRIANGLE, moved(TRIANGLE, 0.0, 0.0, 2.0)], material)?;
    rig.show(&[rig.plate_instance(&[plate(3.0), plate(1.0)], material)?, mesh])?;
    let records = rig.trace_all(&[0.0, 3.5, 4.5, 5.5].map(|tmin| RAY.within(tmin, 10.0)))?;
    let hits: Vec<_> =
        records.iter().map(|r| (r.hit.facing[0], r.hit.primitive, r.hit.t.round())).collect();
    assert_eq!(hits, [(1, 0, 3.0), (0, 1, 4.0), (1, 1, 5.0), (0, 0, 6.0)]);
    Ok(())
}

#[test]
fn both_ends_of_the_interval_are_open() -> Result {
    let rig = Rig::base_scene()?;
    rig.trace(RAY.moved(0.0, 0.0, 3.0))?.assert_miss();
    rig.trace(RAY.within(3.0, 10.0))?.assert_miss();
    rig.trace(RAY.within(0.0, 3.0))?.assert_miss();
    rig.trace(RAY.within(2.999, 3.001))?.assert_base_hit();
    Ok(())
}

#[test]
fn an_index_past_the_vertices_is_an_error() -> Result {
    let rig = Rig::probe()?;
    let indices = rig.input_buffer(Format::UNSIGNED_INT3, &[[0u32, 1, 3]])?;
    show_mesh(&rig, rig.triangles(rig.input_buffer(Format::FLOAT3, &TRIANGLE)?, Some(indices))?)?;
    assert!(rig.trace(RAY).is_err());
    indices.write(&[0u32, 1, 2])?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn counts_past_the_end_of_a_buffer_are_errors() -> Result {
    let rig = Rig::probe()?;
    let vertices = rig.input_buffer(Format::FLOAT3, &TRIANGLE)?;
    let indices = rig.input_buffer(Format::UNSIGNED_INT3, &[[0u32, 1, 2]])?;
    for indices in [None, Some(indices)] {
        let mesh = rig.triangles(vertices, indices)?;
        mesh.set_primitive_count(1000)?;
        show_mesh(&rig, mesh)?;
        assert!(rig.trace(RAY).is_err());
    }
    Ok(())
}
