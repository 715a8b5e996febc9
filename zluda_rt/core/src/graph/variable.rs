//! Variables as the host declares and sets them.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{BufferKey, Key, Kind, Node, Object, ProgramKey, SamplerKey, VariableKey};
use crate::{Error, Result};

/// The variables of one object, in the order of their declaration.
pub(crate) type Scope = IndexMap<Arc<CStr>, VariableKey, FxBuildHasher>;

/// The type of a value that is plain bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// Each of the vector types has a lane count.
    Float(u8),
    Int(u8),
    UnsignedInt(u8),
    LongLong(u8),
    UnsignedLongLong(u8),
    Matrix {
        rows: u8,
        columns: u8,
    },
    User,
}

impl ValueType {
    /// Whether a program would read integers as floats, or the reverse, if it declares the variable
    /// as `type_name`. User data, ids, structs and typedefs never conflict.
    pub(crate) fn conflicts_with(self, type_name: &str) -> bool {
        const FLOATS: [&str; 3] = ["float", "double", "Matrix"];
        const INTEGERS: [&str; 13] = [
            "char",
            "short",
            "int",
            "long",
            "longlong",
            "signed",
            "unsigned",
            "uchar",
            "ushort",
            "uint",
            "ulong",
            "ulonglong",
            "size_t",
        ];
        let conflicting: &[&str] = match self {
            ValueType::User => return false,
            ValueType::Float(_) | ValueType::Matrix { .. } => &INTEGERS,
            _ => &FLOATS,
        };
        // `optix::Matrix4x4`, `float3`, `unsigned int` and `uint32_t` each reduce to a base name.
        let is_qualifier = |word: &&str| ["", "const", "volatile", "optix", "std"].contains(word);
        let mut words = type_name.split([' ', ':', '<']).filter(|word| !is_qualifier(word));
        let word = words.next().unwrap_or_default();
        let (base, suffix) = word.split_at(word.find(char::is_numeric).unwrap_or(word.len()));
        conflicting.contains(&base)
            && suffix.trim_end_matches("_t").chars().all(|c| c.is_numeric() || c == 'x')
            && !type_name.contains('*')
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (scalar, lanes) = match *self {
            ValueType::Float(lanes) => ("a float", lanes),
            ValueType::Int(lanes) => ("an int", lanes),
            ValueType::UnsignedInt(lanes) => ("a uint", lanes),
            ValueType::LongLong(lanes) => ("a longlong", lanes),
            ValueType::UnsignedLongLong(lanes) => ("a ulonglong", lanes),
            ValueType::Matrix { rows, columns } => return write!(f, "a {rows}x{columns} matrix"),
            ValueType::User => return f.write_str("user data"),
        };
        if lanes == 1 { f.write_str(scalar) } else { write!(f, "{scalar}{lanes}") }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Unset,
    Bytes(ValueType, SmallVec<[u8; 16]>),
    Buffer(BufferKey),
    Sampler(SamplerKey),
    Program(ProgramKey),
    Node(Node),
}

impl Value {
    pub fn object(&self) -> Option<Object> {
        match *self {
            Value::Unset | Value::Bytes(..) => None,
            Value::Buffer(key) => Some(key.object()),
            Value::Sampler(key) => Some(key.object()),
            Value::Program(key) => Some(key.object()),
            Value::Node(node) => Some(node.into()),
        }
    }

    /// Whether `other` may replace this value. All graph nodes are of one type.
    pub(crate) fn admits(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Unset, _) => true,
            (Value::Bytes(old, _), Value::Bytes(new, _)) => old == new,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl TryFrom<Object> for Value {
    type Error = Error;

    fn try_from(object: Object) -> Result<Self> {
        let expected = "buffer, texture sampler, program or graph node";
        match object.kind() {
            Kind::Buffer => object.downcast().map(Value::Buffer),
            Kind::Sampler => object.downcast().map(Value::Sampler),
            Kind::Program => object.downcast().map(Value::Program),
            found => {
                object.try_into().map(Value::Node).map_err(|_| Error::WrongKind { expected, found })
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Unset => f.write_str("unset"),
            Value::Bytes(ty, bytes) => write!(f, "{ty} of {} bytes", bytes.len()),
            Value::Buffer(_) => f.write_str("a buffer"),
            Value::Sampler(_) => f.write_str("a texture sampler"),
            Value::Program(_) => f.write_str("a program"),
            Value::Node(_) => f.write_str("a graph node"),
        }
    }
}

pub struct Variable {
    pub name: Arc<CStr>,
    pub owner: Object,
    pub value: Value,
}

impl Variable {
    pub(crate) fn new(owner: Object, name: &CStr) -> Result<Self> {
        let is_identifier = |part: &str| {
            part.chars().next().is_some_and(|first| !first.is_ascii_digit())
                && part.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$')
        };
        if !name.to_str().is_ok_and(|name| name.split("::").all(is_identifier)) {
            return Err(Error::MalformedName(name.to_string_lossy().into()));
        }
        Ok(Variable { name: name.into(), owner, value: Value::Unset })
    }

    /// The value, which must be of the type `ty`.
    pub fn bytes(&self, ty: ValueType) -> Result<&[u8]> {
        match &self.value {
            Value::Bytes(own, bytes) if *own == ty => Ok(bytes),
            _ => Err(self.mismatch("the call", ty)),
        }
    }

    pub fn object(&self) -> Result<Object> {
        self.value.object().ok_or_else(|| self.mismatch("the call", "an object"))
    }

    pub fn size(&self) -> Result<usize> {
        match &self.value {
            Value::Unset => Ok(0),
            Value::Bytes(_, bytes) => Ok(bytes.len()),
            object => Err(Error::bad("the variable", format_args!("{object}"), "plain data")),
        }
    }

    pub(crate) fn label(&self) -> String {
        self.name.to_string_lossy().into()
    }

    /// The error for a value that is not what `user` expects.
    pub fn mismatch(&self, user: impl ToString, expected: impl ToString) -> Error {
        match self.value {
            Value::Unset => Error::Unset(self.label()),
            _ => Error::TypeMismatch {
                name: self.label(),
                found: self.value.to_string(),
                user: user.to_string(),
                expected: expected.to_string(),
            },
        }
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the variable `{}` of {}", self.label(), self.owner)
    }
}
