//! The kernels that a device holds. Only a new program compiles, and only that program.

use ptx::program::{Layout, Place, Sharing};
use rustc_hash::FxHashMap;

use super::bind::{Bindings, Family};
use super::records::check_size;
use super::space::Space;
use crate::Result;
use crate::device::{Device, KernelSource, Settings};
use crate::graph::Library;

pub(super) struct Kernel {
    pub layout: Layout,
    /// Where its shared block starts. The code has this number built in.
    pub shared: u32,
    pub stage: u32,
}

struct Variants {
    /// Only grows, so that a variable which moves between scopes recompiles once at most.
    in_record: Vec<bool>,
    /// So does this.
    is_read: Vec<bool>,
    /// And this.
    payload_may_be_global: bool,
    /// The first `Usage::positions`. An attribute that has moved since is `in_record`.
    positions: Vec<i32>,
    /// Without and with checks.
    kernels: [Option<Kernel>; 2],
}

#[derive(Default)]
pub(super) struct Kernels {
    families: FxHashMap<Family, Variants>,
    blocks: Space,
    /// Those that the scene may still name.
    retired: Vec<Kernel>,
}

impl Kernels {
    /// Makes sure that each family has its kernel. Gives the number that it had to load.
    pub fn load(
        &mut self,
        library: &Library,
        bindings: &Bindings,
        checked: bool,
        device: &mut dyn Device,
        settings: &Settings,
    ) -> Result<usize> {
        let dead = self.families.extract_if(|family, _| !library.codes.contains_key(family.code));
        self.retired.extend(dead.flat_map(|(_, variants)| variants.kernels).flatten());

        let program_of = |family: &Family| &library.codes[family.code].program;
        let has_global_payloads =
            bindings.families.iter().any(|it| program_of(it).may_trace_into_global());
        let (mut missing, mut sources) = (Vec::new(), Vec::new());
        for (&family, usage) in bindings.families.iter().zip(&bindings.usages) {
            let new = || Variants {
                in_record: usage.in_record.clone(),
                is_read: usage.is_read.clone(),
                payload_may_be_global: false,
                positions: usage.positions.clone(),
                kernels: [None, None],
            };
            let variants = self.families.entry(family).or_insert_with(new);
            let flags = variants.in_record.iter_mut().chain(&mut variants.is_read);
            let differs =
                |i: usize| usage.in_record[i] || usage.positions[i] != variants.positions[i];
            let needs =
                (0..usage.in_record.len()).map(differs).chain(usage.is_read.iter().copied());
            let payload = (&mut variants.payload_may_be_global, has_global_payloads);
            for (had, needs) in flags.zip(needs).chain([payload]) {
                if needs && !*had {
                    *had = true;
                    self.retired.extend(variants.kernels.iter_mut().filter_map(Option::take));
                }
            }
            if variants.kernels[usize::from(checked)].is_none() {
                let (program, role) = (program_of(&family).clone(), family.role);
                let mut layout =
                    Layout::new(program.variables(), role, |i| match variants.in_record[i] {
                        true => Sharing::Varies,
                        false => Sharing::Alike { position: variants.positions[i] },
                    });
                layout.unread = (0..layout.places.len())
                    .filter(|&i| {
                        role.defines_attributes()
                            && matches!(layout.places[i], Place::Attribute(_))
                            && !variants.is_read[i]
                    })
                    .collect();
                layout.payload_may_be_global = variants.payload_may_be_global;
                missing.push(family);
                sources.push(KernelSource { program, role, layout, shared: 0, checked });
            }
        }
        if sources.is_empty() {
            return Ok(0);
        }
        let needed: u64 = sources.iter().map(|it| u64::from(it.layout.shared_size)).sum();
        check_size(u64::from(self.blocks.end()) + needed)?;
        for source in &mut sources {
            source.shared = self.blocks.allocate(source.layout.shared_size).start;
        }
        let stages = device.load(&sources, settings).inspect_err(|_| {
            for KernelSource { shared, layout, .. } in &sources {
                self.blocks.free(*shared..shared + layout.shared_size);
            }
        })?;
        for ((family, KernelSource { layout, shared, .. }), stage) in
            missing.iter().zip(sources).zip(stages)
        {
            if let Some(variants) = self.families.get_mut(family) {
                variants.kernels[usize::from(checked)] = Some(Kernel { layout, shared, stage });
            }
        }
        Ok(missing.len())
    }

    /// The kernel of a family that has been loaded.
    pub fn get(&self, family: &Family, checked: bool) -> &Kernel {
        self.families[family].kernels[usize::from(checked)].as_ref().expect("it has been loaded")
    }

    /// Where the shared blocks end, and records may start.
    pub fn blocks_end(&self) -> u32 {
        self.blocks.end()
    }

    pub fn unload_retired(&mut self, device: &mut dyn Device) {
        for Kernel { layout, shared, stage } in self.retired.drain(..) {
            device.unload(stage);
            self.blocks.free(shared..shared + layout.shared_size);
        }
    }
}
