//! `zluda-rt bench`: its options, and the run.

mod chart;
mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use glam::UVec2;
use zluda_rt_examples::benchmark::{
    Benchmark, Embree, Entry, FRAME_SIZE, HELD_OUT_SCENES, InstructionSet, Outcome, SCENES, Tracing,
};

use crate::options::{EmbreeOptions, LibraryOptions, parse_size};
use crate::output::{Format, progress};
use chart::Chart;
use report::{Report, Summary};

/// Time a liboptix against ports of the same scenes to Embree, and check that the images agree
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  zluda-rt bench --scene cornell --json\n  zluda-rt bench room.gltf"
)]
pub struct Bench {
    /// A glTF or OBJ file, on which to time the renderer in place of the built-in scenes
    #[arg(value_name = "SCENE", conflicts_with_all = ["scenes", "no_optix"])]
    file: Option<PathBuf>,

    /// A built-in scene; may be repeated [default: all]
    #[arg(long = "scene", value_name = "NAME", value_parser = scene_names())]
    scenes: Vec<String>,

    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    library: LibraryOptions,

    #[command(flatten)]
    embree: EmbreeOptions,

    /// Time the Embree ports alone
    #[arg(long, conflicts_with = "no_embree")]
    no_optix: bool,

    /// Also time the liboptix on one thread, and give the ratio to that
    #[arg(long, conflicts_with = "no_optix")]
    scaling: bool,

    /// The number of frames on each side, of which the fastest counts
    #[arg(long, value_name = "N", default_value = "5")]
    repeats: NonZeroUsize,

    /// The size of a frame [default: 768x576]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,

    /// Save each side's image in this folder
    #[arg(long, value_name = "FOLDER")]
    images: Option<PathBuf>,

    /// Save a bar chart of the ratios, as SVG
    #[arg(long, value_name = "FILE", conflicts_with_all = ["file", "no_optix", "no_embree"])]
    chart: Option<PathBuf>,
}

fn scene_names() -> PossibleValuesParser {
    let scenes = SCENES.iter().chain(HELD_OUT_SCENES);
    scenes.map(|scene| PossibleValue::new(scene.name).help(scene.summary)).into()
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        let benchmark = self.open()?;
        let library = benchmark.library;
        let [scenes, held_out_scenes] = self.measure(&benchmark)?;
        let report = Report {
            library: library
                .map(|_| self.library.path())
                .transpose()?
                .map(|p| p.display().to_string()),
            device: library.map(|library| library.device_name(0)).transpose()?,
            embree_version: benchmark.embree.as_ref().map(Embree::version),
            port_instruction_set: InstructionSet::chosen(),
            packet_width: Tracing::packet_width(),
            threads: benchmark.threads,
            summary: Summary::of(&scenes),
            scenes,
            held_out_scenes,
        };
        self.format.print(&report, |out, report| report.write_table(out))?;
        if let Some(folder) = &self.images {
            report.outcomes().try_for_each(|outcome| save_images(outcome, folder))?;
        }
        report.check_agreement()?;
        let Some(path) = &self.chart else { return Ok(()) };
        let library = if self.library.is_ours() { "zluda_rt" } else { "OptiX" };
        std::fs::write(path, Chart { report: &report, library }.to_string())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn open(&self) -> Result<Benchmark> {
        // SAFETY: no thread has been started.
        let library = (!self.no_optix).then(|| unsafe { self.library.load() }).transpose()?;
        let threads = self.library.thread_count()?;
        let has_ports = !self.embree.is_off && self.file.is_none();
        let embree = has_ports.then(|| Embree::open(self.embree.path.as_deref(), threads.get()));
        let (repeats, size) = (self.repeats, self.size.unwrap_or(FRAME_SIZE));
        Ok(Benchmark {
            library,
            embree: embree.transpose()?,
            threads,
            repeats,
            size,
            measures_scaling: self.scaling,
        })
    }

    /// The scenes that count in the means, and those that are held out.
    fn measure(&self, benchmark: &Benchmark) -> Result<[Vec<Outcome>; 2]> {
        if let Some(file) = &self.file {
            return Ok([vec![benchmark.measure_file(file)?], Vec::new()]);
        }
        let is_chosen =
            |scene: &&Entry| self.scenes.is_empty() || self.scenes.iter().any(|s| s == scene.name);
        let count = SCENES.iter().chain(HELD_OUT_SCENES).filter(is_chosen).count();
        let progress = progress(count as u64, "{bar:24} {pos}/{len} {msg}")?;
        let measure = |scene: &Entry| {
            progress.set_message(scene.name);
            let outcome = benchmark.measure(scene).with_context(|| format!("scene {}", scene.name));
            progress.inc(1);
            outcome
        };
        let measure_all = |scenes: &[Entry]| -> Result<_> {
            scenes.iter().filter(is_chosen).map(measure).collect()
        };
        Ok([measure_all(SCENES)?, measure_all(HELD_OUT_SCENES)?])
    }
}

fn save_images(outcome: &Outcome, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (side, measurement) in [
        ("optix", &outcome.optix),
        ("embree", &outcome.embree),
        ("embree-packets", &outcome.embree_packets),
    ] {
        if let Some(measurement) = measurement {
            measurement.image.save(&folder.join(format!("{}-{side}.png", outcome.scene)))?;
        }
    }
    Ok(())
}
