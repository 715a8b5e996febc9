//! `zluda-rt render`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{UVec2, Vec3};
use zluda_rt_examples::Image;
use zluda_rt_examples::renderer::{Environment, Renderer};

use crate::options::{LibraryOptions, parse_size};
use crate::output::progress;

const EXAMPLES: &str = "\
Examples:
  zluda-rt render -o demo.png
  zluda-rt render room.gltf --environment sky.hdr --size 1920x1080 --samples 256 -o room.exr
  zluda-rt render box.obj --background 0,0,0 --eye 0,1,3.5 --target 0,1,0 -o box.png";

/// Path-trace a scene through the OptiX interface
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    /// A .gltf, .glb or .obj file [default: a built-in scene]
    scene: Option<PathBuf>,

    /// The .png or .exr file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The image's size in pixels
    #[arg(long, value_name = "WxH", default_value = "800x450", value_parser = parse_size)]
    size: UVec2,

    /// The number of paths for each pixel
    #[arg(long, value_name = "N", default_value = "64")]
    samples: NonZeroU32,

    /// Light the scene with this latitude-longitude image [default: a built-in sky]
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,

    /// Light the scene with one colour from all around; 0,0,0 leaves only its own lights
    #[arg(long, value_name = "R,G,B", value_parser = parse_colour, conflicts_with = "environment")]
    background: Option<Vec3>,

    /// Where the camera is [default: the scene's camera, else where all of it shows]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    eye: Option<Vec3>,

    /// What the camera looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    #[arg(requires = "eye")]
    target: Option<Vec3>,

    /// The moment of a glTF scene's animation to show [default: the scene at rest]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "scene")]
    time: Option<f32>,

    /// How long the shutter stays open from that moment, which blurs what moves
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "time")]
    shutter: Option<f32>,

    /// Remove the noise; our library needs Open Image Denoise for this
    #[arg(long)]
    denoise: bool,

    /// Do not dim bright samples of indirect light: unbiased, but noisier
    #[arg(long)]
    no_clamp: bool,

    #[command(flatten)]
    library: LibraryOptions,
}

impl Render {
    pub fn execute(self) -> Result<()> {
        // SAFETY: no thread has been started.
        let library = unsafe { self.library.load() }?;
        Image::check_destination(&self.output)?;
        let start = Instant::now();
        let renderer = self.renderer()?;
        for warning in renderer.get_warnings() {
            eprintln!("zluda-rt: warning: {warning}");
        }
        let template = "{msg:9} {bar:32} {pos}/{len} samples, {eta} left";
        let bar = progress(self.samples.get().into(), template)?.with_message("preparing");
        let image = renderer.render(library, self.library.threads, self.samples.get(), |done| {
            if done == 0 {
                bar.reset_eta();
                bar.set_message("rendering");
            }
            bar.set_position(done.into());
        })?;
        bar.finish_and_clear();
        image.save(&self.output)?;
        eprintln!("Wrote {} in {:.1} s", self.output.display(), start.elapsed().as_secs_f64());
        Ok(())
    }

    fn renderer(&self) -> Result<Renderer> {
        let shutter = self.time.map(|time| time..time + self.shutter.unwrap_or(0.0));
        let mut renderer = Renderer::new(self.scene.as_deref(), shutter, self.size)?;
        renderer.denoise = self.denoise;
        if let Some(path) = &self.environment {
            renderer.environment = Environment::load(path)?;
        }
        if let Some(colour) = self.background {
            renderer.environment = Environment::uniform(colour);
        }
        if let Some(eye) = self.eye {
            renderer.move_camera(eye, self.target);
        }
        if self.no_clamp {
            renderer.indirect_limit = f32::MAX;
        }
        Ok(renderer)
    }
}

fn parse_vector(text: &str) -> Result<Vec3> {
    let numbers: Vec<f32> = text.split(',').map(|n| n.trim().parse()).collect::<Result<_, _>>()?;
    let is_vector = numbers.len() == 3 && numbers.iter().all(|number| number.is_finite());
    ensure!(is_vector, "give three numbers with commas between them, such as 0,1.5,4");
    Ok(Vec3::from_slice(&numbers))
}

fn parse_seconds(text: &str) -> Result<f32> {
    let seconds: f32 = text.parse()?;
    ensure!(seconds.is_finite() && seconds >= 0.0, "give a number of seconds, from 0 up");
    Ok(seconds)
}

fn parse_colour(text: &str) -> Result<Vec3> {
    let colour = parse_vector(text)?;
    ensure!(colour.min_element() >= 0.0, "a colour cannot be negative");
    Ok(colour)
}
