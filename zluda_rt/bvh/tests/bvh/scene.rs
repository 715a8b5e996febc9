//! Scenes as plain data, and a way to trace them.

use std::collections::HashSet;

use glam::{Affine3A, Mat4, Vec3};
use shaders::abi::{Instance, Placement, Ray, RayHit, Trace, hit_flag, hit_instance};
use zluda_rt_bvh::{Bvh, Isa, Part, Rays, Tracer, View, World};

pub fn isas() -> impl Iterator<Item = Isa> {
    Isa::ALL.into_iter().filter(|isa| isa.is_supported())
}

/// A count that the environment may raise, for a longer search.
pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |count| count.parse().expect("a count"))
}

#[derive(Clone)]
pub enum Shape {
    Triangles(Vec<[Vec3; 3]>),
    Boxes(Vec<[f32; 6]>),
}

pub fn with_parts<R>(shapes: &[Shape], work: impl FnOnce(&[Part]) -> R) -> R {
    let readers = shapes.iter().map(|shape| {
        move |index: u32| match shape {
            Shape::Triangles(triangles) => triangles[index as usize],
            Shape::Boxes(_) => unreachable!("boxes have no corners"),
        }
    });
    let readers: Vec<_> = readers.collect();
    let parts = shapes.iter().zip(&readers).map(|(shape, corners)| match shape {
        Shape::Triangles(triangles) => Part::Triangles { count: triangles.len() as u32, corners },
        Shape::Boxes(boxes) => Part::Boxes(boxes),
    });
    work(&parts.collect::<Vec<_>>())
}

/// The ray type for which every instance has an any-hit program, unless a test says otherwise.
pub const JUDGED: u32 = 1;

pub fn ray(origin: Vec3, direction: Vec3) -> Trace {
    let mut trace = Trace { mask: 255, ..Trace::default() };
    let (origin, direction) = (origin.into(), direction.into());
    trace.closest.ray = Ray { origin, direction, ray_type: 0, t_min: 0.0, t_max: f32::MAX };
    trace.closest.hit.instance = hit_instance::MISS;
    trace
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Ignore,
    Accept(f32),
    Stop(f32),
}

/// A ray's closest hit, and the candidates that it was offered.
pub struct Traced {
    pub closest: RayHit,
    pub offered: Vec<RayHit>,
}

#[derive(Default)]
pub struct Scene {
    pub shapes: Vec<Vec<Shape>>,
    pub structures: Vec<Option<Bvh>>,
    pub placements: Vec<Placement>,
    pub instances: Vec<Instance>,
    pub ranges: Vec<std::ops::Range<u32>>,
    pub roots: Vec<World>,
}

impl Scene {
    /// One structure, placed once as it is.
    pub fn of(shapes: Vec<Shape>) -> Self {
        let mut scene = Self::default();
        let structure = scene.add_structure(shapes);
        scene.place(structure, Affine3A::IDENTITY);
        scene.add_root();
        scene
    }

    pub fn add_structure(&mut self, shapes: Vec<Shape>) -> u32 {
        self.structures.push(Some(with_parts(&shapes, Bvh::build).unwrap()));
        self.shapes.push(shapes);
        self.shapes.len() as u32 - 1
    }

    pub fn place(&mut self, structure: u32, world_from_object: Affine3A) -> &mut Placement {
        let first_instance = self.instances.len() as u32;
        let instance = Instance { any_hit_ray_types: 1 << JUDGED, ..Instance::default() };
        self.instances.extend(self.shapes[structure as usize].iter().map(|_| instance));
        let visible_to = [u32::MAX; 8];
        let mut placement =
            Placement { first_instance, structure, visible_to, ..Default::default() };
        set_matrix(&mut placement, world_from_object);
        self.placements.push_mut(placement)
    }

    /// Makes a root of the placements since the last one.
    pub fn add_root(&mut self) {
        let range = self.ranges.last().map_or(0, |last| last.end)..self.placements.len() as u32;
        self.roots.push(World::build(&self.placements, range.clone(), &self.structures).unwrap());
        self.ranges.push(range);
    }

    pub fn refit(&mut self) {
        for (structure, shapes) in self.structures.iter_mut().flatten().zip(&self.shapes) {
            with_parts(shapes, |parts| structure.refit(parts)).unwrap();
        }
        for (root, range) in self.roots.iter_mut().zip(&self.ranges) {
            root.refit(&self.placements, range.clone(), &self.structures).unwrap();
        }
    }

    /// Traces the rays in batches of `batch`, with one tracer.
    pub fn trace(
        &self,
        isa: Isa,
        rays: &[Trace],
        batch: usize,
        decide: impl Fn(&RayHit) -> Verdict,
    ) -> Vec<Traced> {
        #[repr(C, align(64))]
        struct Frame(Trace);
        let mut frames: Vec<Frame> = rays.iter().copied().map(Frame).collect();
        let arena = frames.as_mut_ptr();
        let mut offered = vec![Vec::new(); rays.len()];
        let mut judge = |traces: &[u32]| {
            assert_eq!(traces.iter().collect::<HashSet<_>>().len(), traces.len());
            for index in traces.iter().map(|&trace| trace as usize / size_of::<Frame>()) {
                // SAFETY: The tracer lends this ray for the call.
                let Trace { closest, candidate, .. } = unsafe { &mut (*arena.add(index)).0 };
                assert_eq!(closest.hit.flags & hit_flag::STOP, 0, "a stopped ray went on");
                if candidate.hit.flags & hit_flag::TRIANGLE == 0 {
                    assert_eq!(candidate.ray.t_max, closest.ray.t_max);
                } else {
                    assert!(candidate.ray.t_max < closest.ray.t_max);
                }
                offered[index].push(*candidate);
                let verdict = decide(candidate);
                if let Verdict::Accept(t) | Verdict::Stop(t) = verdict {
                    (closest.ray.t_max, closest.hit) = (t, candidate.hit);
                    closest.hit.flags |=
                        if verdict == Verdict::Stop(t) { hit_flag::STOP } else { 0 };
                }
            }
        };

        let Self { roots, placements, instances, structures, .. } = self;
        let view = View { roots, placements, instances, structures, fits_in_cache: false };
        let offsets: Vec<u32> = (0..rays.len()).map(|i| (i * size_of::<Frame>()) as u32).collect();
        let mut tracer = Tracer::new(isa);
        for offsets in offsets.chunks(batch) {
            let rays = Rays::InSets(&mut [offsets].into_iter());
            // SAFETY: The offsets name distinct frames, which only the judge uses meanwhile.
            unsafe { tracer.trace(&view, arena.cast(), rays, &mut judge) };
        }
        let results = frames.iter().zip(offered);
        results.map(|(frame, offered)| Traced { closest: frame.0.closest, offered }).collect()
    }

    /// All that each ray is offered when everything is judged and ignored.
    pub fn offers(&self, isa: Isa, rays: &[Trace]) -> Vec<Vec<RayHit>> {
        let mut rays = rays.to_vec();
        rays.iter_mut().for_each(|ray| ray.closest.ray.ray_type = JUDGED);
        let traced = self.trace(isa, &rays, 256, |_| Verdict::Ignore);
        traced.into_iter().map(|traced| traced.offered).collect()
    }
}

pub fn set_matrix(placement: &mut Placement, world_from_object: Affine3A) {
    let rows = |matrix: Affine3A| [0, 1, 2].map(|row| Mat4::from(matrix).row(row).to_array());
    placement.world_from_object = rows(world_from_object);
    placement.object_from_world = rows(world_from_object.inverse());
}
