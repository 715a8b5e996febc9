//! What functions refer to, and how.

use std::cell::LazyCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Binary, Block, Function, Inst, Module, Name, Op, Value, Variable};

/// The intrinsics whose first arguments are a buffer's symbol, dimensions and element size.
const BUFFER_INTRINSICS: [&str; 3] =
    ["_rt_buffer_get_64", "_rt_buffer_get_size_64", "_rt_load_or_request_64"];

/// The symbols that a function or a global names.
fn symbols<'a>(module: &'a Module, of: &Name) -> impl Iterator<Item = &'a Name> + use<'a> {
    let insts = module.functions.get(of).into_iter().flat_map(Function::insts);
    let relocations = module.globals.get(of).into_iter().flat_map(|global| &global.relocations);
    let named = insts.filter_map(|inst| match &inst.op {
        Op::Call(name) | Op::Address(name) => Some(name),
        _ => None,
    });
    named.chain(relocations.map(|(_, name)| name))
}

/// The symbols that anything names.
pub fn all_symbols(module: &Module) -> impl Iterator<Item = &Name> {
    module.functions.keys().chain(module.globals.keys()).flat_map(|name| symbols(module, name))
}

/// Every symbol that a function can lead to, itself first.
pub fn reachable<'a>(module: &'a Module, start: &'a Name) -> IndexSet<&'a Name> {
    let mut found = IndexSet::from([start]);
    let mut next = 0;
    while let Some(&name) = found.get_index(next) {
        next += 1;
        found.extend(symbols(module, name));
    }
    found
}

/// The starts of the names of the intrinsics that only give a result.
const QUERIES: [&str; 4] = ["_rt_get_", "_rt_is_", "_rt_buffer_get_", "_rt_transform_"];

/// Whether a function may do more than to compute, to call others of its module, and to write to
/// its own slots and to the globals that are `private`.
pub fn has_effects(module: &Module, function: &Function, private: impl Fn(&Name) -> bool) -> bool {
    let origins = Origins::new(function);
    function.insts().any(|inst| match &inst.op {
        Op::Store(_) => match origins.find(inst.args[0]).map(|origin| &origin.op) {
            Some(Op::Address(name)) => !private(name),
            origin => !matches!(origin, Some(Op::SlotAddress(_))),
        },
        Op::Call(name) => {
            !module.functions.contains_key(name) && !QUERIES.iter().any(|it| name.starts_with(it))
        }
        Op::Load(_) | Op::Get(_) | Op::Set(_) => false,
        op => !op.is_pure(),
    })
}

/// Whether every way through a function terminates the ray, and it calls nothing else but for buffers.
pub fn only_terminates(function: &Function) -> bool {
    let is_end = |inst: &Inst| matches!(&inst.op, Op::Call(name) if &**name == "_rt_terminate_ray");
    let is_plain = |inst: &Inst| match &inst.op {
        Op::Call(name) => is_end(inst) || name.starts_with("_rt_buffer_get_"),
        op => *op != Op::CallIndirect,
    };
    let (mut open, mut seen) = (vec![Block::ENTRY], EntitySet::new());
    while let Some(block) = open.pop() {
        let data = &function.blocks[block];
        if seen.insert(block) && !data.insts.iter().any(is_end) {
            if data.end.edges().is_empty() {
                return false;
            }
            open.extend(data.end.targets());
        }
    }
    function.insts().all(is_plain)
}

/// Dimensions and element size, where they are constants.
pub type Shape = [Option<u32>; 2];

/// The evidence that tells a buffer from one byte of data.
#[derive(Default)]
pub struct BufferUses<'a> {
    shapes: FxHashMap<&'a Name, Shape>,
    accessed: FxHashSet<&'a Name>,
    /// Some intrinsic gets an address that could not be followed to its symbol.
    has_unknown: bool,
}

impl<'a> BufferUses<'a> {
    pub fn new(functions: impl IntoIterator<Item = &'a Function>) -> Self {
        let mut uses = BufferUses::default();
        for function in functions {
            let origins = Origins::new(function);
            function.insts().for_each(|inst| uses.note(inst, &origins));
        }
        uses
    }

