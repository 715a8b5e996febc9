//! The memory that only the running thread uses: its frame, trace, record, payload and slots.
//!
//! Until the stages are cut, the addresses of the first four are symbols, which makes all their
//! uses easy to find.

use std::mem::offset_of;

use shaders::abi::{Frame, Launch, Trace};

use super::rewrite::{displaced, input, rewrite, within};
use crate::ir::{Builder, Function, Input, Op, Region, Slot, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Frame,
    /// The innermost trace, for a function that does not run in its frame.
    Trace,
    Record,
    Payload,
    Slot(Slot),
}

impl Area {
    /// The operation that gives the area's address. No PTX name has a space.
    pub fn op(self) -> Op {
        match self {
            Area::Frame => Op::Address("own frame".into()),
            Area::Trace => Op::Address("own trace".into()),
            Area::Record => Op::Address("own record".into()),
            Area::Payload => Op::Address("own payload".into()),
            Area::Slot(slot) => Op::SlotAddress(slot),
        }
    }

    pub fn region(self) -> Region {
        match self {
            Area::Frame | Area::Trace => Region::Frame,
            Area::Record => Region::Constant,
            Area::Payload => Region::Payload,
            Area::Slot(_) => Region::Local,
        }
    }

    pub fn symbol(self, builder: &mut Builder) -> Value {
        builder.value(self.op(), &[], Type::B64)
    }

    pub fn address(self, builder: &mut Builder, region: Region) -> Value {
        let symbol = self.symbol(builder);
        within(builder, region, symbol)
    }

    /// Replaces the area's symbol by the way to find it from the frame, or from `trace`.
    pub fn resolve(self, function: &mut Function, trace: Area) {
        let op = self.op();
        rewrite(function, |b, inst| {
            let field = |b: &mut Builder, area: Area, ty, offset: usize| {
                let address = area.address(b, Region::Constant);
                b.load(ty, address, offset as i32)
            };
            let (start, offset) = match self {
                _ if inst.op != op => return None,
                Area::Slot(_) => return None,
                Area::Payload => {
                    return Some(vec![field(b, trace, Type::B64, offset_of!(Trace, payload))]);
                }
                Area::Frame => (input(b, Input::Arena), input(b, Input::Frame)),
                Area::Trace => (
                    input(b, Input::Arena),
                    field(b, Area::Frame, Type::B32, offset_of!(Frame, trace)),
                ),
                Area::Record => {
                    let launch = input(b, Input::Launch);
                    let launch = within(b, Region::Constant, launch);
                    let records = b.load(Type::B64, launch, offset_of!(Launch, records) as i32);
                    (records, field(b, Area::Frame, Type::B32, offset_of!(Frame, record)))
                }
            };
            Some(vec![displaced(b, start, offset)])
        });
    }
}
