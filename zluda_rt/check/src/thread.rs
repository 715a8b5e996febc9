//! One thread while a stage runs it, and its accesses to memory.

use std::ops::Range;

use bytemuck::Pod;
use ptx::ir::{Atomic, Type, eval_atomic};
use rustc_hash::FxHashMap;
use shaders::abi::{self, Frame, exception, stage};

use crate::areas::{Owner, covers, span};
use crate::report::{Fault, Kind};
use crate::stack::Stack;
use crate::word::{Place, Word};
use crate::{Batch, Checker, Surroundings};

/// An address this far behind an object is described as an overrun of it.
const NEAR_MISS: u64 = 256;
const NULL_PAGE: u64 = 4096;

pub struct Thread<'a> {
    checker: &'a Checker,
    pub surroundings: &'a Surroundings,
    pub batch: &'a Batch<'a>,
    pub frame: u32,
    /// The address of its `abi::Thread`.
    pub header: u64,
    pub stack: &'a mut Stack,
}

/// # Safety
/// The bytes are readable.
pub unsafe fn peek<T: Pod>(address: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { (address as *const T).read_unaligned() }
}

impl<'a> Thread<'a> {
    /// # Safety
    /// As for [`Code::run`](crate::Code::run), with one of the batch's frames.
    pub unsafe fn enter(
        checker: &'a Checker,
        surroundings: &'a Surroundings,
        batch: &'a Batch<'a>,
        frame: u32,
        stacks: &'a mut FxHashMap<u32, Stack>,
    ) -> Self {
        // SAFETY: the caller's promise.
        let Frame { thread, parent, .. } = unsafe { peek(batch.arena + u64::from(frame)) };
        let stack =
            stacks.entry(thread).or_insert_with(|| Stack::new(batch.launch, batch.arena, thread));
        let header = batch.arena + u64::from(thread);
        stack.enter(frame, batch.resume != 0);
        if parent == frame && batch.resume == 0 {
            stack.forget_from(header);
            stack.place = Place { kernel: batch.first_stage, line: 0 };
        }
        Thread { checker, surroundings, batch, frame, header, stack }
    }

    pub fn leave(&mut self, [stage, frame]: [u32; 2]) {
        if stage == stage::TRAVERSE {
            let attributes = frame - self.batch.launch.trace_gap;
            self.stack.forget_from(self.batch.arena + u64::from(attributes));
        }
        let code = if stage == stage::RAISE { self.state().exception } else { exception::USER };
        if code < exception::USER {
            self.report(Kind::Exception, || match code {
                exception::STACK_OVERFLOW => "the thread's stack has overflowed".into(),
                exception::INTERNAL => "an assertion has failed, or the program has trapped".into(),
                exception::TRACE_DEPTH => "a trace is past the maximum depth".into(),
                exception::BUFFER_INDEX => "an index is outside its buffer".into(),
                exception::INDEX => "no material or child has this index".into(),
                code => format!("the program has raised the exception {code:#X}"),
            });
        }
    }

    fn state(&self) -> abi::Thread {
        // SAFETY: the frame has named this thread.
        unsafe { peek(self.header) }
    }

    /// Line 0 is one of our own routines, which counts as the line that has led to it.
    pub fn reach(&mut self, line: u32) {
        if line != 0 {
            self.stack.place = Place { kernel: self.batch.first_stage, line };
        }
    }

    #[cold]
    pub fn report(&self, kind: Kind, describe: impl FnOnce() -> String) {
        let fault =
            Fault { kind, place: self.stack.place, launch_index: self.state().launch_index };
        self.checker.reporter.report(&self.surroundings.kernels, fault, describe);
    }

    /// `what` is the start of a sentence.
    pub fn require_set(&self, word: Word, what: &str) {
        if word.unset != 0 {
            self.report(Kind::Unset(word.origin), || {
                format!("{what} local memory that was never set")
            });
        }
    }

