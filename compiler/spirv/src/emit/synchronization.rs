//! Atomics, fences and barriers, and what ordinary accesses need in order to obey them.
//!
//! In Vulkan a fence orders only the accesses that are marked as shared: `NonPrivatePointer` under
//! its memory model, `Coherent` without. The mark can cost a cache, so global accesses get it only
//! in kernels that synchronise through global memory.

use rspirv::dr::Operand;
use rspirv::spirv::{self, Capability, Decoration, MemorySemantics, Word};
use scoria_interface::VulkanVariant;
use scoria_ir::{
    AtomicOp, Fence, Inst, MemoryAccess, Module, Op, Ordering, Scope, Space, SubGroupOp, Type,
};

use super::function::Emitter;
use super::storage::Piece;
use super::writer::ids;

pub struct Synchronization {
    memory_model: bool,
    /// Something in the kernel orders global memory between work-items.
    orders_global: bool,
}

impl Synchronization {
    pub fn new(module: &Module, variant: &VulkanVariant) -> Self {
        let orders_global = module.insts().any(|inst| match inst.op {
            Op::Fence(fence) | Op::Barrier(fence) => fence.global,
            Op::SubGroup(op) => op == SubGroupOp::Barrier,
            Op::Atomic(_, ordering, _) => ordering != Ordering::Relaxed,
            _ => false,
        });
        Self { memory_model: variant.memory_model, orders_global }
    }

    pub fn global_qualifiers(&self, access: MemoryAccess) -> &'static [Decoration] {
        match access {
            MemoryAccess { invariant: true, .. } => &[Decoration::NonWritable],
            _ if self.memory_model => &[],
            MemoryAccess { volatile: true, .. } => &[Decoration::Volatile, Decoration::Coherent],
            _ if self.orders_global => &[Decoration::Coherent],
            _ => &[],
        }
    }

    fn semantics(&self, ordering: Ordering, global: bool) -> u32 {
        use MemorySemantics as Bits;
        let (order, transfer) = match ordering {
            Ordering::Relaxed => return 0,
            Ordering::Acquire => (Bits::ACQUIRE, Bits::MAKE_VISIBLE),
            Ordering::Release => (Bits::RELEASE, Bits::MAKE_AVAILABLE),
            Ordering::AcquireRelease | Ordering::SequentiallyConsistent => {
                (Bits::ACQUIRE_RELEASE, Bits::MAKE_VISIBLE | Bits::MAKE_AVAILABLE)
            }
        };
        let mut bits = order | Bits::WORKGROUP_MEMORY;
        bits.set(Bits::UNIFORM_MEMORY, global);
        bits.set(transfer, self.memory_model);
        bits.bits()
    }
}

impl Emitter<'_, '_> {
    /// The memory operands of a load or a store.
    pub fn access_operands(
        &mut self,
        space: Space,
        piece: Piece,
        access: MemoryAccess,
        store: bool,
    ) -> Vec<Operand> {
        use spirv::MemoryAccess as Bits;
        let Synchronization { memory_model, orders_global } = self.shader.synchronization;
        let (mut bits, mut operands) = (Bits::NONE, Vec::new());
        let volatile = access.volatile && space != Space::Private;
        bits.set(Bits::VOLATILE, volatile);
        if space == Space::Global {
            bits |= Bits::ALIGNED;
            operands.push(piece.bytes().into());
        }
        let ordered = space == Space::Global && orders_global && !access.invariant;
        if memory_model && (volatile || ordered || space == Space::Local) {
            bits |= Bits::NON_PRIVATE_POINTER;
        }
        if memory_model && volatile {
            bits |= if store { Bits::MAKE_POINTER_AVAILABLE } else { Bits::MAKE_POINTER_VISIBLE };
            operands.push(Operand::IdScope(self.scope(Scope::Device, space == Space::Global)));
        }
        if !bits.is_empty() {
            operands.insert(0, bits.into());
        }
        operands
    }

