//! `match`, as one ballot for each bit of the operand.

use crate::ir::{Binary, Builder, Compare, Inst, Type, Value};
use crate::lower::CUDA_PREFIX;

/// `words` are the parts of the opcode. Returns `None` for an invalid form, which is refused later.
pub fn expand_match(builder: &mut Builder, inst: &Inst, words: &[&str]) -> Option<Vec<Value>> {
    let &[operand, member_mask] = &inst.args[..] else { return None };
    let is_all = words.contains(&"all");
    let has_word_results = inst.results.iter().all(|&to| builder.type_of(to) == Type::B32);
    if is_all == words.contains(&"any")
        || inst.results.len() > 1 + usize::from(is_all)
        || !has_word_results
    {
        return None;
    }
    let ballot = |builder: &mut Builder, is_set| {
        let routine = format!("{CUDA_PREFIX}vote_ballot_b32");
        builder.call(routine, &[is_set, member_mask], &[Type::B32])[0]
    };
    let [zero, one] = [0, 1].map(|bits| builder.constant(Type::B32, bits));
    let active_lanes = ballot(builder, one);
    let mut equal_lanes = active_lanes;
    for index in 0..if words.contains(&"b64") { 64 } else { 32 } {
        let shifted = builder.binary_constant(Binary::ShiftRightUnsigned, operand, index);
        let shifted = builder.resize(shifted, Type::B32);
        let bit = builder.binary(Binary::And, shifted, one);
        let set_lanes = ballot(builder, bit);
        // All ones if this lane's bit is clear.
        let inversion = builder.binary(Binary::Sub, bit, one);
        let agreeing_lanes = builder.binary(Binary::Xor, set_lanes, inversion);
        equal_lanes = builder.binary(Binary::And, equal_lanes, agreeing_lanes);
    }
    if !is_all {
        return Some(vec![equal_lanes]);
    }
    let are_equal = builder.compare(Compare::Equal, equal_lanes, active_lanes);
    Some(vec![builder.select(are_equal, active_lanes, zero), builder.resize(are_equal, Type::B32)])
}
