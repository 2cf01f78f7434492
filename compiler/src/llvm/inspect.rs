//! Questions that only the reader asks of LLVM.

use std::ffi::CStr;

use llvm_sys::core::*;
pub use llvm_sys::{LLVMAtomicOrdering as AtomicOrdering, LLVMAtomicRMWBinOp as AtomicOperation};
use llvm_sys::{LLVMFastMathAllowContract, LLVMFastMathAllowReassoc, LLVMFastMathApproxFunc};

use super::value::Class;
use super::{IntPredicate, Opcode, RealPredicate, Type, TypeKind, Value, ValueKind};

const ACCESSES: &[Class] =
    &[LLVMIsALoadInst, LLVMIsAStoreInst, LLVMIsAAtomicRMWInst, LLVMIsAAtomicCmpXchgInst];

impl Type<'_> {
    /// The name of a target extension type, such as `spirv.Image`.
    pub fn extension_name(self) -> Option<String> {
        // SAFETY: the kind is checked, and the name is copied at once.
        (self.kind() == TypeKind::LLVMTargetExtTypeKind).then(|| unsafe {
            CStr::from_ptr(LLVMGetTargetExtTypeName(self.raw)).to_string_lossy().into_owned()
        })
    }
}

/// Constants.
impl<'c> Value<'c> {
    /// All bits are zero, or free to be.
    pub fn is_zero_or_undefined(self) -> bool {
        // SAFETY: both tests take any live value.
        unsafe { LLVMIsNull(self.raw) != 0 || LLVMIsUndef(self.raw) != 0 }
    }

    /// The bits of an integer or floating-point constant, lowest word first.
    pub fn constant_words(self) -> Option<Vec<u64>> {
        if self.kind() == ValueKind::LLVMConstantFPValueKind {
            let bits = self.ty().float_bits()?;
            // SAFETY: the value is a constant, and the integer type is as wide as it.
            let integer = Self::new(unsafe {
                LLVMConstBitCast(
                    self.raw,
                    LLVMIntTypeInContext(LLVMGetValueContext(self.raw), bits),
                )
            });
            return integer.constant_words();
        }
        if let Some(word) = self.as_int() {
            return Some(vec![word]);
        }
        // The C interface shows a wider integer only as text.
        let bits = self.ty().int_bits().filter(|_| self.is_a(LLVMIsAConstantInt))?;
        let text = self.to_string();
        let (_, number) = text.split_once(' ')?;
        let sign = if number.starts_with('-') { -1 } else { 1 };
        let mut words = vec![0; bits.div_ceil(64) as usize];
        for digit in number.chars().filter_map(|digit| digit.to_digit(10)) {
            let mut carry = sign * i128::from(digit);
            for word in &mut words {
                carry += i128::from(*word) * 10;
                (*word, carry) = (carry as u64, carry >> 64);
            }
        }
        *words.last_mut()? &= u64::MAX >> (bits.wrapping_neg() % 64);
        Some(words)
    }

    /// A global variable that nothing writes.
    pub fn is_read_only(self) -> bool {
        // SAFETY: the class is checked.
        unsafe { LLVMIsGlobalConstant(self.expect(&[LLVMIsAGlobalVariable])) != 0 }
    }

    /// What a global alias stands for.
    pub fn aliasee(self) -> Option<Self> {
        // SAFETY: the value is an alias.
        self.is_a(LLVMIsAGlobalAlias).then(|| Self::new(unsafe { LLVMAliasGetAliasee(self.raw) }))
    }
}

/// The details of instructions.
impl<'c> Value<'c> {
    fn is_instruction(self, opcodes: &[Opcode]) -> bool {
        self.is_a(LLVMIsAInstruction) && self.opcode().is_some_and(|own| opcodes.contains(&own))
    }

    /// Whether the result wraps neither as a signed number, nor as an unsigned one.
    pub fn never_wraps(self) -> (bool, bool) {
        use Opcode::*;
        if !self.is_instruction(&[LLVMAdd, LLVMSub, LLVMMul, LLVMShl]) {
            return (false, false);
        }
        // SAFETY: these instructions have the flags.
        unsafe { (LLVMGetNSW(self.raw) != 0, LLVMGetNUW(self.raw) != 0) }
    }

    /// An `or` whose operands have no bit in common.
    pub fn is_disjoint(self) -> bool {
        // SAFETY: the instruction has the flag.
        self.is_instruction(&[Opcode::LLVMOr]) && unsafe { LLVMGetIsDisjoint(self.raw) } != 0
    }

