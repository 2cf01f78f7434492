//! What constants hold.

use llvm_sys::core::*;

use super::{Value, ValueKind};

impl Value<'_> {
    pub fn is_constant(self) -> bool {
        self.is_a(LLVMIsAConstant)
    }

    /// The bits of an integer constant of at most 64 bits, zero-extended.
    pub fn as_int(self) -> Option<u64> {
        let fits =
            self.is_a(LLVMIsAConstantInt) && self.ty().int_bits().is_some_and(|bits| bits <= 64);
        // SAFETY: the value is an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetZExtValue(self.raw) })
    }

    /// An element or field of a constant vector, array or struct.
    pub fn constant_element(self, index: u32) -> Option<Self> {
        // SAFETY: the value is a constant. LLVM answers null for a bad index.
        self.is_constant()
            .then(|| Self::wrap(unsafe { LLVMGetAggregateElement(self.raw, index) }))
            .flatten()
    }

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
