//! Joins a program with the routines of `shaders/`, one function at a time.

use std::mem::offset_of;

use indexmap::IndexSet;
use shaders::abi::{Trace, limit};

use super::areas::Area;
use super::bind::{Attributes, Binding};
use super::buffer_pointers::separate_pointers_from_accesses;
use super::sources::Sources;
use super::{
    Options, calls, guard, keep_words, library, link_routines, primitives, spin_loops, stages,
};
use crate::ir::{Function, Name, Region};
use crate::program::{Kind, Role};
use crate::{Result, pass};

/// A function whose only calls are suspensions.
pub struct Linked {
    pub function: Function,
    /// The bytes that its caller writes at the start of its frame, or reads there afterwards.
    pub header_size: u32,
    /// The same for the frames of its callees.
    pub pushed_size: u32,
}

pub struct Linker<'a> {
    pub role: Role,
    pub options: Options,
    /// `None` for a kernel that consists of our routines alone.
    pub application: Option<(&'a Sources<'a>, &'a Binding<'a>)>,
}

impl Linker<'_> {
    /// Gives `outermost`, then the functions that are called and not inlined.
    pub fn link(&self, outermost: Function) -> Result<Vec<Linked>> {
        let mut callees = IndexSet::from([outermost.name.clone()]);
        let mut linked = vec![self.link_function(outermost, true, &mut callees)?];
        while let Some(name) = callees.get_index(linked.len()) {
            let function = self.source(name).unwrap_or_else(|| library::required(name)).clone();
            linked.push(self.link_function(function, false, &mut callees)?);
        }
        Ok(linked)
    }

    fn source(&self, name: &Name) -> Option<&Function> {
        self.application.and_then(|(sources, _)| sources.function(name))
    }

    fn payload_region(&self) -> Region {
        self.application.map_or(Region::Payload, |(_, binding)| binding.payload_region)
    }

    fn link_function(
        &self,
        mut function: Function,
        is_first: bool,
        callees: &mut IndexSet<Name>,
    ) -> Result<Linked> {
        let (Role { kind, is_bound }, checked) = (self.role, self.options.checked);
        let attributes = match self.application {
            Some((_, binding)) => binding.apply(&mut function, checked)?,
            None => Attributes::NONE,
        };
        separate_pointers_from_accesses(&mut function);
        let is_outermost = is_first && !is_bound;
        let (trace, header_size) = match kind {
            // One that ends its ray may run in the frame of the trace.
            Kind::AnyHit if is_outermost => (Area::Trace, size_of::<Trace>() as u32),
            _ if is_outermost && kind != Kind::Bindless => (Area::Frame, size_of::<Trace>() as u32),
            _ => (Area::Trace, limit::ARGUMENTS + calls::take_arguments(&mut function)),
        };

        spin_loops::insert_yields(&mut function);
        let is_outlined = |name: &Name| library::is_outlined(name) || self.source(name).is_some();
        let mut arguments = 0;
        // Routines call outlined routines, and the code for such a call uses routines.
        for _ in 0..2 {
            arguments = arguments.max(calls::lower(&mut function, is_outlined, callees));
            link_routines(&mut function, self.options);
        }
        let payload_region = self.payload_region();
        let context =
            primitives::Context { kind, is_outermost, checked, trace, attributes, payload_region };
        self.specialize(&mut function, &context);
        // Only now are the regions of addresses known.
        guard::protect_read_only_memory(&mut function);
        self.specialize(&mut function, &context);
        self.resolve_areas(&mut function, trace);
        Ok(Linked { function, header_size, pushed_size: limit::ARGUMENTS + arguments })
    }

    fn specialize(&self, function: &mut Function, context: &primitives::Context) {
        // Publishing attributes is a primitive that uses a routine.
        primitives::replace(function, context);
        link_routines(function, self.options);
        primitives::replace(function, context);
        pass::optimize(function);
    }

    fn resolve_areas(&self, function: &mut Function, trace: Area) {
        stages::isolate_suspensions(function);
        // A program that runs in a trace's frame is the last to read its candidate, but for the
        // visit program of moving triangles, which passes it on.
        let owns_candidate = trace == Area::Frame && self.role.kind != Kind::Visit;
        // Each area's address is read from one that comes later.
        let slots = function.slots.keys().map(Area::Slot);
        for area in slots.chain([Area::Payload, Area::Record, Area::Trace, Area::Frame]) {
            let is_private = area != Area::Payload || self.payload_region() == Region::Payload;
            if self.options.widen_accesses && is_private {
                let has_scratch = owns_candidate && area == Area::Frame;
                let scratch = has_scratch.then_some(offset_of!(Trace, candidate));
                keep_words::keep_words(function, area, scratch);
            }
            area.resolve(function, trace);
        }
        pass::promote_slots(function);
        pass::optimize(function);
    }
}
