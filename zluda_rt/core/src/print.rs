//! Turns the records that `rtPrintf` leaves in the print buffer into text.
//!
//! Programs can write anything into a record, so nothing in one is trusted. A conversion that is
//! malformed, has no argument or asks for too wide a field is printed as it was written.

use std::ffi::CStr;

use fish_printf::{Arg, printf_c_locale};
use shaders::abi::{PrintHeader, print_tag};

/// The largest width or precision of a conversion.
const FIELD_LIMIT: u32 = 4096;

/// What may stand between a `%` and its conversion letter. `device/print.cpp` skips the same.
const MODIFIERS: &[u8] = b"#0- +'123456789.*hLljzt";

/// Prints the records through C's `stdout`, which keeps them in order with the application's text.
/// `buffer` is empty, or has the header and the used part of a print buffer. `advice` ends the line
/// that reports an overflow.
pub fn emit(buffer: &[u8], advice: &str) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    let Some((header, records)) = buffer.split_at_checked(size_of::<PrintHeader>()) else { return };
    let PrintHeader { lost, .. } = bytemuck::pod_read_unaligned(header);
    let mut text = format(records);
    if lost > 0 {
        let separator = if text.last().is_some_and(|&byte| byte != b'\n') { "\n" } else { "" };
        let warning =
            format!("zluda-rt: the print buffer is full; {lost} bytes were lost; {advice}");
        text.extend(format!("{separator}{warning}\n").bytes());
    }
    if !text.is_empty() {
        // SAFETY: the C library keeps `stdout` valid, and the length is that of `text`.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}

fn format(mut records: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(size) = Reader(records).word()
        && let Some((record, rest)) = records.split_at_checked(size as usize)
        && let Some(body) = record.get(size_of::<u32>()..)
    {
        format_call(Reader(body), &mut text);
        records = rest;
    }
    text
}

fn format_call(mut record: Reader, text: &mut Vec<u8>) {
    let mut format = record.string().unwrap_or_default();
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        let (literal, rest) = format.split_at(percent);
        let modifiers = rest[1..].iter().take_while(|byte| MODIFIERS.contains(byte)).count();
        let (written, rest) = rest.split_at((modifiers + 2).min(rest.len()));
        text.extend(literal);
        text.extend(convert(&written[1..], &mut record).as_deref().unwrap_or(written));
        format = rest;
    }
    text.extend(format);
}

/// Formats one conversion, given without its `%`.
fn convert(conversion: &[u8], record: &mut Reader) -> Option<Vec<u8>> {
    let (&letter, modifiers) = conversion.split_last()?;
    let is_address = b"psn".contains(&letter);
    let is_long = is_address || modifiers.iter().any(|byte| b"ljzt".contains(byte));

    // Take the arguments first, so that a faulty conversion does not shift those that follow.
    let stars = modifiers.iter().filter(|&&byte| byte == b'*');
    let stars = stars.map(|_| record.argument(false)).collect::<Option<Vec<_>>>()?;
    if !is_address && !b"diouxXcaAeEfFgG".contains(&letter) {
        return (letter == b'%').then(|| vec![b'%']);
    }
    let value = record.argument(is_long && letter != b'c')?;
    let field = Field::parse(std::str::from_utf8(modifiers).ok()?, &stars)?;

    let unused_bits = match field.length {
        "hh" => 56,
        "h" => 48,
        _ if is_long => 0,
        _ => 32,
    };
    match (letter, value) {
        (b'n', _) => Some(Vec::new()),
        (b's', Value::Text(text)) => Some(field.pad(field.truncate(text))),
        (b's', Value::Integer(0)) => Some(field.pad(b"(null)")),
        (b'p', Value::Integer(0)) => Some(field.pad(b"(nil)")),
        (b'p' | b's', Value::Integer(address)) => field.number(b'p', Arg::UInt(address)),
        (b'c', Value::Integer(code)) => Some(field.pad(&[code as u8])),
        (b'd' | b'i', Value::Integer(bits)) => {
            field.number(letter, Arg::SInt((bits << unused_bits) as i64 >> unused_bits, 64))
        }
        (b'o' | b'u' | b'x' | b'X', Value::Integer(bits)) => {
            field.number(letter, Arg::UInt(bits << unused_bits >> unused_bits))
        }
        (_, Value::Float(number)) => field.number(letter, Arg::Float(number)),
        _ => None,
    }
}

