//! Makes the address of a buffer element plain arithmetic, while accesses to it stay guarded.
//!
//! The buffer intrinsics return `Launch::zeros` for an index that is out of range. That is correct
//! only if the result is dereferenced and nothing else. Any other result is a *pointer*: it becomes
//! the true address, and two guard addresses follow it through sums, selects and block parameters.
//! A pointer that leaves the function, or is stored other than in a local variable, loses its guards.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use super::spilled_pointers::Spills;
use crate::analysis::Cfg;
use crate::ir::{Binary, Builder, Compare, Function, Inst, Op, Type, Value};
use crate::watch::HOOK;

const BY_ID: &str = "_rt_buffer_get_id_64";
const VALIDATED: &str = "_rt_buffer_get_64";
const UNVALIDATED: &str = "__zrt_buffer_get_unvalidated";

/// Each guard is either the pointer itself or an address in `Launch::zeros`.
#[derive(Clone, Copy)]
struct Guards {
    /// For displacements within the element. Redirected if the element does not exist.
    element: Value,
    /// For larger displacements. Redirected if those cannot reach the buffer.
    forward: Value,
    element_size: u32,
}

/// The element size of each value that may be the address of an element.
type ElementSizes = FxHashMap<Value, u32>;

pub fn separate_pointers_from_accesses(function: &mut Function) {
    let mut sizes = find_pointers(function);
    if sizes.is_empty() {
        return;
    }
    add_derived_pointers(function, &mut sizes);
    let mut spills = Spills::default();
    while spills.forward_stores(function, |value| sizes.contains_key(&value)) {
        sizes = find_pointers(function);
        add_derived_pointers(function, &mut sizes);
    }
    let mut guards = FxHashMap::default();
    for value in function.values.keys() {
        if let Some(&element_size) = sizes.get(&value) {
            let [element, forward] = [(); 2].map(|()| function.values.push(Type::B64));
            guards.insert(value, Guards { element, forward, element_size });
        }
    }
    let pointers = Pointers(guards);
    pointers.add_guard_parameters(function);
    rewrite(function, |builder, inst| {
        pointers.guard_accesses(builder, inst);
        pointers.define_guards(builder, inst);
        None
    });
}

/// If `inst` dereferences its argument `index`, returns the offset of that access.
fn get_access_offset(inst: &Inst, index: usize) -> Option<i32> {
    match &inst.op {
        Op::Load(access) | Op::Store(access) => (index == 0).then_some(access.offset),
        Op::Atomic(_) => (index == 0).then_some(0),
        // For example, the payload of a trace.
        Op::Call(name) => (name.starts_with("_rt_") || &**name == "vprintf").then_some(0),
        _ => None,
    }
}

/// Returns the results of buffer intrinsics that have a use other than an access to their element.
fn find_pointers(function: &Function) -> ElementSizes {
    let constants = function.constants();
    let get_element = |inst: &Inst| match (&inst.op, &inst.args[..], &inst.results[..]) {
        (Op::Call(name), &[_, _, size, _, _, _, _], &[result])
            if [BY_ID, VALIDATED, UNVALIDATED].contains(&&**name)
                && function.values[result] == Type::B64 =>
        {
            Some((result, constants[size].map_or(1, |bytes| bytes as u32)))
        }
        _ => None,
    };
    let elements: ElementSizes = function.insts().filter_map(get_element).collect();
    let is_hook = |inst: &Inst| matches!(&inst.op, Op::Call(name) if &**name == HOOK);
    let arguments = function.insts().filter(|inst| !is_hook(inst)).flat_map(|inst| {
        inst.args.iter().enumerate().map(move |(index, &arg)| (arg, get_access_offset(inst, index)))
    });
    let terminator_uses = function.blocks.values().flat_map(|block| block.end.uses());
    (arguments.chain(terminator_uses.map(|value| (value, None))))
        .filter_map(|(value, offset)| {
            let size = *elements.get(&value)?;
            let is_within_element = offset.is_some_and(|offset| offset.cast_unsigned() < size);
            (!is_within_element).then_some((value, size))
        })
        .collect()
}

