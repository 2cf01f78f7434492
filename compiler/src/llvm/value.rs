//! Values: constants, globals and instructions.

use std::fmt;
use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Block, Context, Linkage, Opcode, Type, ValueKind, borrow_bytes, take_message, walk};

/// One of the `LLVMIsA...` functions.
pub(super) type Class = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'c> {
    pub(super) raw: LLVMValueRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Value<'c> {
    pub(super) fn wrap(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context: PhantomData })
    }

    #[track_caller]
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self::wrap(raw).expect("LLVM gave no value")
    }

    pub(super) fn is_a(self, class: Class) -> bool {
        // SAFETY: a class test takes any live value.
        !unsafe { class(self.raw) }.is_null()
    }

    /// The pointer, once the value is seen to be of one of the classes.
    #[track_caller]
    pub(super) fn expect(self, classes: &[Class]) -> LLVMValueRef {
        assert!(classes.iter().any(|&class| self.is_a(class)), "wrong kind of value: {self}");
        self.raw
    }

    pub fn kind(self) -> ValueKind {
        // SAFETY: the value is live.
        unsafe { LLVMGetValueKind(self.raw) }
    }

    pub fn ty(self) -> Type<'c> {
        // SAFETY: the value is live.
        Type::new(unsafe { LLVMTypeOf(self.raw) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: the value is live, and its name is copied at once.
        String::from_utf8_lossy(unsafe {
            borrow_bytes(LLVMGetValueName2(self.raw, &mut length), length)
        })
        .into_owned()
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live, and the name comes with its length.
        unsafe { LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()) }
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: each call is made on its own class.
        unsafe {
            match self.kind() {
                ValueKind::LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.raw)),
                ValueKind::LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.raw)),
                _ => None,
            }
        }
    }

    pub fn operand_count(self) -> u32 {
        // SAFETY: the value is a user.
        if self.is_a(LLVMIsAUser) { unsafe { LLVMGetNumOperands(self.raw) as u32 } } else { 0 }
    }

    #[track_caller]
    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        // SAFETY: the index is checked.
        Self::new(unsafe { LLVMGetOperand(self.raw, index) })
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Self) {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        // SAFETY: the class and the index are checked.
        unsafe { LLVMSetOperand(self.expect(&[LLVMIsAInstruction]), index, value.raw) }
    }

    /// One for each use, so a user may come more than once. Not for plain constants, whose uses
    /// LLVM does not track.
    pub fn users(self) -> Vec<Self> {
        let some = |raw: LLVMUseRef| (!raw.is_null()).then_some(raw);
        // SAFETY: the value is live, and nothing changes its uses during the walk.
        unsafe {
            walk(some(LLVMGetFirstUse(self.raw)), |used| some(LLVMGetNextUse(used)))
                .map(|used| Self::new(LLVMGetUser(used)))
                .collect()
        }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: the value is live.
        !unsafe { LLVMGetFirstUse(self.raw) }.is_null()
    }

    pub fn replace_uses_with(self, other: Self) {
        assert!(self != other && self.ty() == other.ty(), "{other} cannot replace {self}");
        // SAFETY: the values are live, distinct and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.raw, other.raw) }
    }

    /// Hands an instruction's uses to `other`, and deletes it.
    pub fn replace_with(self, other: Self) {
        self.replace_uses_with(other);
        self.erase();
    }

    /// Deletes an unused instruction, function or global variable.
    pub fn erase(self) {
        assert!(!self.is_used(), "{self} is still used");
        // SAFETY: each call is made on its own class, and nothing refers to the value.
        unsafe {
            match self.kind() {
                ValueKind::LLVMFunctionValueKind => LLVMDeleteFunction(self.raw),
                ValueKind::LLVMGlobalVariableValueKind => LLVMDeleteGlobal(self.raw),
                _ => LLVMInstructionEraseFromParent(self.expect(&[LLVMIsAInstruction])),
            }
        }
    }

    /// The block that holds an instruction.
    pub fn block(self) -> Block<'c> {
        // SAFETY: the class is checked.
        Block::new(unsafe { LLVMGetInstructionParent(self.expect(&[LLVMIsAInstruction])) })
    }

    pub fn next_instruction(self) -> Option<Self> {
        // SAFETY: the class is checked.
        Self::wrap(unsafe { LLVMGetNextInstruction(self.expect(&[LLVMIsAInstruction])) })
    }

    /// The function that is called, if this is a direct call.
    pub fn callee(self) -> Option<Self> {
        // SAFETY: the value is a call.
        let callee =
            self.is_a(LLVMIsACallInst).then(|| Self::new(unsafe { LLVMGetCalledValue(self.raw) }));
        callee.filter(|callee| callee.is_a(LLVMIsAFunction))
    }

    /// What a call passes.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Self> {
        // SAFETY: the class is checked.
        (0..unsafe { LLVMGetNumArgOperands(self.expect(&[LLVMIsACallInst])) })
            .map(move |index| self.operand(index))
    }

    /// The inputs of a phi.
    pub fn incoming(self) -> impl ExactSizeIterator<Item = (Self, Block<'c>)> {
        let raw = self.expect(&[LLVMIsAPHINode]);
        // SAFETY: the class is checked, and the indices are below the count.
        unsafe {
            (0..LLVMCountIncoming(raw)).map(move |i| {
                (Self::new(LLVMGetIncomingValue(raw, i)), Block::new(LLVMGetIncomingBlock(raw, i)))
            })
        }
    }

    pub fn alignment(self) -> u32 {
        // SAFETY: the class is checked.
        unsafe { LLVMGetAlignment(self.expect(ALIGNED)) }
    }

    pub fn set_alignment(self, bytes: u32) {
        assert!(bytes.is_power_of_two(), "{bytes} is no alignment");
        // SAFETY: the class and the alignment are checked.
        unsafe { LLVMSetAlignment(self.expect(ALIGNED), bytes) }
    }

    /// The type of what an `alloca` or a global variable holds, or the signature of a function.
    pub fn value_type(self) -> Type<'c> {
        // SAFETY: each call is made on its own class.
        Type::new(unsafe {
            match self.is_a(LLVMIsAAllocaInst) {
                true => LLVMGetAllocatedType(self.raw),
                false => LLVMGlobalGetValueType(self.expect(&[LLVMIsAGlobalValue])),
            }
        })
    }

    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the class is checked.
        Self::wrap(unsafe { LLVMGetInitializer(self.expect(&[LLVMIsAGlobalVariable])) })
    }

    pub fn is_declaration(self) -> bool {
        // SAFETY: the class is checked.
        unsafe { LLVMIsDeclaration(self.expect(&[LLVMIsAGlobalValue])) != 0 }
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: the class is checked.
        unsafe { LLVMGetLinkage(self.expect(&[LLVMIsAGlobalValue])) }
    }

    pub fn set_linkage(self, linkage: Linkage) {
        // SAFETY: the class is checked.
        unsafe { LLVMSetLinkage(self.expect(&[LLVMIsAGlobalValue]), linkage) }
    }
}

const ALIGNED: &[Class] = &[
    LLVMIsALoadInst,
    LLVMIsAStoreInst,
    LLVMIsAAllocaInst,
    LLVMIsAGlobalVariable,
    LLVMIsAAtomicRMWInst,
    LLVMIsAAtomicCmpXchgInst,
];

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the value is live, and the text is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.raw)) }.trim())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