/// The modifiers of a conversion, with each `*` replaced by its argument.
struct Field<'a> {
    flags: &'a str,
    /// Negative to align left.
    width: i32,
    precision: Option<u32>,
    length: &'a str,
}

impl<'a> Field<'a> {
    fn parse(modifiers: &'a str, stars: &[Value]) -> Option<Self> {
        let mut stars = stars.iter();
        let mut number = |text: &str| match text {
            "" => Some(0),
            "*" => stars.next().and_then(|star| match star {
                Value::Integer(bits) => Some(*bits as i32),
                _ => None,
            }),
            digits => digits.parse().ok(),
        };
        let rest = modifiers.trim_start_matches(['#', '0', '-', ' ', '+', '\'']);
        let flags = modifiers.strip_suffix(rest)?;
        let numbers = rest.trim_end_matches(char::is_alphabetic);
        let length = rest.strip_prefix(numbers)?;
        let (width, precision) = match numbers.split_once('.') {
            Some((width, precision)) => (number(width)?, u32::try_from(number(precision)?).ok()),
            None => (number(numbers)?, None),
        };
        let fits = width.unsigned_abs().max(precision.unwrap_or(0)) <= FIELD_LIMIT;
        fits.then_some(Self { flags, width, precision, length })
    }

    fn number(&self, letter: u8, value: Arg) -> Option<Vec<u8>> {
        let Self { flags, width, precision, .. } = *self;
        let width = if width == 0 { String::new() } else { width.to_string() };
        let precision = precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let conversion = format!("%{flags}{width}{precision}{}", char::from(letter));
        let mut text = String::new();
        printf_c_locale(&mut text, conversion.as_str(), &mut [value]).ok()?;
        Some(text.into_bytes())
    }

    // Strings are bytes in any encoding, which `fish_printf` cannot take.
    fn truncate<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        self.precision.and_then(|length| text.get(..length as usize)).unwrap_or(text)
    }

    fn pad(&self, text: &[u8]) -> Vec<u8> {
        let spaces = vec![b' '; (self.width.unsigned_abs() as usize).saturating_sub(text.len())];
        let is_left = self.width < 0 || self.flags.contains('-');
        if is_left { [text, &spaces] } else { [&spaces, text] }.concat()
    }
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Integer(u64),
    Float(f64),
    Text(&'a [u8]),
}

/// The unread part of a record.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn word(&mut self) -> Option<u32> {
        self.0.split_off(..size_of::<u32>()).map(bytemuck::pod_read_unaligned)
    }

    fn long(&mut self) -> Option<u64> {
        self.0.split_off(..size_of::<u64>()).map(bytemuck::pod_read_unaligned)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let text = CStr::from_bytes_until_nul(self.0).ok()?.to_bytes();
        self.0.split_off(..(text.len() + 1).next_multiple_of(size_of::<u32>()))?;
        Some(text)
    }

    /// `is_long` gives the size of an `INT`, which its tag leaves open.
    fn argument(&mut self, is_long: bool) -> Option<Value<'a>> {
        Some(match self.word()? {
            print_tag::INT if !is_long => Value::Integer(self.word()?.into()),
            print_tag::INT | print_tag::LONG => Value::Integer(self.long()?),
            print_tag::FLOAT => Value::Float(f32::from_bits(self.word()?).into()),
            print_tag::DOUBLE => Value::Float(f64::from_bits(self.long()?)),
            print_tag::TEXT => Value::Text(self.string()?),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests;
