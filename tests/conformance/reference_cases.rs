//! Two scenes whose results are known from NVIDIA's library. Each runs on the suite's programs
//! and, if `ZLUDA_RT_TEST_PTX_CASES` names their folder, on ZLUDA's modules too.

use std::path::Path;

use crate::support::*;

/// The modules for a case, each with the name of its ray generation program.
fn modules(case: &str, own_start: &'static str) -> Vec<(String, &'static str)> {
    let own = [Options::default(), UNOPTIMISED, FAST_MATH]
        .map(|options| (ptx_with("reference_cases", options).to_owned(), own_start));
    let foreign = std::env::var_os("ZLUDA_RT_TEST_PTX_CASES").map(|folder| {
        let path = Path::new(&folder).join(case).with_extension("ptx");
        (
            std::fs::read_to_string(&path)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display())),
            "start",
        )
    });
    own.into_iter().chain(foreign).collect()
}

#[test]
fn a_callable_writes_through_a_buffer_of_ids() -> Result {
    for (module, start) in modules("buffer_id_callable", "call_by_id") {
        let rig = Rig::bare()?;
        let output = rig.buffer(BufferType::OUTPUT, Format::UNSIGNED_INT, &[3])?;
        output.write(&[0u32; 3])?;
        rig.set("output_buffer", output)?;
        rig.set("buffers", rig.input_buffer(Format::BUFFER_ID, &[output.id()?])?)?;
        rig.set("program", rig.program(&module, "callable")?.id()? as u32)?;
        rig.set_ray_generation_program(0, rig.program(&module, start)?)?;
        rig.launch(0, &[1, 1])?;
        assert_eq!(output.read::<u32>()?, [0, 3, 0x0118_378c]);
    }
    Ok(())
}

#[test]
fn barycentrics_come_from_a_program_the_default_or_an_intersection() -> Result {
    for (module, start) in modules("barycentrics", "trace_row") {
        let rig = Rig::bare()?;
        let program = |name| rig.program(&module, name);
        let output = |name, format| {
            let buffer = rig.buffer(BufferType::OUTPUT, format, &[4])?;
            rig.set(name, buffer).map(|()| buffer)
        };
        let mesh = |centres: &[f32]| {
            let corners =
                |&x: &f32| [vec3(x - 0.1, -0.1, 0.0), vec3(x + 0.1, -0.1, 0.0), vec3(x, 0.1, 0.0)];
            let vertices = rig
                .input_buffer(Format::FLOAT3, &Vec::from_iter(centres.iter().flat_map(corners)))?;
            let indices = rig
                .input_buffer(Format::UNSIGNED_INT3, &[[0u32, 1, 2], [3, 4, 5]][..centres.len()])?;
            rig.triangles(vertices, Some(indices))
        };
        let weights = output("output_buffer1", Format::FLOAT2)?;
        output("output_buffer2", Format::FLOAT2)?;
        let primitives = output("output_buffer3", Format::UNSIGNED_INT)?;
        rig.set("sphere", [0.0f32, 0.0, 0.0, 100.0])?;
        let materials = [rig.material()?];
        materials[0].set_closest_hit_program(0, program("closest_hit")?)?;
        let with_program = mesh(&[0.0, 1.0])?;
        with_program.set_attribute_program(program("attribute_program")?)?;
        let meshes = rig.geometry_group(&[
            rig.triangle_instance(with_program, &materials)?,
            rig.triangle_instance(mesh(&[2.0])?, &materials)?,
        ])?;
        let sphere = rig.geometry_group(&[rig.instance(
            rig.geometry(1, program("bounds")?, program("intersect")?)?,
            &materials,
        )?])?;
        rig.set("unused1", meshes)?;
        rig.set("unused2", sphere)?;
        rig.set("bvh", rig.group(&[meshes.into(), sphere.into()])?)?;
        rig.set_ray_generation_program(0, program(start)?)?;
        rig.launch(0, &[4, 1])?;

        let expected = [[0.25, 0.1], [0.25, 0.1], [0.25, 0.5], [100.0, 200.0]];
        for (actual, expected) in weights.read::<[f32; 2]>()?.into_iter().zip(expected) {
            assert_close(actual, expected);
        }
        assert_eq!(primitives.read::<u32>()?, [0, 1, 0, 0]);
    }
    Ok(())
}
