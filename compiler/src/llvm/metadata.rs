//! Metadata on modules, functions and instructions.

use std::ptr;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use llvm_sys::prelude::*;

use super::{Context, Module, Value, borrow_bytes, c_string};

/// A node, a string or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Metadata<'c>(Value<'c>);

impl<'c> Metadata<'c> {
    fn new(context: LLVMContextRef, raw: LLVMMetadataRef) -> Self {
        // SAFETY: both come straight from LLVM.
        Self(Value::new(unsafe { LLVMMetadataAsValue(context, raw) }))
    }

    fn raw(self) -> LLVMMetadataRef {
        // SAFETY: the value is live.
        unsafe { LLVMValueAsMetadata(self.0.raw) }
    }

    pub fn constant(value: Value<'c>) -> Self {
        Self(value)
    }

    pub fn string(context: &'c Context, text: &str) -> Self {
        // SAFETY: the context is live, and the text comes with its length.
        Self::new(context.raw, unsafe {
            LLVMMDStringInContext2(context.raw, text.as_ptr().cast(), text.len())
        })
    }

    pub fn node(context: &'c Context, items: &[Self]) -> Self {
        let mut items: Vec<_> = items.iter().map(|item| item.raw()).collect();
        // SAFETY: the context is live, and the list comes with its length.
        Self::new(context.raw, unsafe {
            LLVMMDNodeInContext2(context.raw, items.as_mut_ptr(), items.len())
        })
    }

    /// A node for `llvm.loop`: it names itself, and then the property.
    pub fn loop_node(context: &'c Context, property: &str) -> Self {
        let property = Self::node(context, &[Self::string(context, property)]).raw();
        // SAFETY: the context is live. Replacing the temporary node frees it.
        unsafe {
            let temporary = LLVMTemporaryMDNode(context.raw, ptr::null_mut(), 0);
            let node = LLVMMDNodeInContext2(context.raw, [temporary, property].as_mut_ptr(), 2);
            LLVMMetadataReplaceAllUsesWith(temporary, node);
            Self::new(context.raw, node)
        }
    }

    /// What a node holds.
    pub fn items(self) -> Vec<Self> {
        let node = self.0.expect(&[LLVMIsAMDNode]);
        // SAFETY: the class is checked, and the list has room for every operand.
        unsafe {
            let mut items = vec![ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, items.as_mut_ptr());
            items.into_iter().filter_map(Value::wrap).map(Self).collect()
        }
    }

    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: the value is live, and LLVM answers null unless it is a string.
        let start = unsafe { LLVMGetMDString(self.0.raw, &mut length) };
        // SAFETY: the string lives as long as the context.
        let bytes = unsafe { borrow_bytes(start, length as usize) };
        (!start.is_null()).then(|| String::from_utf8_lossy(bytes).into())
    }

    pub fn as_constant(self) -> Option<Value<'c>> {
        self.0.is_constant().then_some(self.0)
    }
}

impl<'c> Value<'c> {
    fn context_and_kind(self, name: &str) -> (LLVMContextRef, u32) {
        // SAFETY: the value is live, and the name comes with its length.
        unsafe {
            let context = LLVMGetValueContext(self.raw);
            (context, LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
        }
    }

    /// The node of this name on an instruction or a function.
    pub fn attached(self, name: &str) -> Option<Metadata<'c>> {
        let (context, kind) = self.context_and_kind(name);
        if self.is_a(LLVMIsAInstruction) {
            // SAFETY: the value is an instruction.
            return Value::wrap(unsafe { LLVMGetMetadata(self.raw, kind) }).map(Metadata);
        }
        let mut count = 0;
        // SAFETY: the class is checked, the indices are below the count, and the list is freed last.
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(self.expect(&[LLVMIsAFunction]), &mut count);
            let index = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = index.map(|index| {
                Metadata::new(context, LLVMValueMetadataEntriesGetMetadata(entries, index))
            });
            LLVMDisposeValueMetadataEntries(entries);
            node
        }
    }

    /// Sets or removes a node on an instruction.
    pub fn attach(self, name: &str, node: Option<Metadata<'c>>) {
        let node = node.map_or(ptr::null_mut(), |node| node.0.expect(&[LLVMIsAMDNode]));
        // SAFETY: the classes are checked.
        unsafe {
            LLVMSetMetadata(self.expect(&[LLVMIsAInstruction]), self.context_and_kind(name).1, node)
        }
    }
}

impl<'c> Module<'c> {
    /// Adds to a named list of nodes. Linking joins the lists of one name.
    pub fn add_named_node(&self, name: &str, node: Metadata<'c>) {
        // SAFETY: the module is live, and the class is checked.
        unsafe {
            LLVMAddNamedMetadataOperand(
                self.raw,
                c_string(name).as_ptr(),
                node.0.expect(&[LLVMIsAMDNode]),
            )
        }
    }

    pub fn named_nodes(&self, name: &str) -> Vec<Metadata<'c>> {
        let name = c_string(name);
        // SAFETY: the module is live, and the list has room for every node.
        unsafe {
            let mut nodes = vec![
                ptr::null_mut();
                LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()) as usize
            ];
            LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| Metadata(Value::new(node))).collect()
        }
    }
}
