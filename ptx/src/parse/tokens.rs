//! The tokens of PTX, and a cursor over them.

use logos::{FilterResult, Lexer, Logos};

use super::ast::Literal;
use super::{Fault, Parsed};

pub const WARP_SIZE_NAME: &str = "WARP_SZ";

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\v\u{FEFF}]+")]
// Like a comment, debug information ends with its line and not with a semicolon.
#[logos(skip(r"(//|(\.loc|\.file|@@DWARF)[ \t])[^\r\n]*", allow_greedy = true))]
pub enum Token {
    /// A name, or an opcode with its modifiers.
    #[regex(r"[A-Za-z_$%][A-Za-z0-9_$]*(\.[A-Za-z0-9_]+(::[A-Za-z0-9_]+)*)*")]
    Word,
    #[regex(r"\.[A-Za-z_][A-Za-z0-9_]*")]
    Directive,
    #[regex(r"[0-9][0-9A-Za-z]*")]
    Number,
    #[regex(r"[0-9]+\.[0-9]*([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", priority = 10)]
    Decimal,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"[-+*/&^?~!@|,;:=<>(){}\[\]]|<<|>>|[<>=!]=|&&|\|\|")]
    Punctuation,
    #[token("/*", skip_comment)]
    Invalid,
    End,
}

fn skip_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    lexer.remainder().find("*/").map_or(FilterResult::Emit(()), |length| {
        lexer.bump(length + 2);
        FilterResult::Skip
    })
}

#[derive(Clone)]
pub struct Tokens<'a> {
    lexer: Lexer<'a, Token>,
    pub token: Token,
    pub text: &'a str,
    /// The line on which the byte at `counted` lies.
    line: u32,
    counted: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let lexer = Token::lexer(text.trim_end_matches('\0'));
        let mut tokens = Tokens { lexer, token: Token::End, text: &text[..0], line: 1, counted: 0 };
        tokens.advance();
        tokens
    }

    /// Moves on, and gives the text of the token that was current.
    pub fn advance(&mut self) -> &'a str {
        let passed = self.text;
        (self.token, self.text) = match self.lexer.next() {
            Some(token) => (token.unwrap_or(Token::Invalid), self.lexer.slice()),
            None => (Token::End, &passed[passed.len()..]),
        };
        passed
    }

    pub fn line(&mut self) -> u32 {
        let start = self.lexer.span().start;
        self.line += self.lexer.source()[self.counted..start].matches('\n').count() as u32;
        self.counted = start;
        self.line
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text == text;
        if found {
            self.advance();
        }
        found
    }

    /// Skips from an opening brace past the matching closing brace.
    pub fn skip_braces(&mut self) -> Parsed<()> {
        self.expect("{")?;
        let mut depth = 1usize;
        while depth > 0 {
            match (self.token, self.text) {
                (Token::End, _) | (Token::Invalid, "/*") => return Err(self.unexpected("`}`")),
                (_, "{") => depth += 1,
                (_, "}") => depth -= 1,
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn take(&mut self, token: Token, expected: &str) -> Parsed<&'a str> {
        if self.token == token { Ok(self.advance()) } else { Err(self.unexpected(expected)) }
    }

    /// Whether the current token is a word other than the predefined constant.
    pub fn is_name(&self) -> bool {
        self.token == Token::Word && self.text != WARP_SIZE_NAME
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        self.take(Token::Word, "a name")
    }

    pub fn unexpected(&self, expected: &str) -> Fault {
        let found = match (self.token, self.text) {
            (Token::End, _) => "the end of the text".into(),
            (Token::Invalid, "/*") => "a comment that never ends".into(),
            (Token::Invalid, text) => format!("`{}`", text.escape_debug()),
            (_, text) => format!("`{text}`"),
        };
        Fault::new(self.text, format!("expected {expected}, found {found}"))
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let items = if self.text == close { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    /// Skips plain decimal bytes that a comma follows, `most` at most, and appends them. Tables make
    /// up most of some modules, and this is several times faster than taking their tokens.
    pub fn take_bytes(&mut self, bytes: &mut Vec<u8>, most: usize) {
        let start = self.lexer.span().start;
        let text = &self.lexer.source().as_bytes()[start..];
        let (mut rest, end) = (text, bytes.len() + most);
        while bytes.len() < end {
            let (digits, after) = match rest {
                [c @ b'0'..=b'9', b',', b' ', after @ ..] => ([b'0', b'0', *c], after),
                [b @ b'1'..=b'9', c @ b'0'..=b'9', b',', b' ', after @ ..] => {
                    ([b'0', *b, *c], after)
                }
                [a @ b'1'..=b'2', b @ b'0'..=b'9', c @ b'0'..=b'9', b',', b' ', after @ ..] => {
                    ([*a, *b, *c], after)
                }
                _ => break,
            };
            bytes.push(
                digits
                    .iter()
                    .fold(0u8, |sum, digit| sum.wrapping_mul(10).wrapping_add(digit - b'0')),
            );
            rest = after;
        }
        if rest.len() < text.len() {
            self.lexer.bump(text.len() - rest.len() - self.text.len());
            self.advance();
        }
    }

    pub fn integer(&mut self) -> Parsed<u64> {
        self.parse_integer(false)
    }

    fn parse_integer(&mut self, in_angle_brackets: bool) -> Parsed<u64> {
        let at = self.text;
        match self.parse_constant(in_angle_brackets)? {
            Literal::Integer(bits) => Ok(bits),
            _ => Err(Fault::new(at, "expected an integer")),
        }
    }

    /// An integer from zero to `limit`. It has no comparison, so `>` may follow it.
    pub fn count(&mut self, limit: u32, what: &str) -> Parsed<u32> {
        let at = self.text;
        let count = u32::try_from(self.parse_integer(true)?).ok().filter(|&count| count <= limit);
        count.ok_or_else(|| Fault::new(at, format!("{what} is past the limit of {limit}")))
    }

    /// The signed constant that may follow a name, as in `+8` or `+-16`.
    pub fn offset(&mut self) -> Parsed<u64> {
        if matches!(self.text, "+" | "-") { self.integer() } else { Ok(0) }
    }
}
