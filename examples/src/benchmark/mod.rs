//! Renders scenes through a liboptix and through ports of the same shading to Embree.

mod agreement;
pub(crate) mod embree;
mod lanes;
mod port;
mod processor;
mod scenes;

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{UVec2, Vec4};
use optix_client::{BufferType, Format, Library, Scope};
use serde::Serialize;

pub use agreement::Agreement;
pub use embree::Embree;
pub use port::Tracing;
pub use processor::InstructionSet;
pub use scenes::{Entry, HELD_OUT_SCENES, SCENES};

use crate::common::{Image, Session, Timings};
use crate::renderer::Renderer;
use scenes::{Scene, Shot};

/// The size that the scenes are framed for.
pub const FRAME_SIZE: UVec2 = UVec2::new(768, 576);

pub struct Benchmark {
    pub library: Option<Library>,
    pub embree: Option<Embree>,
    pub threads: NonZeroUsize,
    pub repeats: NonZeroUsize,
    pub size: UVec2,
    /// Whether the liboptix is also timed on one thread.
    pub measures_scaling: bool,
}

/// One scene on one side.
#[derive(Serialize)]
pub struct Measurement {
    /// In one frame.
    pub rays: u64,
    /// In the fastest frame, which is the one that other work disturbed least.
    pub rays_per_second: f64,
    pub frame_seconds: Vec<f64>,
    #[serde(flatten)]
    pub timings: Timings,
    #[serde(skip)]
    pub image: Image,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub scene: String,
    pub optix: Option<Measurement>,
    pub optix_one_thread: Option<Measurement>,
    /// The port that traces single rays.
    pub embree: Option<Measurement>,
    pub embree_packets: Option<Measurement>,
    /// How many times as fast the liboptix is as the single rays.
    pub ratio: Option<f64>,
    pub ratio_to_better_port: Option<f64>,
    pub ratio_to_one_thread: Option<f64>,
    /// Both are with the picture of the single rays.
    pub agreement: Option<Agreement>,
    pub packet_agreement: Option<Agreement>,
}

/// The liboptix on all threads and on one, then the single rays and the packets.
type Sides<'a> = [[Option<Side<'a>>; 2]; 2];

impl Benchmark {
    pub fn measure(&self, entry: &Entry) -> Result<Outcome> {
        let (mut shot, scene) = (entry.create)();
        shot.size = self.size;
        let optix = self.optix_sides(|session| Side::of_scene(session, &shot, &*scene))?;
        let Some(embree) = &self.embree else {
            return self.compare(entry.name.into(), [optix, [None, None]]);
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.get())
            .start_handler(|_| processor::flush_denormals())
            .build()?;
        let (port, build_seconds) = timed(|| scene.port(embree))?;
        let (pool, port, shot) = (&pool, &*port, &shot);
        let ports = [Tracing::SingleRays, Tracing::Packets].map(|tracing| {
            Some(Side::new(Timings { compile_seconds: None, build_seconds }, move |film| {
                film.resize(shot.size.element_product() as usize, Vec4::ZERO);
                let (cells, seconds) =
                    timed(|| Ok(pool.install(|| port.render(tracing, shot, film))))?;
                shot.develop(&cells, film);
                Ok(seconds)
            }))
        });
        self.compare(entry.name.into(), [optix, ports])
    }

    /// Times the renderer on a user's scene, for which there is no port.
    pub fn measure_file(&self, path: &Path) -> Result<Outcome> {
        ensure!(self.library.is_some(), "a scene file has no Embree port");
        let renderer = Renderer::new(Some(path), None, self.size)?;
        let optix = self.optix_sides(|session| {
            renderer.upload(&session, 0..4)?;
            Side::optix(session)
        })?;
        let name = path.file_name().unwrap_or_default().display().to_string();
        self.compare(name, [optix, [None, None]])
    }

    fn optix_sides<'a>(
        &self,
        prepare: impl Fn(Session) -> Result<Side<'a>>,
    ) -> Result<[Option<Side<'a>>; 2]> {
        let Some(library) = self.library else { return Ok([None, None]) };
        let side = |threads| {
            let session = Session::new(library, Some(threads), self.size)?;
            session.disable_cache()?;
            prepare(session)
        };
        let all_threads = side(self.threads)?;
        Ok([Some(all_threads), self.measures_scaling.then(|| side(NonZeroUsize::MIN)).transpose()?])
    }

    /// The sides take turns, so that a change in the machine's load falls on all.
    fn compare(&self, scene: String, mut sides: Sides) -> Result<Outcome> {
        for _ in 0..self.repeats.get() {
            for side in sides.iter_mut().flatten().flatten() {
                side.frame_seconds.push((side.render)(&mut side.film)?);
            }
        }
        let [[optix, _], [single, packets]] = &sides;
        let [agreement, packet_agreement] = [optix, packets]
            .map(|side| Some(Agreement::between(&side.as_ref()?.film, &single.as_ref()?.film)));
        let [[optix, optix_one_thread], [embree, embree_packets]] =
            sides.map(|pair| pair.map(|side| Some(side?.measurement(self.size))));
        let [ratio, ratio_to_packets, ratio_to_one_thread] =
            [&embree, &embree_packets, &optix_one_thread].map(|other| {
                Some(optix.as_ref()?.rays_per_second / other.as_ref()?.rays_per_second)
            });
        Ok(Outcome {
            scene,
            optix,
            optix_one_thread,
            embree,
            embree_packets,
            ratio,
            ratio_to_better_port: ratio.zip(ratio_to_packets).map(|(a, b)| a.min(b)),
            ratio_to_one_thread,
            agreement,
            packet_agreement,
        })
    }
}

/// Renders a frame into a film, and gives the seconds that it took.
type Render<'a> = Box<dyn Fn(&mut Vec<Vec4>) -> Result<f64> + 'a>;

struct Side<'a> {
    render: Render<'a>,
    timings: Timings,
    /// Radiance and number of rays.
    film: Vec<Vec4>,
    frame_seconds: Vec<f64>,
}

impl<'a> Side<'a> {
    fn new(timings: Timings, render: impl Fn(&mut Vec<Vec4>) -> Result<f64> + 'a) -> Self {
        Self { render: Box::new(render), timings, film: Vec::new(), frame_seconds: Vec::new() }
    }

    fn optix(session: Session) -> Result<Self> {
        Ok(Self::new(session.prepare_timed()?, move |film| {
            let ((), seconds) = timed(|| Ok(session.render()?))?;
            *film = session.output().read()?;
            Ok(seconds)
        }))
    }

    fn of_scene(session: Session, shot: &'a Shot, scene: &dyn Scene) -> Result<Self> {
        shot.upload(&session)?;
        scene.upload(&session)?;
        if shot.cell_count() == 0 {
            return Self::optix(session);
        }
        let size = shot.cells.to_array().map(|side| side as usize);
        let cells = session.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &size)?;
        session.set("cells", cells)?;
        let Self { render, timings, .. } = Self::optix(session)?;
        Ok(Self::new(timings, move |film| {
            cells.write(&vec![Vec4::ZERO; shot.cell_count()])?;
            let seconds = render(film)?;
            shot.develop(&cells.read()?, film);
            Ok(seconds)
        }))
    }

    fn measurement(self, size: UVec2) -> Measurement {
        let rays = agreement::total(&self.film).w;
        let fastest = self.frame_seconds.iter().copied().fold(f64::INFINITY, f64::min);
        Measurement {
            rays: rays as u64,
            rays_per_second: rays / fastest,
            frame_seconds: self.frame_seconds,
            timings: self.timings,
            image: Image::from_film(size, &self.film),
        }
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
