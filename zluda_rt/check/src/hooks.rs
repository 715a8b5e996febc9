//! Serves the calls that `ptx::watch` has put into the programs.

use std::ops::Range;

use bytemuck::Pod;
use ptx::program::{Semantic, VariableKind};
use ptx::watch::{Object, Site};
use shaders::abi::{self, BufferView, Call, Frame, Ray, SamplerView, Trace, stage};

use crate::areas::{Owner, covers, span};
use crate::report::Kind;
use crate::thread::{Thread, describe, overrun, peek};
use crate::word::Word;

fn buffer_name(name: &Option<String>, id: impl std::fmt::Display) -> String {
    name.as_ref()
        .map_or_else(|| format!("the buffer with id {id}"), |it| format!("the buffer `{it}`"))
}

/// # Safety
/// The table has `count` entries.
unsafe fn entry<T: Pod>(table: u64, count: u32, id: u32) -> T {
    if id < count {
        // SAFETY: the caller's promise.
        unsafe { peek(table + u64::from(id) * size_of::<T>() as u64) }
    } else {
        T::zeroed()
    }
}

impl Thread<'_> {
    /// Tells whether the access that follows may happen.
    pub fn hook(&mut self, args: &[Word]) -> bool {
        let sites = &self.surroundings.kernels[&self.batch.first_stage].watched.sites;
        let (site, args, launch) = (&sites[args[0].bits as usize], &args[1..], self.batch.launch);
        match site {
            &Site::Declare { size, is_unset } => self.declare(span(args[0].bits, size), is_unset),
            &Site::Access { is_write, offset, size, ref object } => {
                self.require_set(args[0], "an address depends on");
                let range = span(args[0].bits.wrapping_add_signed(offset.into()), size);
                return self.access(&range, is_write, object.as_ref(), args[1].bits);
            }
            Site::Trace => self.trace(args),
            Site::Callable => self.id(args[0], "callable program", |id| {
                // SAFETY: the launch describes its own tables.
                unsafe { entry::<Call>(launch.callables, launch.callable_count, id) }.stage
                    != stage::NONE
            }),
            Site::Texture => self.id(args[0], "texture sampler", |id| {
                // SAFETY: as above.
                unsafe { entry::<SamplerView>(launch.samplers, launch.sampler_count, id) }
                    .level_count
                    > 0
            }),
            Site::Element { buffer, is_by_id } => self.element(args, buffer, *is_by_id),
        }
        true
    }

    fn declare(&mut self, range: Range<u64>, is_unset: bool) {
        self.stack.declare(&range, self.frame);
        if let Some(index) = self.stack.index(&range).filter(|_| is_unset) {
            let size = (range.end - range.start) as usize;
            self.stack.mark_unset(index, size);
            // SAFETY: the range lies in the thread's stack. Zeros make the faulty run repeatable.
            unsafe { (range.start as *mut u8).write_bytes(0, size) };
        }
    }

    fn access(
        &self,
        range: &Range<u64>,
        is_write: bool,
        object: Option<&Object>,
        start: u64,
    ) -> bool {
        let is_inside = |object: Range<u64>, name: &dyn Fn() -> String| {
            let is_inside = covers(&object, range);
            if !is_inside {
                self.report(Kind::Access, || overrun(range, is_write, &object, &name()));
            }
            is_inside
        };
        match object {
            Some(&Object::Local { size }) => {
                is_inside(span(start, size), &|| "a block of local memory".into())
            }
            Some(Object::Data { name, size }) => {
                is_inside(span(start, *size), &|| format!("`{name}`"))
            }
            Some(Object::Variable(variable)) => {
                let name = || format!("the variable `{}`", variable.name);
                match variable.kind {
                    _ if !is_inside(span(start, variable.size), &name) => return false,
                    VariableKind::Semantic(Semantic::Payload) => {
                        return self.payload(range, is_write, start);
                    }
                    VariableKind::Attribute(_) => {}
                    _ if is_write => self.report(Kind::Access, || {
                        format!(
                            "{} to {}, which programs can only read",
                            describe(range, true),
                            name()
                        )
                    }),
                    _ => {}
                }
                true
            }
            Some(Object::Element { buffer }) => {
                match self.surroundings.areas.around(&span(start, 1u32)) {
                    Some(area) if let Owner::Buffer(id) = area.owner => {
                        is_inside(area.range.clone(), &|| buffer_name(buffer, id))
                    }
                    _ => self.follow(range, is_write),
                }
            }
            None => self.follow(range, is_write),
        }
    }

    /// For a pointer of unknown origin.
    fn follow(&self, range: &Range<u64>, is_write: bool) -> bool {
        // The details of an exception point into the header.
        let may = self.is_in_area(range, is_write)
            || self.stack.objects_before(range.start).any(|object| covers(&object, range))
            || !is_write && covers(&span(self.header, size_of::<abi::Thread>() as u64), range);
        if !may {
            self.report_wild(range, is_write);
        }
        may
    }

    fn payload(&self, range: &Range<u64>, is_write: bool, start: u64) -> bool {
        let arena = self.batch.arena;
        // SAFETY: the running frame names the innermost trace.
        let trace: Trace =
            unsafe { peek(arena + u64::from(peek::<Frame>(arena + u64::from(self.frame)).trace)) };
        let traced = span(start, trace.payload_size);
        if trace.payload != start || covers(&traced, range) {
            return self.follow(range, is_write);
        }
        self.report(Kind::Access, || {
            overrun(range, is_write, &traced, "the payload that was traced")
        });
        // Frames leave room for this, and the access may be about to raise an exception.
        self.stack.index(range).is_some() || self.is_in_area(range, is_write)
    }

    fn trace(&self, args: &[Word]) {
        args.iter().for_each(|&arg| self.require_set(arg, "a ray depends on"));
        let words: [u32; 9] = std::array::from_fn(|index| args[1 + index].bits as u32);
        let Ray { origin, direction, ray_type, t_min, t_max } = bytemuck::cast(words);
        let is_finite = origin.iter().chain(&direction).all(|it| it.is_finite());
        if !is_finite || t_min.is_nan() || t_max.is_nan() {
            self.report(Kind::Ray, || {
                format!(
                    "an invalid ray: origin {origin:?}, direction {direction:?}, from {t_min:?} to {t_max:?}"
                )
            });
        }
        let count = self.batch.launch.ray_type_count;
        if ray_type >= count {
            self.report(Kind::Id, || {
                format!("a ray of type {ray_type}; the count of types is {count}")
            });
        }
    }

    fn id(&self, word: Word, what: &str, exists: impl Fn(u32) -> bool) {
        self.require_set(word, "an id depends on");
        if !exists(word.bits as u32) {
            self.report(Kind::Id, || format!("no {what} has the id {}", word.bits as i32));
        }
    }

    fn element(&mut self, args: &[Word], name: &Option<String>, is_by_id: bool) {
        let &[found, buffer, dimensions, size, ref index @ ..] = args else { return };
        let index = &index[..index.len().min(dimensions.bits as usize)];
        index.iter().for_each(|&it| self.require_set(it, "a buffer index depends on"));
        let launch = self.batch.launch;
        let id = if is_by_id { buffer } else { self.load(buffer.bits, 4, false) }.bits as u32;
        // SAFETY: the launch describes its own tables.
        let view: BufferView = unsafe { entry(launch.buffers, launch.buffer_count, id) };
        // An address that is used as a pointer is not redirected, and may be one past the end.
        let is_legal_pointer =
            index.iter().zip(view.size).all(|(index, extent)| index.bits <= extent.into());
        if found.bits != launch.zeros && is_legal_pointer {
            return;
        }
        self.report(Kind::Access, || {
            let (name, index) = (buffer_name(name, id), index.iter().map(|it| it.bits as i64));
            let (index, has) = (index.collect::<Vec<_>>(), view.element_size);
            match has {
                0 => format!("no buffer has the id {}", id as i32),
                _ if u64::from(has) < size.bits => {
                    format!(
                        "an element of {} bytes from {name}, whose elements have {has}",
                        size.bits
                    )
                }
                _ => {
                    let extents = &view.size[..index.len()];
                    format!("the index {index:?} is outside {name}, whose size is {extents:?}")
                }
            }
        });
    }
}
