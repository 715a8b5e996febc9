//! The syntax tree. Every string in it is a slice of the text.

use super::Fault;
use crate::ir::Type;

/// One input of a module.
#[derive(Default)]
pub struct Unit<'a> {
    pub globals: Vec<Declaration<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Second names, each with the function that it stands for.
    pub aliases: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Private,
    Visible,
    Weak,
    Extern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Space::Register,
            "param" => Space::Parameter,
            "local" => Space::Local,
            "shared" => Space::Shared,
            "global" => Space::Global,
            "const" => Space::Constant,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bits,
    Unsigned,
    Signed,
    Float,
    /// Two `f16` in 32 bits.
    HalfPair,
    /// `bf16`: the upper half of an `f32`. With 32 bits, two of them.
    BFloat,
    /// A texture, sampler or surface.
    Image,
}

/// A PTX type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub ty: Type,
}

impl Scalar {
    pub const PRED: Scalar = Scalar::new(Class::Bits, Type::B1);
    pub const U32: Scalar = Scalar::new(Class::Unsigned, Type::B32);
    pub const U64: Scalar = Scalar::new(Class::Unsigned, Type::B64);
    pub const F32: Scalar = Scalar::new(Class::Float, Type::B32);
    pub const F64: Scalar = Scalar::new(Class::Float, Type::B64);

    pub const fn new(class: Class, ty: Type) -> Self {
        Scalar { class, ty }
    }

    pub fn named(name: &str) -> Option<Self> {
        let (class, bits) = match name.as_bytes() {
            b"pred" => return Some(Scalar::PRED),
            b"f16x2" => return Some(Scalar::new(Class::HalfPair, Type::B32)),
            b"bf16" => return Some(Scalar::new(Class::BFloat, Type::B16)),
            b"bf16x2" => return Some(Scalar::new(Class::BFloat, Type::B32)),
            b"f8" => return None,
            [b'b', bits @ ..] => (Class::Bits, bits),
            [b'u', bits @ ..] => (Class::Unsigned, bits),
            [b's', bits @ ..] => (Class::Signed, bits),
            [b'f', bits @ ..] => (Class::Float, bits),
            _ => return None,
        };
        let ty = match bits {
            b"8" => Type::B8,
            b"16" => Type::B16,
            b"32" => Type::B32,
            b"64" => Type::B64,
            _ => return None,
        };
        Some(Scalar { class, ty })
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::HalfPair | Class::BFloat)
    }

    /// Whether it holds two 16-bit floats.
    pub fn is_pair(self) -> bool {
        matches!(self.class, Class::HalfPair | Class::BFloat) && self.ty == Type::B32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Integer(u64),
    F32(u32),
    F64(u64),
}

impl Literal {
    /// The bits that the literal has as a value of this type, if it can be one.
    pub fn bits(self, scalar: Scalar) -> Option<u64> {
        Some(match (self, scalar.ty) {
            (Literal::Integer(bits), Type::B1) => u64::from(bits != 0),
            (Literal::Integer(bits), ty) => bits & ty.mask(),
            (Literal::F32(bits), Type::B32) => bits.into(),
            (Literal::F32(bits), Type::B64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Literal::F64(bits), Type::B32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Literal::F64(bits), Type::B64) => bits,
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub space: Space,
    pub scalar: Scalar,
    /// An array or a vector.
    pub is_aggregate: bool,
    /// The bytes of one scalar or vector.
    pub element_size: u32,
    pub size: u32,
    pub align: u32,
    /// `%r<3>` declares `%r0`, `%r1` and `%r2`.
    pub family: Option<u32>,
    pub initializer: Vec<u8>,
    pub relocations: Vec<(u32, &'a str)>,
}

pub struct Prototype<'a> {
    pub results: Vec<Declaration<'a>>,
    pub params: Vec<Declaration<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub is_entry: bool,
    pub prototype: Prototype<'a>,
    /// With its outer braces.
    pub body: Option<Vec<Statement<'a>>>,
}

pub enum Statement<'a> {
    Open,
    Close,
    Declaration(Box<Declaration<'a>>),
    Label(&'a str),
    Prototype(&'a str, Prototype<'a>),
    /// The labels of an indexed branch, or the functions that an indirect call may reach.
    Targets(&'a str, Vec<&'a str>),
    Instruction(Instruction<'a>),
    /// Replaces a whole body that has a syntax error.
    Invalid(Fault),
}

pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    /// With its modifiers.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    pub line: u32,
}

pub enum Operand<'a> {
    Name(&'a str),
    /// `name+8`.
    Sum(&'a str, u64),
    /// `!name`.
    Not(&'a str),
    /// `-name`.
    Negated(&'a str),
    /// `array[8]` or `array[name+8]`, in elements.
    Element(&'a str, Option<&'a str>, u64),
    Literal(Literal),
    /// `[name+8]` or `[8]`.
    Memory(Option<&'a str>, u64),
    /// `[texture, coordinates]`.
    Image(&'a str, Vec<Operand<'a>>),
    /// `{a, b}`.
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`.
    List(Vec<Operand<'a>>),
    /// `a|b`.
    Pair(Box<[Operand<'a>; 2]>),
}
