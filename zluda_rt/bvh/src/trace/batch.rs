//! One call's view of the arena: reads rays from it, and writes hits and candidates to it.

use std::mem::offset_of;

use shaders::abi::{Hit, RayHit, Trace, hit_flag};

use super::View;
use super::queue::{Queue, read};
use super::rays::{Hits, Rays};
use crate::lanes::{Lanes, Mask, Row, WIDTH, lanes_of};

const ROOT: usize = offset_of!(Trace, root);
const CLOSEST: usize = offset_of!(Trace, closest);
const CANDIDATE: usize = offset_of!(Trace, candidate);
const ROW: usize = size_of::<Row>();

// The transposes below rely on this layout.
const _: () = assert!(CLOSEST.is_multiple_of(64) && CANDIDATE.is_multiple_of(64));
const _: () = assert!(offset_of!(Trace, flags) == ROOT + 4 && offset_of!(Trace, mask) == ROOT + 8);
const _: () = assert!(offset_of!(RayHit, ray.t_max) == 2 * ROW && size_of::<RayHit>() == 4 * ROW);
const _: () = assert!(offset_of!(RayHit, hit.barycentrics) == 3 * ROW);

/// The rays that wait for the judge. Each way of tracing has room for a share of them.
pub(super) type Candidates = Queue<2048, 1>;

pub(super) struct Batch<'a> {
    pub scene: View<'a>,
    arena: *mut u8,
    candidates: &'a mut Candidates,
    judge: &'a mut dyn FnMut(&[u32]),
}

impl<'a> Batch<'a> {
    /// # Safety
    ///
    /// Every offset given to the methods must be that of a valid `Trace` that nothing else is using.
    pub unsafe fn new(
        scene: View<'a>,
        arena: *mut u8,
        candidates: &'a mut Candidates,
        judge: &'a mut dyn FnMut(&[u32]),
    ) -> Self {
        Self { scene, arena, candidates, judge }
    }

    /// Has all candidates judged that wait, whoever proposed them.
    pub fn judge(&mut self) {
        if self.candidates.len() != 0 {
            (self.judge)(self.candidates.column(0));
            self.candidates.truncate(0);
        }
    }

    #[inline(always)]
    fn read<T>(&self, trace: u32, field: usize) -> T {
        // SAFETY: See `new`. The fields are plain data within a `Trace`.
        unsafe { self.arena.add(trace as usize + field).cast::<T>().read() }
    }

    #[inline(always)]
    fn write<T>(&self, trace: u32, field: usize, value: T) {
        // SAFETY: As in `read`.
        unsafe { self.arena.add(trace as usize + field).cast::<T>().write(value) }
    }

    #[inline(always)]
    fn closest<V: Lanes>(&self, traces: &[u32]) -> [V; WIDTH] {
        // SAFETY: As in `read`. The line is aligned because the trace is.
        V::from_lines(|lane| unsafe {
            &*self.arena.add(read(&traces[lane]) as usize + CLOSEST).cast()
        })
    }

    /// The rays in world space, and their roots.
    #[inline(always)]
    pub fn load<V: Lanes>(&self, traces: &[u32]) -> (Rays<V>, V) {
        let [root, flags, mask, _] = V::from_rows(|lane| self.read(read(&traces[lane]), ROOT));
        let [ox, oy, oz, dx, dy, dz, ray_type, t_min, t_max, ..] = self.closest(traces);
        let (origin, direction, trace) = ([ox, oy, oz], [dx, dy, dz], V::from_bits(traces));
        (Rays { origin, direction, t_min, t_max, trace, ray_type, flags, mask }, root)
    }

    #[inline(always)]
    pub fn time(&self, trace: u32) -> f32 {
        self.read(trace, offset_of!(Trace, time))
    }

    pub fn closest_hit(&self, trace: u32) -> Hit {
        self.read(trace, offset_of!(Trace, closest.hit))
    }

    /// The ends of rays that have been judged, and those that the judge has stopped.
    #[inline(always)]
    pub fn verdicts<V: Lanes>(&self, traces: &[u32]) -> (V, Mask) {
        // SAFETY: As in `read`.
        let rows = |lane: usize| unsafe {
            &*self.arena.add(read(&traces[lane]) as usize + CLOSEST + 2 * ROW).cast()
        };
        let [t_max, .., flags] = V::from_double_rows(rows);
        (t_max, flags.has_bits(V::splat_bits(hit_flag::STOP)))
    }

    #[inline(always)]
    pub fn commit<V: Lanes>(&self, traces: V, hits: &Hits<V>, lanes: Mask) {
        let (traces, [u, v]) = (traces.to_bits(), hits.barycentrics);
        let end = V::to_rows([hits.t, hits.instance, hits.placement, hits.primitive]);
        let surface = V::to_rows([u, v, V::zeroed(), hits.flags]);
        for lane in lanes_of(lanes) {
            self.write(traces[lane], CLOSEST + 2 * ROW, [end[lane], surface[lane]]);
        }
    }

    /// Writes candidates. The rays are in object space.
    #[inline(always)]
    pub fn propose<V: Lanes>(&mut self, rays: &Rays<V>, hits: &Hits<V>, lanes: Mask) {
        let Rays { origin: [ox, oy, oz], direction: [dx, dy, dz], ray_type, t_min, .. } = *rays;
        let Hits { t, instance, placement, primitive, barycentrics: [u, v], flags } = *hits;
        let columns = [
            ox,
            oy,
            oz,
            dx,
            dy,
            dz,
            ray_type,
            t_min,
            t,
            instance,
            placement,
            primitive,
            u,
            v,
            V::zeroed(),
            flags,
        ];
        let (traces, lines) = (rays.trace.to_bits(), V::to_lines(&columns));
        for lane in lanes_of(lanes) {
            self.write(traces[lane], CANDIDATE, lines[lane]);
        }
        self.candidates.extend([rays.trace], lanes);
    }
}