    fn note(&mut self, inst: &'a Inst, origins: &Origins<'a>) {
        let origin =
            |index| inst.args.get(index).and_then(|&arg| origins.find(arg)).map(|it| &it.op);
        match &inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => {
                if let Some(Op::Address(name)) = origin(0) {
                    self.accessed.insert(name);
                }
            }
            Op::Call(callee) if BUFFER_INTRINSICS.contains(&&**callee) => match origin(0) {
                Some(Op::Address(name)) => {
                    for (known, index) in self.shapes.entry(name).or_default().iter_mut().zip(1..) {
                        if let Some(&Op::Const(bits)) = origin(index) {
                            known.get_or_insert(bits as u32);
                        }
                    }
                }
                _ => self.has_unknown = true,
            },
            _ => {}
        }
    }

    /// Whether a buffer intrinsic is known to receive `symbol`.
    pub fn is_proven_buffer(&self, symbol: &Name) -> bool {
        self.shapes.contains_key(symbol)
    }

    /// For a global of one byte with no value: its shape, if it is a buffer.
    pub fn shape(&self, symbol: &Name, is_used: bool) -> Option<Shape> {
        let is_literal = symbol.starts_with('$') || symbol.starts_with("_$_");
        let could_be = self.has_unknown || !is_used;
        let is_presumed = could_be && !is_literal && !self.accessed.contains(symbol);
        self.shapes.get(symbol).copied().or(is_presumed.then_some([None; 2]))
    }
}

/// Whether each trace of the function has one of its locals for a payload, or else a part of a
/// global that `is_payload`.
pub fn traces_own_memory(function: &Function, is_payload: &impl Fn(&Name) -> bool) -> bool {
    let is_trace =
        |inst: &&Inst| matches!(&inst.op, Op::Call(name) if name.starts_with("_rt_trace_"));
    let origins = LazyCell::new(|| Origins::new(function));
    function.insts().filter(is_trace).all(|inst| match inst.args[..] {
        [.., payload, _size] => origins.is_own(payload, is_payload, Origins::SUMS),
        _ => false,
    })
}

/// Follows values through the variables that are set only once, which most registers are.
struct Origins<'a> {
    definitions: SecondaryMap<Value, Option<&'a Inst>>,
    /// How often each variable is set, and the last value.
    sets: SecondaryMap<Variable, (u32, Option<Value>)>,
}

impl<'a> Origins<'a> {
    /// Copies may form a cycle, and real chains are short.
    const STEPS: usize = 16;
    const SUMS: usize = 4;

    fn new(function: &'a Function) -> Self {
        let mut origins = Origins { definitions: SecondaryMap::new(), sets: SecondaryMap::new() };
        for inst in function.insts() {
            match (&inst.op, &inst.results[..]) {
                (&Op::Set(to), _) => {
                    origins.sets[to] = (origins.sets[to].0 + 1, Some(inst.args[0]))
                }
                (_, &[result]) => origins.definitions[result] = Some(inst),
                _ => {}
            }
        }
        origins
    }

    fn find(&self, mut value: Value) -> Option<&'a Inst> {
        for _ in 0..Self::STEPS {
            let inst = self.definitions[value]?;
            let Op::Get(from) = inst.op else { return Some(inst) };
            value = self.sets[from].1.filter(|_| self.sets[from].0 == 1)?;
        }
        None
    }

    /// Whether the address is that of a local or of the payload, with at most `sums` offsets.
    fn is_own(&self, address: Value, is_payload: &impl Fn(&Name) -> bool, sums: usize) -> bool {
        self.find(address).is_some_and(|inst| match &inst.op {
            Op::SlotAddress(_) => true,
            Op::Address(name) => is_payload(name),
            Op::Binary(Binary::Add) if sums > 0 => {
                inst.args.iter().any(|&term| self.is_own(term, is_payload, sums - 1))
            }
            _ => false,
        })
    }
}
