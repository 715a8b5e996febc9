//! Draws a triangle in text. Run it with `zluda-rt run`, which supplies the library.

use optix_client::{BufferType, Format, Library, Scope};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/minimal/triangle.ptx"));
const WIDTH: usize = 16;
const HEIGHT: usize = 4;

fn main() -> anyhow::Result<()> {
    let context = Library::load("liboptix.so.6.5.0")?.context()?;
    context.set_ray_type_count(1)?;
    context.set_entry_point_count(1)?;
    context.set_ray_generation_program(0, context.program(PTX, "look")?)?;

    let corners = context.buffer(BufferType::INPUT, Format::FLOAT3, &[3])?;
    corners.write(&[[8f32, 0., 0.], [0., 4., 0.], [16., 4., 0.]])?;
    let material = context.material()?;
    material.set_closest_hit_program(0, context.program(PTX, "shade")?)?;
    let instance = context.triangle_instance(context.triangles(corners, None)?, &[material])?;
    context.set("scene", context.geometry_group(&[instance])?)?;

    let picture = context.buffer(BufferType::OUTPUT, Format::UNSIGNED_BYTE, &[WIDTH, HEIGHT])?;
    context.set("picture", picture)?;
    context.launch(0, &[WIDTH, HEIGHT])?;
    for row in picture.read::<u8>()?.chunks(WIDTH) {
        println!("{}", str::from_utf8(row)?);
    }
    Ok(())
}
