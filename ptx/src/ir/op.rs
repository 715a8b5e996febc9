//! The operations. What PTX has beyond these is lowered to them, or to calls into `shaders/`.

use strum::{Display, EnumString, VariantArray};

use super::{Name, Slot, Variable};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits above the result's type are zero.
    Const(u64),
    Unary(Unary),
    /// Both arguments and the result have one type. `B1` allows only `And`, `Or` and `Xor`.
    Binary(Binary),
    Compare(Compare),
    /// `B32` is an `f32` and `B64` an `f64`. Results round to nearest even.
    Float(Float, Denormals),
    /// True if the arguments stand in one of these relations.
    FloatCompare(Relations, Denormals),
    /// From the argument's type to the result's.
    Convert(Convert),
    /// `condition, if_set, if_clear`.
    Select,

    /// `address`. The results lie one after the other from `address + offset`. No `B1`.
    Load(Access),
    /// `address, values...`, laid out as for `Load`.
    Store(Access),
    /// `address, operand`, or `address, expected, new`. Gives the old value.
    Atomic(Atomic),
    /// Orders the memory accesses around it for other threads.
    Fence,
    /// Gives its argument, an address, and promises where all addresses derived from it lie.
    Within(Region),
    SlotAddress(Slot),
    /// The address of a global or a function.
    Address(Name),

    /// Reads a variable; one that was never set reads as zero.
    Get(Variable),
    Set(Variable),

    /// Calls a function of the module, a routine of `shaders/`, or an intrinsic.
    Call(Name),
    /// `callee, arguments...`.
    CallIndirect,
    /// A counter that never goes back.
    Clock,

    /// What the device tells a stage. Constant for as long as the call lasts.
    Input(Input),
    /// `stage, frame`: the thread goes on at that stage, in that frame, and comes back here when
    /// the frame returns. `cut_stages` removes it.
    Suspend,
    /// `stage, frame`: as `Suspend`, but the thread never comes back.
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Unary {
    CountOnes,
    /// Zero gives the width of the type.
    LeadingZeros,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    MulHighSigned,
    MulHighUnsigned,
    /// Dividing by zero gives all ones and leaves the dividend as the remainder. Overflow wraps.
    DivSigned,
    DivUnsigned,
    RemSigned,
    RemUnsigned,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    /// Counts are unsigned, and one past the width shifts everything out.
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Compare {
    Equal,
    NotEqual,
    LessSigned,
    LessUnsigned,
    LessEqualSigned,
    LessEqualUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Float {
    Add,
    Sub,
    Mul,
    Div,
    MulAdd,
    /// A NaN loses against a number, and -0 is less than +0.
    Min,
    Max,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    /// This and the rest are `f32` only, and as exact as PTX asks of its `.approx` forms.
    DivApprox,
    SqrtApprox,
    RsqrtApprox,
    Sin,
    Cos,
    Exp2,
    Log2,
}

/// What an `f32` operation does with denormal arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Denormals {
    Keep,
    Flush,
    /// Whichever is faster: for our own routines, and for `f64`.
    Either,
}

/// A set of the four ways in which two floats can relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relations(pub u8);

impl Relations {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Convert {
    ZeroExtend,
    SignExtend,
    Truncate,
    /// From `B32` or `B64`, to nearest even.
    SignedToFloat,
    UnsignedToFloat,
    /// To `B32` or `B64`, towards zero. Saturates, and NaN gives zero.
    FloatToSigned,
    FloatToUnsigned,
    /// Between `f16` and `f32`, or `f32` and `f64`, to nearest even.
    FloatToFloat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub offset: i32,
    /// Must happen where it stands, and as often.
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Atomic {
    Add,
    FloatAdd,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    /// PTX's `inc` and `dec`, which wrap at the operand.
    Increment,
    Decrement,
}

/// Kinds of memory. Two different regions never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Region {
    /// Does not change while the call lasts, so that a load from it depends only on its address.
    Constant,
    /// The headers of frames, and arguments passed in them.
    Frame,
    /// The slots of the running function.
    Local,
    Attributes,
    Payload,
    /// Buffers and the data of modules.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Input {
    /// The address of the `Launch`.
    Launch,
    /// The address of the arena that holds the thread's frames.
    Arena,
    /// The address of the variables that all attachments of the kernel share.
    Shared,
    /// `B32`: the number of the kernel's first stage.
    FirstStage,
    /// `B32`: which of the function's stages to run; 0 is its start.
    Resume,
    /// `B32`: the offset of the running frame in the arena. The only input that differs by thread.
    Frame,
    /// `B32`: the size of the running frame. `cut_stages` makes it a constant.
    FrameSize,
}

impl Op {
    /// Of a load or a store.
    pub fn access(&self) -> Option<Access> {
        match *self {
            Op::Load(access) | Op::Store(access) => Some(access),
            _ => None,
        }
    }

    /// Whether the results depend on the arguments alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Const(_)
                | Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::Float(..)
                | Op::FloatCompare(..)
                | Op::Convert(_)
                | Op::Select
                | Op::Within(_)
                | Op::SlotAddress(_)
                | Op::Address(_)
                | Op::Input(_)
        )
    }

    /// Whether the instruction can go if nothing uses its results.
    pub fn is_removable(&self) -> bool {
        self.is_pure()
            || matches!(self, Op::Load(Access { volatile: false, .. }) | Op::Get(_) | Op::Clock)
    }
}
