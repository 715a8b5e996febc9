//! `isspacep`: the state space that a generic address points into.

use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Compare, GlobalKind, Op, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Scalar, Space};

/// Takes an address, and returns 1 if it is in the thread's local memory, else 0.
pub const IS_LOCAL: &str = "__zrt_is_local";
/// The same for the block's shared memory.
pub const IS_SHARED: &str = "__zrt_is_shared";

impl<'a> Lowerer<'a, '_> {
    pub fn lower_space_test(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let space = op.require(&[
            ("global", Space::Global),
            ("local", Space::Local),
            ("const", Space::Constant),
            ("shared", Space::Shared),
            ("shared::cta", Space::Shared),
        ])?;
        let (to, [address]) = self.sources(op, [Scalar::U64])?;
        let result = self.is_in_space(address, space)?;
        self.write(to, result)
    }

    fn is_in_space(&mut self, address: Value, space: Space) -> Parsed<Value> {
        let mut is_inside = self.b.constant(Type::B1, 0);
        match space {
            Space::Global => {
                for other in [Space::Local, Space::Shared, Space::Constant] {
                    let is_in_other = self.is_in_space(address, other)?;
                    is_inside = self.b.binary(Binary::Or, is_inside, is_in_other);
                }
                Ok(self.not(is_inside))
            }
            Space::Constant => {
                self.spend_words(self.linker.module.globals.len())?;
                let globals = self.linker.module.globals.iter();
                for (name, global) in globals.filter(|entry| entry.1.kind == GlobalKind::Constant) {
                    let start = self.b.value(Op::Address(name.clone()), &[], Type::B64);
                    let size = self.b.constant(Type::B64, global.size.into());
                    let offset = self.b.binary(Binary::Sub, address, start);
                    let is_in_global = self.b.compare(Compare::LessUnsigned, offset, size);
                    is_inside = self.b.binary(Binary::Or, is_inside, is_in_global);
                }
                Ok(is_inside)
            }
            _ => {
                let routine = if space == Space::Local { IS_LOCAL } else { IS_SHARED };
                let result = self.b.call(routine, &[address], &[Type::B32])[0];
                Ok(self.b.resize(result, Type::B1))
            }
        }
    }
}
