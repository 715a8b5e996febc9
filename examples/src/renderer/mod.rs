//! A path tracer for glTF and OBJ scenes, built as production renderers on OptiX are: one hit
//! program, with materials made of callable programs and meshes reached through buffer ids.

mod denoiser;
mod environment;
mod files;
mod lights;
mod scene;
mod still_life;
mod upload;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use glam::{UVec2, Vec3};
use optix_client::{Library, Scope, UserData};

pub use environment::Environment;

use crate::common::{Image, Session};
use denoiser::Denoiser;
use scene::{Scene, View};

/// A scene and how to look at it.
pub struct Renderer {
    scene: Scene,
    size: UVec2,
    view: View,
    pub environment: Environment,
    /// The most that one sample of indirect light may add. It trades a little bias for less noise.
    pub indirect_limit: f32,
    pub denoise: bool,
}

impl Renderer {
    const USUAL_INDIRECT_LIMIT: f32 = 3.0;

    /// Takes the scene at `path`, else the built-in one, and puts it under the built-in sky.
    /// `shutter` is in seconds of its animation; with none, it is at rest.
    pub fn new(path: Option<&Path>, shutter: Option<Range<f32>>, size: UVec2) -> Result<Self> {
        let scene =
            path.map_or_else(|| Ok(still_life::create()), |path| files::read_scene(path, shutter))?;
        let (view, environment) = (scene.view(aspect(size)), Environment::sky());
        Ok(Self {
            scene,
            size,
            view,
            environment,
            indirect_limit: Self::USUAL_INDIRECT_LIMIT,
            denoise: false,
        })
    }

    pub fn get_warnings(&self) -> impl Iterator<Item = &String> {
        self.scene.warnings.iter()
    }

    /// With no target, the camera looks at the middle of the scene.
    pub fn move_camera(&mut self, eye: Vec3, target: Option<Vec3>) {
        let target = target.unwrap_or_else(|| {
            let (lower, upper) = self.scene.bounds().into_inner();
            lower.midpoint(upper)
        });
        self.view = View::towards(eye, target, self.view.field_of_view);
    }

    /// `progress` hears the number of samples done, first when the scene is compiled and built.
    pub fn render(
        &self,
        library: Library,
        threads: Option<NonZeroUsize>,
        samples: u32,
        mut progress: impl FnMut(u32),
    ) -> Result<Image> {
        const SAMPLES_PER_LAUNCH: u32 = 2;
        let session = Session::new(library, threads, self.size)?;
        self.upload(&session, 0..0)?;
        let denoiser =
            self.denoise.then(|| Denoiser::new(&session, self.size, samples)).transpose()?;
        session.prepare()?;
        for first in (0..samples).step_by(SAMPLES_PER_LAUNCH as usize) {
            progress(first);
            session
                .set("samples", [first, samples.min(first.saturating_add(SAMPLES_PER_LAUNCH))])?;
            session.render()?;
        }
        progress(samples);
        let film = denoiser.map_or(Ok(session.output()), |denoiser| denoiser.run())?;
        Ok(Image::from_film(self.size, &film.read()?))
    }

    /// Each launch then adds `samples` to the mean of those before them.
    pub(crate) fn upload(&self, session: &Session, samples: Range<u32>) -> Result<()> {
        session.set("camera", UserData(self.view.camera(aspect(self.size))?))?;
        session.set("samples", [samples.start, samples.end])?;
        session.set("indirect_limit", self.indirect_limit)?;
        Denoiser::switch_off(session)?;
        upload::upload(session, &self.scene, &self.environment)
    }
}

fn aspect(size: UVec2) -> f32 {
    size.x as f32 / size.y as f32
}
