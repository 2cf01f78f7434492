//! The parts that stand for a value of an LLVM type.
//!
//! A vector, array or struct is its members in order. An integer is as [`Int`] lays down, but `i1`
//! is a boolean. An image is a global pointer and the words that describe it. Samplers and events
//! are 32-bit integers.

use scoria_interface::IMAGE_WORDS;
use scoria_ir::{Space, Type};

use super::integer::Int;
use super::{Result, unsupported};
use crate::address_space::{CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE};
use crate::llvm::{self, TypeKind};

/// The type of each part, and how many of its bits count.
pub fn fields(ty: llvm::Type) -> Result<Vec<(Type, u32)>> {
    let whole = |ty: Type| Ok(vec![(ty, ty.bits())]);
    match ty.kind() {
        TypeKind::LLVMVoidTypeKind => Ok(Vec::new()),
        TypeKind::LLVMHalfTypeKind => whole(Type::F16),
        TypeKind::LLVMFloatTypeKind => whole(Type::F32),
        TypeKind::LLVMDoubleTypeKind => whole(Type::F64),
        TypeKind::LLVMStructTypeKind => {
            Ok(ty.fields().map(fields).collect::<Result<Vec<_>>>()?.concat())
        }
        TypeKind::LLVMArrayTypeKind => Ok(fields(ty.element())?.repeat(ty.array_length() as usize)),
        TypeKind::LLVMVectorTypeKind => Ok(fields(ty.element())?.repeat(lanes(ty))),
        _ => match (ty.int_bits(), ty.address_space(), ty.extension_name().as_deref()) {
            (Some(1), ..) => whole(Type::Bool),
            (Some(bits), ..) => Ok(Int::fields(bits).collect()),
            (_, Some(PRIVATE), _) => whole(Type::Ptr(Space::Private)),
            (_, Some(LOCAL), _) => whole(Type::Ptr(Space::Local)),
            (_, Some(GENERIC), _) => whole(Type::Ptr(Space::Generic)),
            (_, Some(GLOBAL | CONSTANT), _) => whole(Type::Ptr(Space::Global)),
            (.., Some("spirv.Image")) => {
                Ok([whole(Type::Ptr(Space::Global))?, vec![(Type::I32, 32); IMAGE_WORDS]].concat())
            }
            (.., Some("spirv.Sampler" | "spirv.Event")) => whole(Type::I32),
            _ => unsupported(ty),
        },
    }
}

pub fn types(ty: llvm::Type) -> Result<Vec<Type>> {
    Ok(fields(ty)?.into_iter().map(|(ty, _)| ty).collect())
}

/// The type of the first part.
pub fn scalar(ty: llvm::Type) -> Result<Type> {
    fields(ty.scalar())?.first().map_or_else(|| unsupported(ty), |&(ty, _)| Ok(ty))
}

/// One for what is no vector.
pub fn lanes(ty: llvm::Type) -> usize {
    ty.lanes().unwrap_or(1) as usize
}

/// The members of an array or a struct, each with its offset in bytes.
pub fn members<'c>(
    layout: llvm::DataLayout,
    ty: llvm::Type<'c>,
) -> Option<Vec<(llvm::Type<'c>, u64)>> {
    match ty.kind() {
        TypeKind::LLVMStructTypeKind => {
            Some(ty.fields().zip(0..).map(|(field, i)| (field, layout.offset_of(ty, i))).collect())
        }
        TypeKind::LLVMArrayTypeKind => {
            let (element, step) = (ty.element(), layout.size_of(ty.element()));
            Some((0..ty.array_length()).map(|index| (element, index * step)).collect())
        }
        _ => None,
    }
}
