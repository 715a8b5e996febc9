//! The memory that all threads of a launch may use.

use std::ops::Range;

use shaders::abi::{Launch, limit};
use zluda_rt_core::scene::Scene;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// With its id. The data of a module is a buffer too.
    Buffer(usize),
    Cuda,
    /// The variables and the other tables, which are only read.
    Scene,
    /// What stands in for missing elements.
    StandIn,
}

pub struct Area {
    pub range: Range<u64>,
    pub owner: Owner,
}

/// Sorted, and none lies inside another.
#[derive(Default)]
pub struct Areas(Vec<Area>);

pub fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn span(start: u64, size: impl Into<u64>) -> Range<u64> {
    start..start.saturating_add(size.into())
}

impl Areas {
    pub fn new(scene: &Scene, launch: &Launch, allocations: Vec<Range<u64>>) -> Self {
        let buffers = scene.buffers.iter().enumerate().map(|(id, view)| {
            let count: u64 = view.size.map(u64::from).iter().product();
            (span(view.address, count * u64::from(view.element_size)), Owner::Buffer(id))
        });
        let tables = scene.tables().map(|table| table.bytes);
        let mut areas: Vec<Area> = (buffers.filter(|(range, _)| range.start != 0))
            .chain(tables.map(|it| (span(it.as_ptr() as u64, it.len() as u64), Owner::Scene)))
            .chain(allocations.into_iter().map(|range| (range, Owner::Cuda)))
            .chain(
                [launch.zeros, launch.discard].map(|it| (span(it, limit::ZEROS), Owner::StandIn)),
            )
            .filter(|(range, _)| !range.is_empty())
            .map(|(range, owner)| Area { range, owner })
            .collect();
        areas.sort_by_key(|area| (area.range.start, !area.range.end));
        areas.dedup_by(|later, kept| later.range.end <= kept.range.end);
        Areas(areas)
    }

    /// The last that starts at or before the address.
    pub fn before(&self, address: u64) -> Option<&Area> {
        self.0[..self.0.partition_point(|area| area.range.start <= address)].last()
    }

    pub fn around(&self, range: &Range<u64>) -> Option<&Area> {
        self.before(range.start).filter(|area| covers(&area.range, range))
    }
}
