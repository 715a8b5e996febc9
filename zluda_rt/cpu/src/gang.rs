//! One core's threads, and the scheduler that takes them from stage to stage.

use std::ops::Range;

use ptx_llvm::{Inputs, SCRATCH_SIZE};
use shaders::abi::{Call, Frame, Launch, Thread, Trace, exception, stage};
use zluda_rt_bvh::{Isa, View};
use zluda_rt_check::Batch;
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::profile::Account;
use zluda_rt_runtime::{StackLayout, Stage};

use crate::arena::Pages;
use crate::kernels::StageCode;
use crate::machine::flush_denormals;
use crate::queues::{Column, Queue, Queues};
use crate::squads::Squads;
use crate::traversal::Level;
use crate::work::Tiles;

/// More threads fill more lanes after they have diverged; fewer keep their frames in the cache.
pub const THREADS: u32 = 1024;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub launch: Launch,
    pub stacks: StackLayout,
    pub stages: &'a [Option<Stage<StageCode>>],
    pub view: View<'a>,
    pub has_beams: bool,
}

/// Aligned so that the gangs of two cores share no cache line, nor a pair that is fetched together.
#[repr(align(128))]
pub struct Gang {
    pub isa: Isa,
    arena: Option<(StackLayout, Pages)>,
    scratch: Vec<u8>,
    pub queues: Queues,
    /// The numbers of the threads that are not running.
    idle: Vec<u32>,
    /// One for each level of nested traversal that is not in progress.
    pub levels: Vec<Level>,
    pub squads: Squads,
    batch: Queue,
    pub next_stages: Box<Column>,
    pub next_frames: Box<Column>,
}

impl Gang {
    pub fn new(isa: Isa) -> Self {
        Gang {
            isa,
            arena: None,
            scratch: vec![0; SCRATCH_SIZE],
            queues: Queues::new(isa),
            idle: Vec::new(),
            levels: Vec::new(),
            squads: Squads::default(),
            batch: Queue::default(),
            next_stages: bytemuck::zeroed_box(),
            next_frames: bytemuck::zeroed_box(),
        }
    }

    /// Runs threads until `tiles` has no more.
    pub fn run(&mut self, job: &Job, tiles: &Tiles) -> Result<(), DeviceError> {
        let _charge = Account::SCHEDULING.charge();
        let pages = match self.arena.take() {
            Some((layout, pages)) if layout == job.stacks => pages,
            _ => Pages::for_stacks(job.stacks)?,
        };
        let arena = Arena::new(self.arena.insert((job.stacks, pages)).1.address(), job.stacks);
        // A launch that has failed may have left threads behind.
        if self.idle.len() != THREADS as usize {
            (self.levels, self.squads, self.idle) =
                (Vec::new(), Squads::default(), (0..THREADS).rev().collect());
        }
        self.queues.reset(job.stages.len());
        let mut scheduler = Scheduler {
            gang: self,
            job,
            arena,
            depth: 0,
            has_raised: false,
            has_overflowed: false,
            claimed: 0..0,
        };
        scheduler.run(tiles);
        // Full stacks hold far more memory than the next launch is likely to need.
        if scheduler.has_overflowed {
            self.arena = None;
        }
        flush_denormals(false);
        Ok(())
    }
}

/// The arena of a running gang. Stages and traversal write to it too, so no reference is kept.
#[derive(Clone, Copy)]
pub struct Arena {
    pub start: *mut u8,
    /// From one thread to the next, and 2^52 divided by that, rounded up.
    stride: u32,
    per_stride: u64,
}

impl Arena {
    fn new(start: *mut u8, StackLayout { stride, .. }: StackLayout) -> Self {
        Arena { start, stride, per_stride: (1u64 << 52).div_ceil(stride.into()) }
    }

    pub fn with<T: bytemuck::Pod, R>(self, offset: u32, action: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: offsets come from the scheduler and from `push_frame`, which keeps each frame
        // inside the arena and aligned. Nothing else runs on this gang meanwhile.
        action(unsafe { &mut *self.start.add(offset as usize).cast() })
    }

    pub fn thread_of(self, frame: u32) -> u32 {
        self.with(frame, |frame: &mut Frame| frame.thread)
    }

    /// The number of a frame's thread.
    pub fn number_of(self, frame: u32) -> u32 {
        let near = if frame < THREADS * self.stride { frame } else { self.thread_of(frame) };
        ((u64::from(near) * self.per_stride) >> 52) as u32
    }

    pub fn has_raised(self, frame: u32) -> bool {
        self.with(self.thread_of(frame), |thread: &mut Thread| thread.exception != 0)
    }

    /// Sets up a thread's first frame, and gives its offset.
    fn first_frame(self, thread: u32, program: Call) -> u32 {
        let frame = thread + size_of::<Thread>() as u32;
        self.with(frame, |first: &mut Trace| {
            let (parent, return_stage, record) = (frame, stage::NONE, program.record);
            first.frame = Frame { parent, return_stage, thread, trace: frame, record, depth: 0 };
        });
        frame
    }
}

pub struct Scheduler<'a> {
    pub gang: &'a mut Gang,
    pub job: &'a Job<'a>,
    pub arena: Arena,
    /// How many traversals are in progress.
    pub depth: usize,
    /// Whether any thread of this launch has raised an exception during a traversal.
    pub has_raised: bool,
    has_overflowed: bool,
    /// Squads that are this gang's, and have not started.
    claimed: Range<u64>,
}

