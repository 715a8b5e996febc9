//! How the scheduler has rays traversed, and their candidates judged.

use shaders::abi::{Thread, Trace, exception, hit_flag, limit, stage};
use zluda_rt_bvh::{Isa, Rays, Tracer};
use zluda_rt_runtime::profile::Account;

use crate::gang::{Gang, Scheduler};
use crate::machine::flush_denormals;
use crate::queues::Queue;

/// One level of traversal.
pub struct Level {
    tracer: Tracer,
    rays: Queue,
}

impl Level {
    fn new(isa: Isa) -> Self {
        Level { tracer: Tracer::new(isa), rays: Queue::default() }
    }
}

impl Scheduler<'_> {
    /// Traverses the rays that wait, and queues them for their programs. Tells if there were any.
    pub fn traverse(&mut self) -> bool {
        if self.gang.queues.of(stage::TRAVERSE).is_empty() {
            return false;
        }
        let mut level = self.gang.levels.pop().unwrap_or_else(|| Level::new(self.gang.isa));
        self.gang.queues.take(stage::TRAVERSE, &mut level.rays);
        let _charge = Account::TRAVERSAL.charge();
        if self.depth == limit::NESTED_TRAVERSALS as usize {
            self.has_raised = true;
            for &ray in &*level.rays {
                self.arena.with(self.arena.thread_of(ray), |thread: &mut Thread| {
                    thread.exception = exception::STACK_OVERFLOW;
                });
            }
        } else if self.depth == 0 && self.job.has_beams {
            // No squad starts or ends while candidates are judged.
            let (mut squads, arena) = (std::mem::take(&mut self.gang.squads), self.arena);
            self.trace(
                &mut level.tracer,
                Rays::InSets(&mut squads.sort(&level.rays, |ray| arena.number_of(ray))),
            );
            self.gang.squads = squads;
        } else {
            self.trace(&mut level.tracer, Rays::Apart(&level.rays));
        }
        self.finish(&mut level.rays);
        self.gang.levels.push(level);
        true
    }

    fn trace(&mut self, tracer: &mut Tracer, rays: Rays) {
        let (arena, view) = (self.arena, &self.job.view);
        self.depth += 1;
        flush_denormals(true);
        // SAFETY: each ray is a `Trace` that `_rt_trace` has filled in and checked, and its
        // thread stays suspended until it has finished. A panic drops the tracer.
        unsafe { tracer.trace(view, arena.start, rays, &mut |batch| self.judge(batch)) };
        self.depth -= 1;
    }

    fn finish(&mut self, rays: &mut Queue) {
        let (queues, finish) = (&mut self.gang.queues, self.job.launch.finish_stage);
        if self.has_raised {
            for &ray in &**rays {
                queues.push(if self.arena.has_raised(ray) { stage::RAISE } else { finish }, ray);
            }
        } else {
            queues.hand_over(finish, rays);
        }
    }

    /// Runs the programs for candidate hits to their end.
    fn judge(&mut self, candidates: &[u32]) {
        let Gang { queues, next_stages, next_frames, .. } = self.gang;
        // An outer level's exceptions are not ours to end.
        let outer = std::mem::take(queues.of(stage::RAISE));
        let (arena, instances) = (self.arena, self.job.view.instances);
        for (&ray, stage) in candidates.iter().zip(&mut **next_stages) {
            arena.with(ray, |trace: &mut Trace| {
                let program = instances[trace.candidate.hit.instance as usize].candidate;
                (*stage, trace.frame.record) = (program.stage, program.record);
            });
        }
        next_frames[..candidates.len()].copy_from_slice(candidates);
        queues.distribute(next_stages, &**next_frames, candidates.len());
        loop {
            self.run_stages();
            let yielded = std::mem::take(self.gang.queues.of(stage::YIELD));
            let has_traversed = self.traverse();
            if !self.resume_yielded(&yielded) && !has_traversed {
                break;
            }
        }
        flush_denormals(true);
        if !std::mem::replace(self.gang.queues.of(stage::RAISE), outer).is_empty() {
            self.has_raised = true;
            for &ray in candidates.iter().filter(|&&ray| arena.has_raised(ray)) {
                arena.with(ray, |trace: &mut Trace| trace.closest.hit.flags |= hit_flag::STOP);
            }
        }
    }
}
