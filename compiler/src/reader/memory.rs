//! Addresses, loads and stores.

use scoria_ir::{
    BinaryOp, Builder, CastOp, MAX_ACCESS_ELEMENTS, MemoryAccess, ObjectId, Op, Space, Type, Value,
    Values,
};

use super::body::Body;
use super::integer::Int;
use super::{Result, shape, unsupported};
use crate::address_space;
use crate::llvm::{self, AtomicOrdering, TypeKind};

/// What a `getelementptr` adds to its base.
pub struct Steps<'c> {
    pub constant: u64,
    /// Indices, each with the bytes that it steps over.
    pub scaled: Vec<(llvm::Value<'c>, u64)>,
}

impl<'c> Steps<'c> {
    pub fn of(layout: llvm::DataLayout, address: llvm::Value<'c>) -> Result<Self> {
        let mut steps = Self { constant: 0, scaled: Vec::new() };
        let mut ty = address.indexed_type();
        for (position, index) in address.operands().skip(1).enumerate() {
            if position > 0 && ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = index.constant_element(0).unwrap_or(index).as_int();
                let Some(field) = field else { return unsupported(address) };
                steps.constant = steps.constant.wrapping_add(layout.offset_of(ty, field as u32));
                ty = ty.fields().nth(field as usize).expect("the field has an offset");
                continue;
            }
            if position > 0 {
                ty = ty.element();
            }
            match index.as_int().zip(index.ty().int_bits().and_then(Type::integer)) {
                Some((bits, index_type)) => {
                    let bytes =
                        layout.size_of(ty).wrapping_mul(index_type.sign_extend(bits) as u64);
                    steps.constant = steps.constant.wrapping_add(bytes);
                }
                None => steps.scaled.push((index, layout.size_of(ty))),
            }
        }
        Ok(steps)
    }
}

/// A scalar or a vector within a type, as it lies in memory.
pub struct Leaf {
    pub offset: u32,
    fields: Vec<(Type, u32)>,
    /// The numbers that hold it.
    pub pieces: Vec<Type>,
    /// Each part has a 64-bit piece to itself, as pointers and samplers do.
    is_handle: bool,
}

impl Leaf {
    pub fn all(layout: llvm::DataLayout, ty: llvm::Type, offset: u32) -> Result<Vec<Self>> {
        if let Some(members) = shape::members(layout, ty) {
            let mut leaves = Vec::new();
            for (member, place) in members {
                leaves.extend(Self::all(layout, member, offset + place as u32)?);
            }
            return Ok(leaves);
        }
        // An image has more parts than LLVM gives it room for. OpenCL C cannot take its address.
        if ty.extension_name().as_deref() == Some("spirv.Image") {
            return unsupported("an image in memory");
        }
        let fields = shape::fields(ty)?;
        let is_handle = ty.scalar().number_bits().is_none();
        let pieces = if is_handle {
            vec![Type::I64; fields.len()]
        } else if fields.iter().all(|&(ty, bits)| ty.is_number() && ty.bits() == bits) {
            fields.iter().map(|&(ty, _)| ty).collect()
        } else {
            Type::covering(fields.iter().map(|&(_, bits)| bits).sum::<u32>().div_ceil(8), 8)
        };
        Ok(vec![Self { offset, fields, pieces, is_handle }])
    }

    pub fn parts_from(&self, b: &mut Builder, pieces: &[Value]) -> Values {
        if self.is_handle {
            return pieces
                .iter()
                .zip(&self.fields)
                .map(|(&x, &(ty, _))| b.from_bits(x, ty))
                .collect();
        }
        let pieces: Vec<_> = pieces.iter().map(|&x| (x, b.ty(x).bits())).collect();
        b.repack_fields(&pieces, self.fields.iter().copied())
    }

    pub fn pieces_from(&self, b: &mut Builder, parts: &[Value]) -> Values {
        if self.is_handle {
            return parts.iter().map(|&x| b.to_bits(x, Type::I64)).collect();
        }
        let parts: Vec<_> =
            parts.iter().zip(&self.fields).map(|(&x, &(_, bits))| (x, bits)).collect();
        b.repack_fields(&parts, self.pieces.iter().map(|&ty| (ty, ty.bits())))
    }
}

/// The pieces that one access can take, with their offset from `offset`.
fn runs(pieces: &[Type], mut offset: u32) -> impl Iterator<Item = (u32, &[Type])> {
    let runs = pieces.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(MAX_ACCESS_ELEMENTS));
    runs.map(move |run| {
        let start = offset;
        offset += run[0].bytes() * run.len() as u32;
        (start, run)
    })
}

/// A place in memory.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub access: MemoryAccess,
}

