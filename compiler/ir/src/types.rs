//! The types of values.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    /// A 32-bit offset into the work-item's own memory.
    Private,
    /// A 32-bit offset into the group's memory.
    Local,
    /// A 64-bit device address. OpenCL's constant space is part of it.
    Global,
    /// 64 bits that point into any of the others. Back ends never see it.
    Generic,
}

impl Space {
    /// The integer type of addresses and offsets.
    pub fn index_type(self) -> Type {
        match self {
            Self::Private | Self::Local => Type::I32,
            Self::Global | Self::Generic => Type::I64,
        }
    }
}

impl Type {
    pub fn integer(bits: u32) -> Option<Self> {
        [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64]
            .into_iter()
            .find(|ty| ty.bits() == bits)
    }

    /// The fewest integers that fill `bytes`, widest first, none of more than `widest` bytes.
    pub fn covering(mut bytes: u32, widest: u32) -> Vec<Self> {
        let mut pieces = Vec::new();
        for ty in [Self::I64, Self::I32, Self::I16, Self::I8] {
            if ty.bytes() <= widest {
                pieces.extend(std::iter::repeat_n(ty, (bytes / ty.bytes()) as usize));
                bytes %= ty.bytes();
            }
        }
        pieces
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
            Self::Ptr(space) => space.index_type().bits(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// A word with each of the type's bits set.
    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads `bits` as a signed integer of this width.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The integer type of the same width.
    pub fn as_integer(self) -> Self {
        Self::integer(self.bits()).expect("every type is as wide as some integer")
    }
}
