//! Functions, their blocks and their attributes.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv};

use super::{Context, Type, Value, borrow_bytes, walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'c> {
    pub(super) raw: LLVMBasicBlockRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Block<'c> {
    pub(super) fn wrap(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context: PhantomData })
    }

    pub(super) fn new(raw: LLVMBasicBlockRef) -> Self {
        Self::wrap(raw).expect("LLVM gave no block")
    }

    pub fn function(self) -> Value<'c> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMGetBasicBlockParent(self.raw) })
    }

    /// The instruction just yielded may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value<'c>> {
        // SAFETY: the block is live.
        walk(Value::wrap(unsafe { LLVMGetFirstInstruction(self.raw) }), Value::next_instruction)
    }

    pub fn terminator(self) -> Value<'c> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMGetBasicBlockTerminator(self.raw) })
    }

    /// For a conditional branch, the block for true comes first.
    pub fn successors(self) -> impl ExactSizeIterator<Item = Self> {
        let raw = self.terminator().raw;
        // SAFETY: the value is a terminator, and the indices are below the count.
        unsafe {
            (0..LLVMGetNumSuccessors(raw)).map(move |index| Self::new(LLVMGetSuccessor(raw, index)))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributePlace {
    Function,
    Parameter(u32),
}

impl AttributePlace {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Parameter(index) => index + 1,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Attribute<'c> {
    pub(super) raw: LLVMAttributeRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Attribute<'c> {
    /// The number in `align 8` and the like.
    pub fn number(self) -> Option<u64> {
        // SAFETY: the attribute is live, and its kind is checked.
        unsafe { (LLVMIsEnumAttribute(self.raw) != 0).then(|| LLVMGetEnumAttributeValue(self.raw)) }
    }

    /// The type in `byval(T)` and the like.
    pub fn ty(self) -> Option<Type<'c>> {
        // SAFETY: the attribute is live, and its kind is checked.
        unsafe {
            (LLVMIsTypeAttribute(self.raw) != 0)
                .then(|| Type::new(LLVMGetTypeAttributeValue(self.raw)))
        }
    }

    /// The value in `"key"="value"`.
    pub fn text(self) -> Option<&'c [u8]> {
        let mut length = 0;
        // SAFETY: the attribute lives as long as its context, and its kind is checked.
        unsafe {
            (LLVMIsStringAttribute(self.raw) != 0).then(|| {
                borrow_bytes(LLVMGetStringAttributeValue(self.raw, &mut length), length as usize)
            })
        }
    }
}

/// The number of one of LLVM's own attributes. Any other name is the key of a string attribute.
fn attribute_kind(name: &str) -> Option<u32> {
    // SAFETY: the name comes with its length.
    Some(unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) })
        .filter(|&kind| kind != 0)
}

/// The methods of functions. Those for attributes and conventions take calls too.
impl<'c> Value<'c> {
    fn as_function(self) -> LLVMValueRef {
        self.expect(&[LLVMIsAFunction])
    }

    fn is_call_site(self) -> bool {
        self.expect(&[LLVMIsAFunction, LLVMIsACallInst]);
        self.is_a(LLVMIsACallInst)
    }

    pub fn parameters(self) -> impl ExactSizeIterator<Item = Self> {
        let raw = self.as_function();
        // SAFETY: the class is checked, and the indices are below the count.
        unsafe { (0..LLVMCountParams(raw)).map(move |index| Self::new(LLVMGetParam(raw, index))) }
    }

