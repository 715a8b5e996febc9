//! What interpreted code asks of its surroundings.

use crate::ir::{Input, Type};

/// Each request is refused unless it is implemented. `()` refuses them all.
pub trait Host<M> {
    fn input(&mut self, input: Input) -> Result<u64, String> {
        Err(format!("the input {input:?} is not given"))
    }

    /// A call of a function that the module does not define. Gives a value for each result type.
    fn call(&mut self, _memory: &mut M, call: Call) -> Result<Vec<u64>, String> {
        Err(format!("`{}` is not defined", call.name))
    }

    /// Runs a stage in a frame, until that frame returns.
    fn suspend(&mut self, _memory: &mut M, stage: u32, _frame: u32) -> Result<(), String> {
        Err(format!("there is no stage {stage}"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub name: &'a str,
    pub args: &'a [u64],
    pub results: &'a [Type],
}

impl<M> Host<M> for () {}
