//! Runs verified IR one instruction at a time: the oracle for passes and code generators.

mod activation;
mod host;
mod memory;

pub use host::{Call, Host};
pub use memory::{Memory, Sandbox};

use activation::{Activation, Words};
use rustc_hash::FxHashMap;

use crate::ir::{Atomic, Function, Inst, Module, Name, Op, Terminator, Type, eval, eval_atomic};

/// Calls that may be under way at once.
pub const CALL_DEPTH: usize = 1 << 14;
/// The address of a function is this plus its index. No memory lies there.
const FUNCTIONS: u64 = 0x1000;

/// Why a run gave no results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("line {line} in `{function}`: {cause}")]
    Fault { function: Name, line: u32, cause: String },
    #[error("the run took too many steps")]
    OutOfFuel,
    #[error("the thread left for stage {stage} in frame {frame}")]
    Left { stage: u32, frame: u32 },
}

pub struct Interpreter<'a, M = Sandbox, H = ()> {
    pub memory: M,
    pub host: H,
    /// How many more instructions and terminators may run.
    pub fuel: u64,
    module: &'a Module,
    addresses: FxHashMap<Name, u64>,
    clock: u64,
}

impl<'a, M: Memory, H: Host<M>> Interpreter<'a, M, H> {
    /// Puts the module's globals into the memory.
    pub fn new(module: &'a Module, mut memory: M, host: H) -> Result<Self, String> {
        let mut addresses: FxHashMap<_, _> =
            module.functions.keys().cloned().zip(FUNCTIONS..).collect();
        for (name, global) in &module.globals {
            let address = memory.allocate(global.size, global.align)?;
            memory.write(address, &global.initializer)?;
            addresses.insert(name.clone(), address);
        }
        let mut interpreter =
            Interpreter { memory, host, fuel: u64::MAX, module, addresses, clock: 0 };
        for (name, global) in &module.globals {
            for (offset, target) in &global.relocations {
                let place = interpreter.address(name)? + u64::from(*offset);
                interpreter.atomic(
                    Atomic::Add,
                    &[place, interpreter.address(target)?],
                    Type::B64,
                )?;
            }
        }
        Ok(interpreter)
    }

    /// Of a global or a function.
    pub fn address(&self, name: &str) -> Result<u64, String> {
        self.addresses.get(name).copied().ok_or_else(|| format!("`{name}` is not defined"))
    }

    /// The function need not be in the module; those that it calls are looked up there.
    pub fn run(&mut self, function: &Function, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let mut stack = Vec::new();
        let outcome = self.run_on(&mut stack, function, args).unwrap_or_else(|cause| {
            let (function, line) =
                stack.last().map_or((function, 0), |top| (top.function, top.line()));
            Err(Stop::Fault { function: function.name.clone(), line, cause })
        });
        stack.into_iter().rev().for_each(|activation| activation.free(&mut self.memory));
        outcome
    }

