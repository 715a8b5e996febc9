//! Loads, stores and atomics.

use super::cuda::CUDA_PREFIX;
use super::float::Mode;
use super::function::Lowerer;
use super::opcode::Opcode;
use super::operand::elements;
use crate::ir::{Access, Atomic, Binary, Compare, Float, Op, Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Operand, Scalar};

const SPACES: [&str; 6] = ["global", "local", "const", "param", "shared", "shared::cta"];
const SCOPES: [&str; 4] = ["cta", "gpu", "sys", "gl"];
const CACHE_HINTS: [&str; 9] = ["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "weak"];

/// How an access is ordered against others.
#[derive(Clone, Copy, Default)]
struct Order {
    volatile: bool,
    acquire: bool,
    release: bool,
}

impl Order {
    fn of(op: &mut Opcode) -> Self {
        op.ignore(&SCOPES);
        op.ignore(&CACHE_HINTS);
        op.modifiers.retain(|hint| !hint.starts_with("L1::") && !hint.starts_with("L2::"));
        let order = |acquire, release| Order { volatile: true, acquire, release };
        let orders = [
            ("volatile", order(false, false)),
            ("relaxed", order(false, false)),
            ("acquire", order(true, false)),
            ("release", order(false, true)),
            ("acq_rel", order(true, true)),
            ("sc", order(true, true)),
        ];
        op.pick(&orders).unwrap_or_default()
    }
}

fn is_storable(scalar: Scalar) -> bool {
    scalar != Scalar::PRED
}

/// The registers of a load or a store.
fn lanes<'a>(op: &mut Opcode, operand: &'a Operand<'a>) -> Parsed<&'a [Operand<'a>]> {
    let (count, lanes) = (op.pick(&[("v2", 2), ("v4", 4)]).unwrap_or(1), elements(operand));
    if lanes.len() == count {
        Ok(lanes)
    } else {
        Err(op.fault(&format!("moves {count} values, not {}", lanes.len())))
    }
}

impl<'a> Lowerer<'a, '_> {
    fn address(&mut self, op: &mut Opcode, operand: &'a Operand<'a>) -> Parsed<(Value, i32)> {
        let is_shared = op.has("shared") || op.has("shared::cta");
        op.ignore(&SPACES);
        // Addresses in the shared space are offsets, and often have 32 bits.
        let scalar = if is_shared { Scalar::U32 } else { Scalar::U64 };
        let (mut base, offset) = match *operand {
            Operand::Memory(Some(name), offset) => (self.read_name(name, scalar)?, offset),
            Operand::Memory(None, address) => (self.b.constant(scalar.ty, address), 0),
            Operand::Element(array, register, index) => {
                let (base, offset) = self.locate_element(array, register, index)?;
                (self.b.resize(base, scalar.ty), offset)
            }
            _ => return Err(self.expected("an address in brackets")),
        };
        if is_shared {
            base = self.b.call(format!("{CUDA_PREFIX}shared_address"), &[base], &[Type::B64])[0];
        }
        Ok(match i32::try_from(offset as i64) {
            Ok(offset) => (base, offset),
            Err(_) => (self.b.binary_constant(Binary::Add, base, offset), 0),
        })
    }

    fn fence_if(&mut self, is_needed: bool) {
        if is_needed {
            self.b.inst(Op::Fence, &[], &[]);
        }
    }

    pub fn load(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let (scalar, [to, from]) = (op.scalar(is_storable)?, op.operands()?);
        let (lanes, Order { volatile, acquire, .. }) = (lanes(op, to)?, Order::of(op));
        let (address, offset) = self.address(op, from)?;
        let types = &[scalar.ty; 4][..lanes.len()];
        let values = self.b.inst(Op::Load(Access { offset, volatile }), &[address], types);
        self.fence_if(acquire);
        lanes.iter().zip(values).try_for_each(|(to, value)| self.write_as(to, value, scalar.class))
    }

    pub fn store(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let (scalar, [to, from]) = (op.scalar(is_storable)?, op.operands()?);
        let (lanes, Order { volatile, release, .. }) = (lanes(op, from)?, Order::of(op));
        let (address, offset) = self.address(op, to)?;
        let mut args = self.read_each(lanes, scalar)?;
        args.insert(0, address);
        self.fence_if(release);
        self.b.inst(Op::Store(Access { offset, volatile }), &args, &[]);
        Ok(())
    }

    pub fn atomic(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let (scalar, order) = (op.scalar(|scalar| scalar.ty >= Type::B16)?, Order::of(op));
        let signed = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        let kinds = [
            ("add", if scalar.is_float() { Atomic::FloatAdd } else { Atomic::Add }),
            ("exch", Atomic::Exchange),
            ("cas", Atomic::CompareExchange),
            ("min", signed(Atomic::MinSigned, Atomic::MinUnsigned)),
            ("max", signed(Atomic::MaxSigned, Atomic::MaxUnsigned)),
            ("and", Atomic::And),
            ("or", Atomic::Or),
            ("xor", Atomic::Xor),
            ("inc", Atomic::Increment),
            ("dec", Atomic::Decrement),
        ];
        let kind = op.require(if scalar.is_float() { &kinds[..3] } else { &kinds })?;
        let result_count = usize::from(op.name == "atom");
        let count = result_count + 2 + usize::from(kind == Atomic::CompareExchange);
        if op.operands.len() != count {
            return Err(op.bad_count(count));
        }
        let (results, sources) = op.operands.split_at(result_count);
        let (mut address, offset) = self.address(op, &sources[0])?;
        if offset != 0 {
            address = self.b.binary_constant(Binary::Add, address, i64::from(offset) as u64);
        }
        let mut args = self.read_each(&sources[1..], scalar)?;
        self.fence_if(order.release);
        let old = if kind == Atomic::FloatAdd && !matches!(scalar, Scalar::F32 | Scalar::F64) {
            op.has("noftz");
            self.add_halves_atomically(scalar, address, args[0])
        } else {
            args.insert(0, address);
            self.b.value(Op::Atomic(kind), &args, scalar.ty)
        };
        self.fence_if(order.acquire);
        results.iter().try_for_each(|to| self.write(to, old))
    }

    fn add_halves_atomically(&mut self, scalar: Scalar, address: Value, addend: Value) -> Value {
        let retry = self.b.new_block();
        self.join(retry);
        let old =
            self.b.value(Op::Load(Access { offset: 0, volatile: true }), &[address], scalar.ty);
        let new = self.float_of_any_width(Float::Add, &[old, addend], scalar, Mode::default());
        let exchange = Op::Atomic(Atomic::CompareExchange);
        let found = self.b.value(exchange, &[address, old, new], scalar.ty);
        let is_done = self.b.compare(Compare::Equal, found, old);
        self.leave_if(is_done, false, retry);
        old
    }

    /// The instructions about memory that move no data.
    pub fn space(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        match op.name {
            "cvta" => {
                let is_inward = op.has("to");
                let is_shared = op.has("shared") || op.has("shared::cta");
                op.ignore(&SPACES);
                let scalar = op.scalar(|scalar| scalar.ty == Type::B64)?;
                let (to, [mut address]) = self.sources(op, [scalar])?;
                if is_shared {
                    let result = if is_inward { "offset" } else { "address" };
                    let routine = format!("{CUDA_PREFIX}shared_{result}");
                    address = self.b.call(routine, &[address], &[Type::B64])[0];
                }
                self.write(to, address)
            }
            "membar" | "fence" => {
                Order::of(op);
                self.fence_if(true);
                op.operands::<0>().map(drop)
            }
            _ => {
                Order::of(op);
                op.ignore(&["L1", "L2"]);
                let [address] = op.operands()?;
                self.address(op, address).map(drop)
            }
        }
    }
}
