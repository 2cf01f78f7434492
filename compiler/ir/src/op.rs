//! The operations. Each says what it takes and gives.

use serde::{Deserialize, Serialize};

use crate::{FunctionId, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// `x -> r`, of one type.
    Unary(UnaryOp),
    /// `x, y -> r`, of one type.
    Binary(BinaryOp),
    /// `x, y, z -> r`, of one type.
    Ternary(TernaryOp),
    /// `x, y -> bool`, on numbers; never on booleans or pointers.
    Compare(Predicate),
    /// `condition, x, y -> r`.
    Select,
    /// `x -> r`.
    Cast(CastOp),
    /// `pointer, bytes -> pointer`; the offset is signed, of the space's index type.
    PtrAdd,
    /// `-> pointer`.
    ObjectAddress(ObjectId),
    /// `-> r`: the number or pointer at this offset in the argument block. The offset is a
    /// multiple of the size of `r`, or of four.
    Argument {
        offset: u32,
    },
    /// `-> r`, of the query's type.
    Query(Query),
    /// `pointer -> r...`: one to 16 consecutive numbers of one type.
    Load(MemoryAccess),
    /// `pointer, x... ->`: one to 16 consecutive numbers of one type.
    Store(MemoryAccess),
    /// `pointer, operands... -> old value`, on a naturally aligned 32- or 64-bit number in local or
    /// global memory.
    Atomic(AtomicOp, Ordering, Scope),
    /// Orders the work-item's accesses, with acquire and release semantics.
    Fence(Fence),
    /// A fence at which the whole group meets. Only the kernel itself has them, never a callee.
    Barrier(Fence),
    SubGroup(SubGroupOp),
    /// `arguments... -> results...`.
    Call(FunctionId),
}

impl Op {
    /// The results depend on the operands alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Load(_)) && !self.has_effects()
    }

    /// Work-items wait here for others, so they must reach it in the same iteration of every loop.
    pub fn is_meeting(self) -> bool {
        matches!(self, Self::Barrier(_) | Self::SubGroup(_))
    }

    /// A quotient or a remainder, whose divisor must not be zero.
    pub fn is_integer_division(self) -> bool {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        matches!(self, Self::Binary(UDiv | SDiv | URem | SRem))
    }

    /// It writes through its first operand.
    pub fn writes_memory(self) -> bool {
        match self {
            Self::Atomic(op, ..) => op != AtomicOp::Load,
            _ => matches!(self, Self::Store(_)),
        }
    }

    /// The instruction must stay even if its results are not used.
    pub fn has_effects(self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::Store(_)
            | Self::Atomic(..)
            | Self::Fence(_)
            | Self::SubGroup(_)
            | Self::Barrier(_)
            | Self::Call(_) => true,
            _ => false,
        }
    }
}

/// The `Native` operations, on floats only, are as accurate as the device's fast instruction.
/// Only Vulkan has the exponential, logarithm, sine and cosine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    Popcount,
    /// The type's width for 0, as with `TrailingZeros`.
    LeadingZeros,
    TrailingZeros,
    BitReverse,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To nearest, ties to even.
    Rint,
    NativeRecip,
    NativeRsqrt,
    NativeExp2,
    NativeLog2,
    NativeSin,
    NativeCos,
}

/// Booleans have `And`, `Or` and `Xor` only. No work-item divides by zero or overflows a
/// division: the build guards both. A shift by the type's width or more gives any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UMulHigh,
    SMulHigh,
    UDiv,
    SDiv,
    URem,
    /// Has the sign of the dividend.
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// If one operand is NaN, gives the other, as with `FMax`.
    FMin,
    FMax,
    CopySign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TernaryOp {
    /// `x * y + z`, rounded once.
    Fma,
    /// `x * y + z`, rounded once or twice.
    MulAdd,
    /// The high half of `x:y` shifted left by `z` modulo the width.
    FunnelShl,
    /// The low half of `x:y` shifted right by `z` modulo the width.
    FunnelShr,
}

/// The `F` predicates are false if an operand is NaN, and the `FUnordered` ones true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Predicate {
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    FEq,
    FNe,
    FLt,
    FLe,
    /// Neither operand is NaN.
    FOrdered,
    FUnorderedEq,
    FUnorderedNe,
    FUnorderedLt,
    FUnorderedLe,
    /// An operand is NaN.
    FUnordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CastOp {
    /// Between integers; booleans use `Compare` and `Select`, as with `ZExt` and `SExt`.
    Trunc,
    ZExt,
    SExt,
    /// Between float and half or double, to nearest even.
    FloatResize,
    /// Toward zero; out of range gives any value, as with `FloatToUnsigned`.
    FloatToSigned,
    FloatToUnsigned,
    /// To nearest even, as with `UnsignedToFloat`.
    SignedToFloat,
    UnsignedToFloat,
    /// Between an integer and a float of one width.
    Bitcast,
    /// Between a pointer and its space's index type, as with `IntToPtr`.
    PtrToInt,
    IntToPtr,
    /// To or from a generic pointer.
    ChangeSpace,
}

/// Between the active work-items of a sub-group, which is a run of consecutive linear local ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubGroupOp {
    /// `i32 -> i64`: a bit for each whose operand is not zero.
    Ballot,
    /// `i32, lane -> i32`: the operand of that lane, or any value if the lane is not active.
    Shuffle,
    /// They meet, with a fence on local and global memory.
    Barrier,
}

/// A work-item function, with its dimension from 0 to 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    GlobalId(u8),
    GlobalOffset(u8),
    GlobalSize(u8),
    GroupId(u8),
    GroupCount(u8),
    LocalId(u8),
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    WorkDimensions,
}

impl Query {
    pub fn ty(self) -> crate::Type {
        match self {
            Self::LocalId(_)
            | Self::LocalSize(_)
            | Self::EnqueuedLocalSize(_)
            | Self::WorkDimensions => crate::Type::I32,
            _ => crate::Type::I64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemoryAccess {
    /// The address is a multiple of this power of two, which may be less than an element's size.
    pub alignment: u32,
    pub volatile: bool,
    /// Nothing writes this memory during the launch.
    pub invariant: bool,
}

impl MemoryAccess {
    pub fn aligned(alignment: u32) -> Self {
        Self { alignment, volatile: false, invariant: false }
    }

    /// The part of this access that starts `offset` bytes in.
    pub fn at(self, offset: u32) -> Self {
        Self { alignment: (self.alignment | offset).isolate_lowest_one(), ..self }
    }
}

/// Each takes one operand, unless it says otherwise. Only the `F` operations are on floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    /// No operand.
    Load,
    /// No result.
    Store,
    Exchange,
    /// Takes the expected value, then the new one.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    FAdd,
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand, if there is one.
    pub fn as_binary(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Load | Self::Store | Self::Exchange | Self::CompareExchange => return None,
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::UMin => BinaryOp::UMin,
            Self::UMax => BinaryOp::UMax,
            Self::SMin => BinaryOp::SMin,
            Self::SMax => BinaryOp::SMax,
            Self::FAdd => BinaryOp::FAdd,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    Group,
    Device,
}

/// A fence always covers local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fence {
    pub global: bool,
    pub scope: Scope,
}

/// What the source lets a back end assume or change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// A float operation may be fused with another that has this flag.
    pub contract: bool,
    /// A float operation is under `-cl-unsafe-math-optimizations`.
    pub relaxed: bool,
    /// The source line of an access, where bounds are checked. Otherwise 0.
    pub line: u32,
}
