//! Floating-point operations on values that are held as integers.

use ptx::ir::{Convert, Denormals, Float, Inst, Relations, Type};
use shaders::float_mode;

use super::Emitter;
use super::writer::{LlvmType, Operand, Shape, Temporary, Writer, line, temporary, value};

/// By the bits of `Relations`, which are in LLVM's order.
const PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

impl Emitter<'_> {
    pub(super) fn float(&mut self, op: Float, mode: Denormals, args: Vec<Operand>) -> Operand {
        let shape = args[0].shape;
        let ty = float_type(&self.w, shape);
        let args = self.floats(mode, args);
        let w = &mut self.w;
        let mut call = |name: &str| {
            let list: Vec<String> = args.iter().map(|arg| format!("{ty} {arg}")).collect();
            temporary!(w, "call {ty} @llvm.{name}({})", list.join(", "))
        };
        let result = match op {
            Float::MulAdd => call("fma"),
            Float::Min => call("minimumnum"),
            Float::Max => call("maximumnum"),
            Float::Abs => call("fabs"),
            Float::Sqrt | Float::SqrtApprox => call("sqrt"),
            Float::Floor => call("floor"),
            Float::Ceil => call("ceil"),
            Float::Trunc => call("trunc"),
            Float::RoundEven => call("roundeven"),
            // The hardware's estimates differ between vendors, and refining them is no faster.
            Float::RsqrtApprox => {
                let root = call("sqrt");
                let one = constant(w, shape, 1.0);
                temporary!(w, "fdiv {ty} {one}, {root}")
            }
            Float::Neg => temporary!(w, "fneg {ty} {}", args[0]),
            Float::Add => temporary!(w, "fadd {ty} {}, {}", args[0], args[1]),
            Float::Sub => temporary!(w, "fsub {ty} {}, {}", args[0], args[1]),
            Float::Mul => temporary!(w, "fmul {ty} {}, {}", args[0], args[1]),
            Float::Div | Float::DivApprox => temporary!(w, "fdiv {ty} {}, {}", args[0], args[1]),
            Float::Sin | Float::Cos | Float::Exp2 | Float::Log2 => {
                unreachable!("`expand_approximations` replaces {op:?}")
            }
        };
        let mut result = to_bits(w, shape, result);
        // If LLVM 22 finds late that a vector is 0 / 0, tests of its bits see zeros and no NaN.
        if shape.varying && matches!(op, Float::Div | Float::DivApprox) {
            result = fence(w, result);
        }
        self.flush(mode, result)
    }

    pub(super) fn float_compare(
        &mut self,
        relations: Relations,
        mode: Denormals,
        args: Vec<Operand>,
    ) -> Operand {
        let shape = args[0].shape;
        let args = self.floats(mode, args);
        compare(&mut self.w, PREDICATES[usize::from(relations.0)], shape, args[0], args[1])
    }

    /// The hardware flushes doubles together with floats, so it stops for this one instruction.
    pub(super) fn without_flushing(&mut self, inst: &Inst, mask: Operand) {
        let (arg, result) = (inst.args[inst.args.len() - 1], inst.results[0]);
        let (original, mode) = (self.operand(arg), self.w.allocate(LlvmType::words(1)));
        let set_mode = |w: &mut Writer, bits: u32| {
            line!(w, "store i32 {bits}, ptr {mode}");
            line!(w, "call void @llvm.x86.sse.ldmxcsr(ptr {mode})");
        };
        // A block of its own keeps other instructions out, and the volatile copies keep this one in.
        self.w.split_block();
        set_mode(&mut self.w, float_mode::DEFAULT);
        self.operands[arg] = Some(volatile_copy(&mut self.w, original));
        self.inst(inst, mask);
        self.operands[arg] = Some(original);
        self.operands[result] = self.operands[result].map(|it| volatile_copy(&mut self.w, it));
        set_mode(&mut self.w, float_mode::FLUSHING);
        self.w.split_block();
    }

    fn floats(&mut self, mode: Denormals, args: Vec<Operand>) -> Vec<Temporary> {
        let floats = args.into_iter().map(|arg| {
            let arg = self.flush(mode, arg);
            to_float(&mut self.w, arg)
        });
        floats.collect()
    }

    fn flush(&mut self, mode: Denormals, bits: Operand) -> Operand {
        if mode != Denormals::Flush || self.hardware_flushes || bits.shape.ty != Type::B32 {
            return bits;
        }
        let exponent = self.w.binary_constant("and", bits, f32::INFINITY.to_bits().into());
        let is_tiny = self.w.compare_constant("eq", exponent, 0);
        let zero = self.w.binary_constant("and", bits, (-0f32).to_bits().into());
        self.w.select(is_tiny, zero, bits)
    }
}