    /// With `meeting`, it is a barrier for those work-items.
    pub fn fence(&mut self, fence: Fence, meeting: Option<spirv::Scope>) {
        let semantics = self.semantics(Ordering::AcquireRelease, fence.global);
        let memory = self.scope(fence.scope, fence.global);
        if let Some(meeting) = meeting {
            let group = self.out.word(meeting as u32);
            self.out.statement(spirv::Op::ControlBarrier, ids(&[group, memory, semantics]));
        } else {
            self.out.statement(spirv::Op::MemoryBarrier, ids(&[memory, semantics]));
        }
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        ordering: Ordering,
        scope: Scope,
        inst: &Inst,
    ) -> Option<Word> {
        let pointer = inst.args[0];
        let ty = self.function.ty(inst.accessed_values()[0]);
        match ty {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::F32 => self.out.require(Capability::AtomicFloat32AddEXT),
            _ => {}
        }
        // Vulkan has no sequential consistency. A full fence before the operation stands for it.
        if ordering == Ordering::SequentiallyConsistent {
            self.fence(Fence { global: true, scope }, None);
        }
        let reading = match ordering {
            Ordering::Relaxed | Ordering::Release => Ordering::Relaxed,
            _ => Ordering::Acquire,
        };
        let ordering = match (op, ordering) {
            (AtomicOp::Load, _) => reading,
            (AtomicOp::Store, Ordering::Relaxed | Ordering::Acquire) => Ordering::Relaxed,
            (AtomicOp::Store, _) => Ordering::Release,
            _ => ordering,
        };

        let access = MemoryAccess::aligned(ty.bytes());
        let mut operands = vec![
            self.locate(pointer, 0, Piece { ty, count: 1 }, access),
            self.scope(scope, self.space(pointer) == Space::Global),
            self.semantics(ordering, true),
        ];
        if op == AtomicOp::CompareExchange {
            operands.push(self.semantics(reading, true));
        }
        // SPIR-V takes the new value before the expected one.
        operands.extend(self.values(&inst.args[1..]).into_iter().rev());
        if op == AtomicOp::Store {
            self.out.statement(atomic_opcode(op), ids(&operands));
            return None;
        }
        let ty = self.out.ty(ty);
        Some(self.out.effect(atomic_opcode(op), ty, ids(&operands)))
    }

    /// Nothing beyond the group sees local memory, whatever scope the source names.
    fn scope(&mut self, scope: Scope, global: bool) -> Word {
        let wide = scope == Scope::Device && global;
        self.out.word(if wide { spirv::Scope::Device } else { spirv::Scope::Workgroup } as u32)
    }

    fn semantics(&mut self, ordering: Ordering, global: bool) -> Word {
        self.out.word(self.shader.synchronization.semantics(ordering, global))
    }
}

fn atomic_opcode(op: AtomicOp) -> spirv::Op {
    match op {
        AtomicOp::Load => spirv::Op::AtomicLoad,
        AtomicOp::Store => spirv::Op::AtomicStore,
        AtomicOp::Exchange => spirv::Op::AtomicExchange,
        AtomicOp::CompareExchange => spirv::Op::AtomicCompareExchange,
        AtomicOp::Add => spirv::Op::AtomicIAdd,
        AtomicOp::Sub => spirv::Op::AtomicISub,
        AtomicOp::And => spirv::Op::AtomicAnd,
        AtomicOp::Or => spirv::Op::AtomicOr,
        AtomicOp::Xor => spirv::Op::AtomicXor,
        AtomicOp::UMin => spirv::Op::AtomicUMin,
        AtomicOp::UMax => spirv::Op::AtomicUMax,
        AtomicOp::SMin => spirv::Op::AtomicSMin,
        AtomicOp::SMax => spirv::Op::AtomicSMax,
        AtomicOp::FAdd => spirv::Op::AtomicFAddEXT,
    }
}
