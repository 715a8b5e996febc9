//! Errors that point into the text.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term;

use crate::Error;

/// How many bytes of the line are shown on each side of the fault, and of the fault itself.
const CONTEXT: usize = 60;
const MESSAGE_SIZE: usize = 400;

pub type Parsed<T> = Result<T, Fault>;

#[derive(Clone, Debug)]
pub struct Fault {
    /// The syntax tree borrows from its text, so that a piece's address tells both input and place.
    addresses: Range<usize>,
    message: String,
}

impl Fault {
    /// `at` must be a slice of the text.
    #[cold]
    pub fn new(at: &str, message: impl Into<String>) -> Self {
        let start = at.as_ptr().addr();
        Fault { addresses: start..start + at.len(), message: message.into() }
    }

    pub fn render(&self, inputs: &[&str]) -> Error {
        let mut message: String = printable(&self.message).take(MESSAGE_SIZE).collect();
        for (index, text) in inputs.iter().enumerate() {
            let Some(start) = self.addresses.start.checked_sub(text.as_ptr().addr()) else {
                continue;
            };
            if start + self.addresses.len() > text.len() {
                continue;
            }
            let name = if inputs.len() > 1 { format!("PTX {}", index + 1) } else { "PTX".into() };
            let excerpt = Excerpt::new(name, text, start..start + self.addresses.len());
            message = format!("line {}: {message}", excerpt.line);
            let diagnostic = Diagnostic::error()
                .with_message(&message)
                .with_label(Label::primary((), excerpt.fault.clone()));
            let config = term::Config { chars: term::Chars::ascii(), ..Default::default() };
            if let Ok(report) = term::emit_into_string(&config, &excerpt, &diagnostic) {
                message = report.trim_start_matches("error: ").trim_end().to_owned();
            }
            break;
        }
        Error::InvalidSource(message)
    }
}

/// Keeps control characters out of terminals and C strings.
fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| if c.is_control() { ' ' } else { c })
}

/// The part of one line that lies around a fault.
struct Excerpt {
    name: String,
    text: String,
    fault: Range<usize>,
    line: usize,
    column: usize,
}

impl Excerpt {
    fn new(name: String, text: &str, fault: Range<usize>) -> Self {
        let (before, rest) = text.split_at(fault.start);
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let rest = rest.lines().next().unwrap_or_default();
        let (fault, after) = rest.split_at(rest.floor_char_boundary(fault.len().min(CONTEXT)));

        let first = before.ceil_char_boundary(before.len().saturating_sub(CONTEXT));
        let last = after.floor_char_boundary(CONTEXT);
        let mut text = String::from(if first > 0 { "..." } else { "" });
        text.extend(printable(&before[first..]));
        let start = text.len();
        text.extend(printable(fault));
        let fault = start..text.len();
        text.extend(printable(&after[..last]));
        text += if last < after.len() { "..." } else { "" };
        Excerpt { name, text, fault, line, column: before.chars().count() + 1 }
    }
}

impl<'a> Files<'a> for Excerpt {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.name)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.text)
    }

    fn line_index(&self, (): (), _byte: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_range(&self, (): (), index: usize) -> Result<Range<usize>, files::Error> {
        let missing = files::Error::LineTooLarge { given: index, max: 0 };
        (index == 0).then_some(0..self.text.len()).ok_or(missing)
    }

    fn line_number(&self, (): (), _index: usize) -> Result<usize, files::Error> {
        Ok(self.line)
    }

    fn column_number(&self, (): (), _index: usize, _byte: usize) -> Result<usize, files::Error> {
        Ok(self.column)
    }
}
