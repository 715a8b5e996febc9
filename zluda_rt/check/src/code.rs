//! Interprets one function of a kernel. What its operations mean is up to `ptx::ir::eval`.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use cranelift_entity::EntityRef;
use parking_lot::Mutex;
use ptx::analysis::Regions;
use ptx::ir::{self, Edge, Function, Input, Inst, Op, Terminator, Type, Value};
use ptx::watch::HOOK;
use shaders::abi::Launch;
use smallvec::SmallVec;

use crate::Checker;
use crate::thread::Thread;
use crate::word::{Word, spread};

/// Threads that are all at one stage.
pub struct Batch<'a> {
    pub launch: &'a Launch,
    pub arena: u64,
    pub shared: u64,
    pub first_stage: u32,
    pub resume: u32,
    pub frames: &'a [u32],
}

pub struct Code {
    checker: Arc<Checker>,
    /// Without its constants, which are in `initial` and never overwritten.
    function: Function,
    values: Vec<ValueInfo>,
    initial: Vec<Word>,
    /// Copies of `initial` that no core is using.
    spare: Mutex<Vec<Vec<Word>>>,
}

struct ValueInfo {
    /// The line that defines it, or 0.
    line: u32,
    /// An address that our own routines have computed, or that a hook has already seen.
    is_trusted: bool,
}

impl Code {
    pub fn new(checker: &Arc<Checker>, function: &Function) -> Arc<Self> {
        let (regions, constants) = (Regions::new(function), function.constants());
        let info = |value| ValueInfo { line: 0, is_trusted: regions.of(value).is_some() };
        let mut values: Vec<_> = function.values.keys().map(info).collect();
        let initial = function.values.keys().map(|it| constants[it].unwrap_or(0).into()).collect();
        let mut function = function.clone();
        for block in function.blocks.values_mut() {
            block.insts.retain(|inst| !matches!(inst.op, Op::Const(_)));
            for inst in &block.insts {
                inst.results.iter().for_each(|result| values[result.index()].line = inst.line);
            }
        }
        let (checker, spare) = (checker.clone(), Mutex::default());
        Arc::new(Code { checker, function, values, initial, spare })
    }

    /// Writes the stage and the frame with which each thread goes on.
    ///
    /// # Safety
    /// The frames were pushed for this stage, in an arena that is laid out as the launch says and
    /// that no other core uses. The launch is the one that the checker has last begun.
    pub unsafe fn run(&self, batch: &Batch, next_stages: &mut [u32], next_frames: &mut [u32]) {
        let checker = &*self.checker;
        let surroundings = &checker.surroundings.read();
        let mut stacks = checker.stacks.lock().remove(&batch.arena).unwrap_or_default();
        let mut words = self.spare.lock().pop().unwrap_or_else(|| self.initial.clone());
        for (index, &frame) in batch.frames.iter().enumerate() {
            // SAFETY: the caller's promise.
            let thread =
                &mut unsafe { Thread::enter(checker, surroundings, batch, frame, &mut stacks) };
            let next = self.interpret(thread, &mut words);
            thread.leave(next);
            [next_stages[index], next_frames[index]] = next;
        }
        self.spare.lock().push(words);
        checker.stacks.lock().insert(batch.arena, stacks);
    }

    fn interpret(&self, thread: &mut Thread, words: &mut [Word]) -> [u32; 2] {
        let mut block = &self.function.blocks[ir::Block::ENTRY];
        let mut passed = Vec::new();
        loop {
            for inst in &block.insts {
                self.execute(inst, thread, words);
            }
            let Edge { target, args } = match &block.end {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => {
                    let word = words[condition.index()];
                    if word.unset != 0 {
                        thread.reach(self.values[condition.index()].line);
                        thread.require_set(word, "a branch depends on");
                    }
                    &edges[usize::from(word.bits == 0)]
                }
                Terminator::Return(next) => {
                    return [0, 1].map(|index| words[next[index].index()].bits as u32);
                }
                Terminator::Unreachable => unreachable!("a stage always returns"),
            };
            block = &self.function.blocks[*target];
            passed.extend(args.iter().map(|arg| words[arg.index()]));
            for (param, word) in block.params.iter().zip(passed.drain(..)) {
                words[param.index()] = word;
            }
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.function.values[value]
    }

    #[inline(always)]
    fn execute(&self, inst: &Inst, thread: &mut Thread, words: &mut [Word]) {
        let (args, results) = (&inst.args[..], &inst.results[..]);
        let all = |words: &[Word]| -> SmallVec<[Word; 12]> {
            args.iter().map(|arg| words[arg.index()]).collect()
        };
        let result = match &inst.op {
            Op::Load(access) | Op::Store(access) => {
                thread.reach(inst.line);
                let is_trusted = self.values[args[0].index()].is_trusted;
                let mut address =
                    words[args[0].index()].bits.wrapping_add_signed(access.offset.into());
                for &value in inst.accessed() {
                    let (word, size) = (&mut words[value.index()], self.type_of(value).bytes());
                    match inst.op {
                        Op::Load(_) => *word = thread.load(address, size, is_trusted),
                        _ => thread.store(address, size, is_trusted, *word),
                    }
                    address = address.wrapping_add(size.into());
                }
                return;
            }
            Op::Atomic(kind) => {
                let is_trusted = self.values[args[0].index()].is_trusted;
                thread.atomic(*kind, &all(words), self.type_of(results[0]), is_trusted)
            }
            Op::Call(name) => {
                debug_assert_eq!(&**name, HOOK);
                thread.reach(inst.line);
                u64::from(thread.hook(&all(words))).into()
            }
            Op::Input(input) => match input {
                Input::Launch => std::ptr::from_ref(thread.batch.launch) as u64,
                Input::Arena => thread.batch.arena,
                Input::Shared => thread.batch.shared,
                Input::FirstStage => thread.batch.first_stage.into(),
                Input::Resume => thread.batch.resume.into(),
                Input::Frame => thread.frame.into(),
                Input::FrameSize => unreachable!("a stage knows its frame's size"),
            }
            .into(),
            Op::Clock => {
                static START: LazyLock<Instant> = LazyLock::new(Instant::now);
                (START.elapsed().as_nanos() as u64).into()
            }
            Op::Fence => return std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),
            op => {
                let (mut bits, mut any_unset) = ([0; 3], 0);
                for (bits, arg) in bits.iter_mut().zip(args) {
                    *bits = words[arg.index()].bits;
                    any_unset |= words[arg.index()].unset;
                }
                let (from, to) = (self.type_of(args[0]), self.type_of(results[0]));
                let bits = ir::eval(op, &bits[..args.len()], from, to);
                let bits = bits.expect("all else in a stage is arithmetic");
                let (unset, origin) =
                    if any_unset == 0 { <_>::default() } else { spread(op, &all(words), from, to) };
                Word { bits, unset, origin }
            }
        };
        if let Some(value) = results.first() {
            words[value.index()] = result;
        }
    }
}
