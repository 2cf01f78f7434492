//! The flags and other details of instructions.

use llvm_sys::core::*;
pub use llvm_sys::{LLVMAtomicOrdering as AtomicOrdering, LLVMAtomicRMWBinOp as AtomicOperation};
use llvm_sys::{
    LLVMFastMathAllowContract, LLVMFastMathAllowReassoc, LLVMFastMathAllowReciprocal,
    LLVMFastMathApproxFunc,
};

use super::value::Class;
use super::{IntPredicate, Opcode, RealPredicate, Type, Value};

const ACCESSES: &[Class] =
    &[LLVMIsALoadInst, LLVMIsAStoreInst, LLVMIsAAtomicRMWInst, LLVMIsAAtomicCmpXchgInst];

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

    /// Zero for a value that can have none.
    fn fast_math_flags(self) -> u32 {
        // SAFETY: the value is an instruction.
        let has_flags =
            self.is_a(LLVMIsAInstruction) && unsafe { LLVMCanValueUseFastMathFlags(self.raw) } != 0;
        // SAFETY: the instruction has the flags.
        if has_flags { unsafe { LLVMGetFastMathFlags(self.raw) } } else { 0 }
    }

    pub fn may_contract(self) -> bool {
        self.fast_math_flags() & LLVMFastMathAllowContract != 0
    }

    pub fn may_approximate(self) -> bool {
        self.fast_math_flags() & (LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc) != 0
    }

    pub fn is_relaxed(self) -> bool {
        let both = LLVMFastMathAllowReassoc | LLVMFastMathApproxFunc;
        self.fast_math_flags() & both == both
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
