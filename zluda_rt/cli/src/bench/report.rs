//! The results of `zluda-rt bench`, as a table and in the shape of its JSON.

use std::io::{self, Write};
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use serde::Serialize;
use zluda_rt_examples::benchmark::{Agreement, InstructionSet, Measurement, Outcome};

#[derive(Serialize)]
pub struct Report {
    pub library: Option<String>,
    pub device: Option<String>,
    pub embree_version: Option<String>,
    pub port_instruction_set: InstructionSet,
    pub packet_width: usize,
    pub threads: NonZeroUsize,
    pub scenes: Vec<Outcome>,
    #[serde(flatten)]
    pub summary: Summary,
    /// These count in no mean.
    pub held_out_scenes: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Summary {
    pub geometric_mean_ratio: Option<f64>,
    geometric_mean_ratio_to_better_port: Option<f64>,
    geometric_mean_ratio_to_one_thread: Option<f64>,
    worst_ratio: Option<Worst>,
    worst_ratio_to_better_port: Option<Worst>,
    worst_ratio_to_one_thread: Option<Worst>,
}

#[derive(Serialize)]
struct Worst {
    scene: String,
    ratio: f64,
}

type Figure = fn(&Outcome) -> Option<f64>;

const RATIOS: [Figure; 3] =
    [|it| it.ratio, |it| it.ratio_to_better_port, |it| it.ratio_to_one_thread];

impl Summary {
    pub fn of(scenes: &[Outcome]) -> Self {
        let [single, better, one_thread] = RATIOS;
        Self {
            geometric_mean_ratio: geometric_mean(scenes, single),
            geometric_mean_ratio_to_better_port: geometric_mean(scenes, better),
            geometric_mean_ratio_to_one_thread: geometric_mean(scenes, one_thread),
            worst_ratio: worst(scenes, single),
            worst_ratio_to_better_port: worst(scenes, better),
            worst_ratio_to_one_thread: worst(scenes, one_thread),
        }
    }
}

pub fn geometric_mean(scenes: &[Outcome], figure: Figure) -> Option<f64> {
    let product = scenes.iter().map(figure).reduce(|a, b| Some(a? * b?))??;
    Some(product.powf(1.0 / scenes.len() as f64))
}

fn worst(scenes: &[Outcome], figure: Figure) -> Option<Worst> {
    let ratios = scenes.iter().filter_map(|it| Some((figure(it)?, &it.scene)));
    let (ratio, scene) = ratios.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Worst { scene: scene.clone(), ratio })
}

struct Column {
    heading: [&'static str; 2],
    figure: Figure,
    decimals: usize,
    /// Whether it has a mean and a worst scene.
    is_ratio: bool,
}

const COLUMNS: &[Column] = {
    const fn plain(heading: [&'static str; 2], decimals: usize, figure: Figure) -> Column {
        Column { heading, figure, decimals, is_ratio: false }
    }
    const fn ratio(to: &'static str, figure: Figure) -> Column {
        Column { heading: ["ratio to", to], figure, decimals: 2, is_ratio: true }
    }
    fn rate(side: &Option<Measurement>) -> Option<f64> {
        Some(side.as_ref()?.rays_per_second / 1e6)
    }
    &[
        plain(["OptiX", "Mrays/s"], 2, |it| rate(&it.optix)),
        plain(["single", "Mrays/s"], 2, |it| rate(&it.embree)),
        plain(["packets", "Mrays/s"], 2, |it| rate(&it.embree_packets)),
        ratio("single", RATIOS[0]),
        ratio("better", RATIOS[1]),
        ratio("1 thread", RATIOS[2]),
        plain(["pixels", "differ %"], 2, |it| {
            agreements(it).map(|(_, it)| 100.0 * it.differing_pixels).reduce(f64::max)
        }),
        plain(["OptiX", "compile s"], 3, |it| it.optix.as_ref()?.timings.compile_seconds),
        plain(["OptiX", "build s"], 3, |it| Some(it.optix.as_ref()?.timings.build_seconds)),
        plain(["Embree", "build s"], 3, |it| Some(it.embree.as_ref()?.timings.build_seconds)),
    ]
};

/// The sides that were compared with the single rays.
fn agreements(outcome: &Outcome) -> impl Iterator<Item = (&'static str, Agreement)> {
    let sides = [("OptiX", outcome.agreement), ("packets", outcome.packet_agreement)];
    sides.into_iter().filter_map(|(side, agreement)| Some((side, agreement?)))
}

impl Report {
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.scenes.iter().chain(&self.held_out_scenes)
    }

    pub fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        if let (Some(library), Some(device)) = (&self.library, &self.device) {
            writeln!(out, "OptiX:   {library} on {device}")?;
        }
        if let Some(version) = &self.embree_version {
            let (width, set) = (self.packet_width, self.port_instruction_set);
            writeln!(out, "Embree:  {version}, single rays and packets of {width}, {set:?}")?;
        }
        writeln!(out, "Threads: {}\n", self.threads)?;

        let was_measured = |it: &&Column| self.outcomes().any(|scene| (it.figure)(scene).is_some());
        let columns: Vec<_> = COLUMNS.iter().filter(was_measured).collect();
        let width = self.outcomes().map(|outcome| outcome.scene.len()).fold(14, usize::max);
        let mut row = |name: &str, cell: &dyn Fn(&Column) -> Option<String>| {
            let cells = columns.iter().map(|it| format!(" {:>9}", cell(it).unwrap_or_default()));
            writeln!(out, "{}", format!("{name:width$}{}", cells.collect::<String>()).trim_end())
        };
        let figure = |column: &Column, outcome: &Outcome| {
            Some(format!("{:.*}", column.decimals, (column.figure)(outcome)?))
        };
        row("", &|column| Some(column.heading[0].into()))?;
        row("scene", &|column| Some(column.heading[1].into()))?;
        for outcome in &self.scenes {
            row(&outcome.scene, &|column| figure(column, outcome))?;
        }
        if !self.scenes.is_empty() && columns.iter().any(|column| column.is_ratio) {
            let mean =
                |it: &Column| geometric_mean(&self.scenes, it.figure).filter(|_| it.is_ratio);
            let worst = |it: &Column| worst(&self.scenes, it.figure).filter(|_| it.is_ratio);
            row("geometric mean", &|column| Some(format!("{:.2}", mean(column)?)))?;
            row("worst", &|column| Some(format!("{:.2}", worst(column)?.ratio)))?;
            row("", &|column| Some(worst(column)?.scene))?;
        }
        if !self.held_out_scenes.is_empty() {
            row("\nheld out", &|_| None)?;
        }
        self.held_out_scenes.iter().try_for_each(|it| row(&it.scene, &|column| figure(column, it)))
    }

    pub fn check_agreement(&self) -> Result<()> {
        let mut failures = String::new();
        for outcome in self.outcomes() {
            for (side, agreement) in agreements(outcome).filter(|(_, it)| !it.agrees) {
                failures += &format!(
                    "\n  {}, {side}: {:.2}% of pixels, {:.2}% in mean radiance, {:.2}% in rays",
                    outcome.scene,
                    100.0 * agreement.differing_pixels,
                    100.0 * agreement.mean_radiance_error,
                    100.0 * agreement.ray_count_error,
                );
            }
        }
        ensure!(
            failures.is_empty(),
            "the images differ, so the rates cannot be compared; --images saves them{failures}"
        );
        Ok(())
    }
}
