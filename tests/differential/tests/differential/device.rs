//! Runs a module's `programs` on the library, which chooses the device as it does for any user.

use std::path::Path;

use optix_client::*;

pub fn compile(name: &str) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(name);
    cuda_compile::compile(&file, <_>::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub struct Device {
    context: Context,
    material: Material,
    driver: String,
    /// Of the last module.
    programs: Vec<Program>,
}

impl Device {
    pub fn open() -> Result<Self> {
        let beside = std::env::current_exe().unwrap().with_file_name("../liboptix.so");
        let path = std::env::var_os("ZLUDA_RT_TEST_LIBRARY").map_or(beside, Into::into);
        let context = Library::load(path).unwrap_or_else(|error| panic!("{error}")).context()?;
        context.set_attribute(ContextAttribute::DISK_CACHE_ENABLED, 0)?;
        context.set_entry_point_count(1)?;
        context.set_ray_type_count(1)?;
        let corners = [[0f32, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];
        let triangle = context.triangles(context.input_buffer(Format::FLOAT3, &corners)?, None)?;
        let material = context.material()?;
        let instance = context.triangle_instance(triangle, &[material])?;
        context.set("top", context.geometry_group(&[instance])?)?;
        Ok(Device { context, material, driver: compile("device.cu"), programs: Vec::new() })
    }

    /// Gives the result of each thread. Only a module that `traces` need have more than `programs`.
    pub fn run(
        &mut self,
        module: &str,
        traces: bool,
        inputs: &[[u64; 2]],
        uniform: u64,
    ) -> Result<Vec<u64>> {
        let Device { context, material, driver, programs } = self;
        let old = std::mem::take(programs);
        let mut load = |name| {
            context
                .linked_program(&[driver, module], name)
                .inspect(|&program| programs.push(program))
        };
        context.set_ray_generation_program(0, load("start")?)?;
        if traces {
            context.set_miss_program(0, load("miss")?)?;
            material.set_any_hit_program(0, load("any_hit")?)?;
            material.set_closest_hit_program(0, load("closest_hit")?)?;
            context.set("callee", load("on_call")?.id()?)?;
        }
        old.into_iter().try_for_each(Program::destroy)?;

        let given = context.input_buffer(Format::USER, inputs.as_flattened())?;
        let output = context.user_buffer::<u64>(BufferType::OUTPUT, &[inputs.len()])?;
        context.set("inputs", given)?;
        context.set("output", output)?;
        context.set("uniform", UserData(uniform))?;
        context.launch(0, &[inputs.len()])?;
        let results = output.read();
        given.destroy().and(output.destroy()).and(results)
    }
}
