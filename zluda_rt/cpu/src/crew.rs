//! All gangs, and the threads on which they run.

use corosensei::stack::DefaultStack;
use rayon::ThreadPool;
use rayon::prelude::*;
use zluda_rt_bvh::Isa;
use zluda_rt_core::device::DeviceError;
use zluda_rt_runtime::STACK_SIZE;

use crate::gang::{Gang, Job};
use crate::work::{Tiles, Work};

pub struct Crew {
    isa: Isa,
    gangs: Vec<Gang>,
    /// As large as a worker's, which the application's may not be.
    stack: DefaultStack,
}

impl Crew {
    pub fn new(isa: Isa) -> Result<Self, DeviceError> {
        let (bytes, purpose) = (STACK_SIZE as u64, "a stack");
        let stack = DefaultStack::new(STACK_SIZE);
        let stack = stack.map_err(|_| DeviceError::OutOfMemory { bytes, purpose })?;
        Ok(Crew { isa, gangs: Vec::new(), stack })
    }

    /// Runs every thread of `work`. What is enough for only one gang runs on the calling thread,
    /// since waking a worker takes longer than a few rays do.
    pub fn run(&mut self, pool: &ThreadPool, job: &Job, work: Work) -> Result<(), DeviceError> {
        let tiles = Tiles::new(work, pool.current_num_threads());
        while self.gangs.len() < tiles.workers {
            self.gangs.push(Gang::new(self.isa));
        }
        match &mut self.gangs[..tiles.workers] {
            [] => Ok(()),
            [gang] => corosensei::on_stack(&mut self.stack, || gang.run(job, &tiles)),
            gangs => pool.install(|| {
                gangs.par_iter_mut().with_max_len(1).try_for_each(|gang| gang.run(job, &tiles))
            }),
        }
    }
}
