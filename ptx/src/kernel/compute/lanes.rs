//! Writes each value that counts up from lane to lane as `base + lane * stride`.
//!
//! The bases are mostly uniform. Indices are then computed in scalars, a comparison such as
//! `threadIdx.x < 128` holds for the whole warp, and an access is known to move neighbours.

use cranelift_entity::SecondaryMap;
use shaders::abi::compute::WARP_SIZE;

use super::Warp;
use crate::analysis::Cfg;
use crate::ir::{Binary, Builder, Compare, Convert, Function, Inst, Op, Type, Value};

/// With a stride of 0 the base is the value itself.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    stride: u64,
    /// The base has at least this many trailing zeros. The sign of a word is never among them.
    zeros: u32,
}

impl Form {
    fn new(stride: u64, zeros: u32) -> Self {
        Form { stride, zeros: zeros.min(u32::BITS - 1) }
    }

    fn whole(self) -> Self {
        Form::new(0, self.zeros.min(self.stride.trailing_zeros()))
    }

    /// The mask of the bits that the lanes fill, if they never carry into the base.
    fn lane_bits(self) -> Option<u64> {
        let last = self.stride.checked_mul((WARP_SIZE - 1).into())?;
        (last != 0 && last >> self.zeros == 0).then(|| u64::MAX >> last.leading_zeros())
    }

    fn meet(self, other: Form) -> Self {
        let [a, b] =
            [self, other].map(|it| if self.stride == other.stride { it } else { it.whole() });
        Form::new(a.stride, a.zeros.min(b.zeros))
    }
}

struct Forms {
    /// A parameter has none until an edge to it has been seen.
    forms: SecondaryMap<Value, Option<Form>>,
    constants: SecondaryMap<Value, Option<u64>>,
}

impl Forms {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut this = Forms { forms: SecondaryMap::new(), constants: function.constants() };
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for data in cfg.order.iter().map(|&block| &function.blocks[block]) {
                for inst in &data.insts {
                    let form = this.on_bases(function, inst).unwrap_or_else(|| this.as_it_is(inst));
                    inst.results.iter().for_each(|&result| this.forms[result] = Some(form));
                }
                for edge in data.end.edges() {
                    for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args)
                    {
                        let (old, new) = (this.forms[param], this.of(arg));
                        this.forms[param] = Some(old.map_or(new, |old| old.meet(new)));
                        is_changing |= old.is_some() && old != this.forms[param];
                    }
                }
            }
        }
        this
    }

    fn of(&self, value: Value) -> Form {
        self.forms[value].unwrap_or(Form::new(0, 0))
    }

    fn as_it_is(&self, inst: &Inst) -> Form {
        let zeros = |at: usize| self.of(inst.args[at]).whole().zeros;
        match inst.op {
            Op::Const(bits) => Form::new(0, bits.trailing_zeros()),
            Op::Binary(Binary::Mul) => Form::new(0, zeros(0) + zeros(1)),
            Op::Binary(Binary::And) => Form::new(0, zeros(0).max(zeros(1))),
            Op::Binary(Binary::Or) => Form::new(0, zeros(0).min(zeros(1))),
            _ if Warp::of(&inst.op) == Some(Warp::Lane) => Form::new(1, u32::MAX),
            _ => Form::new(0, 0),
        }
    }

    /// The result's form, if its base is what the operation gives for the arguments' bases.
    fn on_bases(&self, function: &Function, inst: &Inst) -> Option<Form> {
        let (&first, &last) = inst.args.first().zip(inst.args.last())?;
        let (a, b, constant) = (self.of(first), self.of(last), self.constants[last]);
        let ty = function.values[*inst.results.first()?];
        let form = |stride: u64, zeros| Some(Form::new(stride & ty.mask(), zeros));
        let scaled =
            |factor: u64| form(a.stride.wrapping_mul(factor), a.zeros + factor.trailing_zeros());
        match inst.op {
            Op::Compare(op) => self.is_decided_by_bases(op, first, last).then_some(Form::new(0, 0)),
            _ if ty < Type::B32 => None,
            Op::Binary(Binary::Add) => form(a.stride.wrapping_add(b.stride), a.zeros.min(b.zeros)),
            Op::Binary(Binary::Sub) => form(a.stride.wrapping_sub(b.stride), a.zeros.min(b.zeros)),
            Op::Binary(Binary::Mul) => scaled(constant?),
            Op::Binary(Binary::ShiftLeft) => scaled(1 << constant.filter(|&it| it < 32)?),
            Op::Binary(Binary::ShiftRightSigned | Binary::ShiftRightUnsigned) => {
                (a.lane_bits()? >> constant?.min(63) == 0).then_some(Form::new(0, 0))
            }
            Op::Binary(Binary::And) => match a.lane_bits()? & constant? {
                0 => form(0, a.zeros),
                kept => a.lane_bits().filter(|&all| all == kept).and(Some(a)),
            },
            Op::Convert(Convert::Truncate) => form(a.stride, a.zeros),
            Op::Convert(Convert::ZeroExtend | Convert::SignExtend) => {
                (a.stride == 0 || a.lane_bits().is_some()).then_some(a)
            }
            _ => None,
        }
    }

    /// Whether all lanes lie on the same side of the other operand as their base does.
    fn is_decided_by_bases(&self, op: Compare, left: Value, right: Value) -> bool {
        let is_start = |bound: Value, bits: u64| {
            let form = self.of(bound);
            form.stride == 0 && bits >> form.zeros == 0
        };
        let is_end =
            |bound: Value, bits: u64| self.constants[bound].is_some_and(|it| it & bits == bits);
        let (left_bits, right_bits) = (self.of(left).lane_bits(), self.of(right).lane_bits());
        match op {
            Compare::Equal | Compare::NotEqual => false,
            Compare::LessSigned | Compare::LessUnsigned => {
                left_bits.is_some_and(|bits| is_start(right, bits))
                    || right_bits.is_some_and(|bits| is_end(left, bits))
            }
            Compare::LessEqualSigned | Compare::LessEqualUnsigned => {
                left_bits.is_some_and(|bits| is_end(right, bits))
                    || right_bits.is_some_and(|bits| is_start(left, bits))
            }
        }
    }
}

