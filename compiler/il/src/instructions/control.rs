//! Branches, phis and calls.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Write};

use rspirv::spirv::{LoopControl, Op};

use super::Outcome;
use crate::Result;
use crate::binary::Id;
use crate::builder::list;
use crate::translator::Translator;
use crate::types::Type;
use crate::values::Value;

impl Translator<'_> {
    pub(super) fn control(&mut self, op: Op, ty: &Type) -> Outcome {
        let value = match op {
            Op::SelectionMerge | Op::AssumeTrueKHR => Ok(Value::nothing()),
            Op::LoopMerge => self.note_loop_hint().map(|()| Value::nothing()),
            Op::Phi => self.phi(ty),
            Op::Branch => self.operands.word().and_then(|target| self.jump(target)),
            Op::BranchConditional => {
                let condition = self.next_of(&Type::bool())?;
                let (yes, no) = (self.operands.word()?, self.operands.word()?);
                if yes == no {
                    return self.jump(yes).map(Some);
                }
                let hint = self.loop_hint(&[yes, no])?;
                self.end_block(format_args!("br {condition}, label %id{yes}, label %id{no}{hint}"))
            }
            Op::Switch => self.switch(),
            Op::Return => {
                self.result_type()?.expect(&Type::void())?;
                self.end_block(format_args!("ret void"))
            }
            Op::ReturnValue => {
                let value = self.result_type().and_then(|ty| self.next_of(&ty))?;
                self.end_block(format_args!("ret {value}"))
            }
            Op::Unreachable => self.end_block(format_args!("unreachable")),
            Op::FunctionCall => {
                let (function, arguments) =
                    (self.operands.word()?, self.remaining(Self::next_value)?);
                let types: Vec<_> = arguments.iter().map(|argument| argument.ty.clone()).collect();
                let (result, symbol) =
                    (self.check_signature(function, &types)?, self.symbol(function)?);
                self.call(&symbol.name, &result, &arguments)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn result_type(&mut self) -> Result<Type> {
        Ok(self.body()?.result.clone().unwrap_or_else(Type::void))
    }

    fn block(&mut self) -> Result<Id> {
        Ok(self.body()?.block.unwrap_or_default())
    }

    fn end_block(&mut self, terminator: fmt::Arguments) -> Result<Value> {
        self.body()?.block = None;
        self.statement(terminator)
    }

    fn jump(&mut self, target: Id) -> Result<Value> {
        let hint = self.loop_hint(&[target])?;
        self.end_block(format_args!("br label %id{target}{hint}"))
    }

    /// LLVM's phis name a block once for each edge from it, and SPIR-V's only once. So each target
    /// is reached through one block of its own.
    fn switch(&mut self) -> Result<Value> {
        let selector = self.next_such(|ty| ty.is_int() && ty.lanes() == 1)?;
        let (from, default) = (self.block()?, self.operands.word()?);
        let (mut targets, mut cases) = (BTreeSet::from([default]), String::new());
        while !self.operands.is_empty() {
            let case = Value::splat(&selector.ty, self.operands.literal(selector.ty.bits())?);
            let target = self.operands.word()?;
            _ = write!(cases, " {case}, label %id{from}.to.{target}");
            targets.insert(target);
        }
        self.end_block(format_args!("switch {selector}, label %id{from}.to.{default} [{cases} ]"))?;
        for target in targets {
            self.statement(format_args!("id{from}.to.{target}:"))?;
            self.jump(target)?;
        }
        Ok(Value::nothing())
    }

    fn phi(&mut self, ty: &Type) -> Result<Value> {
        let (id, block) = (self.result, self.block()?);
        let (mut parents, mut incoming) = (HashSet::new(), Vec::new());
        while !self.operands.is_empty() {
            let (value, parent) = (self.next_of(ty)?, self.operands.word()?);
            let is_switch = self.body()?.switches.contains(&parent);
            let edge = if is_switch { format!(".to.{block}") } else { String::new() };
            if parents.insert(parent) {
                incoming.push(format!("[{}, %id{parent}{edge}]", value.bare()));
            }
        }
        self.spend_on_scalars(ty)?;
        self.statement(format_args!("%id{id} = phi {ty} {}", list(&incoming)))?;
        Ok(Value::text(ty, format!("%id{id}")))
    }

    fn note_loop_hint(&mut self) -> Result<()> {
        let (_merge, _continue) = (self.operands.word()?, self.operands.word()?);
        let control = LoopControl::from_bits_truncate(self.operands.word()?);
        let hint = match control {
            _ if control.contains(LoopControl::DONT_UNROLL) => "disable",
            _ if control.contains(LoopControl::UNROLL) => "enable",
            _ => return Ok(()),
        };
        let node = self.metadata(|own| format!("{own}, !{{!\"llvm.loop.unroll.{hint}\"}}"))?;
        let header = self.block()?;
        self.body()?.loop_hints.insert(header, node);
        Ok(())
    }

    /// LLVM wants a hint on the branches back to the header, which are those that follow it.
    fn loop_hint(&mut self, targets: &[Id]) -> Result<String> {
        let hints = &self.body()?.loop_hints;
        let node = targets.iter().find_map(|target| hints.get(target));
        Ok(node.map_or_default(|node| format!(", !llvm.loop {node}")))
    }
}
