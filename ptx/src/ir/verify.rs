//! Checks what every pass may assume:
//!
//! - each block, value, variable and slot that is named exists, and no edge leads to the entry;
//! - a value is defined at most once, and its definition dominates its uses in reachable blocks;
//! - instructions, edges and returns have the types that they need.

use cranelift_entity::SecondaryMap;

use super::Type::{B1, B8, B16, B32, B64};
use super::{
    Atomic, Binary, Block, Convert, Float, Function, Input, Inst, Op, Terminator, Type, Value,
};
use crate::analysis::{Cfg, Dominators};

pub fn verify(function: &Function) -> Result<(), String> {
    (check_types(function).and_then(|()| check_definitions(function)))
        .map_err(|problem| format!("{}: {problem}", function.name))
}

fn check_types(function: &Function) -> Result<(), String> {
    for (block, data) in function.blocks.iter() {
        let types = |values: &[Value]| -> Result<Vec<Type>, String> {
            let type_of = |&value| function.values.get(value).copied();
            (values.iter())
                .map(|value| type_of(value).ok_or_else(|| format!("{block}: there is no {value}")))
                .collect()
        };
        types(&data.params)?;
        for inst in &data.insts {
            let args = types(&inst.args)?;
            if !is_well_typed(function, inst, &args, &types(&inst.results)?) {
                let inst = function.display_inst(inst);
                return Err(format!("{block}: `{inst}` is ill-typed with arguments of {args:?}"));
            }
        }
        let mut fits = match &data.end {
            Terminator::Branch(condition, _) => types(&[*condition])? == [B1],
            Terminator::Return(values) => types(values)? == function.results,
            Terminator::Jump(_) | Terminator::Unreachable => true,
        };
        for edge in data.end.edges() {
            let Some(target) = function.blocks.get(edge.target) else {
                return Err(format!("{block}: there is no {}", edge.target));
            };
            if edge.target == Block::ENTRY {
                return Err(format!("{block} leads to the entry"));
            }
            fits &= types(&edge.args)? == types(&target.params)?;
        }
        if !fits {
            return Err(format!("{block}: `{}` is ill-typed", data.end));
        }
    }
    Ok(())
}

fn is_well_typed(function: &Function, inst: &Inst, args: &[Type], results: &[Type]) -> bool {
    let all = |ty: &Type| args.iter().all(|arg| arg == ty);
    match (&inst.op, args, results) {
        (Op::Const(bits), [], [ty]) => *bits <= ty.mask(),
        (Op::Binary(Binary::And | Binary::Or | Binary::Xor), [_, _], [ty]) => all(ty),
        (Op::Unary(_), [_], [ty]) | (Op::Binary(_), [_, _], [ty]) => all(ty) && *ty != B1,
        (Op::Compare(_), [ty, _], [B1]) => all(ty),
        (Op::Float(op, _), _, [ty]) => {
            args.len() == op.arity()
                && all(ty)
                && (*ty == B32 || *ty == B64 && !op.is_approximate())
        }
        (Op::FloatCompare(set, _), [ty @ (B32 | B64), _], [B1]) => all(ty) && set.0 < 16,
        (Op::Convert(op), [from], [to]) => op.accepts(*from, *to),
        (Op::Select, [B1, a, b], [ty]) => a == ty && b == ty,
        (Op::Load(_), [B64], values @ [_, ..]) | (Op::Store(_), [B64, values @ ..], []) => {
            !values.is_empty() && !values.contains(&B1)
        }
        (Op::Atomic(op), [B64, operands @ ..], [ty @ (B8 | B16 | B32 | B64)]) => {
            operands.len() == 1 + usize::from(*op == Atomic::CompareExchange)
                && operands.iter().all(|operand| operand == ty)
        }
        (Op::SlotAddress(slot), [], [B64]) => function.slots.is_valid(*slot),
        (Op::Get(variable), [], [ty]) | (Op::Set(variable), [ty], []) => {
            function.variables.get(*variable) == Some(ty)
        }
        (Op::Input(input), [], [ty]) => *ty == input.ty(),
        (Op::Fence, [], [])
        | (Op::Within(_), [B64], [B64])
        | (Op::Address(_), [], [B64])
        | (Op::Call(_), _, _)
        | (Op::CallIndirect, [B64, ..], _)
        | (Op::Clock, [], [B32 | B64])
        | (Op::Suspend | Op::Leave, [B32, B32], []) => true,
        _ => false,
    }
}

impl Float {
    pub fn arity(self) -> usize {
        match self {
            Float::MulAdd => 3,
            Float::Add | Float::Sub | Float::Mul | Float::Div | Float::DivApprox => 2,
            Float::Min | Float::Max => 2,
            _ => 1,
        }
    }

    /// Whether devices may differ in the last digits of the result.
    pub fn is_approximate(self) -> bool {
        use Float::{Cos, DivApprox, Exp2, Log2, RsqrtApprox, Sin, SqrtApprox};
        matches!(self, DivApprox | SqrtApprox | RsqrtApprox | Sin | Cos | Exp2 | Log2)
    }
}

impl Convert {
    pub fn accepts(self, from: Type, to: Type) -> bool {
        match self {
            Convert::ZeroExtend | Convert::SignExtend => from < to,
            Convert::Truncate => from > to,
            Convert::FloatToFloat => matches!((from, to), (B16 | B64, B32) | (B32, B16 | B64)),
            _ => from >= B32 && to >= B32,
        }
    }
}

impl Input {
    pub fn ty(self) -> Type {
        match self {
            Input::Launch | Input::Arena | Input::Shared => B64,
            Input::FirstStage | Input::Resume | Input::Frame | Input::FrameSize => B32,
        }
    }
}

fn check_definitions(function: &Function) -> Result<(), String> {
    // A value's block, and how many of that block's instructions run before it can be used.
    let mut places: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
    for (block, data) in function.blocks.iter() {
        let results = data.insts.iter().map(|inst| inst.results.as_slice());
        for (index, values) in [data.params.as_slice()].into_iter().chain(results).enumerate() {
            for &value in values {
                if places[value].replace((block, index)).is_some() {
                    return Err(format!("{value} is defined twice"));
                }
            }
        }
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let uses = (data.insts.iter().enumerate())
            .flat_map(|(index, inst)| inst.args.iter().map(move |&arg| (index, arg)))
            .chain(data.end.uses().map(|value| (data.insts.len(), value)));
        for (index, value) in uses {
            let is_defined = places[value].is_some_and(|(home, after)| {
                if home == block { after <= index } else { dominators.dominates(home, block) }
            });
            if !is_defined {
                return Err(format!("{block} uses {value} where it may not be defined"));
            }
        }
    }
    Ok(())
}
