//! Scopes, labels and control flow.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::call::Words;
use super::link::{self, Linker};
use super::opcode::Opcode;
use super::scope::{Scope, Symbol};
use super::video::VideoOpcode;
use crate::ir::{
    Block, Builder, Compare, Function, Name, Op, Slot, SlotData, Terminator, Type, Value, Variable,
};
use crate::limit;
use crate::parse::ast::{self, Declaration, Instruction, Operand, Scalar, Space, Statement};
use crate::parse::{Fault, Parsed};

pub struct Lowerer<'a, 'b> {
    pub b: Builder<'b>,
    pub linker: &'b mut Linker<'a>,
    /// The opcode of the current instruction, for faults that have no better place.
    pub at: &'a str,
    /// The registers and parameters that `ret` reads.
    pub results: Vec<Symbol<'a>>,
    pub carry: Option<Variable>,
    /// The element size in bytes of each slot that is declared as an array or a vector.
    pub element_sizes: SecondaryMap<Slot, Option<u32>>,
    scopes: Vec<Scope<'a>>,
    /// The value that a variable last had, and the run of code in which it had it. A run ends
    /// where paths join.
    known: SecondaryMap<Variable, Option<(u32, Value)>>,
    run: u32,
    fetched: EntitySet<Variable>,
    /// Whether the current block still needs its terminator.
    is_open: bool,
    local_size: u32,
}

pub fn lower_function<'a>(
    linker: &mut Linker<'a>,
    name: Name,
    source: &'a ast::Function<'a>,
) -> Parsed<Function> {
    let mut function = Function::new(name);
    function.is_entry = source.is_entry;
    if source.is_entry {
        let params = source.prototype.params.iter();
        let params = params.map(|&Declaration { size, align, .. }| SlotData { size, align });
        linker.module.kernel_parameters.insert(function.name.clone(), params.collect());
    }
    let mut lowerer = Lowerer {
        b: Builder::new(&mut function, Block::ENTRY),
        linker,
        at: source.name,
        results: Vec::new(),
        carry: None,
        element_sizes: SecondaryMap::new(),
        scopes: vec![Scope::default()],
        known: SecondaryMap::new(),
        run: 0,
        fetched: EntitySet::new(),
        is_open: true,
        local_size: 0,
    };
    lowerer.receive(&source.prototype)?;
    lowerer.statements(source.body.as_deref().unwrap_or_default())?;
    if lowerer.is_open {
        lowerer.ret()?;
    }
    let fetched = lowerer.fetched;
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| !matches!(inst.op, Op::Set(set) if !fetched.contains(set)));
    }
    Ok(function)
}

/// The labels that something branches to, for each scope in the order in which they open.
fn used_labels<'a>(statements: &[Statement<'a>]) -> Vec<Vec<&'a str>> {
    let (mut labels, mut open, mut used) = (Vec::new(), Vec::new(), FxHashSet::default());
    for statement in statements {
        match statement {
            Statement::Open => {
                open.push(labels.len());
                labels.push(Vec::new());
            }
            Statement::Close => drop(open.pop()),
            Statement::Label(name) => labels[open[open.len() - 1]].push(*name),
            Statement::Targets(_, targets) => used.extend(targets),
            Statement::Instruction(Instruction { opcode, operands, .. }) => {
                if let ([Operand::Name(label)], true) = (&operands[..], opcode.starts_with("bra")) {
                    used.insert(*label);
                }
            }
            Statement::Declaration(_) | Statement::Prototype(..) | Statement::Invalid(_) => {}
        }
    }
    labels.iter_mut().for_each(|labels| labels.retain(|label| used.contains(label)));
    labels
}

