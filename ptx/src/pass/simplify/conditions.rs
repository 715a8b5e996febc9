//! Identities of comparisons and selections.

use smallvec::SmallVec;

use super::expressions::Expressions;
use crate::ir::Compare::{self, *};
use crate::ir::{Binary, Convert, Op, Type, Value, eval};

impl Expressions<'_> {
    pub fn fold_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        if let Some(truth) = self.decide(op, a, b) {
            return Some(self.constant(Type::B1, truth.into()));
        }
        if matches!(op, Equal | NotEqual) {
            if self.bits(a).is_some() {
                return Some(self.compare(op, b, a));
            }
            if self.ty(a) == Type::B1 {
                let differ = self.binary(Binary::Xor, a, b);
                return Some(self.with_constant(Binary::Xor, differ, (op == Equal).into()));
            }
        }
        let both = |extend| self.is_extended(extend, a) && self.is_extended(extend, b);
        let op = match op {
            _ if both(Convert::SignExtend) => op,
            _ if !both(Convert::ZeroExtend) => return None,
            LessSigned => LessUnsigned,
            LessEqualSigned => LessEqualUnsigned,
            _ => op,
        };
        let [a, b] = self.low_words([a, b]);
        Some(self.compare(op, a, b))
    }

    fn decide(&self, op: Compare, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(matches!(op, Equal | LessEqualSigned | LessEqualUnsigned));
        }
        let range = |value: Value| (self.bits(value).unwrap_or(0), self.possible(value));
        let ((least_a, most_a), (least_b, most_b)) = (range(a), range(b));
        let is_unsigned = matches!(op, LessUnsigned | LessEqualUnsigned)
            || self.is_non_negative(a) && self.is_non_negative(b);
        match op {
            Equal | NotEqual => {
                let is_null_check = most_b == 0 && self.is_in_slot(a);
                (least_b & !most_a != 0 || is_null_check).then_some(op == NotEqual)
            }
            _ if !is_unsigned => None,
            LessSigned | LessUnsigned => {
                (most_a < least_b || least_a >= most_b).then_some(most_a < least_b)
            }
            LessEqualSigned | LessEqualUnsigned => {
                (most_a <= least_b || least_a > most_b).then_some(most_a <= least_b)
            }
        }
    }

    fn is_in_slot(&self, address: Value) -> bool {
        let (base, offset) = self.offset_of(address).unwrap_or((address, 0));
        matches!(self.definition(base),
            Some((&Op::SlotAddress(slot), _)) if offset <= self.slots[slot].size.into())
    }

    pub fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits == 0 { b } else { a });
        }
        if a == b {
            return Some(a);
        }
        if let Some(negated) = self.negation_of(condition) {
            return Some(self.select(negated, b, a));
        }
        let arm = |value: Value, index: usize| match self.definition(value) {
            Some((Op::Select, args)) if args[0] == condition => args[index],
            _ => value,
        };
        let arms = (arm(a, 1), arm(b, 2));
        if arms != (a, b) {
            return Some(self.select(condition, arms.0, arms.1));
        }
        if self.ty(a) != Type::B1 {
            return None;
        }
        let (op, negates, other) = match (self.bits(a), self.bits(b)) {
            (Some(1), _) => (Binary::Or, 0, b),
            (Some(_), _) => (Binary::And, 1, b),
            (_, Some(1)) => (Binary::Or, 1, a),
            (_, Some(_)) => (Binary::And, 0, a),
            (None, None) => return None,
        };
        let condition = self.with_constant(Binary::Xor, condition, negates);
        Some(self.binary(op, condition, other))
    }

    /// An operation on constants and on one choice between constants is a choice between results.
    pub fn fold_into_select(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let mut variables = args.iter().filter(|&&arg| self.bits(arg).is_none());
        let (&choice, None) = (variables.next()?, variables.next()) else { return None };
        let (Op::Select, &[condition, a, b]) = self.definition(choice)? else { return None };
        if matches!(op, Op::Within(_)) {
            return None;
        }
        let result_with = |arm: Value| {
            let bits_of = |&arg: &Value| self.bits(if arg == choice { arm } else { arg });
            let known: SmallVec<[u64; 3]> = args.iter().map(bits_of).collect::<Option<_>>()?;
            eval(op, &known, self.ty(args[0]), ty)
        };
        let [a, b] = [result_with(a)?, result_with(b)?].map(|bits| self.constant(ty, bits));
        Some(self.select(condition, a, b))
    }
}
