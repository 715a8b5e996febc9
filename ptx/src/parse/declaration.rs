//! Variables, registers and parameters, with their initialisers.

use super::ast::{Class, Declaration, Linkage, Literal, Scalar, Space};
use super::tokens::Token;
use super::{Fault, Parsed, Parser};
use crate::ir::Type;
use crate::limit;

/// What the names of one declaration have in common.
#[derive(Clone, Copy)]
struct Specifiers {
    linkage: Linkage,
    space: Space,
    scalar: Scalar,
    lanes: u32,
    align: u32,
}

impl<'a> Parser<'a> {
    /// Any number of names of one type, up to the semicolon.
    pub(super) fn declarations(&mut self, linkage: Linkage) -> Parsed<Vec<Declaration<'a>>> {
        let specifiers = self.specifiers(linkage)?;
        let mut declarations = vec![self.declarator(specifiers)?];
        while self.tokens.eat(",") {
            declarations.push(self.declarator(specifiers)?);
        }
        self.tokens.expect(";")?;
        Ok(declarations)
    }

    /// A list in parentheses, which may be left out.
    pub(super) fn parameters(&mut self) -> Parsed<Vec<Declaration<'a>>> {
        let mut parameters = Vec::new();
        if self.tokens.eat("(") && !self.tokens.eat(")") {
            loop {
                let specifiers = self.specifiers(Linkage::Private)?;
                parameters.push(self.declarator(specifiers)?);
                if !self.tokens.eat(",") {
                    break;
                }
            }
            self.tokens.expect(")")?;
        }
        Ok(parameters)
    }

    fn specifiers(&mut self, linkage: Linkage) -> Parsed<Specifiers> {
        let tokens = &mut self.tokens;
        let space = tokens.text.strip_prefix('.').and_then(Space::named);
        let space = space.ok_or_else(|| tokens.unexpected("a declaration"))?;
        tokens.advance();
        let (mut scalar, mut lanes, mut align) = (None, 1, 1);
        // What follows `.ptr` describes the memory that a parameter points to.
        let mut is_pointee = false;
        while tokens.token == Token::Directive {
            let directive = tokens.advance();
            match &directive[1..] {
                "align" => {
                    let given = tokens.count(limit::ALIGNMENT, "the alignment")?;
                    if !given.is_power_of_two() {
                        return Err(Fault::new(directive, "the alignment is no power of two"));
                    }
                    align = if is_pointee { align } else { given };
                }
                "attribute" => {
                    tokens.expect("(")?;
                    tokens.list(")", |tokens| tokens.take(Token::Directive, "an attribute"))?;
                }
                "v2" => lanes = 2,
                "v4" => lanes = 4,
                "ptr" => is_pointee = true,
                "texref" | "samplerref" | "surfref" => {
                    scalar = Some(Scalar::new(Class::Image, Type::B32));
                }
                name if is_pointee && Space::named(name).is_some() => {}
                name => {
                    let unknown = || Fault::new(directive, format!("unknown type `{directive}`"));
                    scalar = Some(Scalar::named(name).ok_or_else(unknown)?);
                }
            }
        }
        let scalar = scalar.ok_or_else(|| tokens.unexpected("a type"))?;
        Ok(Specifiers { linkage, space, scalar, lanes, align })
    }

    fn declarator(&mut self, specifiers: Specifiers) -> Parsed<Declaration<'a>> {
        let Specifiers { linkage, space, scalar, lanes, align } = specifiers;
        let name = self.name()?;
        let mut family = None;
        if space == Space::Register && self.tokens.eat("<") {
            family = Some(self.tokens.count(limit::REGISTERS, "the number of registers")?);
            self.tokens.expect(">")?;
        }
        let is_global = matches!(space, Space::Global | Space::Constant | Space::Shared);
        let room = if is_global { self.data_left } else { limit::DATA_SIZE };
        let (sizes, is_open) = self.sizes(name, scalar.ty.bytes(), lanes, room)?;
        let mut declaration = Declaration {
            name,
            linkage,
            space,
            scalar,
            is_aggregate: sizes.len() > 1,
            element_size: scalar.ty.bytes() * lanes,
            size: if is_open { 0 } else { sizes[0] },
            align: align.max(scalar.ty.bytes() * lanes),
            family,
            initializer: Vec::new(),
            relocations: Vec::new(),
        };
        if matches!(space, Space::Global | Space::Constant) && self.tokens.eat("=") {
            let end = self.initializer(&mut declaration, &sizes)?;
            if is_open {
                declaration.size = end.next_multiple_of(sizes[1].max(1));
            }
            if declaration.relocations.iter().any(|(offset, _)| offset + 8 > declaration.size) {
                return Err(Fault::new(name, format!("an address does not fit into `{name}`")));
            }
        }
        if is_global {
            self.data_left = self.data_left.saturating_sub(declaration.size);
        }
        Ok(declaration)
    }

    /// The size in bytes at each depth of braces, from the whole down to one scalar, and whether
    /// the first dimension is left to the initialiser. Then it is as large as `room` allows.
    fn sizes(
        &mut self,
        name: &str,
        scalar: u32,
        lanes: u32,
        room: u32,
    ) -> Parsed<(Vec<u32>, bool)> {
        let (mut extents, mut is_open) = (Vec::new(), false);
        while self.tokens.eat("[") {
            if extents.len() == limit::NESTING {
                return Err(super::too_deep(name));
            }
            if extents.is_empty() && self.tokens.text == "]" {
                is_open = true;
                extents.push(1);
            } else {
                extents.push(self.tokens.count(limit::DATA_SIZE, "the length of the array")?);
            }
            self.tokens.expect("]")?;
        }
        extents.extend((lanes > 1).then_some(lanes));
        let mut sizes = vec![scalar];
        for extent in extents.into_iter().rev() {
            sizes.insert(0, sizes[0].saturating_mul(extent));
        }
        if sizes.iter().any(|&size| size > room) {
            let limit = limit::DATA_SIZE;
            return Err(Fault::new(name, format!("`{name}` is past the limit of {limit} bytes")));
        }
        if is_open {
            sizes[0] = room;
        }
        Ok((sizes, is_open))
    }

    /// Gives the offset after the last value.
    fn initializer(&mut self, declaration: &mut Declaration<'a>, sizes: &[u32]) -> Parsed<u32> {
        let width = declaration.scalar.ty.bytes();
        // Where each open brace ends, after where the variable does.
        let mut ends = vec![sizes[0]];
        let mut offset = 0;
        let is_bytes = declaration.scalar.ty == Type::B8;
        loop {
            if is_bytes && ends.len() > 1 && declaration.initializer.len() == offset as usize {
                let room = ends[ends.len() - 1] - offset;
                self.tokens.take_bytes(&mut declaration.initializer, room as usize);
                offset = declaration.initializer.len() as u32;
            }
            let (at, depth) = (self.tokens.text, ends.len() - 1);
            let is_group = at == "{" && depth + 1 < sizes.len();
            let size = if is_group { sizes[depth] } else { width };
            if at != "}" && offset + size > ends[depth] {
                return Err(Fault::new(at, format!("too many values for `{}`", declaration.name)));
            }
            if is_group {
                self.tokens.advance();
                ends.push(offset + size);
                continue;
            }
            if at != "}" {
                let bits = self.initial_value(declaration, offset)?;
                declaration.initializer.resize(offset as usize, 0);
                declaration.initializer.extend_from_slice(&bits.to_le_bytes()[..width as usize]);
                offset += width;
            }
            while ends.len() > 1 && self.tokens.eat("}") {
                offset = ends.pop().filter(|_| ends.len() > 1).unwrap_or(offset);
            }
            if ends.len() == 1 {
                return Ok(offset);
            }
            self.tokens.expect(",")?;
        }
    }

    fn initial_value(&mut self, declaration: &mut Declaration<'a>, offset: u32) -> Parsed<u64> {
        let at = self.tokens.text;
        if self.tokens.is_name() {
            if declaration.scalar.ty != Type::B64 {
                return Err(Fault::new(at, "an address needs 64 bits"));
            }
            let (symbol, addend) = self.initial_address()?;
            declaration.relocations.push((offset, symbol));
            return Ok(addend);
        }
        let literal = self.tokens.parse_constant(false)?;
        // A packed struct spells an address byte by byte: `0xFF(a), 0xFF00(a)` and so on.
        if let Literal::Integer(mask @ 1..) = literal
            && self.tokens.eat("(")
        {
            let (symbol, addend) = self.initial_address()?;
            self.tokens.expect(")")?;
            declaration.relocations.extend((mask == 0xff).then_some((offset, symbol)));
            return Ok((addend & mask) >> mask.trailing_zeros());
        }
        literal.bits(declaration.scalar).ok_or_else(|| Fault::new(at, "expected an integer"))
    }

    fn initial_address(&mut self) -> Parsed<(&'a str, u64)> {
        let mut symbol = self.tokens.word()?;
        if symbol == "generic" && self.tokens.eat("(") {
            symbol = self.tokens.word()?;
            self.tokens.expect(")")?;
        }
        Ok((symbol, self.tokens.offset()?))
    }
}
