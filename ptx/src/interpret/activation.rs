//! The state of one call.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::Memory;
use crate::ir::{Block, Edge, Function, Slot, Type, Value, Variable};

pub type Words = SmallVec<[u64; 4]>;

pub struct Activation<'a> {
    pub function: &'a Function,
    pub block: Block,
    /// The instruction to run next, or the call that is under way.
    pub index: usize,
    pub variables: SecondaryMap<Variable, u64>,
    pub slots: PrimaryMap<Slot, u64>,
    values: SecondaryMap<Value, u64>,
}

impl<'a> Activation<'a> {
    pub fn new(function: &'a Function) -> Self {
        Activation {
            function,
            block: Block::ENTRY,
            index: 0,
            variables: SecondaryMap::new(),
            slots: PrimaryMap::new(),
            values: SecondaryMap::new(),
        }
    }

    pub fn allocate(&mut self, memory: &mut impl Memory) -> Result<(), String> {
        for slot in self.function.slots.values() {
            self.slots.push(memory.allocate(slot.size, slot.align)?);
        }
        Ok(())
    }

    pub fn free(self, memory: &mut impl Memory) {
        self.slots.values().rev().for_each(|&address| memory.free(address));
    }

    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.function.values[value]).collect()
    }

    pub fn read(&self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.values[value]).collect()
    }

    /// Drops the bits that do not fit.
    pub fn write(&mut self, values: &[Value], words: &[u64]) -> Result<(), String> {
        if values.len() != words.len() {
            return Err(format!("{} values were given for {}", words.len(), values.len()));
        }
        for (&value, word) in values.iter().zip(words) {
            self.values[value] = word & self.function.values[value].mask();
        }
        Ok(())
    }

    /// Ends the current instruction.
    pub fn complete(&mut self, results: &[u64]) -> Result<(), String> {
        self.write(&self.function.blocks[self.block].insts[self.index].results, results)?;
        self.index += 1;
        Ok(())
    }

    pub fn take(&mut self, edge: &Edge) -> Result<(), String> {
        (self.block, self.index) = (edge.target, 0);
        self.write(&self.function.blocks[edge.target].params, &self.read(&edge.args))
    }

    /// The line of the current instruction or, at the end of a block, of the last one.
    pub fn line(&self) -> u32 {
        let insts = &self.function.blocks[self.block].insts;
        insts.get(self.index).or(insts.last()).map_or(0, |inst| inst.line)
    }
}
