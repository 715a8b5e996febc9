//! The scene's tables as bytes, and which of them changed, for a device that keeps copies.

use rustc_hash::FxHashSet;
use shaders::abi::Launch;

use super::{Root, Scene};

/// Small edits are tracked in pages of this many bytes.
pub const PAGE_SIZE: usize = 1 << 12;

/// What has been edited since the last launch that succeeded.
#[derive(Default)]
pub(crate) struct Edits {
    pub everything: bool,
    pub geometry: bool,
    pub textures: bool,
    pub records: Pages,
    pub buffers: Pages,
    /// All placements have been written again. If not, those below have changed, or their
    /// structures have.
    pub is_flattened: bool,
    pub placements: Vec<u32>,
}

#[derive(Default)]
pub struct Pages(FxHashSet<usize>);

impl Pages {
    pub(crate) fn note(&mut self, offset: usize, len: usize) {
        self.0.extend(offset / PAGE_SIZE..(offset + len).div_ceil(PAGE_SIZE));
    }

    /// Where each page starts. It may end past its table.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|page| page * PAGE_SIZE)
    }
}

/// How a table differs from what the last launch saw, apart from its length.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Nothing,
    Pages(&'a Pages),
    Everything,
}

pub struct Table<'a> {
    pub bytes: &'a [u8],
    pub change: Change<'a>,
    /// Where a launch has the table's address.
    pub field: fn(&mut Launch) -> &mut u64,
}

impl Scene {
    /// If they are known: the placements of a root that differ from what the last launch saw, or
    /// whose structures do, in order.
    pub fn changed_placements(&self, root: &Root) -> Option<&[u32]> {
        let changed = &self.edits.placements;
        let [start, end] = [root.placements.start, root.placements.end]
            .map(|bound| changed.partition_point(|&index| index < bound));
        (!self.edits.is_flattened).then(|| &changed[start..end])
    }

    /// Always in the same order.
    pub fn tables(&self) -> impl Iterator<Item = Table<'_>> {
        let Edits { everything, geometry, textures, records, buffers, .. } = &self.edits;
        let all_if =
            |&is_edited: &bool| if is_edited { Change::Everything } else { Change::Nothing };
        macro_rules! tables {
            ($($name:ident: $change:expr,)*) => {[$(Table {
                bytes: bytemuck::cast_slice(&self.$name),
                change: if *everything { Change::Everything } else { $change },
                field: |launch| &mut launch.$name,
            }),*]};
        }
        tables! {
            records: Change::Pages(records),
            buffers: Change::Pages(buffers),
            samplers: all_if(textures),
            levels: all_if(textures),
            placements: all_if(geometry),
            callables: Change::Nothing,
            miss_programs: Change::Nothing,
            instances: Change::Nothing,
            hit_groups: Change::Nothing,
            dynamics: Change::Nothing,
            motion_keys: Change::Nothing,
            child_roots: Change::Nothing,
        }
        .into_iter()
    }
}
