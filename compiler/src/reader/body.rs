//! The walk over a function's blocks, and its control flow.

use std::collections::{HashMap, HashSet};

use scoria_ir::{BlockId, Builder, Edge, Function, Predicate, Terminator, Value, Values};

use super::integer::Int;
use super::kernel::Kernel;
use super::{Result, shape, unsupported};
use crate::llvm::{self, Opcode};

/// A switch with more cases than this is halved first.
const LINEAR_CASES: usize = 4;

pub struct Body<'a, 'k, 'c> {
    pub kernel: &'a mut Kernel<'k, 'c>,
    pub b: Builder<'a>,
    values: HashMap<llvm::Value<'c>, Values>,
    blocks: HashMap<llvm::Block<'c>, BlockId>,
    /// What the phis of the second block take from the first.
    incoming: HashMap<(llvm::Block<'c>, llvm::Block<'c>), Vec<llvm::Value<'c>>>,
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
            false => body.parameter(source, parameter, index)?,
        };
        body.values.insert(parameter, parts);
    }
    let order = reverse_post_order(source);
    order.iter().try_for_each(|&block| body.declare(block))?;
    body.b.terminate(Terminator::Jump(Edge::to(body.blocks[&order[0]])));
    order.iter().try_for_each(|&block| body.block(block))?;
    Ok(function)
}

/// The reachable blocks, each after those that dominate it.
fn reverse_post_order(function: llvm::Value) -> Vec<llvm::Block> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = function.blocks().take(1).map(|entry| (entry, false)).collect();
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            stack.push((block, true));
            stack.extend(block.successors().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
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
    pub fn add_params(&mut self, block: BlockId, ty: llvm::Type) -> Result<Values> {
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
            let parts = self.operation(instruction)?;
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
            (Some(Opcode::LLVMSwitch), _) => return self.switch(last, edges),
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

    fn integer(&mut self, value: llvm::Value<'c>) -> Result<Int> {
        let Some(bits) = value.ty().int_bits() else { return unsupported(value) };
        let parts = self.parts(value)?;
        Ok(Int::from_parts(&mut self.b, bits, &parts))
    }

    fn switch(&mut self, switch: llvm::Value<'c>, mut edges: Vec<Edge>) -> Result<()> {
        let mut default = edges.remove(0);
        let mut cases: Vec<_> = switch.case_values().zip(edges).collect();
        cases.sort_by_cached_key(|(value, _)| {
            value.constant_words().into_iter().flatten().rev().collect::<Vec<_>>()
        });
        // A way out that nothing takes would still keep work-items from meeting after the switch.
        let first = switch.block().successors().next().and_then(|to| to.instructions().next());
        if first.and_then(llvm::Value::opcode) == Some(Opcode::LLVMUnreachable)
            && let Some((_, last)) = cases.pop()
        {
            default = last;
        }
        let x = self.integer(switch.condition())?;
        self.search(&x, &cases, &default)
    }

    fn search(&mut self, x: &Int, cases: &[(llvm::Value<'c>, Edge)], default: &Edge) -> Result<()> {
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let pivot = self.integer(high[0].0)?;
            let is_low = x.compare(&mut self.b, Predicate::ULt, &pivot);
            let sides = [self.b.function.new_block(), self.b.function.new_block()];
            self.b.terminate(Terminator::Branch(is_low, sides.map(Edge::to)));
            return sides.into_iter().zip([low, high]).try_for_each(|(block, cases)| {
                self.b.block = block;
                self.search(x, cases, default)
            });
        }
        for (value, edge) in cases {
            let value = self.integer(*value)?;
            let matches = x.compare(&mut self.b, Predicate::Eq, &value);
            let next = self.b.function.new_block();
            self.b.terminate(Terminator::Branch(matches, [edge.clone(), Edge::to(next)]));
            self.b.block = next;
        }
        self.b.terminate(Terminator::Jump(default.clone()));
        Ok(())
    }
}
