//! Random loads, stores and atomics, close enough together to overlap often.

use strum::VariantArray;

use super::{Generator, SCRATCH_SIZE, TABLE_SIZE, TYPES};
use ptx::ir::{Access, Atomic, Binary, Input, Op, Region, SlotData, Type, Value};

/// No access ends further than this from the start of its area.
const AREA_SIZE: u32 = TABLE_SIZE as u32;
const _: () = assert!(SCRATCH_SIZE == 2 * TABLE_SIZE);

impl Generator<'_> {
    pub(super) fn add_slots(&mut self) {
        for _ in 0..2 {
            let slot = self.builder.function.slots.push(SlotData { size: AREA_SIZE, align: 16 });
            let address = self.builder.value(Op::SlotAddress(slot), &[], Type::B64);
            let filler = self.expression(Type::B64, 0);
            self.builder.store(address, 0, &[filler; AREA_SIZE as usize / 8]);
            self.slots.push(slot);
        }
    }

    pub(super) fn table_entry(&mut self, ty: Type) -> Value {
        let table = self.builder.value(Op::Input(Input::Shared), &[], Type::B64);
        let table = self.builder.value(Op::Within(Region::Constant), &[table], Type::B64);
        let address = if self.one_in(4) { self.indexed(table) } else { table };
        let loaded = ty.max(Type::B8);
        let offset = self.offset(loaded);
        let value = self.builder.load(loaded, address, offset);
        self.builder.resize(value, ty)
    }

    /// A few accesses, mostly at one address.
    pub(super) fn access_memory(&mut self) {
        self.is_uniform = false;
        let usual = self.address();
        for _ in 0..self.rng.u32(1..6) {
            let address = if self.one_in(4) { self.address() } else { usual };
            let count = self.pick(&[1, 1, 1, 2, 4]);
            let types: Vec<Type> = match self.one_in(4) {
                true => vec![self.pick(&TYPES[1..]); count],
                false => {
                    (0..count).map(|_| self.pick(&[Type::B32, Type::B32, Type::B64])).collect()
                }
            };
            let access = Access { offset: self.offset(types[0]), volatile: self.one_in(64) };
            match self.rng.u32(..32) {
                0 => self.atomic(),
                1 => _ = self.builder.inst(Op::Fence, &[], &[]),
                2..16 => {
                    for value in self.builder.inst(Op::Load(access), &[address], &types) {
                        self.absorb(value);
                    }
                }
                _ => {
                    let mut args = vec![address];
                    args.extend(types.iter().map(|&ty| self.expression(ty, 0)));
                    self.builder.inst(Op::Store(access), &args, &[]);
                }
            }
        }
    }

    fn atomic(&mut self) {
        let (op, ty) = (self.pick(Atomic::VARIANTS), self.pick(&[Type::B32, Type::B64]));
        let mut args = vec![self.scratch, self.expression(ty, 1)];
        match op {
            Atomic::CompareExchange => args.push(self.expression(ty, 1)),
            Atomic::FloatAdd => {
                // A normal number in either width, so that the sum is no NaN.
                args[1] = self.builder.constant(ty, 0x4010_0000_4010_0000);
                self.builder.store(self.scratch, 0, &args[1..]);
            }
            _ => {}
        }
        let old = self.builder.value(Op::Atomic(op), &args, ty);
        self.absorb(old);
    }

    /// Makes the result depend on the value.
    fn absorb(&mut self, value: Value) {
        let (variables, ty) = (&self.builder.function.variables, self.builder.type_of(value));
        if let Some(&variable) = self.variables.iter().find(|&&other| variables[other] == ty) {
            let old = self.builder.get(variable);
            let new = self.builder.binary(Binary::Sub, value, old);
            self.builder.set(variable, new);
        }
        self.recent.push(value);
    }

    fn offset(&mut self, ty: Type) -> i32 {
        (self.rng.u32(..32) / ty.bytes() * ty.bytes()) as i32
    }

    fn address(&mut self) -> Value {
        let mut address = self.area();
        if self.one_in(24) {
            let (condition, other) = (self.expression(Type::B1, 0), self.area());
            address = self.builder.select(condition, address, other);
        }
        if self.one_in(8) {
            address = self.indexed(address);
        }
        if self.one_in(4) {
            let op = self.pick(&[Binary::Add, Binary::Or]);
            address = self.builder.binary_constant(op, address, 8);
        }
        address
    }

    fn area(&mut self) -> Value {
        if self.one_in(3) {
            let slot = self.slots[self.rng.usize(..self.slots.len())];
            return self.builder.value(Op::SlotAddress(slot), &[], Type::B64);
        }
        let (offset, region) = self.pick(&[(0, Region::Global), (AREA_SIZE, Region::Payload)]);
        let address = self.builder.binary_constant(Binary::Add, self.scratch, offset.into());
        match self.one_in(3) {
            true => address,
            false => self.builder.value(Op::Within(region), &[address], Type::B64),
        }
    }

    fn indexed(&mut self, address: Value) -> Value {
        let pool = if self.is_uniform { &self.uniform_variables } else { &self.variables };
        let index = self.builder.get(pool[self.rng.usize(..pool.len())]);
        let index = self.builder.resize(index, Type::B64);
        let offset = self.builder.binary_constant(Binary::And, index, 0x30);
        self.builder.binary(Binary::Add, address, offset)
    }
}
