//! The video instructions: integer arithmetic on bytes, half-words and words of a register.

use super::compare::ORDERED;
use super::function::Lowerer;
use super::opcode::Opcode;
use crate::ir::{Binary, Compare, Type, Value};
use crate::parse::ast::{Class, Operand, Scalar};
use crate::parse::{Fault, Parsed};

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Binary(Binary),
    AbsoluteDifference,
    Average,
    Shift {
        is_left: bool,
        clamps: bool,
    },
    /// With its `Relations`.
    Set(u8),
    MultiplyAdd,
}

#[derive(Clone, Copy)]
pub struct VideoOpcode {
    /// Without the details that modifiers supply.
    operation: Operation,
    /// `B32` for the scalar instructions.
    lane_type: Type,
}

impl VideoOpcode {
    pub fn parse(name: &str) -> Option<Self> {
        let (name, lane_type) = match (name.strip_suffix('2'), name.strip_suffix('4')) {
            (Some(name), _) => (name, Type::B16),
            (_, Some(name)) => (name, Type::B8),
            _ => (name, Type::B32),
        };
        let operation = match (name, lane_type == Type::B32) {
            ("vadd", _) => Operation::Binary(Binary::Add),
            ("vsub", _) => Operation::Binary(Binary::Sub),
            ("vmin", _) => Operation::Binary(Binary::MinSigned),
            ("vmax", _) => Operation::Binary(Binary::MaxSigned),
            ("vabsdiff", _) => Operation::AbsoluteDifference,
            ("vset", _) => Operation::Set(0),
            ("vavrg", false) => Operation::Average,
            ("vshl" | "vshr", true) => Operation::Shift { is_left: name == "vshl", clamps: true },
            ("vmad", true) => Operation::MultiplyAdd,
            _ => return None,
        };
        Some(VideoOpcode { operation, lane_type })
    }
}

/// The suffix of an operand such as `%r1.b3210`.
struct Selector {
    ty: Type,
    /// The least significant comes first.
    indices: Vec<usize>,
}

/// Splits `name` into the register and its selector.
fn split_selector(name: &str) -> Parsed<(&str, Option<Selector>)> {
    let Some((register, suffix)) = name.split_once('.') else { return Ok((name, None)) };
    let (ty, digits) = match suffix.as_bytes() {
        [b'b', digits @ ..] => (Type::B8, digits),
        [b'h', digits @ ..] => (Type::B16, digits),
        // A special register, such as `%tid.x`.
        _ => return Ok((name, None)),
    };
    let indices: Vec<_> =
        digits.iter().rev().map(|digit| usize::from(digit.wrapping_sub(b'0'))).collect();
    if indices.is_empty() || indices.iter().any(|&index| index >= 2 * count_lanes(ty)) {
        return Err(Fault::new(suffix, format!("`.{suffix}` is not a valid selector")));
    }
    Ok((register, Some(Selector { ty, indices })))
}

fn count_lanes(ty: Type) -> usize {
    4 / ty.bytes() as usize
}

/// Returns the type and the index of the lane that a scalar instruction selects.
fn get_single_lane(op: &Opcode, selector: Option<&Selector>) -> Parsed<(Type, usize)> {
    match selector.map(|selector| (selector.ty, &selector.indices[..])) {
        None => Ok((Type::B32, 0)),
        Some((ty, &[index])) if index < count_lanes(ty) => Ok((ty, index)),
        _ => Err(report_selector(op)),
    }
}

fn report_selector(op: &Opcode) -> Fault {
    op.fault("has an operand with an invalid selector")
}

struct Source {
    word: Value,
    selector: Option<Selector>,
    is_negated: bool,
}

struct Operands {
    /// Of the destination and the first two sources.
    classes: [Class; 3],
    destination_selector: Option<Selector>,
    sources: Vec<Source>,
}

