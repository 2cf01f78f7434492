//! Atomics and fences. What the IR has no atomic for becomes a compare-and-exchange loop.

use scoria_ir::{
    AtomicOp, BinaryOp, Builder, Fence, Flags, Op, Ordering, Predicate, Scope, Type, UnaryOp,
    Value, Values,
};

use super::body::Body;
use super::float_intrinsics::extreme;
use super::{Result, shape, unsupported};
use crate::address_space;
use crate::llvm::{self, AtomicOperation, AtomicOrdering};

fn scope(instruction: llvm::Value) -> Scope {
    let is_narrow =
        ["workgroup", "subgroup", "singlethread"].iter().any(|name| instruction.has_scope(name));
    if is_narrow { Scope::Group } else { Scope::Device }
}

/// The place and manner of an atomic instruction.
struct Site {
    pointer: Value,
    ordering: Ordering,
    scope: Scope,
    /// The type of the value, and the integer that holds it in memory.
    ty: Type,
    word: Type,
}

impl Site {
    /// Works on the bits of the operands and of the result.
    fn emit(&self, b: &mut Builder, op: AtomicOp, operands: &[Value]) -> Values {
        let word = if op == AtomicOp::FAdd { self.ty } else { self.word };
        let mut args = vec![self.pointer];
        args.extend(operands.iter().map(|&x| if b.ty(x) == word { x } else { b.to_bits(x, word) }));
        let results = if op == AtomicOp::Store { &[][..] } else { &[word] };
        b.inst(Op::Atomic(op, self.ordering, self.scope), Flags::default(), &args, results)
    }

    fn old_value(&self, b: &mut Builder, op: AtomicOp, operands: &[Value]) -> Values {
        let old = self.emit(b, op, operands).into_iter();
        old.map(|x| if b.ty(x) == self.ty { x } else { b.from_bits(x, self.ty) }).collect()
    }

    fn update(&self, b: &mut Builder, new: impl FnOnce(&mut Builder, Value) -> Value) -> Values {
        [b.update_atomically(self.pointer, self.ty, self.ordering, self.scope, new)].into()
    }
}

impl<'c> Body<'_, '_, 'c> {
    fn site(&mut self, atomic: llvm::Value<'c>, pointer: u32, ty: llvm::Type) -> Result<Site> {
        use AtomicOrdering::*;
        let pointer = atomic.operand(pointer);
        let word = match (self.kernel.layout.size_of(ty), ty.lanes()) {
            (4, None) => Type::I32,
            (8, None) => Type::I64,
            _ => return unsupported(atomic),
        };
        let ordering = match atomic.ordering() {
            LLVMAtomicOrderingAcquire => Ordering::Acquire,
            LLVMAtomicOrderingRelease => Ordering::Release,
            LLVMAtomicOrderingAcquireRelease => Ordering::AcquireRelease,
            LLVMAtomicOrderingSequentiallyConsistent => Ordering::SequentiallyConsistent,
            _ => Ordering::Relaxed,
        };
        // Only the group can see local memory.
        let is_local = pointer.ty().address_space() == Some(address_space::LOCAL);
        let scope = if is_local { Scope::Group } else { scope(atomic) };
        Ok(Site { pointer: self.scalar(pointer)?, ordering, scope, ty: shape::scalar(ty)?, word })
    }

    pub fn atomic_load(&mut self, load: llvm::Value<'c>) -> Result<Values> {
        Ok(self.site(load, 0, load.ty())?.old_value(&mut self.b, AtomicOp::Load, &[]))
    }

    pub fn atomic_store(&mut self, store: llvm::Value<'c>) -> Result<Values> {
        let value = self.parts(store.operand(0))?;
        Ok(self.site(store, 1, store.operand(0).ty())?.emit(&mut self.b, AtomicOp::Store, &value))
    }

    pub fn compare_exchange(&mut self, exchange: llvm::Value<'c>) -> Result<Values> {
        let site = self.site(exchange, 0, exchange.operand(1).ty())?;
        let operands = self.all_parts(exchange.operands().skip(1))?;
        let b = &mut self.b;
        let found = site.emit(b, AtomicOp::CompareExchange, &operands)[0];
        let expected = b.to_bits(operands[0], site.word);
        Ok([b.from_bits(found, site.ty), b.compare(Predicate::Eq, found, expected)][..].into())
    }

    pub fn read_modify_write(&mut self, atomic: llvm::Value<'c>) -> Result<Values> {
        use AtomicOperation::*;
        let (site, mut x) = (self.site(atomic, 0, atomic.ty())?, self.scalar(atomic.operand(1))?);
        let b = &mut self.b;
        let op = match atomic.atomic_operation() {
            LLVMAtomicRMWBinOpXchg => AtomicOp::Exchange,
            LLVMAtomicRMWBinOpAdd => AtomicOp::Add,
            LLVMAtomicRMWBinOpSub => AtomicOp::Sub,
            LLVMAtomicRMWBinOpAnd => AtomicOp::And,
            LLVMAtomicRMWBinOpOr => AtomicOp::Or,
            LLVMAtomicRMWBinOpXor => AtomicOp::Xor,
            LLVMAtomicRMWBinOpMax => AtomicOp::SMax,
            LLVMAtomicRMWBinOpMin => AtomicOp::SMin,
            LLVMAtomicRMWBinOpUMax => AtomicOp::UMax,
            LLVMAtomicRMWBinOpUMin => AtomicOp::UMin,
            LLVMAtomicRMWBinOpFAdd => AtomicOp::FAdd,
            LLVMAtomicRMWBinOpFSub => {
                x = b.unary(UnaryOp::FNeg, x);
                AtomicOp::FAdd
            }
            operation => {
                let new: fn(&mut Builder, Value, Value) -> Value = match operation {
                    LLVMAtomicRMWBinOpFMin => |b, old, x| b.binary(BinaryOp::FMin, old, x),
                    LLVMAtomicRMWBinOpFMax => |b, old, x| b.binary(BinaryOp::FMax, old, x),
                    LLVMAtomicRMWBinOpFMinimum => |b, old, x| extreme(b, BinaryOp::FMin, old, x),
                    LLVMAtomicRMWBinOpFMaximum => |b, old, x| extreme(b, BinaryOp::FMax, old, x),
                    LLVMAtomicRMWBinOpNand => |b, old, x| {
                        let both = b.binary(BinaryOp::And, old, x);
                        b.binary_constant(BinaryOp::Xor, both, u64::MAX)
                    },
                    _ => return unsupported(atomic),
                };
                return Ok(site.update(b, |b, old| new(b, old, x)));
            }
        };
        Ok(site.old_value(b, op, &[x]))
    }

    pub fn fence(&mut self, fence: llvm::Value<'c>) -> Values {
        let fence = Fence { global: true, scope: scope(fence) };
        self.b.inst(Op::Fence(fence), Flags::default(), &[], &[])
    }
}