impl Place {
    /// Loads consecutive numbers of any types.
    pub fn load(self, b: &mut Builder, offset: u32, pieces: &[Type]) -> Values {
        let loads = runs(pieces, offset).flat_map(|(offset, run)| {
            let pointer = b.ptr_add_constant(self.pointer, offset.into());
            b.load(self.access.at(offset), pointer, run[0], run.len())
        });
        loads.collect()
    }

    pub fn store(self, b: &mut Builder, offset: u32, mut values: &[Value]) {
        for (offset, run) in runs(&b.function.types(values), offset) {
            let pointer = b.ptr_add_constant(self.pointer, offset.into());
            b.store(self.access.at(offset), pointer, &values[..run.len()]);
            values = &values[run.len()..];
        }
    }
}

impl<'c> Body<'_, '_, 'c> {
    pub fn object_address(&mut self, object: ObjectId, space: Space) -> Value {
        self.b.op(Op::ObjectAddress(object), &[], Type::Ptr(space))
    }

    /// The global address at this offset in the argument block.
    pub fn block_address(&mut self, offset: u32) -> Value {
        self.b.op(Op::Argument { offset }, &[], Type::Ptr(Space::Global))
    }

    pub fn alloca(&mut self, alloca: llvm::Value<'c>) -> Result<Values> {
        let Some(count) = alloca.operand(0).as_int() else { return unsupported(alloca) };
        let bytes = self.kernel.layout.size_of(alloca.value_type()).saturating_mul(count);
        let object = self.kernel.objects.add(Space::Private, bytes, alloca.alignment());
        Ok([self.object_address(object, Space::Private)][..].into())
    }

    pub fn element_address(&mut self, address: llvm::Value<'c>) -> Result<Values> {
        let steps = Steps::of(self.kernel.layout, address)?;
        let (base, ty) = (address.operand(0), shape::scalar(address.ty())?);
        let operands = [base].into_iter().chain(steps.scaled.iter().map(|&(index, _)| index));
        let parts = self.by_lanes(address.ty(), operands, |b, args| {
            let mut pointer = args[0][0];
            for (&(index, step), parts) in steps.scaled.iter().zip(&args[1..]) {
                let Some(bits) = index.ty().scalar().int_bits() else {
                    return unsupported(address);
                };
                let index = Int::from_parts(b, bits, parts).resize(b, CastOp::SExt, ty.bits());
                let bytes = b.binary_constant(BinaryOp::Mul, index.limbs[0], step);
                // An address made from null belongs to whatever object the integer names.
                pointer = match b.function.as_constant(pointer) {
                    Some(0) => b.cast(CastOp::IntToPtr, bytes, ty),
                    _ => b.ptr_add(pointer, bytes),
                };
            }
            Ok([b.ptr_add_constant(pointer, steps.constant as i64)][..].into())
        })?;
        Ok(parts.iter().copied().cycle().take(shape::lanes(address.ty())).collect())
    }

    pub fn place(
        &mut self,
        pointer: llvm::Value<'c>,
        alignment: u32,
        volatile: bool,
    ) -> Result<Place> {
        let invariant = !volatile && pointer.ty().address_space() == Some(address_space::CONSTANT);
        let access = MemoryAccess { alignment: alignment.max(1), volatile, invariant };
        Ok(Place { pointer: self.scalar(pointer)?, access })
    }

    pub fn load(&mut self, load: llvm::Value<'c>) -> Result<Values> {
        if load.ordering() != AtomicOrdering::LLVMAtomicOrderingNotAtomic {
            return self.atomic_load(load);
        }
        let place = self.place(load.operand(0), load.alignment(), load.is_volatile())?;
        let parts = Leaf::all(self.kernel.layout, load.ty(), 0)?.into_iter().flat_map(|leaf| {
            let pieces = place.load(&mut self.b, leaf.offset, &leaf.pieces);
            leaf.parts_from(&mut self.b, &pieces)
        });
        Ok(parts.collect())
    }

    pub fn store(&mut self, store: llvm::Value<'c>) -> Result<Values> {
        if store.ordering() != AtomicOrdering::LLVMAtomicOrderingNotAtomic {
            return self.atomic_store(store);
        }
        let place = self.place(store.operand(1), store.alignment(), store.is_volatile())?;
        let mut parts = self.parts(store.operand(0))?.into_iter();
        for leaf in Leaf::all(self.kernel.layout, store.operand(0).ty(), 0)? {
            let own: Values = parts.by_ref().take(leaf.fields.len()).collect();
            let pieces = leaf.pieces_from(&mut self.b, &own);
            place.store(&mut self.b, leaf.offset, &pieces);
        }
        Ok(Values::new())
    }
}
