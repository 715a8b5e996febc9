//! Threads that wait for a stage, named by their frames.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Deref;

use ptx_llvm::Target;
use shaders::abi::stage;
use zluda_rt_lanes::{
    Avx2, Avx512, Baseline, Isa, Lanes, Mask, WIDTH, first_lanes, lanes_of, outlined,
};

use crate::gang::THREADS;

const VECTORS: usize = THREADS as usize / WIDTH;
/// A pass for each stage beats a queue's bookkeeping for each thread, while the stages are few.
const MOST_PASSES: usize = 12;

/// A word for each thread of a gang.
pub type Column = [u32; THREADS as usize];

/// Some of a gang's threads. Its memory is allocated on first use, with a vector to spare.
#[derive(Default)]
pub struct Queue {
    frames: Box<[u32]>,
    len: usize,
}

impl Queue {
    /// Whole vectors, in which the first frame stands in for those that are missing.
    pub fn padded(&mut self) -> &[u32] {
        let (len, first) = (self.len, self.frames[0]);
        self.frames[len..len + Target::MOST_LANES].fill(first);
        &self.frames[..len.next_multiple_of(Target::MOST_LANES)]
    }

    #[inline(always)]
    fn reserve(&mut self) {
        if self.frames.is_empty() {
            self.frames = vec![0; THREADS as usize + Target::MOST_LANES].into();
        }
    }

    #[inline]
    pub fn push(&mut self, frame: u32) {
        self.reserve();
        self.frames[self.len] = frame;
        self.len += 1;
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl Deref for Queue {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.frames[..self.len]
    }
}

pub struct Queues {
    by_stage: Vec<Queue>,
    /// The kernels' stages that have threads. They run in sweeps, each in the order of their numbers,
    /// so that when a thread runs depends on its own way alone. The sweep is in the upper half.
    ready: BinaryHeap<Reverse<u64>>,
    /// The same for the stage that is running, or 0.
    running: u64,
    distribute: fn(&mut Queues, &Column, &[u32], usize),
}

impl Queues {
    pub fn new(isa: Isa) -> Self {
        assert!(isa.is_supported());
        let distribute = match isa {
            Isa::Avx512 => distribute::<Avx512>,
            Isa::Avx2 => distribute::<Avx2>,
            Isa::Baseline => distribute::<Baseline>,
        };
        Queues { by_stage: Vec::new(), ready: BinaryHeap::new(), running: 0, distribute }
    }

    /// Also drops the threads of a launch that failed.
    pub fn reset(&mut self, stage_count: usize) {
        self.by_stage.resize_with(stage_count, Queue::default);
        self.running = 0;
        for stage in self.ready.drain().map(|Reverse(turn)| turn as u32).chain(0..stage::FIRST) {
            if let Some(queue) = self.by_stage.get_mut(stage as usize) {
                queue.clear();
            }
        }
    }

    /// A thread that goes on with its traversal needs no queue, since that knows its own rays. Nor
    /// does one that has overwritten its own frame, and asks for a stage that does not exist.
    #[inline(always)]
    fn open(&mut self, stage: u32) -> Option<&mut Queue> {
        let queue = self.by_stage.get_mut(stage as usize);
        let queue = queue.filter(|_| stage != stage::CONTINUE_TRAVERSAL)?;
        if queue.len == 0 {
            queue.reserve();
            if stage >= stage::FIRST {
                let sweep = (self.running >> 32) + u64::from(stage <= self.running as u32);
                self.ready.push(Reverse(sweep << 32 | u64::from(stage)));
            }
        }
        Some(queue)
    }

    #[inline]
    pub fn push(&mut self, stage: u32, frame: u32) {
        if let Some(queue) = self.open(stage) {
            queue.push(frame);
        }
    }

    /// Gives a stage, whose queue is empty, all of `threads`, and leaves that empty.
    pub fn hand_over(&mut self, stage: u32, threads: &mut Queue) {
        if let Some(queue) = self.open(stage) {
            std::mem::swap(queue, threads);
        }
    }

    /// Queues each of the first `count` frames for the stage beside it.
    pub fn distribute(&mut self, stages: &Column, frames: &[u32], count: usize) {
        if count > 0 {
            (self.distribute)(self, stages, frames, count);
        }
    }

    pub fn next_ready(&mut self) -> Option<u32> {
        self.running = self.ready.pop().map_or(0, |Reverse(turn)| turn);
        (self.running != 0).then_some(self.running as u32)
    }

    /// Moves a stage's threads into `batch`, whose memory the queue keeps in exchange.
    pub fn take(&mut self, stage: u32, batch: &mut Queue) {
        batch.clear();
        std::mem::swap(batch, self.of(stage));
    }

    pub fn of(&mut self, stage: u32) -> &mut Queue {
        &mut self.by_stage[stage as usize]
    }
}

fn distribute<V: Lanes>(queues: &mut Queues, stages: &Column, frames: &[u32], count: usize) {
    outlined!(V, {
        let vectors = count.div_ceil(WIDTH);
        let (stages, frames) =
            (&stages.as_chunks::<WIDTH>().0[..vectors], &frames.as_chunks::<WIDTH>().0[..vectors]);
        let mut left: [Mask; VECTORS] = [Mask::MAX; VECTORS];
        left[vectors - 1] = first_lanes(count - (vectors - 1) * WIDTH);
        let mut start = 0;
        for _ in 0..MOST_PASSES {
            let Some(skipped) = left[start..vectors].iter().position(|&lanes| lanes != 0) else {
                return;
            };
            start += skipped;
            let stage = stages[start][left[start].trailing_zeros() as usize];
            let (room, len) = match queues.open(stage) {
                Some(queue) => (&mut queue.frames[..], &mut queue.len),
                None => (&mut [][..], &mut 0),
            };
            let (mut end, keeps) = (*len, !room.is_empty());
            for ((left, stages), frames) in
                left[..vectors].iter_mut().zip(stages).zip(frames).skip(start)
            {
                let lanes = *left & V::from_bits(stages).eq_int(V::splat_bits(stage));
                *left &= !lanes;
                if keeps {
                    V::from_bits(frames).compress(lanes, &mut room[end..]);
                    end += lanes.count_ones() as usize;
                }
            }
            *len = end;
        }
        for at in start..vectors {
            lanes_of(left[at]).for_each(|lane| queues.push(stages[at][lane], frames[at][lane]));
        }
    });
}
