//! LLVM's types, registers and constants, as text.

use std::fmt::{self, Display};
use std::rc::Rc;

use scoria_ir::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Number(Type),
    Integer(u32),
    Pointer,
}

/// A scalar, or a vector if it has `lanes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub element: Element,
    pub lanes: Option<u32>,
}

/// A register or a constant. It displays with its type, as most instructions want it.
#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    pub ty: Ty,
    pub name: Rc<str>,
}

pub const POINTER: Ty = Ty { element: Element::Pointer, lanes: None };

impl Ty {
    /// The kernel's pointers are integers here.
    pub fn of(ty: Type) -> Self {
        let ty = if ty.space().is_some() { ty.as_integer() } else { ty };
        Self { element: Element::Number(ty), lanes: None }
    }

    pub fn vector(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    pub fn scalar(self) -> Self {
        Self { lanes: None, ..self }
    }

    /// As many lanes, of another type.
    pub fn with(self, ty: Type) -> Self {
        Self { lanes: self.lanes, ..Self::of(ty) }
    }

    pub fn number(self) -> Type {
        match self.element {
            Element::Number(ty) => ty,
            _ => unreachable!("{self} is no type of the kernel IR"),
        }
    }

    pub fn width(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    /// An upper bound on the size in memory, and a power of two.
    pub fn bytes(self) -> u32 {
        self.number().bytes() * self.width()
    }

    pub fn named(self, name: impl Display) -> Operand {
        Operand { ty: self, name: name.to_string().into() }
    }

    pub fn poison(self) -> Operand {
        self.named("poison")
    }

    /// These bits in every lane.
    pub fn constant(self, bits: u64) -> Operand {
        let scalar = match self.element {
            _ if bits == 0 => return self.named("zeroinitializer"),
            Element::Number(ty) if ty.is_float() => {
                format!("bitcast (i{} {} to {})", ty.bits(), ty.sign_extend(bits), self.scalar())
            }
            Element::Number(ty) => ty.sign_extend(bits).to_string(),
            _ => bits.to_string(),
        };
        match self.lanes {
            Some(_) => self.named(format_args!("splat ({} {scalar})", self.scalar())),
            None => self.named(scalar),
        }
    }

    /// A constant vector of integers.
    pub fn lanes_from(self, lane: impl Fn(u32) -> i64) -> Operand {
        let value = |index| self.number().sign_extend(lane(index) as u64);
        let lanes = (0..self.width()).map(|index| format!("{} {}", self.scalar(), value(index)));
        self.named(format_args!("<{}>", list(lanes)))
    }
}

impl Operand {
    pub fn integer(ty: Type, value: impl Into<i64>) -> Self {
        Ty::of(ty).constant(value.into() as u64)
    }

    pub fn is_constant(&self) -> bool {
        !self.name.starts_with('%')
    }

    /// A mask that is known to have every lane.
    pub fn is_full(&self) -> bool {
        self.ty.number() == Type::Bool && *self == self.ty.constant(1)
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.element) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", self.scalar()),
            (None, Element::Pointer) => f.write_str("ptr"),
            (None, Element::Integer(bits)) => write!(f, "i{bits}"),
            (None, Element::Number(Type::F16)) => f.write_str("half"),
            (None, Element::Number(Type::F32)) => f.write_str("float"),
            (None, Element::Number(Type::F64)) => f.write_str("double"),
            (None, Element::Number(ty)) => write!(f, "i{}", ty.bits()),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
