//! The tables with which `lights.h` finds bright directions.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4, uvec2};
use optix_client::{BufferType, Format, Scope, Wrap};

use super::environment::Environment;
use super::scene::Scene;
use crate::common::Session;

/// Each instance of an emitting triangle has its own entry.
const MOST_EMITTERS: usize = 1 << 24;

const ENVIRONMENT_CELLS: UVec2 = uvec2(512, 256);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Emitter {
    corner: Vec3,
    edge_u: Vec3,
    edge_v: Vec3,
    part: u32,
    triangle: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Alias {
    probability: f32,
    other: u32,
}

pub struct Lights {
    emitters: Vec<Emitter>,
    powers: Vec<f64>,
    total_power: f64,
    /// By material.
    glows: Vec<f64>,
}

impl Lights {
    /// Parts are numbered through all models in order.
    pub fn of(scene: &Scene) -> Result<Self> {
        let glows = glows(scene);
        let mut numbers = 0..;
        let emitting_parts = scene.models.iter().map(|parts| {
            let parts = parts.iter().zip(&mut numbers);
            let lit = parts.map(|(part, n)| (part, n, glows[part.material]));
            lit.filter(|(.., glow)| *glow > 0.0).collect::<Vec<_>>()
        });
        let models: Vec<_> = emitting_parts.collect();
        let placed = scene.instances.iter().flat_map(|instance| {
            models[instance.model].iter().map(|part| (instance.world_from_model[0], *part))
        });
        let count: usize = placed.clone().map(|(_, (part, ..))| part.mesh.triangles.len()).sum();
        ensure!(
            count <= MOST_EMITTERS,
            "{count} triangles emit light, and the limit is {MOST_EMITTERS}"
        );

        let (mut emitters, mut powers) = (Vec::new(), Vec::new());
        for (world_from_model, (part, number, glow)) in placed {
            for (corners, triangle) in part.mesh.triangles.iter().zip(0..) {
                let place =
                    |i: u32| world_from_model.transform_point3(part.mesh.positions[i as usize]);
                let [corner, second, third] = corners.to_array().map(place);
                let (edge_u, edge_v) = (second - corner, third - corner);
                emitters.push(Emitter { corner, edge_u, edge_v, part: number, triangle });
                powers.push(glow * 0.5 * edge_u.as_dvec3().cross(edge_v.as_dvec3()).length());
            }
        }
        Ok(Self { emitters, total_power: powers.iter().sum(), powers, glows })
    }

    /// With which sampling finds a point of this material, per unit area.
    pub fn density(&self, material: usize) -> f32 {
        if self.total_power > 0.0 { (self.glows[material] / self.total_power) as f32 } else { 0.0 }
    }

    pub fn upload(&self, session: &Session, environment: &Environment) -> Result<()> {
        session.set("emitters", session.input_buffer(Format::USER, &self.emitters)?)?;
        session
            .set("emitter_aliases", session.input_buffer(Format::USER, &aliases(&self.powers))?)?;

        let sampler =
            session.texture(Format::FLOAT4, environment.size.into(), &environment.texels)?;
        sampler.set_wrap_mode(1, Wrap::CLAMP_TO_EDGE)?;
        session.set("environment", sampler.id()?)?;

        let powers = cell_powers(environment);
        let total: f64 = powers.iter().sum();
        let probability = |power: &f64| if total > 0.0 { (power / total) as f32 } else { 0.0 };
        let size = ENVIRONMENT_CELLS.to_array().map(|side| side as usize);
        let cells = session.buffer(BufferType::INPUT, Format::FLOAT, &size)?;
        cells.write(&powers.iter().map(probability).collect::<Vec<_>>())?;
        session.set("environment_cells", cells)?;
        session
            .set("environment_aliases", session.input_buffer(Format::USER, &aliases(&powers))?)?;

        Ok(())
    }
}

fn brightness(radiance: Vec4) -> f64 {
    radiance.truncate().as_dvec3().element_sum()
}

/// How much of light sampling each material gets, per unit area. Emitters are tabled at rest, so
/// a material that moves gets none, and its light is found by scattering alone.
fn glows(scene: &Scene) -> Vec<f64> {
    let mut glows: Vec<_> =
        scene.materials.iter().map(|it| brightness(it.emission.value)).collect();
    let moving = scene.instances.iter().filter(|instance| instance.world_from_model.len() > 1);
    for part in moving.flat_map(|instance| &scene.models[instance.model]) {
        glows[part.material] = 0.0;
    }
    glows
}

/// In proportion to the light that each cell sends, less most of the mean: sampling surfaces
/// finds an even sky anyway, which leaves these samples for the sun.
fn cell_powers(environment: &Environment) -> Vec<f64> {
    let Environment { size, texels } = environment;
    let brightness_and_width = |index: u32| {
        let cell = uvec2(index % ENVIRONMENT_CELLS.x, index / ENVIRONMENT_CELLS.x);
        let first = cell * size / ENVIRONMENT_CELLS;
        let end = ((cell + 1) * size / ENVIRONMENT_CELLS).max(first + 1);
        let covered = (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| y * size.x + x));
        let sum: f64 = covered.map(|texel| brightness(texels[texel as usize])).sum();
        let width = (PI * (f64::from(cell.y) + 0.5) / f64::from(ENVIRONMENT_CELLS.y)).sin();
        (sum / f64::from((end - first).element_product()), width)
    };
    let cells: Vec<_> =
        (0..ENVIRONMENT_CELLS.element_product()).map(brightness_and_width).collect();
    let total: f64 = cells.iter().map(|(brightness, width)| brightness * width).sum();
    let mean = total / cells.iter().map(|(_, width)| width).sum::<f64>();
    cells.iter().map(|(brightness, width)| (brightness - 0.9 * mean).max(0.0) * width).collect()
}

/// Vose's table, for choosing in proportion to `weights` in constant time.
fn aliases(weights: &[f64]) -> Vec<Alias> {
    let mean = weights.iter().sum::<f64>() / weights.len() as f64;
    let mut left: Vec<_> = weights.iter().map(|weight| weight / mean).collect();
    let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..left.len()).partition(|i| left[*i] < 1.0);
    let mut table = vec![Alias { probability: 1.0, other: 0 }; weights.len()];
    while let (Some(slot), Some(&other)) = (light.pop(), heavy.last()) {
        table[slot] = Alias { probability: left[slot] as f32, other: other as u32 };
        left[other] -= 1.0 - left[slot];
        if left[other] < 1.0 {
            light.extend(heavy.pop());
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_table_keeps_each_weight() {
        let weights = [0.0, 7.0, 0.5, 0.0, 90.0, 2.5];
        let mut found = [0.0; 6];
        for (slot, alias) in aliases(&weights).into_iter().enumerate() {
            found[slot] += f64::from(alias.probability);
            found[alias.other as usize] += 1.0 - f64::from(alias.probability);
        }
        for (found, weight) in found.into_iter().zip(weights) {
            assert!((found / 6.0 - weight / 100.0).abs() < 1e-6, "{found} for {weight}");
        }
    }
}
