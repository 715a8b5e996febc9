//! One call of any export.

use std::ffi::CStr;
use std::fmt;

use super::function::{Function, Parameter, size_of_type};
use crate::support::*;

/// What lies behind every output, and must stay there.
const FENCE: [u8; 16] = [0xA5; 16];

pub fn as_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone)]
pub enum Argument {
    /// A handle, a null pointer, or the bits of a number.
    Word(u64),
    Text(&'static CStr),
    /// Passed by its address.
    Memory(Vec<u8>),
}

impl Argument {
    pub fn output(ty: &str) -> Self {
        Argument::Memory([&vec![0xEE; size_of_type(ty)], &FENCE[..]].concat())
    }
}

impl From<u64> for Argument {
    fn from(word: u64) -> Self {
        Argument::Word(word)
    }
}

impl From<&'static CStr> for Argument {
    fn from(text: &'static CStr) -> Self {
        Argument::Text(text)
    }
}

pub struct Call {
    pub function: &'static Function,
    pub arguments: Vec<Argument>,
}

impl Call {
    /// Adds the outputs.
    pub fn new(function: &'static Function, inputs: &[Argument]) -> Self {
        let outputs = function.parameters[inputs.len()..].iter().map(|parameter| match parameter {
            Parameter::Out(ty) => Argument::output(ty),
            other => panic!("{} needs a {other:?}", function.name),
        });
        Call { function, arguments: inputs.iter().cloned().chain(outputs).collect() }
    }

    pub fn word(&self, place: usize) -> u64 {
        match self.arguments.get(place) {
            Some(Argument::Word(word)) => *word,
            Some(Argument::Text(text)) => text.as_ptr() as u64,
            Some(Argument::Memory(bytes)) => bytes.as_ptr() as u64,
            None => 0,
        }
    }

    pub fn text(&self, place: usize) -> &'static CStr {
        if let Argument::Text(text) = self.arguments[place] { text } else { c"" }
    }

    /// The value that an argument passes or has received. A string's is its letters.
    pub fn bytes(&self, place: usize) -> Vec<u8> {
        match (&self.function.parameters[place], &self.arguments[place]) {
            (Parameter::Out(ty), Argument::Memory(_)) if ty.ends_with("c_char") => {
                // SAFETY: the call has succeeded, and so has just returned this string.
                unsafe { CStr::from_ptr(self.received(place) as *const _) }.to_bytes().into()
            }
            (Parameter::Out(ty), Argument::Memory(bytes)) => bytes[..size_of_type(ty)].into(),
            (Parameter::Number(ty), _) => self.word(place).to_le_bytes()[..size_of_type(ty)].into(),
            (_, Argument::Memory(bytes)) => bytes.clone(),
            (_, Argument::Text(text)) => text.to_bytes().into(),
            (_, Argument::Word(word)) => word.to_le_bytes().into(),
        }
    }

    /// The number or handle in an output.
    pub fn received(&self, place: usize) -> u64 {
        let Argument::Memory(bytes) = &self.arguments[place] else { return 0 };
        as_word(&bytes[..bytes.len() - FENCE.len()])
    }

    /// The same for the last argument, if that is an output.
    pub fn result(&self) -> u64 {
        let has_output = self.function.parameters.last().is_some_and(Parameter::is_out);
        if has_output { self.received(self.arguments.len() - 1) } else { 0 }
    }

    /// Makes the call, and checks what holds for all calls. `context` is asked to explain a failure.
    pub fn invoke(&mut self, context: u64) -> Result {
        let (mut words, mut floats) = (Vec::new(), Vec::new());
        for (place, parameter) in self.function.parameters.iter().enumerate() {
            match (parameter, &mut self.arguments[place]) {
                (Parameter::Number(ty), Argument::Word(bits)) if ty.starts_with('f') => {
                    floats.push(f64::from_bits(*bits));
                }
                (_, Argument::Memory(bytes)) => words.push(bytes.as_mut_ptr() as u64),
                _ => words.push(self.word(place)),
            }
        }
        let [a, b, c, d, e, f, g] = std::array::from_fn(|it| words.get(it).copied().unwrap_or(0));
        let [x, y, z, w] = std::array::from_fn(|it| floats.get(it).copied().unwrap_or(0.0));
        // SAFETY: each pointer is null, or leads to as much memory as the other arguments claim.
        let code = unsafe { (self.function.address)(a, b, c, d, e, f, g, x, y, z, w) };

        for (parameter, argument) in self.function.parameters.iter().zip(&self.arguments) {
            if let (Parameter::Out(_), Argument::Memory(bytes)) = (parameter, argument) {
                assert!(bytes.ends_with(&FENCE), "{self} wrote past an output");
            }
        }
        if code == Code::SUCCESS {
            return Ok(());
        }
        let message = library().error_string(Handle(context as usize), code);
        let names_the_call = message.contains(&format!("(Details: {}: ", self.function.name));
        assert!(code != Code::UNKNOWN && names_the_call, "{self}: {message}");
        Err(Error { code, message })
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |argument: &Argument| match argument {
            Argument::Word(word) => format!("{word:#x}"),
            Argument::Text(text) => {
                format!("{:?}", text.to_string_lossy().chars().take(20).collect::<String>())
            }
            Argument::Memory(bytes) => format!("&{:02x?}", &bytes[..bytes.len().min(8)]),
        };
        let arguments: Vec<_> = self.arguments.iter().map(show).collect();
        write!(f, "{}({})", self.function.name, arguments.join(", "))
    }
}