    /// Reports an access that lies in nothing that the thread may use.
    #[cold]
    pub fn report_wild(&self, range: &Range<u64>, is_write: bool) {
        self.report(Kind::Access, || {
            let is_near = |object: &Range<u64>| range.start < object.end + NEAR_MISS;
            let area = self.surroundings.areas.before(range.start).filter(|it| is_near(&it.range));
            let local = self.stack.objects_before(range.start).next().filter(is_near);
            let access = describe(range, is_write);
            match (area.map(|area| (&area.range, area.owner)), local) {
                _ if range.start < NULL_PAGE => {
                    format!("{access} through a null pointer, at {:#x}", range.start)
                }
                (Some((table, Owner::Scene)), _) if covers(table, range) => {
                    format!("{access} to a variable, which programs can only read")
                }
                (Some((buffer, Owner::Buffer(id))), _) => {
                    overrun(range, is_write, buffer, &format!("the buffer with id {id}"))
                }
                (Some((block, Owner::Cuda)), _) => {
                    overrun(range, is_write, block, "a CUDA allocation")
                }
                (_, Some(local)) => overrun(range, is_write, &local, "a block of local memory"),
                _ if self.stack.index(range).is_some() => {
                    format!("{access} in the stack, outside all local memory that is alive")
                }
                _ => format!("{access} through a wild pointer, at {:#x}", range.start),
            }
        });
    }

    pub fn is_in_area(&self, range: &Range<u64>, is_write: bool) -> bool {
        let area = self.surroundings.areas.around(range);
        area.is_some_and(|area| !is_write || area.owner != Owner::Scene)
    }

    /// For an address outside the stack. Our routines follow some pointers that programs give them.
    fn may_use(&self, range: &Range<u64>, is_write: bool) -> bool {
        let launch =
            span(std::ptr::from_ref(self.batch.launch) as u64, size_of::<abi::Launch>() as u64);
        let may = self.is_in_area(range, is_write) || !is_write && covers(&launch, range);
        if !may {
            self.report_wild(range, is_write);
        }
        may
    }

    pub fn load(&mut self, address: u64, size: u32, is_trusted: bool) -> Word {
        let range = span(address, size);
        let index = self.stack.index(&range);
        if !(is_trusted || index.is_some() || self.may_use(&range, false)) {
            return Word::default();
        }
        // SAFETY: the address has passed the test above.
        let bits: u64 = unsafe {
            match size {
                1 => peek::<u8>(address).into(),
                2 => peek::<u16>(address).into(),
                4 => peek::<u32>(address).into(),
                _ => peek(address),
            }
        };
        index.map_or(bits.into(), |index| self.stack.read(index, size as usize, bits))
    }

    pub fn store(&mut self, address: u64, size: u32, is_trusted: bool, word: Word) {
        let range = span(address, size);
        match self.stack.index(&range) {
            Some(index) => self.stack.write(index, size as usize, word),
            None if is_trusted || self.may_use(&range, true) => {
                self.require_set(word, "a value that leaves the thread comes from");
            }
            None => return,
        }
        // SAFETY: the address has passed the tests above.
        unsafe { (address as *mut u8).copy_from(word.bits.to_le_bytes().as_ptr(), size as usize) };
    }

    pub fn atomic(&mut self, kind: Atomic, args: &[Word], ty: Type, is_trusted: bool) -> Word {
        args.iter().for_each(|&arg| self.require_set(arg, "an atomic operation uses"));
        let _alone = self.checker.atomics.lock();
        let (address, operands) = (args[0].bits, [args[1].bits, args[args.len() - 1].bits]);
        let old = self.load(address, ty.bytes(), is_trusted);
        let new = eval_atomic(kind, old.bits, &operands, ty);
        // Writing the same bits again could undo the plain store that releases a lock.
        if new != old.bits {
            self.store(address, ty.bytes(), is_trusted, new.into());
        }
        old
    }
}

pub fn describe(range: &Range<u64>, is_write: bool) -> String {
    let (what, size) = (if is_write { "write" } else { "read" }, range.end - range.start);
    format!("a {what} of {size} byte{}", if size == 1 { "" } else { "s" })
}

pub fn overrun(range: &Range<u64>, is_write: bool, object: &Range<u64>, name: &str) -> String {
    let (access, offset) =
        (describe(range, is_write), range.start.wrapping_sub(object.start) as i64);
    format!("{access} at offset {offset} of {name}, whose size is {}", object.end - object.start)
}
