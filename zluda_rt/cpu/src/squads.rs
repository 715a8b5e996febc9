//! Keeps the rays of a few neighbouring tiles together, so that results repeat exactly.
//!
//! The order in which a ray meets candidates depends on which rays share its beam. So beams are formed
//! within a *squad*: threads that the size of the launch alone has put together. They start
//! together, each round traces one ray of every thread, and no queue changes their order for the
//! sake of others. So nothing that happens to a squad depends on which others share its core.

use crate::gang::THREADS;
use crate::work::LARGEST_SQUAD;

#[derive(Clone)]
struct Squad {
    threads: usize,
    /// Its rays of this round.
    rays: [u32; LARGEST_SQUAD as usize],
    len: usize,
}

/// Threads are named by their number in the gang.
#[derive(Default)]
pub struct Squads {
    all: Vec<Squad>,
    free: Vec<u16>,
    of_thread: Vec<u16>,
    /// Those that have rays.
    tracing: Vec<u16>,
}

impl Squads {
    /// There must be at least one thread.
    pub fn form(&mut self, threads: &[u32]) {
        self.of_thread.resize(THREADS as usize, 0);
        let id = self.free.pop().unwrap_or_else(|| {
            self.all.push(Squad { threads: 0, rays: [0; _], len: 0 });
            self.all.len() as u16 - 1
        });
        self.all[usize::from(id)].threads = threads.len();
        let of_thread = &mut self.of_thread[..];
        threads.iter().for_each(|&thread| of_thread[thread as usize] = id);
    }

    pub fn leave(&mut self, threads: &[u32]) {
        let (of_thread, all) = (&self.of_thread[..], &mut self.all[..]);
        for run in threads.chunk_by(|&a, &b| of_thread[a as usize] == of_thread[b as usize]) {
            let id = of_thread[run[0] as usize];
            let squad = &mut all[usize::from(id)];
            squad.threads -= run.len();
            if squad.threads == 0 {
                self.free.push(id);
            }
        }
    }

    /// Gives the rays of each squad, in their order.
    pub fn sort(
        &mut self,
        rays: &[u32],
        thread_of: impl Fn(u32) -> u32,
    ) -> impl Iterator<Item = &[u32]> {
        self.tracing.drain(..).for_each(|id| self.all[usize::from(id)].len = 0);
        let (of_thread, all) = (&self.of_thread[..], &mut self.all[..]);
        for &ray in rays {
            let id = of_thread[thread_of(ray) as usize];
            let Squad { rays: sorted, len, .. } = &mut all[usize::from(id)];
            let end = *len;
            if end == 0 {
                self.tracing.push(id);
            }
            (sorted[end], *len) = (ray, end + 1);
        }
        let squads = self.tracing.iter().map(|&id| &self.all[usize::from(id)]);
        squads.map(|squad| &squad.rays[..squad.len])
    }
}
