//! A kernel with its callees and its memory.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::analysis::Cfg;
use crate::{Function, Inst, Op, Space, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "f");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "o");

/// One kernel. Program-scope data is not here: it is reached from an address in the argument block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// Callees come before their callers, so the last function is the kernel. It has no
    /// parameters and no results.
    pub functions: PrimaryMap<FunctionId, Function>,
    pub objects: PrimaryMap<ObjectId, Object>,
    /// The size of the argument block.
    pub block_bytes: u32,
}

/// A private or local variable. Those of one space have disjoint ranges, from
/// [`FIRST_ADDRESS`](scoria_interface::FIRST_ADDRESS) up, aligned to four bytes or more.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub space: Space,
    pub address: u32,
    pub bytes: u32,
}

impl Module {
    pub fn kernel(&self) -> FunctionId {
        self.functions.keys().next_back().expect("a module has a kernel")
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.functions.values().flat_map(Function::insts)
    }

    pub fn has_sub_groups(&self) -> bool {
        self.insts().any(|inst| matches!(inst.op, Op::SubGroup(_)))
    }

    pub fn has_loops(&self) -> bool {
        self.functions.values().any(|function| Cfg::of(function).has_loops())
    }

    /// Makes room for a number or pointer at the end of the argument block, and gives its offset.
    pub fn add_argument(&mut self, ty: Type) -> u32 {
        let offset = self.block_bytes.next_multiple_of(ty.bytes());
        self.block_bytes = offset + ty.bytes();
        offset
    }

    /// The bytes from the first address to the end of the last object in `space`.
    pub fn bytes_in(&self, space: Space) -> u32 {
        let objects = self.objects.values().filter(|object| object.space == space);
        let ends = objects.map(|object| object.address + object.bytes);
        ends.max().map_or(0, |end| end - scoria_interface::FIRST_ADDRESS)
    }
}
