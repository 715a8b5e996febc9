//! Times all but rendering: builds, edits, launches, start-up and CUDA kernels.
//!
//! A [`Row`] compares a figure of one [`Trial`] with one of another. Each trial is meant for a
//! process of its own, so that it inherits neither compiled code nor freed memory.

mod builds;
mod data;
mod field;
mod kernels;
mod meter;
mod rows;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::UVec2;
use optix_client::{Buffer, BufferType, Format, Library, Scope};

pub use meter::{Figure, Sample};
pub use rows::{Row, rows};

use crate::benchmark::Embree;
use crate::common::Session;
use builds::Order;
use data::Texels;
use field::Edit;
use kernels::Work;

const PTX: &str = ptx!("edits/probes");

/// The numbers count triangles, instances, programs, bytes, elements, or the pixels of a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trial {
    Build(Order, u32),
    EmbreeBuild(Order, u32),
    Edit(Edit, u32),
    EmbreeMove(u32),
    EmptyTask,
    Create(u32),
    AddProgram(u32),
    Start { is_warm: bool },
    FirstPicture { side: u32, is_warm: bool },
    Map(u32),
    Texture(Texels, u32),
    Copy(u32),
    Launch(u32),
    Denoise(u32),
    Kernel(Work, u32),
    AddInLoop(u32),
    SumInLoop(u32),
}

impl Trial {
    /// Whether its kernel cache must have seen the same trial. For all others it is empty.
    pub fn is_warm(self) -> bool {
        matches!(self, Self::Start { is_warm: true } | Self::FirstPicture { is_warm: true, .. })
    }

    pub fn needs_embree(self) -> bool {
        matches!(self, Self::EmbreeBuild(..) | Self::EmbreeMove(_))
    }
}

pub struct Bench {
    pub library: Library,
    /// The stand-in for libcuda that lies beside the library.
    pub cuda_path: PathBuf,
    pub embree_path: Option<PathBuf>,
    pub threads: NonZeroUsize,
}

impl Bench {
    pub fn run(&self, trial: Trial) -> Result<Sample> {
        let embree = || Embree::open(self.embree_path.as_deref(), self.threads.get());
        match trial {
            Trial::Build(order, triangles) => builds::build(self, order, triangles),
            Trial::EmbreeBuild(order, triangles) => {
                builds::build_on_embree(&embree()?, order, triangles)
            }
            Trial::Edit(edit, instances) => field::edit(self, edit, instances),
            Trial::EmbreeMove(instances) => field::move_on_embree(&embree()?, instances),
            Trial::EmptyTask => {
                let pool = self.pool()?;
                meter::typical(|_| pool.install(|| Ok(())), |_| Ok(()))
            }
            Trial::Create(instances) => field::create(self, instances),
            Trial::AddProgram(programs) => field::add_program(self, programs),
            Trial::Start { .. } => data::first_picture(self, UVec2::ONE),
            Trial::FirstPicture { side, .. } => {
                data::first_picture(self, UVec2::new(side, (side * 9).div_ceil(16)))
            }
            Trial::Map(bytes) => data::map(self, bytes),
            Trial::Texture(texels, side) => data::texture(self, texels, side),
            Trial::Copy(bytes) => data::copy(bytes),
            Trial::Launch(side) => data::launch(self, side),
            Trial::Denoise(side) => data::denoise(self, side),
            Trial::Kernel(work, count) => kernels::launch(self, work, count),
            Trial::AddInLoop(count) => kernels::add_in_a_loop(self, count),
            Trial::SumInLoop(count) => kernels::sum_in_a_loop(self, count),
        }
    }

    fn pool(&self) -> Result<rayon::ThreadPool> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.threads.get()).build()?)
    }

    /// A context whose entry point is this program of `probes.cu`.
    fn probe(&self, start: &'static str) -> Result<Probe> {
        let session = Session::new(self.library, Some(self.threads), UVec2::ONE)?;
        let result = session.buffer(BufferType::OUTPUT, Format::UNSIGNED_INT, &[1])?;
        session.set("result", result)?;
        session.set("filter", session.shared_program(PTX, "keep")?)?;
        session.set_ray_generation_program(0, session.shared_program(PTX, start)?)?;
        Ok(Probe { session, result })
    }
}

struct Probe {
    session: Session,
    result: Buffer,
}

impl Probe {
    /// A time counts only if the launch did its work.
    fn expect(&self, expected: u32) -> Result<()> {
        let found = self.result.read::<u32>()?[0];
        ensure!(found == expected, "the launch gave {found}, and should have given {expected}");
        Ok(())
    }
}
