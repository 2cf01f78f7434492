//! Types and their layout.

use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use super::{Context, Module, TypeKind, Value, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type<'c> {
    pub(super) raw: LLVMTypeRef,
    context: PhantomData<&'c Context>,
}

impl Context {
    pub fn void_type(&self) -> Type<'_> {
        // SAFETY: the context is live.
        Type::new(unsafe { LLVMVoidTypeInContext(self.raw) })
    }

    pub fn int_type(&self, bits: u32) -> Type<'_> {
        // SAFETY: the context is live.
        Type::new(unsafe { LLVMIntTypeInContext(self.raw, bits) })
    }

    pub fn float_type(&self, bits: u32) -> Type<'_> {
        let get = match bits {
            16 => LLVMHalfTypeInContext,
            32 => LLVMFloatTypeInContext,
            _ => LLVMDoubleTypeInContext,
        };
        // SAFETY: the context is live.
        Type::new(unsafe { get(self.raw) })
    }
}

impl<'c> Type<'c> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        assert!(!raw.is_null(), "LLVM gave no type");
        Self { raw, context: PhantomData }
    }

    #[track_caller]
    pub(super) fn expect(self, kinds: &[TypeKind]) -> LLVMTypeRef {
        assert!(kinds.contains(&self.kind()), "{self} is none of {kinds:?}");
        self.raw
    }

    pub fn kind(self) -> TypeKind {
        // SAFETY: the type lives as long as its context.
        unsafe { LLVMGetTypeKind(self.raw) }
    }

    pub fn int_bits(self) -> Option<u32> {
        // SAFETY: the type is an integer type.
        (self.kind() == LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.raw) })
    }

    pub fn float_bits(self) -> Option<u32> {
        match self.kind() {
            LLVMHalfTypeKind => Some(16),
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// `None` unless this is an integer or a floating-point type.
    pub fn number_bits(self) -> Option<u32> {
        self.int_bits().or(self.float_bits())
    }

    /// `None` unless this is a pointer.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: the type is a pointer type.
        (self.kind() == LLVMPointerTypeKind)
            .then(|| unsafe { LLVMGetPointerAddressSpace(self.raw) })
    }

    /// `None` unless this is a vector.
    pub fn lanes(self) -> Option<u32> {
        // SAFETY: the type is a vector type.
        (self.kind() == LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.raw) })
    }

    /// The name of a target extension type, such as `spirv.Image`.
    pub fn extension_name(self) -> Option<String> {
        // SAFETY: the kind is checked, and the name is copied at once.
        (self.kind() == TypeKind::LLVMTargetExtTypeKind).then(|| unsafe {
            CStr::from_ptr(LLVMGetTargetExtTypeName(self.raw)).to_string_lossy().into_owned()
        })
    }

    pub fn array_length(self) -> u64 {
        // SAFETY: the kind is checked.
        unsafe { LLVMGetArrayLength2(self.expect(&[LLVMArrayTypeKind])) }
    }

    pub fn element(self) -> Self {
        // SAFETY: the kind is checked.
        Self::new(unsafe {
            LLVMGetElementType(self.expect(&[LLVMArrayTypeKind, LLVMVectorTypeKind]))
        })
    }

    /// The element of a vector, and any other type itself.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { self.element() } else { self }
    }

    pub fn fields(self) -> impl ExactSizeIterator<Item = Self> {
        let raw = self.expect(&[LLVMStructTypeKind]);
        // SAFETY: the kind is checked, and the indices are below the count.
        unsafe {
            (0..LLVMCountStructElementTypes(raw))
                .map(move |i| Self::new(LLVMStructGetTypeAtIndex(raw, i)))
        }
    }

    pub fn return_type(self) -> Self {
        // SAFETY: the kind is checked.
        Self::new(unsafe { LLVMGetReturnType(self.expect(&[LLVMFunctionTypeKind])) })
    }

    pub fn vector(self, lanes: u32) -> Self {
        // SAFETY: the type is live.
        Self::new(unsafe { LLVMVectorType(self.raw, lanes) })
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let start = parameters.as_ptr().cast_mut().cast();
        // SAFETY: a handle has the layout of its pointer, and LLVM only reads the list.
        Self::new(unsafe { LLVMFunctionType(self.raw, start, parameters.len() as u32, 0) })
    }

    /// An integer constant, sign-extended or cut to fit, and repeated in a vector.
    pub fn int(self, value: i64) -> Value<'c> {
        // SAFETY: the kind is checked.
        self.splat(Value::new(unsafe {
            LLVMConstInt(self.scalar().expect(&[LLVMIntegerTypeKind]), value as u64, 1)
        }))
    }

    /// A floating-point constant, repeated in a vector.
    pub fn float(self, value: f64) -> Value<'c> {
        let scalar =
            self.scalar().expect(&[LLVMHalfTypeKind, LLVMFloatTypeKind, LLVMDoubleTypeKind]);
        // SAFETY: the kind is checked.
        self.splat(Value::new(unsafe { LLVMConstReal(scalar, value) }))
    }

    fn splat(self, constant: Value<'c>) -> Value<'c> {
        let Some(lanes) = self.lanes() else { return constant };
        // SAFETY: the list holds `lanes` constants of one type.
        Value::new(unsafe {
            LLVMConstVector(vec![constant.raw; lanes as usize].as_mut_ptr(), lanes)
        })
    }

    pub fn zero(self) -> Value<'c> {
        // SAFETY: the type is live.
        Value::new(unsafe { LLVMConstNull(self.raw) })
    }

    pub fn poison(self) -> Value<'c> {
        // SAFETY: the type is live.
        Value::new(unsafe { LLVMGetPoison(self.raw) })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the type is live, and the text is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.raw)) })
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Sizes and offsets, in bytes.
#[derive(Clone, Copy)]
pub struct DataLayout<'m> {
    pub(super) raw: LLVMTargetDataRef,
    module: PhantomData<&'m ()>,
}

impl Module<'_> {
    pub fn data_layout(&self) -> DataLayout<'_> {
        // SAFETY: the module is live, and the result borrows it.
        DataLayout { raw: unsafe { LLVMGetModuleDataLayout(self.raw) }, module: PhantomData }
    }
}

impl DataLayout<'_> {
    /// With padding: the step between elements of an array.
    pub fn size_of(self, ty: Type) -> u64 {
        // SAFETY: the layout is live, and the type has a size.
        unsafe { LLVMABISizeOfType(self.raw, sized(ty)) }
    }

    pub fn alignment_of(self, ty: Type) -> u32 {
        // SAFETY: the layout is live, and the type has a size.
        unsafe { LLVMABIAlignmentOfType(self.raw, sized(ty)) }
    }

    pub fn offset_of(self, ty: Type, field: u32) -> u64 {
        assert!((field as usize) < ty.fields().len(), "{ty} has no field {field}");
        // SAFETY: the layout is live, and the type is a struct with that field.
        unsafe { LLVMOffsetOfElement(self.raw, sized(ty), field) }
    }
}

fn sized(ty: Type) -> LLVMTypeRef {
    // SAFETY: the type is live.
    assert!(unsafe { LLVMTypeIsSized(ty.raw) } != 0, "{ty} has no size");
    ty.raw
}