impl<'a> Lowerer<'a, '_> {
    pub fn lower_video(&mut self, op: &mut Opcode<'a>, opcode: VideoOpcode) -> Parsed<()> {
        let operation = match opcode.operation {
            Operation::Set(_) => Operation::Set(op.require(&ORDERED)?),
            Operation::Shift { is_left, .. } => {
                let clamps = op.require(&[("clamp", true), ("wrap", false)])?;
                Operation::Shift { is_left, clamps }
            }
            operation => operation,
        };
        let types = match operation {
            Operation::Set(_) => op.types().map(|[a, b]| [Scalar::U32, a, b])?,
            _ => op.types()?,
        };
        if types.iter().any(|scalar| scalar.ty != Type::B32 || scalar.is_float()) {
            return Err(op.bad_type());
        }
        let [Operand::Name(destination), sources @ ..] = op.operands else {
            return Err(op.fault("needs a destination"));
        };
        let (destination, destination_selector) = split_selector(destination)?;
        let is_mad = operation == Operation::MultiplyAdd;
        let secondary = op.pick(&[
            ("add", Binary::Add),
            ("min", Binary::MinSigned),
            ("max", Binary::MaxSigned),
        ]);
        let is_scalar = opcode.lane_type == Type::B32;
        let has_third =
            !is_scalar || is_mad || secondary.is_some() || destination_selector.is_some();
        if sources.len() != 2 + usize::from(has_third) {
            return Err(op.bad_count(3 + usize::from(has_third)));
        }
        let sources = sources.iter().map(|source| self.read_video_source(source, is_mad));
        let operands = Operands {
            classes: types.map(|scalar| scalar.class),
            destination_selector,
            sources: sources.collect::<Parsed<_>>()?,
        };
        let result = match (is_scalar, secondary) {
            (true, None) if is_mad => self.lower_video_mad(op, &operands)?,
            (true, _) if !is_mad => self.lower_scalar_video(op, operation, secondary, &operands)?,
            (false, None | Some(Binary::Add)) => {
                let opcode = VideoOpcode { operation, ..opcode };
                self.lower_simd_video(op, opcode, secondary.is_some(), &operands)?
            }
            _ => return Err(op.fault("does not take this secondary operation")),
        };
        self.write_name(destination, result, Class::Bits)
    }

    fn read_video_source(&mut self, operand: &'a Operand<'a>, is_mad: bool) -> Parsed<Source> {
        let (name, is_negated) = match *operand {
            Operand::Name(name) => (name, false),
            Operand::Negated(name) if is_mad => (name, true),
            _ => {
                let word = self.read(operand, Scalar::U32)?;
                return Ok(Source { word, selector: None, is_negated: false });
            }
        };
        let (register, selector) = split_selector(name)?;
        Ok(Source { word: self.read_name(register, Scalar::U32)?, selector, is_negated })
    }

    /// Returns the selected lanes of the first two sources, extended to 64 bits.
    fn select_scalar_lanes(&mut self, op: &Opcode, operands: &Operands) -> Parsed<[Value; 2]> {
        let [a, b] = [0, 1].map(|position| {
            let Source { word, selector, .. } = &operands.sources[position];
            let (ty, index) = get_single_lane(op, selector.as_ref())?;
            let lane = self.piece(*word, index, ty);
            Ok(self.extend(lane, operands.classes[position + 1], Type::B64))
        });
        Ok([a?, b?])
    }

    /// `a` and `b` are signed, and wide enough for the exact result.
    fn apply_video_operation(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        let ty = self.b.type_of(a);
        match operation {
            Operation::Binary(kind) => self.b.binary(kind, a, b),
            Operation::MultiplyAdd => self.b.binary(Binary::Mul, a, b),
            Operation::AbsoluteDifference => {
                let difference = self.b.binary(Binary::Sub, a, b);
                self.take_absolute_value(difference)
            }
            // Ties round away from zero.
            Operation::Average => {
                let (sum, zero) = (self.b.binary(Binary::Add, a, b), self.b.constant(ty, 0));
                let rounds_up = self.b.compare(Compare::LessEqualSigned, zero, sum);
                let bias = self.b.resize(rounds_up, ty);
                let biased = self.b.binary(Binary::Add, sum, bias);
                self.b.binary_constant(Binary::ShiftRightSigned, biased, 1)
            }
            Operation::Set(relations) => {
                let is_set = self.compare_integers(relations, true, a, b);
                self.b.resize(is_set, ty)
            }
            Operation::Shift { is_left, clamps } => {
                let count = self.limited(clamps, b);
                if !is_left {
                    return self.b.binary(Binary::ShiftRightSigned, a, count);
                }
                // A shift by 32 must not move bit 31 of an unsigned word into the sign.
                let is_partial = self.has_none_of(count, 32);
                let clamped = self.b.binary_constant(Binary::MinSigned, a, i32::MAX as u64);
                let a = self.b.select(is_partial, a, clamped);
                self.b.binary(Binary::ShiftLeft, a, count)
            }
        }
    }

    /// Clamps a signed `value` to the range of `target`, and keeps its width.
    fn clamp_lane(&mut self, value: Value, target: Scalar) -> Value {
        let clamped = self.saturate(value, Class::Signed, target);
        self.extend(clamped, target.class, self.b.type_of(value))
    }

    /// Returns `word` with the lane at `index` replaced by the low bits of `value`.
    fn insert_lane(&mut self, word: Value, value: Value, ty: Type, index: usize) -> Value {
        let shift = index as u64 * u64::from(ty.bits());
        let value = self.b.resize(value, Type::B32);
        let shifted = self.b.binary_constant(Binary::ShiftLeft, value, shift);
        let mask = self.b.constant(Type::B32, ty.mask() << shift);
        self.blend(mask, shifted, word)
    }

    fn lower_scalar_video(
        &mut self,
        op: &mut Opcode,
        operation: Operation,
        secondary: Option<Binary>,
        operands: &Operands,
    ) -> Parsed<Value> {
        let [a, b] = self.select_scalar_lanes(op, operands)?;
        let (ty, index) = get_single_lane(op, operands.destination_selector.as_ref())?;
        let mut result = self.apply_video_operation(operation, a, b);
        if op.has("sat") {
            result = self.clamp_lane(result, Scalar::new(operands.classes[0], ty));
        }
        let Some(third) = operands.sources.get(2) else {
            return Ok(self.b.resize(result, Type::B32));
        };
        if let Some(kind) = secondary {
            let third = self.extend(third.word, operands.classes[0], Type::B64);
            result = self.b.binary(kind, result, third);
        }
        Ok(self.insert_lane(third.word, result, ty, index))
    }

    fn lower_video_mad(&mut self, op: &mut Opcode, operands: &Operands) -> Parsed<Value> {
        if operands.destination_selector.is_some() {
            return Err(report_selector(op));
        }
        let (sources, saturates) = (&operands.sources, op.has("sat"));
        let negates_product = sources[0].is_negated != sources[1].is_negated;
        let has_signed_factor = operands.classes[1..].contains(&Class::Signed);
        let is_signed = has_signed_factor || negates_product || sources[2].is_negated;
        let class = if is_signed { Class::Signed } else { Class::Unsigned };

        let [a, b] = self.select_scalar_lanes(op, operands)?;
        let mut product = self.apply_video_operation(Operation::MultiplyAdd, a, b);
        if saturates && is_signed && !has_signed_factor {
            // A larger product saturates too, but would overflow as a signed number.
            product = self.b.binary_constant(Binary::MinUnsigned, product, 1 << 62);
        }
        if negates_product {
            product = self.negate(product);
        }
        let addend = self.extend(sources[2].word, class, Type::B64);
        let kind = if sources[2].is_negated { Binary::Sub } else { Binary::Add };
        let sum = self.b.binary(kind, product, addend);
        let sum = self.b.binary_constant(Binary::Add, sum, op.has("po").into());
        let shift = if is_signed { Binary::ShiftRightSigned } else { Binary::ShiftRightUnsigned };
        let count = op.pick(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0);
        let scaled = self.b.binary_constant(shift, sum, count);
        Ok(match saturates {
            true => self.saturate(scaled, class, Scalar::new(class, Type::B32)),
            false => self.b.resize(scaled, Type::B32),
        })
    }

    fn lower_simd_video(
        &mut self,
        op: &mut Opcode,
        VideoOpcode { operation, lane_type }: VideoOpcode,
        accumulates: bool,
        Operands { classes, destination_selector, sources }: &Operands,
    ) -> Parsed<Value> {
        let (lane_count, saturates) = (count_lanes(lane_type), op.has("sat"));
        let get_indices = |selector: &Option<Selector>, first: usize| match selector {
            None => Ok((first..first + lane_count).collect()),
            Some(selector) if selector.ty == lane_type => Ok(selector.indices.clone()),
            Some(_) => Err(report_selector(op)),
        };
        let written_lanes = get_indices(destination_selector, 0)?;
        // A source selector indexes the lanes of the first source and then those of the second.
        let indices =
            [get_indices(&sources[0].selector, 0)?, get_indices(&sources[1].selector, lane_count)?];
        if indices.iter().any(|indices| indices.len() != lane_count)
            || written_lanes.iter().any(|&lane| lane >= lane_count)
        {
            return Err(report_selector(op));
        }
        let mut result = sources[2].word;
        for lane in (0..lane_count).filter(|lane| written_lanes.contains(lane)) {
            let [a, b] = [0, 1].map(|position| {
                let index = indices[position][lane];
                let bits =
                    self.piece(sources[index / lane_count].word, index % lane_count, lane_type);
                self.extend(bits, classes[position + 1], Type::B32)
            });
            let mut value = self.apply_video_operation(operation, a, b);
            if saturates {
                value = self.clamp_lane(value, Scalar::new(classes[0], lane_type));
            }
            result = match accumulates {
                true => self.b.binary(Binary::Add, result, value),
                false => self.insert_lane(result, value, lane_type, lane),
            };
        }
        Ok(result)
    }
}