/// A value that may derive from several pointers gets the smallest of their element sizes.
fn add_derived_pointers(function: &Function, sizes: &mut ElementSizes) {
    let mut dependents: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &block in &Cfg::new(function).order {
        let block = &function.blocks[block];
        let is_deriving = |inst: &&Inst| matches!(inst.op, Op::Select | Op::Binary(Binary::Add));
        for inst in block.insts.iter().filter(is_deriving) {
            inst.args
                .iter()
                .for_each(|&arg| dependents.entry(arg).or_default().push(inst.results[0]));
        }
        for edge in block.end.edges() {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                dependents.entry(arg).or_default().push(param);
            }
        }
    }
    let mut worklist: Vec<Value> = sizes.keys().copied().collect();
    while let Some(value) = worklist.pop() {
        let size = sizes[&value];
        for &dependent in dependents.get(&value).into_iter().flatten() {
            if sizes.get(&dependent).is_none_or(|&old| size < old) {
                sizes.insert(dependent, size);
                worklist.push(dependent);
            }
        }
    }
}

struct Pointers(FxHashMap<Value, Guards>);

impl Pointers {
    /// Returns the element and forward guards. A value that is no pointer is its own guard.
    fn get_guards(&self, value: Value) -> [Value; 2] {
        self.0.get(&value).map_or([value; 2], |guards| [guards.element, guards.forward])
    }

    fn add_guard_parameters(&self, function: &mut Function) {
        for block in function.blocks.keys() {
            let mut end = take(&mut function.blocks[block].end);
            for edge in end.edges_mut() {
                for (index, param) in function.blocks[edge.target].params.iter().enumerate() {
                    if self.0.contains_key(param) {
                        edge.args.extend(self.get_guards(edge.args[index]));
                    }
                }
            }
            function.blocks[block].end = end;
        }
        for block in function.blocks.values_mut() {
            let pointers = block.params.iter().filter(|param| self.0.contains_key(param));
            let guards: Vec<Value> = pointers.flat_map(|&param| self.get_guards(param)).collect();
            block.params.extend(guards);
        }
    }

    /// An access at a negative offset uses the pointer itself, as `end[-1]` requires.
    fn guard_accesses(&self, builder: &mut Builder, inst: &mut Inst) {
        for index in 0..inst.args.len() {
            if let Some(guards) = self.0.get(&inst.args[index])
                && let Some(Ok(offset)) = get_access_offset(inst, index).map(u32::try_from)
            {
                let guard =
                    if offset < guards.element_size { guards.element } else { guards.forward };
                builder.call("__zrt_check_element_access", &[guard], &[]);
                inst.args[index] = guard;
            }
        }
    }

    fn define_guards(&self, builder: &mut Builder, inst: &mut Inst) {
        let Some(guards) = inst.results.first().and_then(|result| self.0.get(result)) else {
            return;
        };
        let results = [guards.element, guards.forward];
        match (&inst.op, &inst.args[..]) {
            (Op::Select, &[condition, if_set, if_clear]) => {
                let (if_set, if_clear) = (self.get_guards(if_set), self.get_guards(if_clear));
                for (index, result) in results.into_iter().enumerate() {
                    builder.define(
                        result,
                        Op::Select,
                        &[condition, if_set[index], if_clear[index]],
                    );
                }
            }
            (Op::Binary(Binary::Add), &[a, b]) => {
                let (pointer, displacement) = if self.0.contains_key(&a) { (a, b) } else { (b, a) };
                let [element, forward] = self.get_guards(pointer);
                let [zero, size] =
                    [0, guards.element_size].map(|bytes| builder.constant(Type::B64, bytes.into()));
                let is_negative = builder.compare(Compare::LessSigned, displacement, zero);
                let is_within = builder.compare(Compare::LessUnsigned, displacement, size);
                let forward = builder.select(is_negative, pointer, forward);
                let element = builder.select(is_within, element, forward);
                for (result, base) in results.into_iter().zip([element, forward]) {
                    builder.define(result, Op::Binary(Binary::Add), &[base, displacement]);
                }
            }
            (Op::Call(name), &[buffer, ref shape_and_index @ .., _]) => {
                let id = match &**name {
                    BY_ID => buffer,
                    _ => builder.call("__zrt_get_buffer_id", &[buffer], &[Type::B32])[0],
                };
                let is_validated = builder.constant(Type::B32, (&**name == VALIDATED).into());
                inst.args = [id, is_validated].iter().chain(shape_and_index).copied().collect();
                inst.op = Op::Call("__zrt_get_element_pointer".into());
                inst.results.extend(results);
            }
            _ => unreachable!("no other instruction defines a pointer"),
        }
    }
}
