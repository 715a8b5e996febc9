//! Integer operations. LLVM leaves wide shifts and some divisions undefined, and the IR does not.

use ptx::ir::{Binary, Compare, Convert, Inst, Op, Type, Unary};

use super::Emitter;
use super::writer::{Operand, Writer, temporary, value};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Operand {
        let shape = self.shape(inst.results[0]);
        let args: Vec<Operand> = (inst.args.iter().enumerate())
            // A uniform condition selects whole vectors.
            .map(|(at, &arg)| self.widened(arg, shape.varying && (inst.op != Op::Select || at > 0)))
            .collect();
        let w = &mut self.w;
        match inst.op {
            Op::Unary(op) => unary(w, op, args[0]),
            Op::Binary(op) => {
                let result = binary(w, op, args[0], args[1]);
                self.keep_out_of_masks(inst, op, &args, result)
            }
            Op::Compare(op) => compare(w, op, args[0], args[1]),
            Op::Select => w.select(args[0], args[1], args[2]),
            Op::Convert(Convert::ZeroExtend) => w.resize(args[0], shape.ty),
            Op::Convert(Convert::Truncate) => truncate(w, args[0], shape.ty),
            Op::Convert(Convert::SignExtend) => w.cast("sext", args[0], shape.ty),
            Op::Convert(op) => super::float::convert(w, op, args[0], shape.ty),
            Op::Float(op, denormals) => self.float(op, denormals, args),
            Op::FloatCompare(relations, denormals) => {
                self.float_compare(relations, denormals, args)
            }
            ref op => unreachable!("a staged function has no {op:?}"),
        }
    }

    /// LLVM 22 makes a `vpternlog` of `a & mask | b & !mask`, and gives it the wrong table if it
    /// then merges a select into it, as for a conditional `copysign`. A fence prevents that.
    fn keep_out_of_masks(
        &mut self,
        inst: &Inst,
        op: Binary,
        args: &[Operand],
        result: Operand,
    ) -> Operand {
        let may_blend = match op {
            Binary::And => {
                self.conjunctions.insert(inst.results[0]);
                false
            }
            Binary::Or => true,
            Binary::Add | Binary::Xor => {
                inst.args.iter().any(|&arg| self.conjunctions.contains(arg))
            }
            _ => false,
        };
        let is_at_risk = may_blend
            && self.w.has_mask_registers()
            && result.shape.varying
            && result.shape.ty >= Type::B32
            && args.iter().all(|arg| arg.as_constant().is_none());
        if is_at_risk { super::float::fence(&mut self.w, result) } else { result }
    }
}

/// LLVM 22 turns a truncated shift of a product of 16-bit numbers into `pmulhw`, and gets the sign
/// bits wrong if the count is above 16. A fence hides the shift from the truncation.
fn truncate(w: &mut Writer, a: Operand, ty: Type) -> Operand {
    let is_at_risk =
        a.shape.varying && a.shape.ty >= Type::B32 && matches!(ty, Type::B8 | Type::B16);
    let a = if is_at_risk { super::float::fence(w, a) } else { a };
    w.resize(a, ty)
}

fn unary(w: &mut Writer, op: Unary, a: Operand) -> Operand {
    let ty = a.llvm_type();
    match op {
        Unary::CountOnes => value!(w, a.shape, "call {ty} @llvm.ctpop({a:#})"),
        Unary::LeadingZeros => value!(w, a.shape, "call {ty} @llvm.ctlz({a:#}, i1 false)"),
        Unary::ReverseBits => value!(w, a.shape, "call {ty} @llvm.bitreverse({a:#})"),
    }
}

fn compare(w: &mut Writer, op: Compare, a: Operand, b: Operand) -> Operand {
    let predicate = match op {
        Compare::Equal => "eq",
        Compare::NotEqual => "ne",
        Compare::LessSigned => "slt",
        Compare::LessUnsigned => "ult",
        Compare::LessEqualSigned => "sle",
        Compare::LessEqualUnsigned => "ule",
    };
    w.compare(predicate, a, b)
}

