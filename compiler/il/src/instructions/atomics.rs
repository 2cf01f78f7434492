//! Atomics, fences and barriers. As in OpenCL C, the scope of an atomic or a fence is widened to the
//! device, and every order but relaxed is strengthened to sequential consistency.

use rspirv::spirv::{Capability, MemorySemantics, Op};

use super::Outcome;
use super::groups::Group;
use crate::Result;
use crate::library::Sign::Unsigned;
use crate::translator::Translator;
use crate::types::{Space, Type};
use crate::values::Value;

const ORDERS: MemorySemantics = MemorySemantics::ACQUIRE
    .union(MemorySemantics::RELEASE)
    .union(MemorySemantics::ACQUIRE_RELEASE)
    .union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// The `memory_scope` of OpenCL C for each of SPIR-V's scopes, in four bits each.
const MEMORY_SCOPES: u32 = 0x04123;

/// `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` lie this far up in memory semantics.
const FENCE_FLAGS_SHIFT: u64 = 8;

impl Translator<'_> {
    pub(super) fn atomic(&mut self, op: Op, ty: &Type) -> Outcome {
        let word = Type::int(32);
        let value = match op {
            Op::AtomicIAdd => self.update("add", ty, None),
            Op::AtomicISub => self.update("sub", ty, None),
            Op::AtomicIIncrement => self.update("add", ty, Some(1)),
            Op::AtomicIDecrement => self.update("sub", ty, Some(1)),
            Op::AtomicSMin => self.update("min", ty, None),
            Op::AtomicUMin => self.update("umin", ty, None),
            Op::AtomicSMax => self.update("max", ty, None),
            Op::AtomicUMax => self.update("umax", ty, None),
            Op::AtomicAnd => self.update("and", ty, None),
            Op::AtomicOr => self.update("or", ty, None),
            Op::AtomicXor => self.update("xor", ty, None),
            Op::AtomicFAddEXT => self.update("fadd", ty, None),
            Op::AtomicFMinEXT => self.update("fmin", ty, None),
            Op::AtomicFMaxEXT => self.update("fmax", ty, None),
            Op::AtomicExchange => self.update("xchg", ty, None),
            Op::AtomicFlagTestAndSet => {
                let old = self.update("xchg", &word, Some(1))?;
                self.binary_constant("icmp ne", &old, 0)
            }
            Op::AtomicLoad => {
                let (pointer, order) = self.next_site(1)?;
                let bytes = self.atomic_bytes(ty)?;
                self.instruction(
                    ty,
                    format_args!("load atomic {ty}, {pointer} {order}, align {bytes}"),
                )
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let (pointer, order) = self.next_site(1)?;
                let value = if op == Op::AtomicStore { self.next_value()? } else { Value::word(0) };
                let bytes = self.atomic_bytes(&value.ty)?;
                self.statement(format_args!(
                    "store atomic {value}, {pointer} {order}, align {bytes}"
                ))
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => self.compare_exchange(ty),
            Op::MemoryBarrier => {
                let (_scope, flags) = (self.operands.word()?, self.next_fence_flags()?);
                self.library("mem_fence", &Type::void(), &[flags], &[Unsigned])
            }
            Op::ControlBarrier => self.barrier(),
            Op::GenericPtrMemSemantics => {
                let pointer = self.next_of(&Type::pointer(Space::Generic, 0))?;
                let flags = self.external("_Z9get_fencePU3AS4v", &word, &[pointer])?;
                self.binary_constant("shl", &flags, FENCE_FLAGS_SHIFT)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// The pointer, and LLVM's ordering for the scope and the `semantics` operands that follow it.
    fn next_site(&mut self, semantics: usize) -> Result<(Value, &'static str)> {
        let (pointer, _scope) = (self.next_destination()?, self.operands.word()?);
        let mut is_relaxed = true;
        for _ in 0..semantics {
            let bits = self.next_value()?.as_bits();
            is_relaxed &= bits.is_some_and(|bits| bits as u32 & ORDERS.bits() == 0);
        }
        Ok((pointer, if is_relaxed { "monotonic" } else { "seq_cst" }))
    }

    fn atomic_bytes(&self, ty: &Type) -> Result<u64> {
        ensure!(ty.is_number() && ty.lanes() == 1 && ty.bits() >= 32, "{ty} cannot be atomic");
        if ty.bits() == 64 {
            self.require(Capability::Int64Atomics)?;
        }
        Ok(ty.bytes)
    }

    fn update(&mut self, name: &str, ty: &Type, implied: Option<u64>) -> Result<Value> {
        let ((pointer, order), bytes) = (self.next_site(1)?, self.atomic_bytes(ty)?);
        ensure!(name == "xchg" || name.starts_with('f') == ty.is_float(), "it cannot take {ty}");
        let value = implied.map_or_else(|| self.next_of(ty), |bits| Ok(Value::splat(ty, bits)))?;
        self.instruction(
            ty,
            format_args!("atomicrmw {name} {pointer}, {value} {order}, align {bytes}"),
        )
    }

    fn compare_exchange(&mut self, ty: &Type) -> Result<Value> {
        let ((pointer, order), bytes) = (self.next_site(2)?, self.atomic_bytes(ty)?);
        let (new, expected, bits) = (self.next_of(ty)?, self.next_of(ty)?, Type::int(ty.bits()));
        let (new, expected) =
            (self.cast("bitcast", &new, &bits)?, self.cast("bitcast", &expected, &bits)?);
        // Its type is really a pair, with a flag that SPIR-V has no use for.
        let pair = self.instruction(
            &bits,
            format_args!("cmpxchg {pointer}, {expected}, {new} {order} {order}, align {bytes}"),
        )?;
        let old = self
            .instruction(&bits, format_args!("extractvalue {{ {bits}, i1 }} {}, 0", pair.bare()))?;
        self.cast("bitcast", &old, ty)
    }

    /// These operands need not be constants. Where they are, LLVM folds the arithmetic.
    fn barrier(&mut self) -> Result<Value> {
        let function = match self.next_group()? {
            Group::Work => "_Z18work_group_barrierj12memory_scope",
            Group::Sub => "_Z17sub_group_barrierj12memory_scope",
        };
        let scope = self.next_unsigned(32)?;
        let scope = self.binary_constant("and", &scope, 7)?;
        let place = self.binary_constant("shl", &scope, 2)?;
        let scope = self.binary("lshr", &Value::word(MEMORY_SCOPES), &place)?;
        let arguments = [self.next_fence_flags()?, self.binary_constant("and", &scope, 7)?];
        self.external(function, &Type::void(), &arguments)
    }

    fn next_fence_flags(&mut self) -> Result<Value> {
        let semantics = self.next_unsigned(32)?;
        // Images are global memory here, and their bit lies two places above.
        let images = self.binary_constant("lshr", &semantics, 2)?;
        let global = MemorySemantics::CROSS_WORKGROUP_MEMORY.bits().into();
        let images = self.binary_constant("and", &images, global)?;
        let spaces = self.binary("or", &semantics, &images)?;
        let flags = self.binary_constant("lshr", &spaces, FENCE_FLAGS_SHIFT)?;
        self.binary_constant("and", &flags, 3)
    }
}
