//! Metadata on modules and instructions.

use std::ptr;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use llvm_sys::prelude::*;

use super::{Context, Module, Value, c_string};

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
}

impl<'c> Value<'c> {
    fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the value is live, and the name comes with its length.
        unsafe {
            LLVMGetMDKindIDInContext(
                LLVMGetValueContext(self.raw),
                name.as_ptr().cast(),
                name.len() as u32,
            )
        }
    }

    /// The node of this name on an instruction.
    pub fn attached(self, name: &str) -> Option<Metadata<'c>> {
        // SAFETY: the class is checked.
        Value::wrap(unsafe {
            LLVMGetMetadata(self.expect(&[LLVMIsAInstruction]), self.metadata_kind(name))
        })
        .map(Metadata)
    }

    /// Sets or removes a node on an instruction.
    pub fn attach(self, name: &str, node: Option<Metadata<'c>>) {
        let node = node.map_or(ptr::null_mut(), |node| node.0.expect(&[LLVMIsAMDNode]));
        // SAFETY: the classes are checked.
        unsafe {
            LLVMSetMetadata(self.expect(&[LLVMIsAInstruction]), self.metadata_kind(name), node)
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
