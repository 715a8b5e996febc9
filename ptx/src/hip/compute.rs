//! Writes a CUDA kernel as the `KernelThread` that `shaders/gpu/grid.h` runs.

use std::fmt::{self, Formatter};

use rustc_hash::FxHashMap;

use super::{Body, Declarations, Programs};
use crate::analysis::{Cfg, Dominators, Loops, tiny_doubles};
use crate::ir::{Block, Function, Inst};
use crate::kernel::compute::{Kernel, Warp};

impl Programs {
    pub fn of_kernel(kernel: &Kernel) -> Self {
        let Kernel { function, local_memory, waits, flushes_denormals, .. } = kernel;
        let steps = Steps::new(function);
        let latches: String = (steps.loops.headers.iter())
            .map(|&it| {
                format!(
                    "again_{it}:\n    STEP({}, 0);\n    goto {it};\n",
                    steps.numbers[&(it, LATCH)]
                )
            })
            .collect();
        let text = format!(
            "#define ZRT_HAS_KERNEL\n#include \"wave.h\"\n\n\
             struct KernelThread : Position {{\n\
             static constexpr u32 LOCAL_SIZE = {}, LOCAL_ALIGN = {};\n\
             static constexpr bool WAITS_APART = {};\n{}\
             METHOD void run(const Place& in) {{\nswitch (position) {{\ncase 0:\n{}{latches}}}\n}}\n}};\n\n\
             #include \"grid.h\"\n",
            local_memory.size.max(1),
            local_memory.align.max(16),
            waits.are_apart,
            Declarations(function),
            Body(function, Some(&steps)),
        );
        let has_tiny_doubles = !tiny_doubles(function).is_empty();
        Programs { text, flushes_denormals: *flushes_denormals, is_kernel: true, has_tiny_doubles }
    }
}

/// In place of an instruction's index: the end of an iteration of the loop that a block heads.
const LATCH: usize = usize::MAX;

/// The places at which it shows whether threads move together. They are numbered in the order in
/// which a warp passes them, with each loop in one piece.
pub struct Steps {
    numbers: FxHashMap<(Block, usize), usize>,
    loops: Loops,
}

impl Steps {
    fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let is_step = |inst: &Inst| match Warp::of(&inst.op) {
            Some(primitive) => !matches!(primitive, Warp::Lane | Warp::Local | Warp::Stop),
            None => inst.op.access().is_some_and(|access| access.volatile),
        };
        let mut places: Vec<_> = loops.headers.iter().map(|&header| (header, LATCH)).collect();
        for (block, data) in function.blocks.iter() {
            let steps = data.insts.iter().enumerate().filter(|(_, inst)| is_step(inst));
            places.extend(steps.map(|(index, _)| (block, index)));
        }
        places.sort_by_cached_key(|&(block, index)| {
            let around = loops.left(block, Block::ENTRY).map(|header| cfg.position(header));
            let own = if index == LATCH { LATCH } else { cfg.position(block) };
            let path: Vec<usize> = [index, own].into_iter().chain(around).collect();
            Vec::from_iter(path.into_iter().rev())
        });
        Steps { numbers: places.into_iter().zip(1..).collect(), loops }
    }

    /// The label that an edge goes to, if it repeats a loop.
    pub fn latch(&self, from: Block, to: Block) -> Option<String> {
        let repeats = self.loops.header_of(to) == Some(to) && self.loops.contains(to, from);
        repeats.then(|| format!("again_{to}"))
    }

    /// Tells whether this was the whole instruction.
    pub fn write_before(
        &self,
        f: &mut Formatter,
        block: Block,
        index: usize,
        inst: &Inst,
    ) -> Result<bool, fmt::Error> {
        let (step, primitive) =
            (self.numbers.get(&(block, index)).unwrap_or(&0), Warp::of(&inst.op));
        let Inst { args, results, .. } = inst;
        let written = match primitive {
            None if *step == 0 => Ok(()),
            None => writeln!(f, "    STEP({step}, 0);"),
            Some(Warp::Lane) => writeln!(f, "    {} = in.lane;", results[0]),
            Some(Warp::Local) => writeln!(f, "    {} = in.local;", results[0]),
            Some(Warp::Ballot) => {
                let (vote, result) = (args[0], results[0]);
                writeln!(f, "    STEP({step}, {vote}); {result} = in.ballot({vote});")
            }
            Some(Warp::Shuffle) => {
                let (value, lane, result) = (args[0], args[1], results[0]);
                writeln!(f, "    STEP({step}, {value}); {result} = in.shuffle({value}, {lane});")
            }
            Some(Warp::Order) => writeln!(f, "    STEP({step}, 0); wave::order();"),
            Some(Warp::Sync) => writeln!(f, "    SYNC({step});"),
            Some(Warp::Stop) => writeln!(f, "    END;"),
        };
        written.map(|()| primitive.is_some())
    }
}
