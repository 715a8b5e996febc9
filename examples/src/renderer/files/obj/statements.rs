//! Splits OBJ and MTL files into statements, and passes them to `tobj` in the form that it accepts.
//! The files declare no encoding, so names are bytes.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, anyhow};
use bstr::ByteSlice;
use tobj::LoadError;

pub struct Statement<'a> {
    pub line_number: usize,
    /// In lower case.
    pub keyword: String,
    /// Without a trailing comment, and with continued lines joined.
    pub arguments: Cow<'a, [u8]>,
}

impl Statement<'_> {
    pub fn split_words(&self) -> impl Iterator<Item = &[u8]> {
        split_words(&self.arguments)
    }

    /// Escapes and shortens the keyword, which may be arbitrary data, for a message.
    pub fn describe_keyword(&self) -> String {
        self.keyword.escape_debug().take(40).collect()
    }
}

/// Lines end in LF, CRLF or CR.
fn split_lines(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    source.lines().flat_map(|line| line.split(|byte| *byte == b'\r'))
}

pub fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.fields_with(char::is_whitespace)
}

/// Removes the double quotes around a file name, if it has them.
pub fn strip_quotes(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name)
}

/// Returns the first word of `text` and the remainder, both trimmed.
pub fn split_first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_start_with(char::is_whitespace);
    let (word, remainder) = text.split_at(split_words(text).next().map_or(0, <[u8]>::len));
    (word, remainder.trim_start_with(char::is_whitespace).trim_ascii_end())
}

pub fn split_statements(source: &[u8]) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = split_lines(source).zip(1..);
    std::iter::from_fn(move || {
        let (line, line_number) =
            lines.find(|(line, _)| line.trim_ascii().first().is_some_and(|byte| *byte != b'#'))?;
        let (keyword, remainder) = split_first_word(line);
        let keyword = keyword.to_str_lossy().to_ascii_lowercase();
        let mut arguments = Cow::from(strip_comment(&keyword, remainder));
        while arguments.ends_with(b"\\") {
            let continuation = lines.next().map_or(&[][..], |(line, _)| line);
            arguments.to_mut().pop();
            arguments.to_mut().push(b' ');
            arguments.to_mut().extend(strip_comment(&keyword, continuation));
        }
        Some(Statement { line_number, keyword, arguments })
    })
}

/// `#` may be part of a name (`Material #2`) or of a number (`1.#IND`).
fn strip_comment<'a>(keyword: &str, text: &'a [u8]) -> &'a [u8] {
    let has_name = matches!(keyword, "newmtl" | "usemtl" | "mtllib") || keyword.starts_with("map_");
    let mut hash_indices = (0..text.len()).filter(|index| text[*index] == b'#');
    let comment_start = if has_name {
        let is_separator = |index: usize| text.get(index).is_some_and(u8::is_ascii_whitespace);
        hash_indices.find(|&index| index > 0 && is_separator(index - 1) && is_separator(index + 1))
    } else {
        hash_indices.find(|&index| !text[..index].ends_with(b"1."))
    };
    text[..comment_start.unwrap_or(text.len())].trim_ascii()
}

/// Normalized statements, one per line.
#[derive(Default)]
pub struct ParserInput {
    text: Vec<u8>,
    /// The source line number of each line of `text`.
    line_numbers: Vec<usize>,
}

impl ParserInput {
    pub fn push_line<'a>(
        &mut self,
        source: &Statement,
        keyword: &str,
        words: impl IntoIterator<Item = &'a [u8]>,
    ) {
        self.text.extend(keyword.as_bytes());
        for word in words {
            self.text.push(b' ');
            self.text.extend(word.to_str_lossy().as_bytes());
        }
        self.text.push(b'\n');
        self.line_numbers.push(source.line_number);
    }

    /// Runs `parser`, and adds to its error the line of `source` at which it stopped.
    pub fn parse_with<T>(
        self,
        source: &[u8],
        parser: impl FnOnce(&mut Cursor<&[u8]>) -> Result<T, LoadError>,
    ) -> Result<T> {
        let mut cursor = Cursor::new(&self.text[..]);
        parser(&mut cursor).map_err(|error| {
            let line_count = self.text[..cursor.position() as usize].lines().count();
            let line_number = self.line_numbers[..line_count].last().copied().unwrap_or(1);
            match error {
                // These are detected at the end of an object.
                LoadError::FaceVertexOutOfBounds
                | LoadError::FaceTexCoordOutOfBounds
                | LoadError::FaceNormalOutOfBounds => {
                    anyhow!("at or before line {line_number}: {error}")
                }
                _ => {
                    let line = split_lines(source).nth(line_number - 1).unwrap_or_default();
                    let line = line.to_str_lossy().escape_debug().to_string();
                    anyhow!("line {line_number}: {error} in `{line:.80}`")
                }
            }
        })
    }
}
