//! Takes batches of rays through a scene.

mod batch;
mod beams;
mod boxes;
mod cursor;
mod leaf;
mod placement;
mod queue;
mod rays;
mod scan;

mod stream;
mod triangle;

use shaders::abi::{Instance, Placement};

use self::batch::{Batch, Candidates};
use self::beams::Beams;
use self::rays::{groups, parts};
use self::scan::Scan;
use self::stream::Stream;
use crate::lanes::{Avx2, Avx512, Baseline, Isa, WIDTH, Wide, first_lanes, outlined};
use crate::structure::Bvh;
use crate::world::World;

/// The tables that rays are traced through.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub roots: &'a [World],
    pub placements: &'a [Placement],
    pub instances: &'a [Instance],
    pub structures: &'a [Option<Bvh>],
    /// Whether to spare the instructions that fetch nodes ahead of their use.
    pub fits_in_cache: bool,
}

impl View<'_> {
    /// Whether it matters how rays are put in sets.
    pub fn has_beams(&self) -> bool {
        self.roots.iter().any(|world| world.list.is_none())
    }
}

/// Each ray is the byte offset in an arena of a [`Trace`](shaders::abi::Trace).
pub enum Rays<'a, 'b> {
    /// The order in which each meets its candidates depends on no other ray.
    Apart(&'a [u32]),
    /// Neighbours in a set may form a beam, and then that order depends on the set.
    InSets(&'a mut dyn Iterator<Item = &'b [u32]>),
}

/// The working memory of one thread's traversals.
pub struct Tracer {
    paths: Box<dyn AnyPaths + Send>,
    candidates: Box<Candidates>,
}

/// The three ways to trace a ray.
struct Paths<V: Wide> {
    scan: Scan,
    beams: Beams<V>,
    stream: Stream<V::Register>,
}

/// [`Paths`], whatever their instruction set.
trait AnyPaths {
    fn trace(&mut self, batch: &mut Batch, rays: Rays);
}

impl Tracer {
    /// # Panics
    ///
    /// If this processor does not support `isa`.
    pub fn new(isa: Isa) -> Self {
        assert!(isa.is_supported(), "this processor does not support {isa:?}");
        let paths: Box<dyn AnyPaths + Send> = match isa {
            Isa::Avx512 => Box::new(Paths::<Avx512>::new()),
            Isa::Avx2 => Box::new(Paths::<Avx2>::new()),
            Isa::Baseline => Box::new(Paths::<Baseline>::new()),
        };
        Self { paths, candidates: Box::default() }
    }

    /// Finds the closest hit of each ray.
    ///
    /// Of each ray, `root`, `flags`, `mask`, `time` and `closest` are read. `closest.hit` must be a
    /// miss without flags.
    ///
    /// A triangle hit that no program can refuse is written to `closest`, and may end the ray.
    /// Any other, and each custom primitive whose box the ray meets, is written to `candidate`, and
    /// the ray is passed to `judge` among others. That may shorten `closest`, and may end the ray
    /// by setting `hit_flag::STOP` there. A ray is offered each primitive of each placement at most
    /// once.
    ///
    /// # Safety
    ///
    /// The rays must be distinct and aligned to 64 bytes. Only `judge` may use them meanwhile. A
    /// tracer whose `judge` has panicked must not be used again.
    pub unsafe fn trace(
        &mut self,
        scene: &View,
        arena: *mut u8,
        rays: Rays,
        judge: &mut dyn FnMut(&[u32]),
    ) {
        // SAFETY: The caller vouches for the rays, and the batch is asked about no others.
        let batch = &mut unsafe { Batch::new(*scene, arena, &mut self.candidates, judge) };
        self.paths.trace(batch, rays);
    }
}

impl<V: Wide> AnyPaths for Paths<V> {
    fn trace(&mut self, batch: &mut Batch, rays: Rays) {
        match rays {
            Rays::Apart(rays) => self.start_all(batch, rays, false),
            Rays::InSets(sets) => sets.for_each(|rays| self.start_all(batch, rays, true)),
        }
        self.scan.finish::<V::Register>(batch);
        self.beams.finish(batch, &mut self.stream);
        self.stream.finish(batch);
    }
}

impl<V: Wide> Paths<V> {
    fn new() -> Self {
        Self { scan: Scan::default(), beams: Beams::default(), stream: Stream::default() }
    }

    #[inline(never)]
    fn start_all(&mut self, batch: &mut Batch, rays: &[u32], may_join: bool) {
        outlined!(
            V,
            for group in rays.chunks(WIDTH) {
                self.start(batch, group, may_join);
            }
        );
    }

    #[inline(always)]
    fn start(&mut self, batch: &mut Batch, group: &[u32], may_join: bool) {
        let (rays, roots) = batch.load::<V>(&queue::padded(group));
        let mut rest = first_lanes(group.len());
        let with_first = rest & roots.eq_int(roots.broadcast(0));
        if with_first != rest && with_first.count_ones() < WIDTH as u32 / 2 {
            rest = self.stream.admit_each(batch, roots, &rays, rest);
        }
        while let Some((root, lanes)) = groups(roots, &mut rest) {
            let world = &batch.scene.roots[root as usize];
            if world.list.is_some() {
                for (part, lanes) in parts::<V>(lanes) {
                    self.scan.admit(batch, world, &rays.part(part), lanes);
                }
            } else if !world.tree.nodes.is_empty() {
                self.stream.prepare(batch, world);
                let coherent = if world.is_moving || !may_join {
                    0
                } else {
                    beams::coherent(world, &rays, lanes)
                };
                if coherent != 0 {
                    self.beams.admit(batch, &mut self.stream, world, &rays, coherent);
                }
                if coherent != lanes {
                    self.stream.admit(batch, world, &rays, lanes & !coherent);
                }
            }
        }
    }
}
