//! Functions, blocks, instructions and values.

use std::collections::HashMap;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{BinaryOp, Flags, Op, Type, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

pub type Values = SmallVec<Value, 4>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub results: Vec<Type>,
    /// The first block is the entry. Its parameters are the function's, and no edge leads to it.
    pub blocks: PrimaryMap<BlockId, Block>,
    pub values: PrimaryMap<Value, ValueData>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueData {
    pub ty: Type,
    /// The bits of a constant, which needs no definition. Those above the type's width are zero.
    pub constant: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    pub args: Values,
    pub results: Values,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    Return(Values),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub target: BlockId,
    pub args: Values,
}

impl Inst {
    /// What a load or an atomic gives, or else what a store takes.
    pub fn accessed_values(&self) -> &[Value] {
        if self.results.is_empty() { &self.args[1..] } else { &self.results }
    }

    /// It is quick, and harmless with any operands.
    pub fn is_cheap(&self) -> bool {
        self.op.is_pure()
            && !self.op.is_integer_division()
            && !matches!(self.op, Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt))
    }
}

impl Edge {
    /// An edge without arguments.
    pub fn to(target: BlockId) -> Self {
        Self { target, args: Values::new() }
    }
}

impl Default for Terminator {
    fn default() -> Self {
        Self::Return(Values::new())
    }
}

impl Terminator {
    pub fn jump(target: BlockId, args: Values) -> Self {
        Self::Jump(Edge { target, args })
    }

    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &mut [],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let own = match self {
            Self::Jump(_) => &[],
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => &values[..],
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (own, edges): (&mut [Value], &mut [Edge]) = match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Self::Return(values) => (values, &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

impl Block {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.terminator.edges().iter().map(|edge| edge.target)
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.insts.iter().flat_map(|inst| inst.args.iter().copied()).chain(self.terminator.uses())
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.terminator.uses_mut())
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(name: String, results: Vec<Type>) -> Self {
        let blocks = [Block::default()].into_iter().collect();
        Self { name, results, blocks, values: PrimaryMap::new() }
    }

    pub fn entry(&self) -> BlockId {
        BlockId(0)
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry()].params
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.values[value].constant
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, constant: None })
    }

    /// A constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.values.push(ValueData { ty, constant: Some(bits & ty.all_ones()) })
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.new_value(ty);
        self.blocks[block].params.push(value);
        value
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The edge of block `from` with this index.
    pub fn edge_mut(&mut self, (from, index): (BlockId, usize)) -> &mut Edge {
        &mut self.blocks[from].terminator.edges_mut()[index]
    }

    /// Replaces every use of each key, following chains of replacements.
    pub fn replace_uses(&mut self, replacements: &HashMap<Value, Value>) {
        if replacements.is_empty() {
            return;
        }
        for value in self.blocks.values_mut().flat_map(Block::uses_mut) {
            while let Some(&replacement) = replacements.get(value) {
                *value = replacement;
            }
        }
    }
}