fn binary(w: &mut Writer, op: Binary, a: Operand, b: Operand) -> Operand {
    match op {
        Binary::Add => w.binary("add", a, b),
        Binary::Sub => w.binary("sub", a, b),
        Binary::Mul => w.binary("mul", a, b),
        Binary::And => w.binary("and", a, b),
        Binary::Or => w.binary("or", a, b),
        Binary::Xor => w.binary("xor", a, b),
        Binary::MinSigned => intrinsic(w, "smin", a, b),
        Binary::MinUnsigned => intrinsic(w, "umin", a, b),
        Binary::MaxSigned => intrinsic(w, "smax", a, b),
        Binary::MaxUnsigned => intrinsic(w, "umax", a, b),
        Binary::MulHighSigned => multiply_high(w, "sext", a, b),
        Binary::MulHighUnsigned => multiply_high(w, "zext", a, b),
        Binary::DivSigned => divide(w, true, a, b),
        Binary::DivUnsigned => divide(w, false, a, b),
        Binary::RemSigned | Binary::RemUnsigned => {
            let quotient = divide(w, op == Binary::RemSigned, a, b);
            let product = w.binary("mul", quotient, b);
            w.binary("sub", a, product)
        }
        Binary::ShiftLeft => shift(w, "shl", a, b),
        Binary::ShiftRightUnsigned => shift(w, "lshr", a, b),
        Binary::ShiftRightSigned => {
            let last = w.constant(a.shape, (a.shape.ty.bits() - 1).into());
            let count = intrinsic(w, "umin", b, last);
            w.binary("ashr", a, count)
        }
    }
}

fn intrinsic(w: &mut Writer, name: &str, a: Operand, b: Operand) -> Operand {
    value!(w, a.shape, "call {} @llvm.{name}({a:#}, {b:#})", a.llvm_type())
}

fn shift(w: &mut Writer, op: &str, a: Operand, count: Operand) -> Operand {
    let width = a.shape.ty.bits().into();
    let shifted = w.binary(op, a, count);
    if count.as_constant().is_some_and(|count| count < width) {
        return shifted;
    }
    let is_in_range = w.compare_constant("ult", count, width);
    w.select(is_in_range, shifted, w.constant(a.shape, 0))
}

fn multiply_high(w: &mut Writer, extend: &str, a: Operand, b: Operand) -> Operand {
    let (ty, bits) = (a.llvm_type(), a.shape.ty.bits());
    let wide = ty.of(if bits == 64 { "i128" } else { "i64" });
    let [x, y] = [a, b].map(|factor| temporary!(w, "{extend} {factor:#} to {wide}"));
    let product = temporary!(w, "mul {wide} {x}, {y}");
    let count = w.constant(a.shape, bits.into());
    let count = temporary!(w, "zext {count:#} to {wide}");
    let high = temporary!(w, "lshr {wide} {product}, {count}");
    value!(w, a.shape, "trunc {wide} {high} to {ty}")
}

fn divide(w: &mut Writer, is_signed: bool, a: Operand, b: Operand) -> Operand {
    let (sign, all_ones) = (if is_signed { 's' } else { 'u' }, a.shape.ty.mask());
    if b.as_constant().is_some_and(|divisor| divisor != 0 && divisor != all_ones) {
        return w.binary(&format!("{sign}div"), a, b);
    }
    // An idle lane may hold anything, but it must be one thing for the checks and the division.
    let [a, b] = [a, b].map(|operand| value!(w, operand.shape, "freeze {operand:#}"));
    let one = w.constant(a.shape, 1);
    let is_zero = w.compare_constant("eq", b, 0);
    let mut divisor = w.select(is_zero, one, b);
    let mut dividend = a;
    if is_signed {
        // The lowest number over -1 overflows, and its negation wraps to the result that we want.
        let is_minus_one = w.compare_constant("eq", b, all_ones);
        let negated = w.binary("sub", w.constant(a.shape, 0), a);
        dividend = w.select(is_minus_one, negated, a);
        divisor = w.select(is_minus_one, one, divisor);
    }
    let quotient = if a.shape.varying && a.shape.ty < Type::B64 {
        // There is no integer division of vectors, and that of doubles is exact for 32 bits.
        let (ty, doubles) = (a.llvm_type(), a.llvm_type().of("double"));
        let [x, y] = [dividend, divisor].map(|x| temporary!(w, "{sign}itofp {x:#} to {doubles}"));
        let exact = temporary!(w, "fdiv {doubles} {x}, {y}");
        value!(w, a.shape, "fpto{sign}i {doubles} {exact} to {ty}")
    } else {
        w.binary(&format!("{sign}div"), dividend, divisor)
    };
    w.select(is_zero, w.constant(a.shape, all_ones), quotient)
}
