//! The primitives that semantics are lowered to, and that each CPU has emitters for.

/// A value's width and register class. An `I32` in a register has a zero upper half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    I32,
    I64,
    F32,
    F64,
    /// A vector, in a float register or in two slots. A constant's bits are its number in `Graph::vectors`.
    V128,
    /// What stands for a vector's second slot. The builder drops whatever is done with one.
    Empty,
}

/// How a vector operation sees its 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// How one of the CPU's vector instructions takes its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operands {
    Registers,
    /// The last may also be in memory, or be a constant vector.
    LastAnywhere,
    /// The same, and the two can change places.
    Commuting,
}

/// A sequentially consistent access to an aligned address. Each gives what was there, extended by zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Swap,
    Add,
    /// Stores its second value if it finds its first.
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// The three counts have the operand's width.
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    /// Sign-extends the low bits, within the operand's width.
    Extend8,
    Extend16,
    FloatNeg,
    FloatAbs,
    Sqrt,
    Ceil,
    Floor,
    Trunc,
    RoundTiesEven,
}

/// Both operands have the result's width, except that a shift count is an `I32`. Counts are
/// taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The upper half of a full 64-bit product.
    MulHighSigned,
    MulHighUnsigned,
    /// The four divisions need a divisor that is not zero, and no `MIN / -1`.
    DivSigned,
    DivUnsigned,
    RemSigned,
    RemUnsigned,
    And,
    Or,
    Xor,
    Shl,
    ShrSigned,
    ShrUnsigned,
    RotateLeft,
    RotateRight,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    CopySign,
}

/// A comparison, which gives an `I32` of 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    LtSigned,
    LeSigned,
    GtSigned,
    GeSigned,
    LtUnsigned,
    LeUnsigned,
    GtUnsigned,
    GeUnsigned,
    /// The operands share a set bit.
    AnyBits,
    NoBits,
    /// Their signed sum overflows.
    AddOverflows,
    AddFits,
    /// Their signed difference overflows.
    SubOverflows,
    SubFits,
    /// As Rust's operators: all but `FloatNe` are false when either operand is NaN.
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
    FloatGt,
    FloatGe,
    /// Negations of the four orderings, so true when either operand is NaN.
    FloatNotLt,
    FloatNotLe,
    FloatNotGt,
    FloatNotGe,
}

/// A change of width or class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// `I64` to `I32`.
    Wrap,
    /// `I32` to `I64`.
    SignExtend,
    ZeroExtend,
    /// The same bits in the other class.
    Bitcast,
    /// `F32` to `F64` or back.
    FloatResize,
    /// Rust's `as`, from any integer width to any float width.
    SignedToFloat,
    UnsignedToFloat,
    /// Rust's saturating `as`, from any float width to any integer width.
    FloatToSigned,
    FloatToUnsigned,
    /// Rounds towards zero; any result will do for a value that does not fit.
    FloatToSignedUnchecked,
}

/// What a load or store moves. Loads narrower than 32 bits give an `I32`; any address will do,
/// aligned or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    V128,
    Empty,
}