    /// A `zext` whose operand is not negative.
    pub fn is_non_negative(self) -> bool {
        // SAFETY: the instruction has the flag.
        self.is_instruction(&[Opcode::LLVMZExt]) && unsafe { LLVMGetNNeg(self.raw) } != 0
    }

    fn has_fast_math(self, flags: u32) -> bool {
        // SAFETY: the flags are read only from an instruction that has them.
        self.is_a(LLVMIsAInstruction)
            && unsafe {
                LLVMCanValueUseFastMathFlags(self.raw) != 0
                    && LLVMGetFastMathFlags(self.raw) & flags == flags
            }
    }

    pub fn may_contract(self) -> bool {
        self.has_fast_math(LLVMFastMathAllowContract)
    }

    pub fn is_relaxed(self) -> bool {
        self.has_fast_math(LLVMFastMathAllowReassoc | LLVMFastMathApproxFunc)
    }

    pub fn int_predicate(self) -> IntPredicate {
        // SAFETY: the class is checked.
        unsafe { LLVMGetICmpPredicate(self.expect(&[LLVMIsAICmpInst])) }
    }

    pub fn real_predicate(self) -> RealPredicate {
        // SAFETY: the class is checked.
        unsafe { LLVMGetFCmpPredicate(self.expect(&[LLVMIsAFCmpInst])) }
    }

    /// The type that the first index of a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'c> {
        assert_eq!(self.opcode(), Some(Opcode::LLVMGetElementPtr));
        // SAFETY: the opcode is checked.
        Type::new(unsafe { LLVMGetGEPSourceElementType(self.raw) })
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn member_path(self) -> Vec<u32> {
        let raw = self.expect(&[LLVMIsAExtractValueInst, LLVMIsAInsertValueInst]);
        // SAFETY: the class is checked, and the list, which is never empty, is copied at once.
        unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize).into()
        }
    }

    /// The lanes that a `shufflevector` picks. `None` leaves one undefined.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<usize>> {
        let raw = self.expect(&[LLVMIsAShuffleVectorInst]);
        // SAFETY: the class is checked, and the indices are below the count.
        unsafe {
            (0..LLVMGetNumMaskElements(raw)).map(move |i| LLVMGetMaskValue(raw, i).try_into().ok())
        }
    }

    /// What a conditional branch tests.
    pub fn condition(self) -> Self {
        assert_eq!(self.block().successors().len(), 2);
        // SAFETY: the value is a branch with two successors.
        Self::new(unsafe { LLVMGetCondition(self.expect(&[LLVMIsABranchInst])) })
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: the class is checked.
        unsafe { LLVMGetVolatile(self.expect(ACCESSES)) != 0 }
    }

    /// An instruction's line in the source, or 0.
    pub fn line(self) -> u32 {
        // SAFETY: the class is checked.
        unsafe { LLVMGetDebugLocLine(self.expect(&[LLVMIsAInstruction])) }
    }

    pub fn drop_volatile(self) {
        // SAFETY: the class is checked.
        unsafe { LLVMSetVolatile(self.expect(ACCESSES), 0) }
    }

    /// For a `cmpxchg`, the ordering on success.
    pub fn ordering(self) -> AtomicOrdering {
        let exchanges = self.is_a(LLVMIsAAtomicCmpXchgInst);
        let get = if exchanges { LLVMGetCmpXchgSuccessOrdering } else { LLVMGetOrdering };
        // SAFETY: the getter suits the class.
        unsafe { get(self.expect(ACCESSES)) }
    }

    pub fn atomic_operation(self) -> AtomicOperation {
        // SAFETY: the class is checked.
        unsafe { LLVMGetAtomicRMWBinOp(self.expect(&[LLVMIsAAtomicRMWInst])) }
    }

    /// The instruction is atomic or a fence, with the synchronisation scope `name`.
    pub fn has_scope(self, name: &str) -> bool {
        let raw = self.expect(&[LLVMIsAInstruction]);
        // SAFETY: the scope is read only from an instruction that has one, and the name comes with
        // its length.
        unsafe {
            let scope =
                LLVMGetSyncScopeID(LLVMGetValueContext(raw), name.as_ptr().cast(), name.len());
            LLVMIsAtomic(raw) != 0 && LLVMGetAtomicSyncScopeID(raw) == scope
        }
    }
}