/// Keeps the function loop-closed, and leaves dead code behind.
pub fn split_off_lanes(function: &mut Function) {
    let is_lane = |inst: &Inst| Warp::of(&inst.op) == Some(Warp::Lane);
    let Some(lane) = function.insts().find(|inst| is_lane(inst)).map(|inst| inst.results[0]) else {
        return;
    };
    let cfg = Cfg::new(function);
    let forms = Forms::new(function, &cfg);
    let mut bases = SecondaryMap::<Value, Option<Value>>::new();
    for value in function.values.keys().filter(|&value| forms.of(value).stride != 0) {
        bases[value] = Some(function.values.push(function.values[value]));
    }
    let to_base = |value: &mut Value| *value = bases[*value].unwrap_or(*value);
    let define = |builder: &mut Builder, value: Value| {
        let Some(base) = bases[value] else { return };
        let lanes = builder.resize(lane, builder.type_of(value));
        let steps = builder.binary_constant(Binary::Mul, lanes, forms.of(value).stride);
        builder.define(value, Op::Binary(Binary::Add), &[base, steps]);
    };
    let splits_params =
        SecondaryMap::<_, Vec<bool>>::from_iter(function.blocks.iter().map(|(block, data)| {
            (block, data.params.iter().map(|&param| bases[param].is_some()).collect())
        }));
    for &block in &cfg.order {
        let builder = &mut Builder::new(function, block);
        let insts = builder.take_insts();
        builder.function.blocks[block]
            .params
            .clone()
            .into_iter()
            .for_each(|it| define(builder, it));
        for mut inst in insts {
            if is_lane(&inst) {
                builder.push(inst);
                builder.define(bases[lane].expect("the lane has a stride"), Op::Const(0), &[]);
            } else if forms.on_bases(builder.function, &inst).is_some() {
                let result = inst.results[0];
                inst.args.iter_mut().chain(&mut inst.results).for_each(to_base);
                builder.push(inst);
                define(builder, result);
            } else {
                builder.push(inst);
            }
        }
        let data = &mut function.blocks[block];
        data.params.iter_mut().for_each(to_base);
        for edge in data.end.edges_mut() {
            let args = edge.args.iter_mut().zip(&splits_params[edge.target]);
            args.filter(|(_, is_split)| **is_split).for_each(|(arg, _)| to_base(arg));
        }
    }
}
