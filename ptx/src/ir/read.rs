//! Reads the text form of a function, as `Display` writes it. `//` starts a comment.

use std::collections::VecDeque;
use std::str::FromStr;

use cranelift_entity::EntityRef;

use super::{
    Access, Block, BlockData, Edge, Function, Inst, Op, Relations, SlotData, Terminator, Type,
    Value, verify,
};

/// Tables are as long as the highest number that they hold.
const MAX_NUMBER: usize = 1 << 24;

type Parsed<T> = Result<T, String>;

impl FromStr for Function {
    type Err = String;

    /// Gives only functions that pass the verifier.
    fn from_str(text: &str) -> Parsed<Function> {
        let mut function = None;
        for (number, line) in (1..).zip(text.lines()) {
            let code = line.split_once("//").map_or(line, |(code, _)| code);
            let words = code.split(|c: char| c.is_whitespace() || ",:()".contains(c));
            let mut words = Words(words.filter(|word| !word.is_empty()).collect());
            if !words.0.is_empty() {
                (words.line(&mut function))
                    .map_err(|problem| format!("line {number}: {problem}"))?;
            }
        }
        let (function, _) = function.ok_or("there is no function")?;
        verify(&function).map(|()| function)
    }
}

/// The rest of a line. Punctuation is only there to please the eye.
struct Words<'a>(VecDeque<&'a str>);

impl<'a> Words<'a> {
    /// `state` is the function so far and its open block.
    fn line(&mut self, state: &mut Option<(Function, Option<Block>)>) -> Parsed<()> {
        match state {
            None => *state = Some((self.signature()?, None)),
            Some((function, open)) => match *open {
                None => *open = self.declaration(function)?,
                Some(block) if let Some(end) = self.terminator()? => {
                    (function.blocks[block].end, *open) = (end, None);
                }
                Some(block) => {
                    let inst = self.inst(function)?;
                    function.blocks[block].insts.push(inst);
                }
            },
        }
        self.0.front().map_or(Ok(()), |word| Err(format!("`{word}` is unexpected")))
    }

    fn signature(&mut self) -> Parsed<Function> {
        let is_entry = self.skip("entry");
        if !is_entry {
            self.expect("function")?;
        }
        let mut function = Function { is_entry, ..Function::new(self.next()?.into()) };
        if self.skip("->") {
            while !self.0.is_empty() {
                function.results.push(self.parse()?);
            }
        }
        Ok(function)
    }

    /// A slot, a variable, or the start of a block, which it gives.
    fn declaration(&mut self, function: &mut Function) -> Parsed<Option<Block>> {
        if self.skip(&function.slots.next_key().to_string()) {
            let size = self.expect("size").and_then(|()| self.parse())?;
            let align = self.expect("align").and_then(|()| self.parse())?;
            function.slots.push(SlotData { size, align });
            return Ok(None);
        }
        if self.skip(&function.variables.next_key().to_string()) {
            function.variables.push(self.parse()?);
            return Ok(None);
        }
        let block = self.entity("block")?;
        while !function.blocks.is_valid(block) {
            function.blocks.push(BlockData::default());
        }
        function.blocks[block].params = self.definitions(function)?;
        Ok(Some(block))
    }

    fn terminator(&mut self) -> Parsed<Option<Terminator>> {
        Ok(if self.skip("jump") {
            Some(Terminator::Jump(self.edge()?))
        } else if self.skip("branch") {
            Some(Terminator::Branch(self.entity("v")?, [self.edge()?, self.edge()?]))
        } else if self.skip("return") {
            Some(Terminator::Return(self.values()))
        } else {
            self.skip("unreachable").then_some(Terminator::Unreachable)
        })
    }

    fn edge(&mut self) -> Parsed<Edge> {
        Ok(Edge { target: self.entity("block")?, args: self.values() })
    }

    fn inst(&mut self, function: &mut Function) -> Parsed<Inst> {
        let results = self.definitions(function)?;
        if !results.is_empty() {
            self.expect("=")?;
        }
        let (op, args) = (self.op()?, self.values().into());
        let line = if self.skip("line") { self.parse()? } else { 0 };
        Ok(Inst { op, args, results: results.into(), line })
    }

    fn op(&mut self) -> Parsed<Op> {
        Ok(match self.next()? {
            "const" => Op::Const(self.bits()?),
            "float" => Op::Float(self.parse()?, self.parse()?),
            "float_compare" => Op::FloatCompare(Relations(self.parse()?), self.parse()?),
            "select" => Op::Select,
            "load" => Op::Load(self.access()?),
            "store" => Op::Store(self.access()?),
            "atomic" => Op::Atomic(self.parse()?),
            "fence" => Op::Fence,
            "within" => Op::Within(self.parse()?),
            "slot_address" => Op::SlotAddress(self.entity("slot")?),
            "address" => Op::Address(self.next()?.into()),
            "get" => Op::Get(self.entity("var")?),
            "set" => Op::Set(self.entity("var")?),
            "call" => Op::Call(self.next()?.into()),
            "call_indirect" => Op::CallIndirect,
            "clock" => Op::Clock,
            "input" => Op::Input(self.parse()?),
            "suspend" => Op::Suspend,
            "leave" => Op::Leave,
            word => (word.parse().map(Op::Unary))
                .or_else(|_| word.parse().map(Op::Binary))
                .or_else(|_| word.parse().map(Op::Compare))
                .or_else(|_| word.parse().map(Op::Convert))
                .map_err(|_| format!("`{word}` is not an operation"))?,
        })
    }

    fn access(&mut self) -> Parsed<Access> {
        Ok(Access { volatile: self.skip("volatile"), offset: self.parse()? })
    }

    fn bits(&mut self) -> Parsed<u64> {
        let word = self.next()?;
        let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |digits| (digits, 16));
        u64::from_str_radix(digits, radix).map_err(|_| format!("`{word}` is not a number"))
    }

    fn definitions(&mut self, function: &mut Function) -> Parsed<Vec<Value>> {
        let mut values = Vec::new();
        while let Ok(value) = self.entity("v") {
            while !function.values.is_valid(value) {
                function.values.push(Type::B1);
            }
            function.values[value] = self.parse()?;
            values.push(value);
        }
        Ok(values)
    }

    fn values(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.entity("v").ok()).collect()
    }

    /// Takes the word only if it fits.
    fn entity<E: EntityRef>(&mut self, prefix: &str) -> Parsed<E> {
        let number = (self.0.front().and_then(|word| word.strip_prefix(prefix)?.parse().ok()))
            .filter(|&number| number < MAX_NUMBER)
            .ok_or_else(|| format!("expected `{prefix}` with a number below {MAX_NUMBER}"))?;
        self.0.pop_front();
        Ok(E::new(number))
    }

    fn parse<T: FromStr>(&mut self) -> Parsed<T> {
        let word = self.next()?;
        word.parse().map_err(|_| format!("`{word}` is unexpected"))
    }

    fn next(&mut self) -> Parsed<&'a str> {
        self.0.pop_front().ok_or_else(|| "the line ends too early".into())
    }

    fn skip(&mut self, word: &str) -> bool {
        self.0.pop_front_if(|next| *next == word).is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        self.skip(word).then_some(()).ok_or_else(|| format!("expected `{word}`"))
    }
}
