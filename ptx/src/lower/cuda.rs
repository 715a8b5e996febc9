//! Special registers, and the instructions that only a grid of CUDA threads can run.

use super::function::Lowerer;
use super::opcode::Opcode;
use super::operand::{SINK, elements};
use super::scope::Symbol;
use crate::ir::{Op, Terminator, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::Operand;

/// Starts the name of each such call. The rest is the opcode or register, with `_` for `.`.
pub const CUDA_PREFIX: &str = "__zrt_cuda_";

fn routine(what: &str) -> String {
    format!("{CUDA_PREFIX}{}", what.replace(['.', ':'], "_"))
}

/// The registers and numbers of an operand, in order.
fn leaves<'a>(operand: &'a Operand<'a>) -> Vec<&'a Operand<'a>> {
    match operand {
        Operand::Pair(pair) => pair.iter().flat_map(elements).collect(),
        Operand::Image(_, parts) => parts.iter().flat_map(elements).collect(),
        Operand::Memory(..) => Vec::new(),
        _ => elements(operand).iter().collect(),
    }
}

impl<'a> Lowerer<'a, '_> {
    pub fn special_register(&mut self, name: &str) -> Option<Value> {
        let name = name.strip_prefix('%')?;
        let ty = match name.split_once('.').unwrap_or((name, "")) {
            ("clock", "") => return Some(self.b.value(Op::Clock, &[], Type::B32)),
            ("clock64", "") => return Some(self.b.value(Op::Clock, &[], Type::B64)),
            ("clock_hi", "") => {
                let clock = self.b.value(Op::Clock, &[], Type::B64);
                return Some(self.piece(clock, 1, Type::B32));
            }
            ("tid" | "ntid" | "ctaid" | "nctaid", "x" | "y" | "z") => Type::B32,
            ("laneid" | "warpid" | "nwarpid" | "smid" | "nsmid", "") => Type::B32,
            ("lanemask_eq" | "lanemask_le" | "lanemask_lt", "") => Type::B32,
            ("lanemask_ge" | "lanemask_gt", "") => Type::B32,
            ("dynamic_smem_size" | "total_smem_size", "") => Type::B32,
            ("globaltimer_lo" | "globaltimer_hi", "") => Type::B32,
            ("gridid" | "globaltimer", "") => Type::B64,
            _ => return None,
        };
        Some(self.b.call(routine(name), &[], &[ty])[0])
    }

    pub fn cuda_operation(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let has_results = match op.name {
            "bar" | "barrier" => op.has("red"),
            name => !matches!(name, "sust" | "sured" | "exit"),
        };
        op.modifiers.clear();
        let (results, sources) = (op.operands.split_at_checked(has_results.into()))
            .ok_or_else(|| op.fault("needs a destination"))?;
        let mut args = Vec::new();
        for source in sources {
            if let Operand::Image(surface, _) | Operand::Memory(Some(surface), _) = source {
                args.push(self.value_of(surface)?);
            }
            leaves(source).into_iter().try_for_each(|leaf| self.argument(leaf, None, &mut args))?;
        }
        let mut registers = Vec::new();
        for result in results.iter().flat_map(leaves) {
            registers.push(match result {
                Operand::Name(SINK) => self.b.function.variables.push(Type::B32),
                _ => self.register(result)?,
            });
        }
        let variables = &self.b.function.variables;
        let types: Vec<Type> = registers.iter().map(|&to| variables[to].max(Type::B32)).collect();
        let values = self.b.call(routine(op.text), &args, &types);
        for (register, value) in registers.into_iter().zip(values) {
            self.fill(&Symbol::Register(register), &[value]);
        }
        if op.name == "exit" {
            self.end(Terminator::Unreachable);
        }
        Ok(())
    }
}
