//! Gives each of a module's globals its address.

use rustc_hash::{FxHashMap, FxHashSet};

use super::invalid;
use super::rewrite::{input, offset, rewrite, within};
use crate::Result;
use crate::ir::{Builder, Function, Input, Inst, Name, Op, Region, Slot, SlotData, Type, Value};
use crate::program::{Layout, Place, Program, Semantic, Variable, VariableKind};

/// Where a program writes the attributes that it defines.
#[derive(Clone, Copy)]
pub struct Attributes {
    /// A slot, which mostly becomes values; or else the trace's own area, where callees see them.
    slot: Option<Slot>,
    pub size: u32,
}

impl Attributes {
    pub const NONE: Self = Attributes { slot: None, size: 0 };

    pub fn is_in_slot(self) -> bool {
        self.slot.is_some()
    }

    /// The address just past them.
    pub fn end(self, builder: &mut Builder) -> Value {
        let Some(slot) = self.slot else { return routine(builder, "__zrt_attributes") };
        let start = builder.value(Op::SlotAddress(slot), &[], Type::B64);
        offset(builder, start, self.size)
    }
}

pub struct Binding<'a> {
    program: &'a Program,
    variables: FxHashMap<&'a Name, (&'a Variable, Place)>,
    /// Of `Layout::unread`.
    unread: Vec<&'a Variable>,
    attribute_size: u32,
    has_callees: bool,
    pub payload_region: Region,
}

impl<'a> Binding<'a> {
    pub fn new(program: &'a Program, layout: &Layout, has_callees: bool) -> Self {
        let variables = (program.variables().iter().zip(&layout.places))
            .map(|(variable, &place)| (&variable.symbol, (variable, place)))
            .collect();
        let unread = layout.unread.iter().map(|&index| &program.variables()[index]).collect();
        let payload_region =
            if layout.payload_may_be_global { Region::Global } else { Region::Payload };
        Binding {
            program,
            variables,
            unread,
            attribute_size: layout.attribute_size,
            has_callees,
            payload_region,
        }
    }

    pub fn apply(&self, function: &mut Function, checked: bool) -> Result<Attributes> {
        let size = self.attribute_size;
        let slot = (size > 0 && !self.has_callees)
            .then(|| function.slots.push(SlotData { size, align: Layout::ALIGN }));
        let attributes = Attributes { slot, size };
        if checked {
            self.check_payload_accesses(function);
        }
        self.distrust_unknown_shapes(function);
        // An attribute in a slot of its own is not published, and so its computation is dead.
        let private: FxHashMap<&Name, Slot> = (self.unread.iter().filter(|_| !self.has_callees))
            .map(|&Variable { symbol, size, align, .. }| {
                (symbol, function.slots.push(SlotData { size: *size, align: *align }))
            })
            .collect();
        let mut outcome = Ok(attributes);
        rewrite(function, |builder, inst| {
            let Op::Address(symbol) = &inst.op else { return None };
            if let Some(&slot) = private.get(symbol) {
                return Some(vec![builder.value(Op::SlotAddress(slot), &[], Type::B64)]);
            }
            let address = self.address(builder, symbol, attributes);
            if address.is_none() {
                let message = format!("a program cannot take the address of `{symbol}`");
                outcome = Err(invalid(inst.line, message));
            }
            Some(vec![address?])
        });
        outcome
    }

    fn address(&self, b: &mut Builder, symbol: &Name, attributes: Attributes) -> Option<Value> {
        let Some(&(variable, place)) = self.variables.get(symbol) else {
            let start = self.program.module().data().offset_of(symbol)?;
            let id = shared(b, Layout::DATA_BUFFER);
            let data = b.call("__zrt_module_data", &[id], &[Type::B64])[0];
            return Some(offset(b, data, start));
        };
        Some(match (place, &variable.kind) {
            (Place::Shared(start), _) => shared(b, start),
            (Place::Record(start), VariableKind::Attribute(_)) => {
                let record = routine(b, "__zrt_record");
                let position = b.load(Type::B32, record, start as i32);
                b.call("__zrt_attribute", &[position], &[Type::B64])[0]
            }
            (Place::Record(start), _) => {
                let record = routine(b, "__zrt_record");
                offset(b, record, start)
            }
            (Place::Attribute(position), _) => {
                let end = attributes.end(b);
                offset(b, end, position)
            }
            (Place::Semantic, VariableKind::Semantic(which)) => semantic(b, *which),
            (Place::Semantic, _) => return None,
        })
    }

    /// Where validation could not tell a buffer's shape, each access has to check it.
    fn distrust_unknown_shapes(&self, function: &mut Function) {
        if self.program.variables().iter().any(Variable::has_unknown_shape) {
            rewrite(function, |_, inst| {
                if matches!(&inst.op, Op::Call(name) if &**name == "_rt_buffer_get_64") {
                    inst.op = Op::Call("__zrt_buffer_get_unvalidated".into());
                }
                None
            });
        }
    }

    /// Covers the accesses at constant offsets, which is how a payload's fields are used.
    fn check_payload_accesses(&self, function: &mut Function) {
        let is_payload = |inst: &&Inst| {
            matches!(&inst.op, Op::Address(symbol) if self.variables.get(symbol).is_some_and(
                |(variable, _)| variable.kind == VariableKind::Semantic(Semantic::Payload)))
        };
        let payloads: FxHashSet<Value> =
            function.insts().filter(is_payload).map(|inst| inst.results[0]).collect();
        rewrite(function, |builder, inst| {
            let access = inst.op.access()?;
            if payloads.contains(&inst.args[0]) {
                let size = builder.function.size_of(inst.accessed()) as u32;
                let range = [access.offset as u32, size];
                let range = range.map(|bytes| builder.constant(Type::B32, bytes.into()));
                builder.call("__zrt_check_payload", &range, &[]);
            }
            None
        });
    }
}

fn routine(builder: &mut Builder, name: &str) -> Value {
    builder.call(name, &[], &[Type::B64])[0]
}

fn shared(builder: &mut Builder, start: u32) -> Value {
    let block = input(builder, Input::Shared);
    let block = within(builder, Region::Constant, block);
    offset(builder, block, start)
}

fn semantic(builder: &mut Builder, semantic: Semantic) -> Value {
    let (name, start) = match semantic {
        Semantic::LaunchIndex => ("__zrt_launch_index", 0),
        Semantic::LaunchDim => ("__zrt_launch_dim", 0),
        Semantic::SubframeIndex => ("__zrt_subframe_index", 0),
        Semantic::CurrentRay => ("__zrt_current_ray", 0),
        Semantic::CurrentTime => ("__zrt_current_time", 0),
        Semantic::IntersectionDistance => ("__zrt_intersection_distance", 0),
        Semantic::Payload => ("__zrt_payload", 0),
        Semantic::ThreadRegister(start) => ("__zrt_thread", start),
        Semantic::Zero => ("__zrt_zero", 0),
    };
    let address = routine(builder, name);
    offset(builder, address, start)
}
