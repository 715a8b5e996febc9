//! Appends instructions to a function.

use super::{
    Access, Binary, Block, BlockData, Compare, Convert, Function, Inst, Name, Op, Terminator, Type,
    Value, Values, Variable,
};

pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// The block that is appended to.
    pub block: Block,
    /// Given to each new instruction.
    pub line: u32,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: Block) -> Self {
        Builder { function, block, line: 0 }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.values[value]
    }

    /// Adds an empty block, without moving to it.
    pub fn new_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    pub fn param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.function.values.push(ty);
        self.function.blocks[block].params.push(param);
        param
    }

    pub fn end(&mut self, end: Terminator) {
        self.function.blocks[self.block].end = end;
    }

    /// Empties the block, so that it can be built again.
    pub fn take_insts(&mut self) -> Vec<Inst> {
        std::mem::take(&mut self.function.blocks[self.block].insts)
    }

    /// Appends an instruction whose results exist already.
    pub fn push(&mut self, inst: Inst) {
        self.function.blocks[self.block].insts.push(inst);
    }

    pub fn inst(&mut self, op: Op, args: &[Value], types: &[Type]) -> Values {
        let results: Values = types.iter().map(|&ty| self.function.values.push(ty)).collect();
        self.push(Inst { op, args: args.into(), results: results.clone(), line: self.line });
        results
    }

    /// For a `result` that exists already, and is defined nowhere else.
    pub fn define(&mut self, result: Value, op: Op, args: &[Value]) {
        self.push(Inst { op, args: args.into(), results: [result][..].into(), line: self.line });
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.inst(op, args, &[ty])[0]
    }

    /// Drops the bits that do not fit the type.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.value(Op::Const(bits & ty.mask()), &[], ty)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op), &[a, b], self.type_of(a))
    }

    /// As `binary`, with a constant on the right.
    pub fn binary_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.type_of(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.value(Op::Compare(op), &[a, b], Type::B1)
    }

    pub fn select(&mut self, condition: Value, if_set: Value, if_clear: Value) -> Value {
        self.value(Op::Select, &[condition, if_set, if_clear], self.type_of(if_set))
    }

    /// Extending or truncating a value to its own type gives the value itself.
    pub fn convert(&mut self, op: Convert, value: Value, ty: Type) -> Value {
        let resizes = matches!(op, Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate);
        if resizes && self.type_of(value) == ty {
            return value;
        }
        self.value(Op::Convert(op), &[value], ty)
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        let op = if ty < self.type_of(value) { Convert::Truncate } else { Convert::ZeroExtend };
        self.convert(op, value, ty)
    }

    pub fn load(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.value(Op::Load(Access { offset, volatile: false }), &[address], ty)
    }

    pub fn store(&mut self, address: Value, offset: i32, values: &[Value]) {
        let args: Values = [address].iter().chain(values).copied().collect();
        self.inst(Op::Store(Access { offset, volatile: false }), &args, &[]);
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.value(Op::Get(variable), &[], self.function.variables[variable])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.inst(Op::Set(variable), &[value], &[]);
    }

    pub fn call(&mut self, name: impl Into<Name>, args: &[Value], types: &[Type]) -> Values {
        self.inst(Op::Call(name.into()), args, types)
    }

    /// Reads the 32-bit words of `values` as `types`. Missing words are zero.
    pub fn repack(&mut self, values: &[Value], types: &[Type]) -> Vec<Value> {
        let word_bytes = |ty: Type| ty.bytes().next_multiple_of(4);
        let starts = |types: Vec<Type>| {
            types.into_iter().scan(0, move |end, ty| {
                *end += word_bytes(ty);
                Some(i64::from(*end - word_bytes(ty)))
            })
        };
        let value_types = values.iter().map(|&value| self.type_of(value)).collect();
        let pieces: Vec<(i64, Value)> = starts(value_types).zip(values.iter().copied()).collect();
        (starts(types.to_vec()).zip(types))
            .map(|(start, &ty)| self.extract(&pieces, start, ty))
            .collect()
    }

    /// Reads a `ty` at the byte `start` of little-endian memory that holds `pieces`, and zeros
    /// elsewhere. Each piece comes with its offset; they are in order and do not overlap.
    pub fn extract(&mut self, pieces: &[(i64, Value)], start: i64, ty: Type) -> Value {
        let end = start + i64::from(ty.bytes());
        let first = pieces.partition_point(|&(offset, value)| {
            offset + i64::from(self.type_of(value).bytes()) <= start
        });
        let mut whole = None;
        for &(offset, mut part) in pieces[first..].iter().take_while(|piece| piece.0 < end) {
            let shift = 8 * offset.abs_diff(start);
            if offset < start {
                part = self.binary_constant(Binary::ShiftRightUnsigned, part, shift);
            }
            part = self.resize(part, ty);
            if offset > start {
                part = self.binary_constant(Binary::ShiftLeft, part, shift);
            }
            whole = Some(whole.map_or(part, |low| self.binary(Binary::Or, low, part)));
        }
        whole.unwrap_or_else(|| self.constant(ty, 0))
    }
}
