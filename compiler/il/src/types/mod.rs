//! Types, each with its LLVM text and its layout.

mod declarations;
mod image;

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

pub use self::image::Image;
use crate::Result;
use crate::binary::Id;

/// With the numbers of SPIR's address spaces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

pub enum Kind {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Type, u32),
    Array(Type, u64),
    Struct {
        members: Vec<Type>,
        packed: bool,
    },
    /// The pointee may be declared later, so it goes by its id.
    Pointer {
        space: Space,
        pointee: Id,
    },
    Image(Image),
    Sampler,
    Event,
    Opaque,
    Function {
        result: Type,
        parameters: Vec<Type>,
    },
}

/// Two types are equal if LLVM takes them to be.
#[derive(Clone)]
pub struct Type(Rc<Description>);

pub struct Description {
    pub kind: Kind,
    pub text: String,
    pub bytes: u64,
    pub alignment: u64,
    /// How many scalars a value has. An empty struct counts as one.
    pub scalars: u64,
    pub depth: u32,
    /// It holds no image, sampler or event, so any bytes make a value.
    pub is_plain: bool,
}

impl Type {
    fn leaf(kind: Kind, text: String, bytes: u64) -> Self {
        let is_plain = !matches!(kind, Kind::Image(_) | Kind::Sampler | Kind::Event);
        let alignment = bytes.max(1);
        Self(Rc::new(Description { kind, text, bytes, alignment, scalars: 1, depth: 0, is_plain }))
    }

    pub fn void() -> Self {
        Self::leaf(Kind::Void, "void".into(), 0)
    }

    pub fn bool() -> Self {
        Self::leaf(Kind::Bool, "i1".into(), 1)
    }

    pub fn int(bits: u32) -> Self {
        Self::leaf(Kind::Int(bits), format!("i{bits}"), (bits / 8).into())
    }

    pub fn pointer(space: Space, pointee: Id) -> Self {
        Self::leaf(Kind::Pointer { space, pointee }, format!("ptr addrspace({})", space as u32), 8)
    }

    /// A vector of this scalar, or the scalar itself for one lane.
    pub fn with_lanes(&self, lanes: u32) -> Self {
        if lanes == 1 {
            return self.clone();
        }
        let room = u64::from(lanes.next_power_of_two());
        let bytes = if self.is_bool() { room.div_ceil(8) } else { room * self.bytes };
        Self(Rc::new(Description {
            kind: Kind::Vector(self.clone(), lanes),
            text: format!("<{lanes} x {self}>"),
            bytes,
            alignment: bytes,
            scalars: lanes.into(),
            depth: 1,
            is_plain: true,
        }))
    }

    pub fn lanes(&self) -> u32 {
        if let Kind::Vector(_, lanes) = self.kind { lanes } else { 1 }
    }

    pub fn scalar(&self) -> &Self {
        if let Kind::Vector(scalar, _) = &self.kind { scalar } else { self }
    }

    /// These four hold for vectors too.
    pub fn is_bool(&self) -> bool {
        matches!(self.scalar().kind, Kind::Bool)
    }

    pub fn is_int(&self) -> bool {
        matches!(self.scalar().kind, Kind::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind, Kind::Float(_))
    }

    pub fn is_number(&self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct { .. })
    }

    pub fn has_values(&self) -> bool {
        !matches!(self.kind, Kind::Void | Kind::Opaque | Kind::Function { .. })
    }

    /// The width of a number or a boolean, or of each in a vector. Other types count as addresses.
    pub fn bits(&self) -> u32 {
        match self.scalar().kind {
            Kind::Bool => 1,
            Kind::Int(bits) | Kind::Float(bits) => bits,
            _ => 64,
        }
    }

    pub fn as_pointer(&self) -> Result<(Space, Id)> {
        let Kind::Pointer { space, pointee } = self.kind else { refuse!("{self} is no pointer") };
        Ok((space, pointee))
    }

    pub fn member_count(&self) -> u64 {
        match &self.kind {
            &Kind::Vector(_, lanes) => lanes.into(),
            &Kind::Array(_, length) => length,
            Kind::Struct { members, .. } => members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, index: u64) -> Result<&Self> {
        match &self.kind {
            _ if index >= self.member_count() => refuse!("{self} has no member {index}"),
            Kind::Struct { members, .. } => Ok(&members[index as usize]),
            _ => self.element(),
        }
    }

    pub fn element(&self) -> Result<&Self> {
        let (Kind::Vector(element, _) | Kind::Array(element, _)) = &self.kind else {
            refuse!("{self} has no elements")
        };
        Ok(element)
    }

    /// The name of a number or a vector in OpenCL C.
    pub fn source_name(&self, signed: bool) -> String {
        let sign = if signed { "" } else { "u" };
        let (sign, scalar) = match self.scalar().kind {
            Kind::Int(8) => (sign, "char"),
            Kind::Int(16) => (sign, "short"),
            Kind::Int(32) => (sign, "int"),
            Kind::Int(_) => (sign, "long"),
            Kind::Float(_) => ("", self.scalar().text.as_str()),
            _ => ("", "void"),
        };
        format!("{sign}{scalar}{}", self.lane_suffix())
    }

    /// The `4` of `float4` and `vload4`.
    pub fn lane_suffix(&self) -> String {
        if self.lanes() > 1 { self.lanes().to_string() } else { String::new() }
    }

    pub fn expect(&self, wanted: &Self) -> Result<()> {
        ensure!(self == wanted, "a value has the type {self}, where {wanted} is needed");
        Ok(())
    }
}

impl Deref for Type {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.0
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
