//! Puts the calls of the hook into one function.

use rustc_hash::FxHashMap;

use super::{HOOK, Object, Site};
use crate::analysis::Cfg;
use crate::ir::{
    Binary, Block, Builder, Edge, Function, Inst, Name, Op, Terminator, Type, Value, Values,
};
use crate::kernel::rewrite::rewrite;
use crate::pass;
use crate::program::{Program, Semantic, VariableKind, host_name};

/// Keeps an overrun of a local from landing in the next one.
const GUARD_SIZE: u32 = 16;
const BOX_SIZE: u32 = size_of::<[f32; 6]>() as u32;

/// For each address that has one, its object and the value that it was derived from.
type Origins = FxHashMap<Value, (Object, Value)>;

struct Hooks<'a> {
    sites: &'a mut Vec<Site>,
    origins: Origins,
}

pub fn instrument(
    function: &mut Function,
    program: &Program,
    takes_box: bool,
    sites: &mut Vec<Site>,
) {
    pass::simplify(function);
    let mut hooks = Hooks { sites, origins: find_origins(function, program) };
    hooks.declare(function, takes_box);
    rewrite(function, |builder, inst| match &inst.op {
        Op::Load(_) | Op::Store(_) | Op::Atomic(_) => hooks.access(builder, inst),
        Op::Call(name) if gives_element(name, inst) => Some(hooks.element(builder, name, inst)),
        op => {
            let (site, count) = match op {
                Op::CallIndirect => (Site::Callable, 1),
                Op::Call(name) if name.starts_with("_rt_trace_") => (Site::Trace, 10),
                Op::Call(name) if name.starts_with("_rt_texture_") => (Site::Texture, 1),
                _ => return None,
            };
            hooks.call(builder, site, inst.args.get(..count)?, &[]);
            None
        }
    });
}

fn gives_element(callee: &str, call: &Inst) -> bool {
    matches!(callee, "_rt_buffer_get_64" | "_rt_buffer_get_id_64")
        && (call.args.len(), call.results.len()) == (7, 1)
}

fn global(program: &Program, symbol: &Name) -> Option<Object> {
    let variable = program.variables().iter().find(|variable| variable.symbol == *symbol);
    variable.map(|variable| Object::Variable(variable.clone().into())).or_else(|| {
        let size = program.module().ir().globals.get(symbol)?.size;
        Some(Object::Data { name: host_name(symbol), size })
    })
}

fn buffer_name(origins: &Origins, call: &Inst) -> Option<String> {
    match origins.get(&call.args[0])? {
        (Object::Variable(variable), _) => Some(variable.name.clone()),
        _ => None,
    }
}

fn find_origins(function: &Function, program: &Program) -> Origins {
    let mut origins = Origins::default();
    for inst in Cfg::new(function).order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let [result] = inst.results[..] else { continue };
        let of = |index: usize| origins.get(&inst.args[index]).cloned();
        let origin = match &inst.op {
            &Op::SlotAddress(slot) => {
                Some((Object::Local { size: function.slots[slot].size }, result))
            }
            Op::Address(symbol) => global(program, symbol).map(|object| (object, result)),
            Op::Call(name) if gives_element(name, inst) => {
                Some((Object::Element { buffer: buffer_name(&origins, inst) }, result))
            }
            // Compilers add to an aligned address with `or`.
            Op::Binary(Binary::Add | Binary::Or) => of(0).xor(of(1)),
            Op::Binary(Binary::Sub) if of(1).is_none() => of(0),
            _ => None,
        };
        origins.extend(origin.map(|origin| (result, origin)));
    }
    origins
}

impl Hooks<'_> {
    fn call(&mut self, b: &mut Builder, site: Site, args: &[Value], results: &[Type]) -> Values {
        let index = b.constant(Type::B32, self.sites.len() as u64);
        self.sites.push(site);
        b.call(HOOK, &[&[index], args].concat(), results)
    }

    /// Declares the memory of the thread's own to which the function may hand out pointers.
    fn declare(&mut self, function: &mut Function, takes_box: bool) {
        let result = function.params().last().copied().filter(|_| takes_box);
        let builder = &mut Builder::new(function, Block::ENTRY);
        if let Some(address) = result {
            let body = builder.take_insts();
            self.call(builder, Site::Declare { size: BOX_SIZE, is_unset: false }, &[address], &[]);
            body.into_iter().for_each(|inst| builder.push(inst));
        }
        // `simplify` has left one instruction for each such address, and in this block.
        for inst in builder.take_insts() {
            let is_address = matches!(inst.op, Op::SlotAddress(_) | Op::Address(_));
            let origin = is_address.then(|| self.origins.get(&inst.results[0]).cloned()).flatten();
            builder.push(inst);
            let Some((object, address)) = origin else { continue };
            let site = match object {
                Object::Local { size } => Site::Declare { size, is_unset: true },
                Object::Variable(variable) => match variable.kind {
                    // That is someone else's memory.
                    VariableKind::Semantic(Semantic::Payload) => continue,
                    VariableKind::Semantic(_) | VariableKind::Attribute(_) => {
                        Site::Declare { size: variable.size, is_unset: false }
                    }
                    _ => continue,
                },
                Object::Data { .. } | Object::Element { .. } => continue,
            };
            self.call(builder, site, &[address], &[]);
        }
        function.slots.values_mut().for_each(|slot| slot.size += GUARD_SIZE);
    }

    /// The access itself stays as it is, so that the passes treat it as they otherwise would. If
    /// the hook refuses it, its results are zero.
    fn access(&mut self, b: &mut Builder, inst: &Inst) -> Option<Vec<Value>> {
        let address = inst.args[0];
        let (object, start) = self.origins.get(&address).cloned().unzip();
        let offset = inst.op.access().map_or(0, |access| access.offset);
        let size = b.function.size_of(inst.accessed()) as u32;
        let is_write = !matches!(inst.op, Op::Load(_));
        if let Some(Object::Variable(variable)) = &object
            && matches!(variable.kind, VariableKind::Plain)
            && (start, is_write) == (Some(address), false)
            && u32::try_from(offset).is_ok_and(|offset| offset + size <= variable.size)
        {
            return None;
        }
        let site = Site::Access { is_write, offset, size, object };
        let may = self.call(b, site, &[address, start.unwrap_or(address)], &[Type::B1])[0];
        let types = b.function.types_of(&inst.results);
        let zeros = types.iter().map(|&ty| b.constant(ty, 0)).collect();
        let (allowed, after) = (b.new_block(), b.new_block());
        b.end(Terminator::Branch(may, [allowed.into(), Edge { target: after, args: zeros }]));
        b.block = allowed;
        let args = b.inst(inst.op.clone(), &inst.args, &types).into_vec();
        b.end(Terminator::Jump(Edge { target: after, args }));
        b.block = after;
        Some(types.iter().map(|&ty| b.param(after, ty)).collect())
    }

    /// The hook comes second, since the intrinsic is what knows whether the element exists.
    fn element(&mut self, b: &mut Builder, name: &str, inst: &Inst) -> Vec<Value> {
        let found = b.inst(inst.op.clone(), &inst.args, &b.function.types_of(&inst.results))[0];
        let buffer = buffer_name(&self.origins, inst);
        let site = Site::Element { buffer, is_by_id: name.contains("_id_") };
        self.call(b, site, &[&[found], &inst.args[..6]].concat(), &[]);
        vec![found]
    }
}
