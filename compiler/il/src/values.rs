//! Values: LLVM operands, and constants that can still be taken apart.

use std::fmt;
use std::rc::Rc;

use crate::Result;
use crate::builder::list;
use crate::fold::truncate;
use crate::types::{Kind, Type};

/// The most text that a number takes.
const NUMBER_BYTES: u64 = 48;

/// It prints as an operand with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// A register, a symbol or a constant expression.
    Text(Rc<str>),
    /// A scalar, with the bits above its width clear.
    Bits(u64),
    Zero,
    /// It becomes zero where it can, as LLVM deletes code that branches on an undefined value.
    Undefined,
    Members {
        members: Rc<[Value]>,
        text_bytes: u64,
    },
}

impl Value {
    pub fn text(ty: &Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty: ty.clone(), form: Form::Text(text.into()) }
    }

    /// What an instruction without a result gives.
    pub fn nothing() -> Self {
        Self::zero(&Type::void())
    }

    pub fn zero(ty: &Type) -> Self {
        Self { ty: ty.clone(), form: Form::Zero }
    }

    /// The same bits in each lane.
    pub fn splat(ty: &Type, bits: u64) -> Self {
        let lane = Self { ty: ty.scalar().clone(), form: Form::Bits(truncate(bits, ty.bits())) };
        if ty.lanes() == 1 { lane } else { Self::composite(ty, vec![lane; ty.lanes() as usize]) }
    }

    pub fn word(bits: u32) -> Self {
        Self::splat(&Type::int(32), bits.into())
    }

    pub fn composite(ty: &Type, members: Vec<Self>) -> Self {
        // Producers spell out an undefined struct, member by member.
        if members.iter().all(|member| matches!(member.form, Form::Undefined)) {
            return Self { ty: ty.clone(), form: Form::Undefined };
        }
        let text_bytes = members.iter().map(Self::text_bytes).sum();
        Self { ty: ty.clone(), form: Form::Members { members: members.into(), text_bytes } }
    }

    /// The bits of a constant scalar.
    pub fn as_bits(&self) -> Option<u64> {
        let is_scalar = self.ty.lanes() == 1 && (self.ty.is_number() || self.ty.is_bool());
        match self.form {
            Form::Bits(bits) if is_scalar => Some(bits),
            Form::Zero | Form::Undefined if is_scalar => Some(0),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Result<u64> {
        let integer = self.as_bits().filter(|_| self.ty.is_int());
        let Some(integer) = integer else { refuse!("an operand must be a constant integer") };
        Ok(integer)
    }

    /// `None` if the value is not a constant composite that has this member.
    pub fn constant_member(&self, index: u64) -> Option<Self> {
        let ty = self.ty.member(index).ok()?.clone();
        match &self.form {
            Form::Members { members, .. } => members.get(index as usize).cloned(),
            Form::Zero | Form::Undefined => Some(Self { ty, form: self.form.clone() }),
            Form::Text(_) | Form::Bits(_) => None,
        }
    }

    /// About how long it is in print.
    pub fn text_bytes(&self) -> u64 {
        self.ty.text.len() as u64
            + match &self.form {
                Form::Text(text) => text.len() as u64,
                Form::Members { text_bytes, .. } => *text_bytes,
                _ => NUMBER_BYTES,
            }
    }

    /// The operand without its type.
    pub fn bare(&self) -> impl fmt::Display {
        fmt::from_fn(move |f| match (&self.form, &self.ty.kind) {
            (Form::Text(text), _) => f.write_str(text),
            (Form::Bits(bits), Kind::Float(width)) => {
                write!(f, "bitcast (i{width} {bits} to {})", self.ty)
            }
            (Form::Bits(bits), _) => write!(f, "{bits}"),
            (Form::Undefined, _) if !self.ty.is_plain => f.write_str("undef"),
            (Form::Zero | Form::Undefined, _) => f.write_str("zeroinitializer"),
            (Form::Members { members, .. }, kind) => {
                let (open, close) = match kind {
                    Kind::Vector(..) => ("<", ">"),
                    Kind::Struct { packed: true, .. } => ("<{", "}>"),
                    Kind::Struct { .. } => ("{", "}"),
                    _ => ("[", "]"),
                };
                write!(f, "{open}{}{close}", list(members))
            }
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.bare())
    }
}
