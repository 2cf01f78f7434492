//! The physical layout of a module.
//!
//! Only rspirv's grammar is used. Its parser panics on some damaged modules, and refuses an
//! `OpSpecConstantOp` that has a list of indices.

use std::collections::HashSet;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use scoria_interface::{Failure, SPIRV_VERSIONS};

use crate::Result;

pub type Id = u32;

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    /// 0 where the instruction has none, as is `result`.
    pub result_type: Id,
    pub result: Id,
    /// Those that follow the result.
    pub operands: Operands<'m>,
    /// In words, from the start of the module.
    place: usize,
}

impl Instruction<'_> {
    pub fn blame(&self, Failure { kind, log }: Failure) -> Failure {
        let result = if self.result == 0 { String::new() } else { format!("%{} = ", self.result) };
        Failure::new(kind, format!("{result}Op{:?}, at byte {}: {log}", self.op, 4 * self.place))
    }
}

/// The words of an instruction that have not been read yet.
#[derive(Clone, Copy, Default)]
pub struct Operands<'m>(pub &'m [u32]);

impl Operands<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        let Some(word) = self.optional() else { refuse!("an operand is missing") };
        Ok(word)
    }

    /// A number of this width, with the bits above it clear.
    pub fn literal(&mut self, bits: u32) -> Result<u64> {
        let low = u64::from(self.word()?);
        let high = if bits > 32 { u64::from(self.word()?) } else { 0 };
        Ok(crate::fold::truncate(high << 32 | low, bits))
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes = self.0.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        ensure!(self.0.split_off(..bytes.len() / 4 + 1).is_some(), "a string has no end");
        let Ok(text) = String::from_utf8(bytes) else { refuse!("a string is not UTF-8") };
        Ok(text)
    }

    /// A member of the enumeration that `decode` knows.
    pub fn choice<T>(&mut self, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        let name = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        let Some(choice) = decode(word) else { refuse!("{word} is no known {name}") };
        Ok(choice)
    }
}

pub fn words(module: &[u8]) -> Result<Vec<u32>> {
    ensure!(module.starts_with(&MAGIC_NUMBER.to_le_bytes()), "the magic number is missing");
    let (words, rest) = module.as_chunks();
    ensure!(rest.is_empty(), "its {} bytes are not a whole number of words", module.len());
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let Some((&[_, version, _, bound, _], mut rest)) = words.split_first_chunk::<HEADER_WORDS>()
    else {
        refuse!("the header is cut short")
    };
    let (major, minor) = (version >> 16, version >> 8 & 0xff);
    ensure!(SPIRV_VERSIONS.contains(&(major, minor)), "version {major}.{minor} is not supported");

    let (mut instructions, mut defined) = (Vec::new(), HashSet::new());
    while let Some(&first) = rest.first() {
        let (place, length, code) =
            (words.len() - rest.len(), first as usize >> 16, first & 0xffff);
        let Some([_, operands @ ..]) = rest.split_off(..length) else {
            refuse!("the instruction at byte {} cannot have {length} words", 4 * place)
        };
        let Some(grammar) = INSTRUCTION_TABLE.lookup_opcode(code) else {
            refuse!("the opcode {code}, at byte {}, is not known", 4 * place)
        };
        let (op, operands) = (grammar.opcode, Operands(operands));
        let mut instruction = Instruction { op, result_type: 0, result: 0, operands, place };
        let mut read_id = |kind| {
            if !grammar.operands.iter().take(2).any(|operand| operand.kind == kind) {
                return Ok(0);
            }
            let id = instruction.operands.word()?;
            ensure!((1..bound).contains(&id), "%{id} is outside the module's bound of {bound}");
            let is_new = kind == OperandKind::IdResultType || defined.insert(id);
            ensure!(is_new, "%{id} is defined twice");
            Ok(id)
        };
        let ids = read_id(OperandKind::IdResultType)
            .and_then(|ty| Ok((ty, read_id(OperandKind::IdResult)?)));
        (instruction.result_type, instruction.result) =
            ids.map_err(|why| instruction.blame(why))?;
        instructions.push(instruction);
    }
    Ok(instructions)
}
