//! Vectors and aggregates, which are only lists of parts.

use std::ops::Range;

use scoria_ir::{Builder, Predicate, Value, Values};

use super::body::Body;
use super::{Result, shape};
use crate::llvm::{self, Opcode, TypeKind};

impl<'c> Body<'_, '_, 'c> {
    /// Applies `lane` to each lane of the operands, repeating those that are no vectors, and puts
    /// together a value of type `ty`. A struct of vectors gets its lanes member by member.
    pub fn by_lanes(
        &mut self,
        ty: llvm::Type,
        operands: impl IntoIterator<Item = llvm::Value<'c>>,
        mut lane: impl FnMut(&mut Builder, &[&[Value]]) -> Result<Values>,
    ) -> Result<Values> {
        let operands = operands.into_iter().map(|x| Ok((self.parts(x)?, shape::lanes(x.ty()))));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let count = operands.iter().map(|(_, lanes)| *lanes).max().unwrap_or(1);
        let results = (0..count).map(|index| {
            let args = operands.iter().map(|(parts, lanes)| {
                let width = parts.len() / lanes;
                &parts[index % lanes * width..][..width]
            });
            lane(&mut self.b, &args.collect::<Vec<_>>())
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        if count == 1 || ty.kind() != TypeKind::LLVMStructTypeKind {
            return Ok(results.into_iter().flatten().collect());
        }
        let (mut parts, mut first) = (Values::new(), 0);
        for member in ty.fields() {
            let width = shape::fields(member.scalar())?.len();
            results.iter().for_each(|lane| parts.extend(&lane[first..][..width]));
            first += width;
        }
        Ok(parts)
    }

    pub fn select(&mut self, select: llvm::Value<'c>) -> Result<Values> {
        self.by_lanes(select.ty(), select.operands(), |b, args| {
            Ok(choose(b, args[0][0], args[1], args[2]))
        })
    }

    /// The parts of each lane.
    pub fn lanes(&mut self, vector: llvm::Value<'c>) -> Result<Vec<Values>> {
        let parts = self.parts(vector)?;
        Ok(parts.chunks(parts.len() / shape::lanes(vector.ty())).map(Values::from).collect())
    }

    pub fn extract_element(&mut self, extract: llvm::Value<'c>) -> Result<Values> {
        let (mut lanes, index) = (self.lanes(extract.operand(0))?, extract.operand(1));
        if let Some(index) = index.as_int() {
            return Ok(lanes.swap_remove(index as usize % lanes.len()));
        }
        let mut result = lanes[0].clone();
        for (parts, chosen) in lanes.iter().zip(self.lane_tests(index, lanes.len())?).skip(1) {
            result = choose(&mut self.b, chosen, parts, &result);
        }
        Ok(result)
    }

    pub fn insert_element(&mut self, insert: llvm::Value<'c>) -> Result<Values> {
        let (mut lanes, new) = (self.lanes(insert.operand(0))?, self.parts(insert.operand(1))?);
        let count = lanes.len();
        if let Some(index) = insert.operand(2).as_int() {
            lanes[index as usize % count] = new;
        } else {
            for (parts, chosen) in lanes.iter_mut().zip(self.lane_tests(insert.operand(2), count)?)
            {
                *parts = choose(&mut self.b, chosen, &new, parts);
            }
        }
        Ok(lanes.into_iter().flatten().collect())
    }

    /// For each lane, whether `index` names it.
    fn lane_tests(&mut self, index: llvm::Value<'c>, count: usize) -> Result<Vec<Value>> {
        let index = self.scalar(index)?;
        let index = self.b.to_bits(index, scoria_ir::Type::I32);
        Ok((0..count as u64).map(|i| self.b.compare_constant(Predicate::Eq, index, i)).collect())
    }

    pub fn shuffle(&mut self, shuffle: llvm::Value<'c>) -> Result<Values> {
        let lanes = [self.lanes(shuffle.operand(0))?, self.lanes(shuffle.operand(1))?].concat();
        let zero = self.zeros(shuffle.ty().element())?;
        Ok(shuffle.shuffle_mask().flat_map(|i| i.map_or(&zero, |i| &lanes[i])).copied().collect())
    }

    /// `extractvalue` and `insertvalue`.
    pub fn member(&mut self, access: llvm::Value<'c>) -> Result<Values> {
        let mut parts = self.parts(access.operand(0))?;
        let range = member_range(access.operand(0).ty(), &access.member_path())?;
        if access.opcode() == Some(Opcode::LLVMExtractValue) {
            return Ok(parts[range].into());
        }
        parts[range].copy_from_slice(&self.parts(access.operand(1))?);
        Ok(parts)
    }
}

fn choose(b: &mut Builder, condition: Value, yes: &[Value], no: &[Value]) -> Values {
    yes.iter().zip(no).map(|(&yes, &no)| b.select(condition, yes, no)).collect()
}

fn member_range(mut ty: llvm::Type, path: &[u32]) -> Result<Range<usize>> {
    let mut first = 0;
    for &index in path {
        if ty.kind() == TypeKind::LLVMStructTypeKind {
            let fields: Vec<_> = ty.fields().collect();
            for &before in &fields[..index as usize] {
                first += shape::fields(before)?.len();
            }
            ty = fields[index as usize];
        } else {
            ty = ty.element();
            first += index as usize * shape::fields(ty)?.len();
        }
    }
    Ok(first..first + shape::fields(ty)?.len())
}
