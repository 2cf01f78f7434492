//! The walk over a function's blocks, and its control flow.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use scoria_ir::{BlockId, Builder, Edge, Function, Terminator, Value, Values};

use super::kernel::Kernel;
use super::{Result, shape, unsupported};
use crate::llvm::{self, Opcode};

pub struct Body<'a, 'k, 'c> {
    pub kernel: &'a mut Kernel<'k, 'c>,
    pub b: Builder<'a>,
    values: FxHashMap<llvm::Value<'c>, Values>,
    blocks: FxHashMap<llvm::Block<'c>, BlockId>,
    /// What the phis of the second block take from the first.
    incoming: FxHashMap<(llvm::Block<'c>, llvm::Block<'c>), Vec<llvm::Value<'c>>>,
}

/// Reads a function whose callees `kernel` already has.
pub fn read<'c>(kernel: &mut Kernel<'_, 'c>, source: llvm::Value<'c>) -> Result<Function> {
    let results = shape::types(source.value_type().return_type())?;
    let mut function = Function::new(source.name(), results);
    let b = Builder { block: function.entry(), function: &mut function };
    let (values, blocks, incoming) = Default::default();
    let mut body = Body { kernel, b, values, blocks, incoming };

    for (parameter, index) in source.parameters().zip(0..) {
        let parts = match source == body.kernel.source {
            true => body.kernel_parameter(parameter, index)?,
            false => body.add_params(body.b.block, parameter.ty())?,
        };
        body.values.insert(parameter, parts);
    }
    let entry = source.blocks().next().expect("the function has a body");
    let mut order = post_order(entry, llvm::Block::successors);
    // Each block now comes after those that dominate it.
    order.reverse();
    order.iter().try_for_each(|&block| body.declare(block))?;
    body.b.terminate(Terminator::Jump(Edge::to(body.blocks[&entry])));
    order.iter().try_for_each(|&block| body.block(block))?;
    Ok(function)
}

/// The nodes that `root` reaches, each after those that it leads to, cycles aside.
pub fn post_order<T: Copy + Eq + Hash, I: Iterator<Item = T>>(
    root: T,
    next: impl Fn(T) -> I,
) -> Vec<T> {
    let (mut order, mut seen, mut stack) = (Vec::new(), FxHashSet::default(), vec![(root, false)]);
    while let Some((node, is_finished)) = stack.pop() {
        if is_finished {
            order.push(node);
        } else if seen.insert(node) {
            stack.push((node, true));
            stack.extend(next(node).map(|next| (next, false)));
        }
    }
    order
}

fn note_line(insts: &mut [scoria_ir::Inst], line: u32) {
    insts.iter_mut().filter(|inst| !inst.op.is_pure()).for_each(|inst| inst.flags.line = line);
}

fn is_phi(instruction: &llvm::Value) -> bool {
    instruction.opcode() == Some(Opcode::LLVMPHI)
}

impl<'c> Body<'_, '_, 'c> {
    pub fn parts(&mut self, value: llvm::Value<'c>) -> Result<Values> {
        match self.values.get(&value) {
            Some(parts) => Ok(parts.clone()),
            None => self.constant(value),
        }
    }

    /// The parts of several values, end to end.
    pub fn all_parts(
        &mut self,
        values: impl IntoIterator<Item = llvm::Value<'c>>,
    ) -> Result<Values> {
        let mut parts = Values::new();
        for value in values {
            parts.extend(self.parts(value)?);
        }
        Ok(parts)
    }

    /// The lowest part of a value.
    pub fn scalar(&mut self, value: llvm::Value<'c>) -> Result<Value> {
        Ok(self.parts(value)?[0])
    }

    pub fn zeros(&mut self, ty: llvm::Type) -> Result<Values> {
        Ok(shape::types(ty)?.into_iter().map(|ty| self.b.constant(ty, 0)).collect())
    }

