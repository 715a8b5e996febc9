//! A context's worker threads.

use std::thread::{Builder, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};
use zluda_rt_core::device::DeviceError;

use crate::processor::default_thread_count;

/// LLVM and large stages need more than the application's threads may have.
pub const STACK_SIZE: usize = 16 << 20;

/// Started on first use, so that a context that never launches has no threads.
#[derive(Default)]
pub struct Pool(Option<Workers>);

struct Workers {
    pool: ThreadPool,
    threads: Vec<JoinHandle<()>>,
    requested: Option<usize>,
    process: u32,
}

impl Pool {
    pub fn with(&mut self, requested: Option<usize>) -> Result<&ThreadPool, DeviceError> {
        let process = std::process::id();
        let workers = match self.0.take() {
            Some(workers) if (workers.requested, workers.process) == (requested, process) => {
                workers
            }
            stale => {
                drop(Pool(stale));
                let mut threads = Vec::new();
                let pool = ThreadPoolBuilder::new()
                    .num_threads(requested.map_or_else(default_thread_count, Ok)?)
                    .spawn_handler(|worker| {
                        let builder = Builder::new().name("zluda_rt".into()).stack_size(STACK_SIZE);
                        threads.push(builder.spawn(|| worker.run())?);
                        Ok(())
                    })
                    .build()
                    .map_err(|error| {
                        DeviceError::Failed(format!("cannot start threads: {error}"))
                    })?;
                Workers { pool, threads, requested, process }
            }
        };
        Ok(&self.0.insert(workers).pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let Some(workers) = self.0.take() else { return };
        if workers.process != std::process::id() {
            // After a fork the threads are the parent's, and would never answer.
            return std::mem::forget(workers);
        }
        drop(workers.pool);
        // The application may unload us next, so no thread of ours may still be running.
        for thread in workers.threads {
            drop(thread.join());
        }
    }
}
