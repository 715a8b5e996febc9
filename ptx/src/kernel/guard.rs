//! Keeps a program's stores out of memory that it may only read.

use super::rewrite::{rewrite, within};
use crate::analysis::Regions;
use crate::ir::{Function, Op, Region, Type};

/// A store to a variable is dropped. One that may be to an element or attribute that does not
/// exist is led away from the zeros that stand in for those.
pub fn protect_read_only_memory(function: &mut Function) {
    let regions = Regions::new(function);
    rewrite(function, |builder, inst| {
        if !matches!(inst.op, Op::Store(_) | Op::Atomic(_)) {
            return None;
        }
        match regions.of(inst.args[0]) {
            Some(Region::Frame | Region::Local | Region::Payload) => None,
            Some(Region::Constant) => {
                let types: Vec<Type> =
                    inst.results.iter().map(|&old| builder.type_of(old)).collect();
                Some(types.into_iter().map(|ty| builder.constant(ty, 0)).collect())
            }
            region @ (Some(Region::Global | Region::Attributes) | None) => {
                let address = builder.call("__zrt_writable", &inst.args[..1], &[Type::B64])[0];
                inst.args[0] = region.map_or(address, |region| within(builder, region, address));
                None
            }
        }
    });
}
