//! PTX text to a syntax tree. Opcodes and names mean nothing yet.

pub mod ast;

mod body;
mod declaration;
mod expression;
mod fault;
mod tokens;

pub use fault::{Fault, Parsed};

use ast::{Function, Linkage, Prototype, Unit};
use tokens::{Token, Tokens};

use crate::limit;

/// Parses the inputs of one module.
pub fn units<'a>(inputs: &[&'a str]) -> Parsed<Vec<Unit<'a>>> {
    let mut data_left = limit::DATA_SIZE;
    let parse = |text: &&'a str| {
        let mut parser = Parser { tokens: Tokens::new(text), data_left };
        let unit = parser.unit();
        data_left = parser.data_left;
        unit
    };
    inputs.iter().map(parse).collect()
}

fn too_deep(at: &str) -> Fault {
    Fault::new(at, format!("nesting is past the limit of {} levels", limit::NESTING))
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// How many more bytes of globals may be declared.
    data_left: u32,
}

impl<'a> Parser<'a> {
    fn unit(&mut self) -> Parsed<Unit<'a>> {
        if self.tokens.text != ".version" {
            return Err(self.tokens.unexpected("PTX, which starts with `.version`"));
        }
        let mut unit = Unit::default();
        while self.tokens.token != Token::End {
            if self.tokens.eat(".version") {
                self.tokens.take(Token::Decimal, "a version")?;
            } else if self.tokens.eat(".target") {
                self.tokens.separated(Tokens::word)?;
            } else if self.tokens.eat(".address_size") {
                if !self.tokens.eat("64") {
                    return Err(self.tokens.unexpected("64-bit addresses (compile with -m64)"));
                }
            } else if self.tokens.eat(".section") {
                self.skip_section()?;
            } else if self.tokens.eat(".alias") {
                let alias = self.name()?;
                self.tokens.expect(",")?;
                unit.aliases.push((alias, self.name()?));
            } else if !self.tokens.eat(";") && !self.pragma()? {
                let linkage = self.linkage();
                if matches!(self.tokens.text, ".entry" | ".func") {
                    unit.functions.push(self.function(linkage)?);
                } else {
                    unit.globals.extend(self.declarations(linkage)?);
                }
            }
        }
        Ok(unit)
    }

    fn linkage(&mut self) -> Linkage {
        let linkage = match self.tokens.text {
            ".visible" => Linkage::Visible,
            ".weak" | ".common" => Linkage::Weak,
            ".extern" => Linkage::Extern,
            _ => return Linkage::Private,
        };
        self.tokens.advance();
        linkage
    }

    /// A name that is being declared.
    fn name(&mut self) -> Parsed<&'a str> {
        if self.tokens.text.contains('.') {
            return Err(self.tokens.unexpected("a name"));
        }
        self.tokens.word()
    }

    fn function(&mut self, linkage: Linkage) -> Parsed<Function<'a>> {
        let is_entry = self.tokens.advance() == ".entry";
        let results = self.parameters()?;
        let name = self.name()?;
        let params = self.parameters()?;
        while self.pragma()? || self.tuning()? {}
        let body = if self.tokens.eat(";") { None } else { Some(self.body()?) };
        Ok(Function { name, linkage, is_entry, prototype: Prototype { results, params }, body })
    }

    /// Skips a hint that changes no result, if one is next.
    fn tuning(&mut self) -> Parsed<bool> {
        let hints = [
            ".maxntid",
            ".reqntid",
            ".maxnreg",
            ".minnctapersm",
            ".maxnctapersm",
            ".maxclusterrank",
            ".reqnctapercluster",
        ];
        if hints.iter().any(|hint| self.tokens.eat(hint)) {
            self.tokens.separated(Tokens::integer)?;
            return Ok(true);
        }
        Ok(self.tokens.eat(".noreturn") || self.tokens.eat(".explicitcluster"))
    }

    fn pragma(&mut self) -> Parsed<bool> {
        let found = self.tokens.eat(".pragma");
        if found {
            self.tokens.list(";", |tokens| tokens.take(Token::String, "a string"))?;
        }
        Ok(found)
    }

    /// Sections hold only debug information.
    fn skip_section(&mut self) -> Parsed<()> {
        self.tokens.advance();
        self.tokens.skip_braces()
    }
}
