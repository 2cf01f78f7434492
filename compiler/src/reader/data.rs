//! The program's constants and variables: those that a kernel reaches, directly or not.

use std::collections::HashMap;

use scoria_interface::{Failure, FailureKind, ProgramData};

use super::memory::Steps;
use super::{Result, shape, unsupported};
use crate::address_space;
use crate::llvm::{self, Opcode, ValueKind};

/// The data must fit in a reply.
const MAX_BYTES: u64 = 1 << 29;

pub struct Data<'c> {
    layout: llvm::DataLayout<'c>,
    data: ProgramData,
    offsets: HashMap<llvm::Value<'c>, u64>,
    /// Constants that are still to be written, with their offsets.
    pending: Vec<(llvm::Value<'c>, u64)>,
}

impl<'c> Data<'c> {
    pub fn new(layout: llvm::DataLayout<'c>) -> Self {
        let data = ProgramData { alignment: 8, ..ProgramData::default() };
        Self { layout, data, offsets: HashMap::new(), pending: Vec::new() }
    }

    /// The offset of a global variable, which gets its place on first use.
    pub fn offset_of(&mut self, variable: llvm::Value<'c>) -> Result<u64> {
        if let Some(&offset) = self.offsets.get(&variable) {
            return Ok(offset);
        }
        let space = variable.ty().address_space();
        if !matches!(space, Some(address_space::GLOBAL | address_space::CONSTANT)) {
            return unsupported(variable);
        }
        let Some(initializer) = variable.initializer() else {
            let log = format!("the variable '{}' is not defined", variable.name());
            return Err(Failure::new(FailureKind::Program, log));
        };
        let ty = variable.value_type();
        let alignment = variable.alignment().max(self.layout.alignment_of(ty)).max(4);
        let offset = (self.data.bytes.len() as u64).next_multiple_of(alignment.into());
        let bytes = self.layout.size_of(ty);
        if offset + bytes > MAX_BYTES {
            let log = format!("the program's variables take more than {MAX_BYTES} bytes");
            return Err(Failure::new(FailureKind::Limit, log));
        }
        self.data.bytes.resize((offset + bytes.max(1)).next_multiple_of(4) as usize, 0);
        self.data.alignment = self.data.alignment.max(alignment);
        if space == Some(address_space::GLOBAL) {
            self.data.variable_bytes += bytes;
        }
        self.offsets.insert(variable, offset);
        self.pending.push((initializer, offset));
        Ok(offset)
    }

    pub fn finish(mut self) -> Result<ProgramData> {
        while let Some((constant, offset)) = self.pending.pop() {
            self.write(constant, offset)?;
        }
        Ok(self.data)
    }

    fn write(&mut self, constant: llvm::Value<'c>, offset: u64) -> Result<()> {
        if constant.is_zero_or_undefined() {
            return Ok(());
        }
        let ty = constant.ty();
        let lanes = || {
            let (lanes, step) = (0..u64::from(ty.lanes()?), self.layout.size_of(ty.element()));
            Some(lanes.map(|lane| (ty.element(), lane * step)).collect())
        };
        if let Some(members) = shape::members(self.layout, ty).or_else(lanes) {
            for ((_, place), index) in members.into_iter().zip(0..) {
                let Some(member) = constant.constant_element(index) else {
                    return unsupported(constant);
                };
                self.write(member, offset + place)?;
            }
            return Ok(());
        }
        let size = self.layout.size_of(ty) as usize;
        let words = match constant.constant_words() {
            Some(words) => words,
            None => match self.evaluate(constant)? {
                (word, 0) => vec![word],
                (word, 1) if size == 8 => {
                    self.data.relocations.push(offset);
                    vec![word]
                }
                _ => return unsupported(constant),
            },
        };
        let place = self.data.bytes[offset as usize..][..size].iter_mut();
        place.zip(words.into_iter().flat_map(u64::to_le_bytes)).for_each(|(byte, new)| *byte = new);
        Ok(())
    }

    /// A constant expression as a number, and how many times the data's address is added to it.
    fn evaluate(&mut self, constant: llvm::Value<'c>) -> Result<(u64, i64)> {
        use Opcode::*;
        if constant.is_zero_or_undefined() {
            return Ok((0, 0));
        }
        if constant.kind() == ValueKind::LLVMGlobalVariableValueKind {
            return Ok((self.offset_of(constant)?, 1));
        }
        match (constant.opcode(), constant.as_int()) {
            (_, Some(number)) => Ok((number, 0)),
            (
                Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr | LLVMTrunc),
                _,
            ) => self.evaluate(constant.operand(0)),
            (Some(op @ (LLVMAdd | LLVMSub)), _) => {
                let (x, y) =
                    (self.evaluate(constant.operand(0))?, self.evaluate(constant.operand(1))?);
                let sign = if op == LLVMAdd { 1 } else { -1 };
                Ok((x.0.wrapping_add(y.0.wrapping_mul(sign as u64)), x.1 + sign * y.1))
            }
            (Some(LLVMGetElementPtr), _) => {
                let steps = Steps::of(self.layout, constant)?;
                let (base, count) = self.evaluate(constant.operand(0))?;
                match steps.scaled[..] {
                    [] => Ok((base.wrapping_add(steps.constant), count)),
                    _ => unsupported(constant),
                }
            }
            _ => unsupported(constant),
        }
    }
}
