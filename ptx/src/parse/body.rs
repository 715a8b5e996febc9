//! The statements of a function.

use super::ast::{Instruction, Linkage, Operand, Prototype, Statement};
use super::tokens::{Token, Tokens};
use super::{Parsed, Parser};
use crate::limit;

impl<'a> Parser<'a> {
    /// From the opening brace to its match. A syntax error between them affects only this function.
    pub(super) fn body(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let start = self.tokens.clone();
        self.parse_statements().or_else(|fault| {
            self.tokens = start;
            match self.tokens.skip_braces() {
                Ok(()) => Ok(vec![Statement::Invalid(fault)]),
                Err(_) => Err(fault),
            }
        })
    }

    fn parse_statements(&mut self) -> Parsed<Vec<Statement<'a>>> {
        self.tokens.expect("{")?;
        let (mut statements, mut depth) = (vec![Statement::Open], 1);
        while depth > 0 {
            if self.tokens.text == "{" && depth == limit::NESTING {
                return Err(super::too_deep(self.tokens.text));
            } else if self.tokens.eat("{") {
                depth += 1;
                statements.push(Statement::Open);
            } else if self.tokens.eat("}") {
                depth -= 1;
                statements.push(Statement::Close);
            } else if self.tokens.eat(";") || self.pragma()? {
            } else if self.tokens.token == Token::Directive {
                let declarations = self.declarations(Linkage::Private)?.into_iter();
                statements.extend(declarations.map(Box::new).map(Statement::Declaration));
            } else {
                statements.push(self.labelled_or_instruction()?);
            }
        }
        Ok(statements)
    }

    fn labelled_or_instruction(&mut self) -> Parsed<Statement<'a>> {
        let tokens = &mut self.tokens;
        let line = tokens.line();
        let guard = tokens.eat("@").then(|| atom(tokens)).transpose()?;
        let opcode = tokens.take(Token::Word, "an instruction")?;
        if guard.is_none() && tokens.eat(":") {
            return self.labelled(opcode);
        }
        let is_call = opcode.starts_with("call");
        let operands = tokens.list(";", |tokens| operand(tokens, is_call))?;
        Ok(Statement::Instruction(Instruction { guard, opcode, operands, line }))
    }

    fn labelled(&mut self, label: &'a str) -> Parsed<Statement<'a>> {
        if self.tokens.eat(".callprototype") {
            let results = self.parameters()?;
            self.tokens.word()?;
            let params = self.parameters()?;
            self.tokens.eat(".noreturn");
            self.tokens.expect(";")?;
            Ok(Statement::Prototype(label, Prototype { results, params }))
        } else if self.tokens.eat(".branchtargets") || self.tokens.eat(".calltargets") {
            Ok(Statement::Targets(label, self.tokens.list(";", Tokens::word)?))
        } else {
            Ok(Statement::Label(label))
        }
    }
}

/// Parentheses enclose a list in a call, and a constant expression elsewhere.
fn operand<'a>(tokens: &mut Tokens<'a>, is_call: bool) -> Parsed<Operand<'a>> {
    if is_call && tokens.eat("(") {
        return Ok(Operand::List(tokens.list(")", atom)?));
    }
    if tokens.eat("[") {
        return memory(tokens);
    }
    let first = vector_or_atom(tokens)?;
    if tokens.eat("|") { Ok(Operand::Pair(Box::new([first, atom(tokens)?]))) } else { Ok(first) }
}

fn memory<'a>(tokens: &mut Tokens<'a>) -> Parsed<Operand<'a>> {
    let operand = if tokens.is_name() {
        let base = tokens.advance();
        if tokens.eat(",") {
            Operand::Image(base, tokens.separated(vector_or_atom)?)
        } else {
            Operand::Memory(Some(base), tokens.offset()?)
        }
    } else {
        Operand::Memory(None, tokens.integer()?)
    };
    tokens.expect("]")?;
    Ok(operand)
}

fn vector_or_atom<'a>(tokens: &mut Tokens<'a>) -> Parsed<Operand<'a>> {
    if tokens.eat("{") { Ok(Operand::Vector(tokens.list("}", atom)?)) } else { atom(tokens) }
}

fn atom<'a>(tokens: &mut Tokens<'a>) -> Parsed<Operand<'a>> {
    if tokens.is_name() {
        let name = tokens.advance();
        if tokens.eat("[") {
            let register = tokens.is_name().then(|| tokens.advance());
            let index = if register.is_some() { tokens.offset()? } else { tokens.integer()? };
            return tokens.expect("]").map(|()| Operand::Element(name, register, index));
        }
        let offset = tokens.offset()?;
        return Ok(if offset == 0 { Operand::Name(name) } else { Operand::Sum(name, offset) });
    }
    if matches!(tokens.text, "!" | "-") {
        let mut lookahead = tokens.clone();
        let prefix = if lookahead.advance() == "!" { Operand::Not } else { Operand::Negated };
        if lookahead.is_name() {
            *tokens = lookahead;
            return Ok(prefix(tokens.advance()));
        }
    }
    match (tokens.token, tokens.text) {
        (Token::Number | Token::Decimal | Token::Word, _) | (_, "+" | "-" | "~" | "!" | "(") => {
            tokens.parse_constant(false).map(Operand::Literal)
        }
        _ => Err(tokens.unexpected("an operand")),
    }
}