impl<'a> Lowerer<'a, '_> {
    fn statements(&mut self, statements: &'a [Statement<'a>]) -> Parsed<()> {
        let mut labels = used_labels(statements).into_iter();
        for statement in statements {
            match statement {
                Statement::Open => {
                    self.scopes.push(Scope::default());
                    for label in labels.next().unwrap_or_default() {
                        let block = self.b.new_block();
                        self.scope().declare(label, Symbol::Label(block))?;
                    }
                }
                Statement::Close => drop(self.scopes.pop()),
                Statement::Declaration(declaration) => match declaration.family {
                    Some(count) if !declaration.is_aggregate => {
                        let ty = declaration.scalar.ty;
                        self.scope().declare_family(declaration.name, ty, count)?;
                    }
                    _ => drop(self.declare(declaration)?),
                },
                Statement::Label(name) => {
                    if let Some(Symbol::Label(block)) = self.find(name) {
                        self.join(block);
                    }
                }
                Statement::Prototype(name, prototype) => {
                    self.scope().declare(name, Symbol::Prototype(prototype))?;
                }
                Statement::Targets(name, targets) => {
                    self.scope().declare(name, Symbol::Targets(targets))?;
                }
                Statement::Instruction(instruction) => self.instruction(instruction)?,
                Statement::Invalid(fault) => return Err(fault.clone()),
            }
        }
        Ok(())
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the scope of the parameters never closes")
    }

    pub fn find(&mut self, name: &'a str) -> Option<Symbol<'a>> {
        (self.scopes.iter_mut().rev().find_map(|scope| scope.find(name, self.b.function)))
            .or_else(|| self.linker.names.get(name).cloned().map(Symbol::Global))
    }

    pub fn symbol(&mut self, name: &'a str) -> Parsed<Symbol<'a>> {
        self.find(name).ok_or_else(|| link::undeclared(name))
    }

    pub fn declare(&mut self, declaration: &Declaration<'a>) -> Parsed<Symbol<'a>> {
        let &Declaration { name, size, align, .. } = declaration;
        let symbol = match declaration.space {
            Space::Register if declaration.is_aggregate => {
                return Err(Fault::new(name, "vector registers are not supported"));
            }
            Space::Register => {
                Symbol::Register(self.b.function.variables.push(declaration.scalar.ty))
            }
            Space::Local => Symbol::Local(self.slot(name, size, align)?),
            Space::Parameter => {
                let words = Words::of(declaration)?;
                Symbol::Parameter(self.slot(name, size.next_multiple_of(4), align.max(4))?, words)
            }
            Space::Shared | Space::Global | Space::Constant => {
                let names = &self.linker.names;
                let global = link::global(&mut declaration.clone(), |to| names.get(to).cloned())?;
                let globals = &mut self.linker.module.globals;
                let name = Name::from(format!("{name}.local{}", globals.len()));
                globals.insert(name.clone(), global);
                Symbol::Global(name)
            }
        };
        match &symbol {
            _ if !declaration.is_aggregate => {}
            Symbol::Local(slot) | Symbol::Parameter(slot, _) => {
                self.element_sizes[*slot] = Some(declaration.element_size);
            }
            Symbol::Global(name) => {
                self.linker.module.element_sizes.insert(name.clone(), declaration.element_size);
            }
            _ => {}
        }
        self.scope().declare(name, symbol.clone())?;
        Ok(symbol)
    }

    fn slot(&mut self, name: &str, size: u32, align: u32) -> Parsed<Slot> {
        self.local_size = self.local_size.next_multiple_of(align) + size;
        if self.local_size > limit::LOCAL_SIZE {
            let problem = format!("local memory is past the limit of {} bytes", limit::LOCAL_SIZE);
            return Err(Fault::new(name, problem));
        }
        Ok(self.b.function.slots.push(SlotData { size, align }))
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        if let Some((_, value)) = self.known[variable].filter(|known| known.0 == self.run) {
            return value;
        }
        let value = self.b.get(variable);
        self.fetched.insert(variable);
        self.known[variable] = Some((self.run, value));
        value
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.b.set(variable, value);
        self.known[variable] = Some((self.run, value));
    }

    pub fn end(&mut self, end: Terminator) {
        self.b.end(end);
        self.is_open = false;
    }

    /// Goes on in a block that other paths may lead to.
    pub fn join(&mut self, block: Block) {
        if self.is_open {
            self.b.end(Terminator::Jump(block.into()));
        }
        (self.b.block, self.is_open) = (block, true);
        self.run += 1;
    }

    /// Leaves for `target` if the condition is `when`, and else goes on in a new block.
    pub fn leave_if(&mut self, condition: Value, when: bool, target: Block) {
        let next = self.b.new_block();
        let blocks = if when { [target, next] } else { [next, target] };
        self.b.end(Terminator::Branch(condition, blocks.map(Into::into)));
        self.b.block = next;
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Parsed<()> {
        if !self.is_open {
            let unreachable = self.b.new_block();
            self.join(unreachable);
        }
        (self.at, self.b.line) = (instruction.opcode, instruction.line);
        let mut op = Opcode::new(instruction);
        let guard = match &instruction.guard {
            Some(Operand::Not(name)) => Some((self.read_name(name, Scalar::PRED)?, false)),
            Some(guard) => Some((self.read(guard, Scalar::PRED)?, true)),
            None => None,
        };
        match guard {
            _ if op.name == "bra" => {
                op.has("uni");
                let [Operand::Name(label)] = op.operands()? else {
                    return Err(op.fault("needs a label"));
                };
                let target = self.label(label)?;
                match guard {
                    Some((condition, when)) => self.leave_if(condition, when, target),
                    None => self.end(Terminator::Jump(target.into())),
                }
            }
            Some((condition, when)) => {
                let after = self.b.new_block();
                self.leave_if(condition, !when, after);
                self.operation(&mut op)?;
                self.join(after);
            }
            None => self.operation(&mut op)?,
        }
        op.finish()
    }

    fn operation(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        match op.name {
            "mov" => self.mov(op),
            "ld" | "ldu" => self.load(op),
            "st" => self.store(op),
            "atom" | "red" => self.atomic(op),
            "isspacep" => self.lower_space_test(op),
            "cvta" | "prefetch" | "prefetchu" | "membar" | "fence" => self.space(op),
            "cvt" => self.convert(op),
            "setp" | "set" => self.set_condition(op),
            "selp" | "slct" => self.choose(op),
            "testp" => self.test_float(op),
            "add" | "sub" | "mul" | "mad" | "div" | "min" | "max" | "neg" | "abs"
                if !op.types.iter().any(|scalar| scalar.is_float()) =>
            {
                self.integer(op)
            }
            "min" | "max" => self.lower_float_extremum(op),
            "rem" | "addc" | "subc" | "madc" | "mul24" | "mad24" | "sad" => self.integer(op),
            "dp4a" | "dp2a" => self.dot_product(op),
            "add" | "sub" | "mul" | "mad" | "div" | "neg" | "abs" | "fma" | "rcp" | "sqrt"
            | "rsqrt" | "sin" | "cos" | "ex2" | "lg2" | "tanh" | "copysign" => self.float(op),
            "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" | "shf" | "lop3" | "prmt"
            | "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk" | "szext" => self.bits(op),
            "fns" => self.find_nth_set_bit(op),
            "tex" => self.sample(op),
            "tld4" => self.gather(op),
            "txq" => self.texture_size(op),
            "call" => self.call(op),
            "brx" => self.indexed_branch(op),
            "ret" | "exit" if op.name == "ret" || self.b.function.is_entry => {
                op.has("uni");
                op.operands::<0>().and_then(|_| self.ret())
            }
            "trap" | "brkpt" => {
                self.b.call("__zrt_trap", &[], &[]);
                self.end(Terminator::Unreachable);
                Ok(())
            }
            // A sleep may be as short as no time at all.
            "nanosleep" => Ok(()),
            "bar" | "barrier" | "shfl" | "vote" | "match" | "activemask" | "suld" | "sust"
            | "sured" | "suq" | "exit" => self.cuda_operation(op),
            name => match VideoOpcode::parse(name) {
                Some(opcode) => self.lower_video(op, opcode),
                None => Err(Fault::new(name, format!("unknown instruction `{name}`"))),
            },
        }
    }

    fn label(&mut self, name: &'a str) -> Parsed<Block> {
        match self.symbol(name)? {
            Symbol::Label(block) => Ok(block),
            _ => Err(Fault::new(name, format!("`{name}` is not a label"))),
        }
    }

    /// An index past the end takes the last label.
    fn indexed_branch(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        op.ignore(&["idx", "uni"]);
        let [index, Operand::Name(list)] = op.operands()? else {
            return Err(op.fault("needs an index and a list of labels"));
        };
        let Symbol::Targets([labels @ .., last]) = self.symbol(list)? else {
            return Err(Fault::new(list, format!("`{list}` is not a list of labels")));
        };
        self.spend_words(labels.len())?;
        let index = self.read(index, Scalar::U32)?;
        for (number, label) in labels.iter().enumerate() {
            let (target, number) = (self.label(label)?, self.b.constant(Type::B32, number as u64));
            let is_chosen = self.b.compare(Compare::Equal, index, number);
            self.leave_if(is_chosen, true, target);
        }
        let target = self.label(last)?;
        self.end(Terminator::Jump(target.into()));
        Ok(())
    }
}