    /// A fault is the outer error, and leaves the stack as it was when it happened.
    fn run_on<'f>(
        &mut self,
        stack: &mut Vec<Activation<'f>>,
        function: &'f Function,
        args: &[u64],
    ) -> Result<Result<Vec<u64>, Stop>, String>
    where
        'a: 'f,
    {
        self.enter(stack, function, args)?;
        let mut returned = Words::new();
        while let Some(top) = stack.last_mut() {
            let Some(fuel) = self.fuel.checked_sub(1) else {
                return Ok(Err(Stop::OutOfFuel));
            };
            (self.fuel, self.clock) = (fuel, self.clock + 1);
            let block = &top.function.blocks[top.block];
            if let Some(inst) = block.insts.get(top.index) {
                let args = top.read(&inst.args);
                if let Some((callee, skipped)) = self.callee(top, inst, &args)? {
                    self.enter(stack, callee, &args[skipped..])?;
                } else if inst.op == Op::Leave {
                    return Ok(Err(Stop::Left { stage: args[0] as u32, frame: args[1] as u32 }));
                } else {
                    let results = self.execute(top, inst, &args)?;
                    top.complete(&results)?;
                }
                continue;
            }
            match &block.end {
                Terminator::Jump(edge) => top.take(edge)?,
                Terminator::Branch(condition, edges) => {
                    top.take(&edges[usize::from(top.read(&[*condition])[0] == 0)])?;
                }
                Terminator::Return(values) => {
                    returned = top.read(values);
                    stack.pop().into_iter().for_each(|done| done.free(&mut self.memory));
                    stack.last_mut().map_or(Ok(()), |caller| caller.complete(&returned))?;
                }
                Terminator::Unreachable => return Err("unreachable code was reached".into()),
            }
        }
        Ok(Ok(returned.into_vec()))
    }

    fn enter<'f>(
        &mut self,
        stack: &mut Vec<Activation<'f>>,
        function: &'f Function,
        args: &[u64],
    ) -> Result<(), String> {
        if stack.len() == CALL_DEPTH {
            return Err(format!("calls are nested past the limit of {CALL_DEPTH}"));
        }
        let top = stack.push_mut(Activation::new(function));
        top.allocate(&mut self.memory)?;
        top.write(function.params(), args)
    }

    /// The function of the module that an instruction calls, and where its arguments start.
    fn callee(
        &self,
        top: &Activation,
        inst: &Inst,
        args: &[u64],
    ) -> Result<Option<(&'a Function, usize)>, String> {
        let functions = &self.module.functions;
        let (callee, skipped) = match &inst.op {
            Op::Call(name) if functions.contains_key(name) => (&functions[name], 0),
            Op::CallIndirect => {
                let found = functions.get_index(args[0].wrapping_sub(FUNCTIONS) as usize);
                (found.ok_or_else(|| format!("there is no function at {:#x}", args[0]))?.1, 1)
            }
            _ => return Ok(None),
        };
        let params = callee.params().iter().map(|&param| callee.values[param]);
        if params.eq(top.types(&inst.args[skipped..]))
            && *top.types(&inst.results) == *callee.results
        {
            Ok(Some((callee, skipped)))
        } else {
            Err(format!("`{}` is called with the wrong types", callee.name))
        }
    }

    fn execute(
        &mut self,
        top: &mut Activation,
        inst: &Inst,
        args: &[u64],
    ) -> Result<Words, String> {
        let (arg_types, types) = (top.types(&inst.args), top.types(&inst.results));
        let mut results = Words::new();
        match &inst.op {
            Op::Load(access) => {
                let mut address = args[0].wrapping_add_signed(access.offset.into());
                for ty in types {
                    results.push(self.load(address, ty)?);
                    address = address.wrapping_add(ty.bytes().into());
                }
            }
            Op::Store(access) => {
                let mut address = args[0].wrapping_add_signed(access.offset.into());
                for (&bits, ty) in args.iter().zip(arg_types).skip(1) {
                    self.store(address, ty, bits)?;
                    address = address.wrapping_add(ty.bytes().into());
                }
            }
            Op::Atomic(kind) => results.push(self.atomic(*kind, args, types[0])?),
            Op::Fence => {}
            Op::SlotAddress(slot) => results.push(top.slots[*slot]),
            Op::Address(name) => results.push(self.address(name)?),
            Op::Get(variable) => results.push(top.variables[*variable]),
            Op::Set(variable) => top.variables[*variable] = args[0],
            Op::Call(name) => {
                results.extend(
                    self.host.call(&mut self.memory, Call { name, args, results: &types })?,
                );
            }
            Op::Clock => results.push(self.clock),
            Op::Input(input) => results.push(self.host.input(*input)?),
            Op::Suspend => self.host.suspend(&mut self.memory, args[0] as u32, args[1] as u32)?,
            op => results.extend(eval(op, args, *arg_types.first().unwrap_or(&types[0]), types[0])),
        }
        Ok(results)
    }

    fn load(&mut self, address: u64, ty: Type) -> Result<u64, String> {
        let mut bytes = [0; 8];
        self.memory.read(address, &mut bytes[..ty.bytes() as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn store(&mut self, address: u64, ty: Type, bits: u64) -> Result<(), String> {
        self.memory.write(address, &bits.to_le_bytes()[..ty.bytes() as usize])
    }

    fn atomic(&mut self, kind: Atomic, args: &[u64], ty: Type) -> Result<u64, String> {
        let old = self.load(args[0], ty)?;
        self.store(args[0], ty, eval_atomic(kind, old, &args[1..], ty))?;
        Ok(old)
    }
}
