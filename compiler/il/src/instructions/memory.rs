//! Addresses, loads, stores and copies.

use rspirv::spirv::{MemoryAccess, Op};

use super::Outcome;
use crate::Result;
use crate::annotations::Mark;
use crate::builder::list;
use crate::translator::Translator;
use crate::types::{Kind, Space, Type};
use crate::values::Value;
use crate::variables::checked_alignment;

/// What the memory operands say.
#[derive(Clone, Copy, Default)]
struct Access {
    volatile: bool,
    alignment: Option<u64>,
}

impl Translator<'_> {
    pub(super) fn memory(&mut self, op: Op, ty: &Type) -> Outcome {
        let value = match op {
            Op::Variable => self.function_variable(ty),
            // LLVM wants these on a variable itself, and its inliner adds the ones that count.
            Op::LifetimeStart | Op::LifetimeStop => Ok(Value::nothing()),
            Op::Load => {
                let (volatile, pointer) = (self.is_volatile_pointer(), self.next_pointer()?);
                ensure!(ty.has_values(), "its result cannot be {ty}");
                let (volatile, alignment) = self.next_manner(volatile, ty)?;
                self.instruction(
                    ty,
                    format_args!("load {volatile}{ty}, {pointer}, align {alignment}"),
                )
            }
            Op::Store => {
                let (volatile, pointer) = (self.is_volatile_pointer(), self.next_destination()?);
                let value = self.next_value()?;
                let (volatile, alignment) = self.next_manner(volatile, &value.ty)?;
                self.statement(format_args!(
                    "store {volatile}{value}, {pointer}, align {alignment}"
                ))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy(op),
            Op::AccessChain => self.access_chain(ty, false, ""),
            Op::InBoundsAccessChain => self.access_chain(ty, false, "inbounds"),
            Op::PtrAccessChain => self.access_chain(ty, true, ""),
            Op::InBoundsPtrAccessChain => self.access_chain(ty, true, "inbounds"),
            Op::PtrDiff => {
                let [x, y] = self.next_pair(|ty| ty.as_pointer().is_ok())?;
                let (step, address) = (self.pointee(&x.ty)?.bytes, Type::int(64));
                let (x, y) =
                    (self.cast("ptrtoint", &x, &address)?, self.cast("ptrtoint", &y, &address)?);
                let bytes = self.binary("sub", &x, &y)?;
                let count = self.binary_constant("sdiv", &bytes, step)?;
                self.resize(count, ty, true)
            }
            Op::SizeOf => {
                let pointer = self.next_pointer()?;
                let bytes = Value::splat(&Type::int(64), self.pointee(&pointer.ty)?.bytes);
                self.resize(bytes, ty, false)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    pub(super) fn next_pointer(&mut self) -> Result<Value> {
        self.next_such(|ty| ty.as_pointer().is_ok())
    }

    pub(super) fn next_destination(&mut self) -> Result<Value> {
        let pointer = self.next_pointer()?;
        let is_writable = pointer.ty.as_pointer()?.0 != Space::Constant;
        ensure!(is_writable, "UniformConstant memory cannot be written");
        Ok(pointer)
    }

    /// Whether the next operand is decorated so.
    fn is_volatile_pointer(&self) -> bool {
        self.operands.0.first().is_some_and(|&id| self.annotations.of(id).has(Mark::Volatile))
    }

    fn next_access(&mut self) -> Result<Option<Access>> {
        let Some(mask) = self.operands.optional() else { return Ok(None) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let alignment = mask.contains(MemoryAccess::ALIGNED).then(|| self.operands.word());
        let alignment = alignment.transpose()?.filter(|&bytes| bytes != 0);
        let alignment = alignment.map(|bytes| checked_alignment(bytes.into())).transpose()?;
        // Each of the other bits brings one id.
        let plain = MemoryAccess::VOLATILE
            | MemoryAccess::ALIGNED
            | MemoryAccess::NONTEMPORAL
            | MemoryAccess::NON_PRIVATE_POINTER;
        for _ in 0..mask.difference(plain).bits().count_ones() {
            self.operands.word()?;
        }
        Ok(Some(Access { volatile: mask.contains(MemoryAccess::VOLATILE), alignment }))
    }

    /// The keyword and the alignment of a load or a store.
    fn next_manner(&mut self, volatile: bool, ty: &Type) -> Result<(&'static str, u64)> {
        let access = self.next_access()?.unwrap_or_default();
        let keyword = if volatile || access.volatile { "volatile " } else { "" };
        Ok((keyword, access.alignment.unwrap_or(ty.alignment)))
    }

    fn copy(&mut self, op: Op) -> Result<Value> {
        let (to, from) = (self.next_destination()?, self.next_pointer()?);
        let (bytes, natural) = if op == Op::CopyMemory {
            let ty = self.pointee(&to.ty)?;
            (Value::splat(&Type::int(64), ty.bytes), ty.alignment)
        } else {
            (self.next_unsigned(64)?, 1)
        };
        let writes = self.next_access()?.unwrap_or_default();
        let reads = self.next_access()?.unwrap_or(writes);
        let place = |pointer: &Value, access: Access| {
            format!(
                "{} align {} {}",
                pointer.ty,
                access.alignment.unwrap_or(natural),
                pointer.bare()
            )
        };
        let (to_space, from_space) = (to.ty.as_pointer()?.0 as u32, from.ty.as_pointer()?.0 as u32);
        self.statement(format_args!(
            "call void @llvm.memcpy.p{to_space}.p{from_space}.i64({}, {}, {bytes}, i1 {})",
            place(&to, writes),
            place(&from, reads),
            writes.volatile || reads.volatile,
        ))
    }

    /// With `steps_first`, the first index counts whole objects from the base.
    fn access_chain(&mut self, result: &Type, steps_first: bool, flags: &str) -> Result<Value> {
        let is_index = |ty: &Type| ty.is_int() && ty.lanes() == 1;
        let base = self.next_pointer()?;
        let object = self.pointee(&base.ty)?;
        let first = if steps_first { self.next_such(is_index)? } else { Value::word(0) };
        let (mut ty, mut indices) = (object.clone(), vec![first]);
        while !self.operands.is_empty() {
            let mut index = self.next_such(is_index)?;
            ty = if let Kind::Struct { .. } = ty.kind {
                let member = index.as_integer()?;
                index = Value::word(member as u32);
                ty.member(member)?.clone()
            } else {
                ensure!(!ty.is_bool(), "the lanes of {ty} have no addresses");
                ty.element()?.clone()
            };
            indices.push(index);
        }
        let result = Type::pointer(base.ty.as_pointer()?.0, result.as_pointer()?.1);
        let operands = format!("{object}, {base}, {}", list(&indices));
        if self.body.is_none() {
            return Ok(Value::text(&result, format!("getelementptr {flags} ({operands})")));
        }
        self.instruction(&result, format_args!("getelementptr {flags} {operands}"))
    }
}
