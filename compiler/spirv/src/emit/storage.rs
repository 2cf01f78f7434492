//! The variables and pointer types behind each kind of memory, declared on first use.

use std::collections::HashMap;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use scoria_interface::{SPEC_LOCAL_BYTES, VulkanVariant};
use scoria_ir::Type;

use super::writer::{Writer, ids};
use crate::private_arrays::PrivateArray;

/// What one SPIR-V access moves: a number, or a vector of up to 16 bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Piece {
    pub ty: Type,
    pub count: u32,
}

impl Piece {
    pub fn bytes(self) -> u32 {
        self.ty.bytes() * self.count
    }
}

#[derive(Default)]
pub struct Storage {
    explicit_local_layout: bool,
    global_pointers: HashMap<(Piece, &'static [Decoration]), Word>,
    local_bytes: Option<Word>,
    local_views: Vec<(Piece, Word)>,
    private_arrays: HashMap<PrivateArray, Word>,
}

impl Storage {
    pub fn new(variant: &VulkanVariant) -> Self {
        Self { explicit_local_layout: variant.explicit_local_layout, ..Self::default() }
    }

    /// A pointer to the piece at a device address.
    pub fn global(
        &mut self,
        out: &mut Writer,
        address: Word,
        piece: Piece,
        qualifiers: &'static [Decoration],
    ) -> Word {
        const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;
        let pointee = out.vector(piece.ty, piece.count);
        let pointer = *self.global_pointers.entry((piece, qualifiers)).or_insert_with(|| {
            match piece.ty {
                Type::I8 => out.require(Capability::StorageBuffer8BitAccess),
                Type::I16 => out.require(Capability::StorageBuffer16BitAccess),
                _ => {}
            }
            let block = out.block(pointee, qualifiers);
            out.pointer(CLASS, block)
        });
        let path = [out.pure(Op::ConvertUToPtr, pointer, ids(&[address])), out.word(0)];
        out.access_chain(CLASS, pointee, &path)
    }

    /// A pointer to an element of local memory, seen as an array of pieces. Without an explicit
    /// layout the piece is always one word.
    pub fn local(&mut self, out: &mut Writer, index: Word, piece: Piece) -> Word {
        let known = self.local_views.iter().find(|(other, _)| *other == piece).copied();
        let view = known.map_or_else(|| self.new_local_view(out, piece), |(_, view)| view);
        let member = self.explicit_local_layout.then(|| out.word(0));
        let path: Vec<_> = [view].into_iter().chain(member).chain([index]).collect();
        let pointee = out.vector(piece.ty, piece.count);
        out.access_chain(StorageClass::Workgroup, pointee, &path)
    }

    fn new_local_view(&mut self, out: &mut Writer, piece: Piece) -> Word {
        let bytes =
            *self.local_bytes.get_or_insert_with(|| spec_constant(out, SPEC_LOCAL_BYTES, 16));
        let (word, size) = (out.ty(Type::I32), out.word(piece.bytes()));
        let quotient = vec![Op::UDiv.into(), Operand::IdRef(bytes), Operand::IdRef(size)];
        let length = out.declare(Op::SpecConstantOp, Some(word), quotient);
        let element = out.vector(piece.ty, piece.count);
        let ty = if self.explicit_local_layout {
            out.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
            match piece.ty {
                Type::I8 => out.require(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                Type::I16 => out.require(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
                _ => {}
            }
            let array = out.strided_array(element, length, piece.bytes());
            out.block(array, &[])
        } else {
            out.declare(Op::TypeArray, None, ids(&[element, length]))
        };
        let view = out.variable(StorageClass::Workgroup, ty);
        self.local_views.push((piece, view));
        view
    }

    /// A pointer to a word of a private array.
    pub fn private(&mut self, out: &mut Writer, index: Word, array: PrivateArray) -> Word {
        let word = out.ty(Type::I32);
        let variable = *self.private_arrays.entry(array).or_insert_with(|| {
            let length = out.word(array.words);
            let ty = out.declare(Op::TypeArray, None, ids(&[word, length]));
            out.variable(StorageClass::Private, ty)
        });
        out.access_chain(StorageClass::Private, word, &[variable, index])
    }

    pub fn finish(&self, out: &mut Writer) {
        if self.local_views.len() > 1 {
            for &(_, view) in &self.local_views {
                out.decorate(view, Decoration::Aliased, None);
            }
        }
    }
}

pub fn spec_constant(out: &mut Writer, spec_id: u32, default: u32) -> Word {
    let word = out.ty(Type::I32);
    let constant = out.declare_new(Op::SpecConstant, Some(word), vec![default.into()]);
    out.decorate(constant, Decoration::SpecId, Some(spec_id.into()));
    constant
}