    /// Adds the parts of a value of this type to a block's parameters.
    fn add_params(&mut self, block: BlockId, ty: llvm::Type) -> Result<Values> {
        Ok(shape::types(ty)?.into_iter().map(|ty| self.b.function.add_param(block, ty)).collect())
    }

    fn declare(&mut self, block: llvm::Block<'c>) -> Result<()> {
        let id = self.b.function.new_block();
        self.blocks.insert(block, id);
        for (index, phi) in block.instructions().take_while(is_phi).enumerate() {
            let params = self.add_params(id, phi.ty())?;
            self.values.insert(phi, params);
            for (value, from) in phi.incoming() {
                // A phi names a block once for each edge from it.
                self.incoming.entry((from, block)).or_default().resize(index + 1, value);
            }
        }
        Ok(())
    }

    fn block(&mut self, block: llvm::Block<'c>) -> Result<()> {
        self.b.block = self.blocks[&block];
        let last = block.terminator();
        for instruction in block.instructions().skip_while(is_phi).take_while(|&i| i != last) {
            let (first_block, new_blocks) = (self.b.block, self.b.function.blocks.len());
            let earlier = self.b.function.blocks[first_block].insts.len();
            let parts = self.operation(instruction)?;
            if let line @ 1.. = instruction.line() {
                let blocks = &mut self.b.function.blocks;
                note_line(&mut blocks[first_block].insts[earlier..], line);
                blocks
                    .values_mut()
                    .skip(new_blocks)
                    .for_each(|new| note_line(&mut new.insts, line));
            }
            self.values.insert(instruction, parts);
        }
        let edges = block.successors().map(|to| {
            let values = self.incoming.get(&(block, to)).cloned().unwrap_or_default();
            Ok(Edge { target: self.blocks[&to], args: self.all_parts(values)? })
        });
        let edges = edges.collect::<Result<Vec<_>>>()?;
        let terminator = match (last.opcode(), &edges[..]) {
            (Some(Opcode::LLVMRet), _) => Terminator::Return(self.all_parts(last.operands())?),
            (Some(Opcode::LLVMUnreachable), _) => {
                Terminator::Return(self.zeros(block.function().value_type().return_type())?)
            }
            (Some(Opcode::LLVMBr), [only]) => Terminator::Jump(only.clone()),
            (Some(Opcode::LLVMBr), [yes, no]) => {
                Terminator::Branch(self.scalar(last.condition())?, [yes.clone(), no.clone()])
            }
            _ => return unsupported(last),
        };
        self.b.terminate(terminator);
        Ok(())
    }

    /// An instruction or a constant expression.
    pub fn operation(&mut self, value: llvm::Value<'c>) -> Result<Values> {
        use Opcode::*;
        match value.opcode() {
            Some(LLVMAlloca) => self.alloca(value),
            Some(LLVMGetElementPtr) => self.element_address(value),
            Some(LLVMLoad) => self.load(value),
            Some(LLVMStore) => self.store(value),
            Some(LLVMAtomicRMW) => self.read_modify_write(value),
            Some(LLVMAtomicCmpXchg) => self.compare_exchange(value),
            Some(LLVMFence) => Ok(self.fence(value)),
            Some(LLVMCall) => self.call(value),
            Some(LLVMFreeze) => self.parts(value.operand(0)),
            Some(LLVMSelect) => self.select(value),
            Some(LLVMExtractElement) => self.extract_element(value),
            Some(LLVMInsertElement) => self.insert_element(value),
            Some(LLVMShuffleVector) => self.shuffle(value),
            Some(LLVMExtractValue | LLVMInsertValue) => self.member(value),
            Some(LLVMICmp) => self.compare_integers(value),
            Some(LLVMFCmp) => self.compare_floats(value),
            Some(LLVMBitCast) => self.bitcast(value),
            Some(
                LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
                | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr
                | LLVMAddrSpaceCast,
            ) => self.cast(value),
            _ => self.arithmetic(value),
        }
    }
}
