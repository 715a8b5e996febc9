//! Where each value is used, for analyses that follow the flow of data.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Cfg;
use crate::ir::{Block, Function, Inst, Terminator, Value};

#[derive(Clone, Copy)]
pub(super) enum User<'a> {
    Inst(&'a Inst),
    /// An edge passes the value to this parameter.
    Param(Value),
    /// The value is the condition of this block's branch.
    Branch(Block),
}

pub(super) type Users<'a> = SecondaryMap<Value, SmallVec<[User<'a>; 2]>>;

pub(super) fn users<'a>(function: &'a Function, cfg: &Cfg) -> Users<'a> {
    let mut users = Users::with_capacity(function.values.len());
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for inst in data.insts.iter().filter(|inst| !inst.results.is_empty()) {
            inst.args.iter().for_each(|&arg| users[arg].push(User::Inst(inst)));
        }
        if let Terminator::Branch(condition, _) = data.end {
            users[condition].push(User::Branch(block));
        }
        for edge in data.end.edges() {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                users[arg].push(User::Param(param));
            }
        }
    }
    users
}
