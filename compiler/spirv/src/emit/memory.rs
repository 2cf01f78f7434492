//! Loads and stores, in the widest pieces that their alignment allows.

use rspirv::spirv::{Op, Word};
use scoria_interface::FIRST_ADDRESS;
use scoria_ir::{MemoryAccess, Space, Type, Value};

use super::function::{Emitter, Words};
use super::storage::Piece;
use super::writer::ids;

const WIDEST_PIECE: u32 = 16;

impl Emitter<'_, '_> {
    pub fn load(&mut self, access: MemoryAccess, pointer: Value, ty: Type, count: usize) -> Words {
        let mut values = Words::new();
        for (offset, piece) in pieces(access, ty, count) {
            let mut operands = ids(&[self.locate(pointer, offset, piece, access)]);
            operands.extend(self.access_operands(self.space(pointer), piece, access, false));
            let vector = self.out.vector(piece.ty, piece.count);
            let loaded = match access.volatile {
                true => self.out.effect(Op::Load, vector, operands),
                false => self.out.pure(Op::Load, vector, operands),
            };
            for index in 0..piece.count {
                let bits = match piece.count {
                    1 => loaded,
                    _ => self.out.extract(piece.ty, loaded, index),
                };
                values.push(self.reinterpret(bits, piece.ty, ty));
            }
        }
        values
    }

    pub fn store(&mut self, access: MemoryAccess, pointer: Value, values: &[Value]) {
        let ty = self.function.ty(values[0]);
        let mut words = self.values(values).into_iter();
        for (offset, piece) in pieces(access, ty, values.len()) {
            let parts = words.by_ref().take(piece.count as usize);
            let parts: Words = parts.map(|word| self.reinterpret(word, ty, piece.ty)).collect();
            let vector = self.out.vector(piece.ty, piece.count);
            let stored = match parts[..] {
                [part] => part,
                _ => self.out.pure(Op::CompositeConstruct, vector, ids(&parts)),
            };
            let mut operands = ids(&[self.locate(pointer, offset, piece, access), stored]);
            operands.extend(self.access_operands(self.space(pointer), piece, access, true));
            self.out.statement(Op::Store, operands);
        }
    }

    pub fn space(&self, pointer: Value) -> Space {
        self.function.ty(pointer).space().expect("an access takes a pointer")
    }

    /// A SPIR-V pointer to the piece at `pointer + offset`.
    pub fn locate(
        &mut self,
        pointer: Value,
        offset: u32,
        piece: Piece,
        access: MemoryAccess,
    ) -> Word {
        match self.space(pointer) {
            Space::Global => {
                let mut address = self.value(pointer);
                if offset != 0 {
                    address = self.out.op_constant(Op::IAdd, Type::I64, address, offset.into());
                }
                if self.shader.variant.speculates_loads {
                    let zero = self.varying_zero();
                    let zero = self.out.op(Op::UConvert, Type::I64, &[zero]);
                    address = self.out.op(Op::IAdd, Type::I64, &[address, zero]);
                }
                let qualifiers = self.shader.synchronization.global_qualifiers(access);
                self.shader.storage.global(self.out, address, piece, qualifiers)
            }
            Space::Local => {
                let offset = i64::from(offset) - i64::from(FIRST_ADDRESS);
                let index = self.index(pointer, offset, piece.bytes());
                self.shader.storage.local(self.out, index, piece)
            }
            Space::Private => {
                let array = self.shader.private_arrays.reached_by(self.id, pointer);
                let offset = i64::from(offset) - i64::from(array.address);
                let index = self.index(pointer, offset, piece.bytes());
                self.shader.storage.private(self.out, index, array)
            }
            Space::Generic => unreachable!("back ends see no generic pointers"),
        }
    }

    pub fn reinterpret(&mut self, value: Word, from: Type, to: Type) -> Word {
        let same = from.is_float() == to.is_float();
        if same { value } else { self.out.op(Op::Bitcast, to, &[value]) }
    }
}

/// Each piece with its offset. Pieces hold integers, and are aligned to their size. Lowering has
/// left one element in each access that is narrow, misaligned or to a word array.
fn pieces(access: MemoryAccess, ty: Type, count: usize) -> Vec<(u32, Piece)> {
    let most = access.alignment.min(WIDEST_PIECE) / ty.bytes();
    let (mut pieces, mut done, count) = (Vec::new(), 0, count as u32);
    while done < count {
        let piece =
            Piece { ty: ty.as_integer(), count: most.min((count - done).isolate_highest_one()) };
        pieces.push((done * ty.bytes(), piece));
        done += piece.count;
    }
    pieces
}