    /// The entry block comes first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        let raw = self.as_function();
        // SAFETY: the class is checked, and each step starts from a live block.
        unsafe {
            walk(Block::wrap(LLVMGetFirstBasicBlock(raw)), |block| {
                Block::wrap(LLVMGetNextBasicBlock(block.raw))
            })
        }
    }

    /// The instruction just yielded may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The direct calls of a function.
    pub fn calls(self) -> impl Iterator<Item = Self> {
        self.users().into_iter().filter(move |user| user.callee() == Some(self))
    }

    /// The signature that a call expects of its callee.
    pub fn called_type(self) -> Type<'c> {
        // SAFETY: the class is checked.
        Type::new(unsafe { LLVMGetCalledFunctionType(self.expect(&[LLVMIsACallInst])) })
    }

    pub fn is_intrinsic(self) -> bool {
        // SAFETY: the class is checked.
        unsafe { LLVMGetIntrinsicID(self.as_function()) != 0 }
    }

    pub fn is_kernel(self) -> bool {
        self.calling_convention() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn calling_convention(self) -> u32 {
        let get =
            if self.is_call_site() { LLVMGetInstructionCallConv } else { LLVMGetFunctionCallConv };
        // SAFETY: the getter suits the class.
        unsafe { get(self.raw) }
    }

    pub fn set_calling_convention(self, convention: u32) {
        let set =
            if self.is_call_site() { LLVMSetInstructionCallConv } else { LLVMSetFunctionCallConv };
        // SAFETY: the setter suits the class.
        unsafe { set(self.raw, convention) }
    }

    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<Attribute<'c>> {
        let (index, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        // SAFETY: each getter suits the class, and the key comes with its length.
        let raw = unsafe {
            match (self.is_call_site(), attribute_kind(name)) {
                (false, Some(kind)) => LLVMGetEnumAttributeAtIndex(self.raw, index, kind),
                (false, None) => LLVMGetStringAttributeAtIndex(self.raw, index, key, length),
                (true, Some(kind)) => LLVMGetCallSiteEnumAttribute(self.raw, index, kind),
                (true, None) => LLVMGetCallSiteStringAttribute(self.raw, index, key, length),
            }
        };
        (!raw.is_null()).then_some(Attribute { raw, context: PhantomData })
    }

    /// The alignment that is promised for a pointer parameter.
    pub fn parameter_alignment(self, index: u32) -> u32 {
        let attribute = self.attribute(AttributePlace::Parameter(index), "align");
        attribute.and_then(Attribute::number).unwrap_or(1) as u32
    }

    /// The type of a parameter that is a struct passed by value.
    pub fn by_value_type(self, index: u32) -> Option<Type<'c>> {
        self.attribute(AttributePlace::Parameter(index), "byval")?.ty()
    }

    /// Adds one of LLVM's own attributes that takes no value, such as `alwaysinline`.
    pub fn add_attribute(self, place: AttributePlace, name: &str) {
        let kind = attribute_kind(name).expect("LLVM knows the attribute");
        let add =
            if self.is_call_site() { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
        // SAFETY: the setter suits the class, and the attribute is made in the value's context.
        unsafe {
            add(
                self.raw,
                place.index(),
                LLVMCreateEnumAttribute(LLVMGetValueContext(self.raw), kind, 0),
            )
        }
    }

    /// Adds `"key"="text"` to a function.
    pub fn add_text_attribute(self, key: &str, text: &str) {
        let function = self.as_function();
        let [(key, key_length), (text, text_length)] =
            [key, text].map(|s| (s.as_ptr().cast(), s.len() as u32));
        // SAFETY: the class is checked, and both strings come with their lengths.
        unsafe {
            let attribute = LLVMCreateStringAttribute(
                LLVMGetValueContext(function),
                key,
                key_length,
                text,
                text_length,
            );
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
        }
    }

    pub fn remove_attribute(self, place: AttributePlace, name: &str) {
        let (index, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        // SAFETY: each call suits the class, and the key comes with its length.
        unsafe {
            match (self.is_call_site(), attribute_kind(name)) {
                (false, Some(kind)) => LLVMRemoveEnumAttributeAtIndex(self.raw, index, kind),
                (false, None) => LLVMRemoveStringAttributeAtIndex(self.raw, index, key, length),
                (true, Some(kind)) => LLVMRemoveCallSiteEnumAttribute(self.raw, index, kind),
                (true, None) => LLVMRemoveCallSiteStringAttribute(self.raw, index, key, length),
            }
        }
    }
}