fn volatile_copy(w: &mut Writer, operand: Operand) -> Operand {
    let ty = w.ty(operand.shape);
    let place = w.allocate(ty);
    line!(w, "store volatile {operand:#}, ptr {place}");
    value!(w, operand.shape, "load volatile {ty}, ptr {place}")
}

fn float_type(w: &Writer, shape: Shape) -> LlvmType {
    w.ty(shape).of(match shape.ty {
        Type::B64 => "double",
        Type::B16 => "half",
        _ => "float",
    })
}

fn to_float(w: &mut Writer, bits: Operand) -> Temporary {
    let ty = float_type(w, bits.shape);
    temporary!(w, "bitcast {bits:#} to {ty}")
}

fn to_bits(w: &mut Writer, shape: Shape, float: Temporary) -> Operand {
    let (from, to) = (float_type(w, shape), w.ty(shape));
    value!(w, shape, "bitcast {from} {float} to {to}")
}

fn constant(w: &mut Writer, shape: Shape, number: f32) -> Temporary {
    let bits = match shape.ty {
        Type::B64 => f64::from(number).to_bits(),
        _ => number.to_bits().into(),
    };
    to_float(w, w.constant(shape, bits))
}

fn compare(w: &mut Writer, predicate: &str, shape: Shape, a: Temporary, b: Temporary) -> Operand {
    let ty = float_type(w, shape);
    w.condition(shape.varying, format_args!("fcmp {predicate} {ty} {a}, {b}"))
}

pub(super) fn add(w: &mut Writer, a: Operand, b: Operand) -> Operand {
    let (ty, [x, y]) = (float_type(w, a.shape), [a, b].map(|bits| to_float(w, bits)));
    let sum = temporary!(w, "fadd {ty} {x}, {y}");
    to_bits(w, a.shape, sum)
}

/// The same bits, which LLVM cannot combine with what uses them.
pub(super) fn fence(w: &mut Writer, bits: Operand) -> Operand {
    let fenced = w.fence(bits, bits.llvm_type(), float_type(w, bits.shape));
    w.named(bits.shape, fenced)
}

pub(super) fn convert(w: &mut Writer, op: Convert, a: Operand, ty: Type) -> Operand {
    let shape = a.shape.of(ty);
    let to = float_type(w, shape);
    let result = match op {
        Convert::SignedToFloat => temporary!(w, "sitofp {a:#} to {to}"),
        Convert::UnsignedToFloat => temporary!(w, "uitofp {a:#} to {to}"),
        Convert::FloatToFloat => {
            let (from, float) = (float_type(w, a.shape), to_float(w, a));
            let op = if ty < a.shape.ty { "fptrunc" } else { "fpext" };
            temporary!(w, "{op} {from} {float} to {to}")
        }
        _ => return saturate(w, op == Convert::FloatToSigned, a, shape),
    };
    to_bits(w, shape, result)
}

/// LLVM's own saturating conversion takes a vector apart.
fn saturate(w: &mut Writer, is_signed: bool, a: Operand, shape: Shape) -> Operand {
    let (from, to, float) = (float_type(w, a.shape), w.ty(shape), to_float(w, a));
    let highest = shape.ty.mask() >> u32::from(is_signed);
    let end = highest as f32;
    let (sign, start) = if is_signed { ('s', -end) } else { ('u', 0.0) };
    let [start, end] = [start, end].map(|limit| constant(w, a.shape, limit));
    let converted = value!(w, shape, "fpto{sign}i {from} {float} to {to}");
    let mut low = w.constant(shape, 0);
    if is_signed {
        let is_nan = compare(w, "uno", a.shape, float, float);
        low = w.select(is_nan, low, w.constant(shape, highest + 1));
    }
    let is_above_start = compare(w, "ogt", a.shape, float, start);
    let is_past_end = compare(w, "oge", a.shape, float, end);
    let converted = w.select(is_above_start, converted, low);
    w.select(is_past_end, w.constant(shape, highest), converted)
}