impl Scheduler<'_> {
    fn run(&mut self, tiles: &Tiles) {
        loop {
            self.run_stages();
            if self.start_exception_programs() {
                continue;
            }
            let Gang { queues, idle, squads, .. } = self.gang;
            let (ended, was_idle, arena) = (queues.of(stage::NONE), idle.len(), self.arena);
            idle.extend(ended.iter().map(|&frame| arena.number_of(frame)));
            squads.leave(&idle[was_idle..]);
            ended.clear();
            let yielded = std::mem::take(queues.of(stage::YIELD));
            // New threads come in numbers, so that their first stage has full vectors.
            let has_room =
                idle.len() >= THREADS as usize / 4 || queues.of(stage::TRAVERSE).is_empty();
            let has_started = has_room && self.start_threads(tiles);
            // A thread that has yielded may be waiting for one that is about to be traversed.
            let has_traversed = (!has_started || !yielded.is_empty()) && self.traverse();
            if !self.resume_yielded(&yielded) && !has_started && !has_traversed {
                return;
            }
        }
    }

    /// Queues the callers of the `stage::YIELD` frames. Returns false if there are none.
    pub fn resume_yielded(&mut self, frames: &[u32]) -> bool {
        for &frame in frames {
            let Frame { return_stage, parent, .. } = self.arena.with(frame, |frame| *frame);
            self.gang.queues.push(return_stage, parent);
        }
        !frames.is_empty()
    }

    fn start_threads(&mut self, tiles: &Tiles) -> bool {
        let Gang { queues, idle, squads, next_stages, next_frames, .. } = self.gang;
        if self.claimed.is_empty() {
            self.claimed = tiles.claim();
        }
        let (arena, mut count) = (self.arena, 0);
        for squad in self.claimed.by_ref().take(idle.len() / tiles.squad_size()) {
            let (stages, frames) = (&mut next_stages[count..], &mut next_frames[count..]);
            let mut places = idle.iter().rev().zip(stages.iter_mut().zip(frames));
            let started = tiles.for_threads(squad, move |launch_index, program| {
                let Some((number, (stage, frame))) = places.next() else { return };
                let thread = number * arena.stride;
                arena.with(thread, |state: &mut Thread| {
                    (state.launch_index, state.exception, state.is_handling) = (launch_index, 0, 0);
                });
                (*stage, *frame) = (program.stage, arena.first_frame(thread, program));
            });
            let left = idle.len() - started;
            squads.form(&idle[left..]);
            idle.truncate(left);
            count += started;
        }
        queues.distribute(next_stages, &**next_frames, count);
        count > 0
    }

    fn start_exception_programs(&mut self) -> bool {
        let Gang { queues, batch, .. } = self.gang;
        queues.take(stage::RAISE, batch);
        let program = self.job.launch.exception;
        for &frame in &**batch {
            let thread = self.arena.thread_of(frame);
            let was_handling = self.arena.with(thread, |state: &mut Thread| {
                self.has_overflowed |= state.exception == exception::STACK_OVERFLOW;
                std::mem::replace(&mut state.is_handling, 1)
            });
            let next = if was_handling == 0 { program.stage } else { stage::NONE };
            queues.push(next, self.arena.first_frame(thread, program));
        }
        !batch.is_empty()
    }

    /// Runs stages until every thread waits for the device.
    pub fn run_stages(&mut self) {
        let Gang { queues, batch, next_stages, next_frames, scratch, .. } = self.gang;
        while let Some(number) = queues.next_ready() {
            queues.take(number, batch);
            let Some(stage) = &self.job.stages[number as usize] else { continue };
            let _charge = stage.account.charge();
            let (count, frames) = (batch.len(), batch.padded());
            let inputs = Inputs {
                launch: (&raw const self.job.launch).cast(),
                arena: self.arena.start,
                shared: (self.job.launch.records + u64::from(stage.shared)) as *const u8,
                scratch: scratch.as_mut_ptr(),
                first_stage: stage.first_stage,
                resume: stage.resume,
            };
            let code = match &stage.code {
                StageCode::Compiled(code) => code,
                StageCode::Interpreted(code) => {
                    let Inputs { first_stage, resume, .. } = inputs;
                    let (arena, shared) = (inputs.arena as u64, inputs.shared as u64);
                    let (launch, frames) = (&self.job.launch, &frames[..count]);
                    let batch = Batch { launch, arena, shared, first_stage, resume, frames };
                    flush_denormals(false);
                    // SAFETY: the frames were pushed for this stage, in this gang's arena.
                    unsafe { code.run(&batch, &mut **next_stages, &mut **next_frames) };
                    queues.distribute(next_stages, &**next_frames, count);
                    continue;
                }
            };
            flush_denormals(code.flushes_denormals);
            for first in (0..count).step_by(code.lanes) {
                // SAFETY: the three arrays are padded to whole vectors, the frames were pushed for
                // this stage, and the launch's tables are those of a validated scene.
                unsafe {
                    (code.function)(
                        &raw const inputs,
                        frames.as_ptr().add(first),
                        (count - first) as u32,
                        next_stages.as_mut_ptr().add(first),
                        next_frames.as_mut_ptr().add(first),
                    );
                }
            }
            queues.distribute(next_stages, &**next_frames, count);
        }
    }
}
