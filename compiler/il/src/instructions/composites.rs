//! Making, choosing and taking apart vectors, arrays and structs.

use rspirv::spirv::Op;

use super::Outcome;
use crate::Result;
use crate::translator::Translator;
use crate::types::Type;
use crate::values::{Form, Value};

/// In a shuffle, a lane that may be anything.
const ANY_LANE: u32 = u32::MAX;

impl Translator<'_> {
    pub(super) fn composite(&mut self, op: Op, ty: &Type) -> Outcome {
        let is_vector = |ty: &Type| ty.lanes() > 1;
        let value = match op {
            Op::Undef => Ok(Value { ty: ty.clone(), form: Form::Undefined }),
            Op::CopyObject | Op::ExpectKHR => self.next_value(),
            Op::CopyLogical => self.next_value().and_then(|whole| self.copy_logical(whole, ty)),
            Op::Select => {
                let (condition, [yes, no]) = (self.next_value()?, self.next_pair(|_| true)?);
                self.select(&condition, &yes, &no)
            }
            Op::CompositeConstruct => {
                let mut members = self.remaining(Self::next_value)?;
                if is_vector(ty) {
                    let lanes = members.iter().map(|part| self.members(part));
                    members = lanes.collect::<Result<Vec<_>>>()?.concat();
                }
                self.compose(ty, members)
            }
            Op::CompositeExtract => {
                let whole = self.next_value()?;
                self.operands.0.iter().try_fold(whole, |whole, &at| self.extract(&whole, at.into()))
            }
            Op::CompositeInsert => {
                let (member, whole) = (self.next_value()?, self.next_value()?);
                self.insert_deep(&whole, self.operands.0, member)
            }
            Op::VectorExtractDynamic => {
                let vector = self.next_such(is_vector)?;
                let index = self.next_lane(&vector)?;
                let lane = vector.ty.scalar();
                self.instruction(lane, format_args!("extractelement {vector}, {index}"))
            }
            Op::VectorInsertDynamic => {
                let vector = self.next_such(is_vector)?;
                let (lane, index) = (self.next_of(vector.ty.scalar())?, self.next_lane(&vector)?);
                self.instruction(
                    &vector.ty,
                    format_args!("insertelement {vector}, {lane}, {index}"),
                )
            }
            Op::VectorShuffle => {
                let sources = [self.next_such(is_vector)?, self.next_such(is_vector)?];
                let first_lanes = sources[0].ty.lanes();
                let lanes = self.operands.0.iter().map(|&index| match index {
                    ANY_LANE => Ok(Value::zero(ty.scalar())),
                    _ if index < first_lanes => self.extract(&sources[0], index.into()),
                    _ => self.extract(&sources[1], (index - first_lanes).into()),
                });
                let lanes = lanes.collect::<Result<_>>()?;
                self.compose(ty, lanes)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// An index that is past the end gives some lane, and not poison.
    fn next_lane(&mut self, vector: &Value) -> Result<Value> {
        let index = self.next_unsigned(32)?;
        self.binary_constant("urem", &index, vector.ty.lanes().into())
    }

    fn insert_deep(&mut self, whole: &Value, path: &[u32], member: Value) -> Result<Value> {
        let member = match *path {
            [] => refuse!("an operand is missing"),
            [_] => member,
            [first, ref rest @ ..] => {
                let part = self.extract(whole, first.into())?;
                self.insert_deep(&part, rest, member)?
            }
        };
        self.insert(whole, path[0].into(), &member)
    }

    fn copy_logical(&mut self, whole: Value, ty: &Type) -> Result<Value> {
        if whole.ty == *ty || !whole.ty.is_aggregate() {
            return Ok(whole);
        }
        let members = self.members(&whole)?.into_iter().zip(0..);
        let members = members.map(|(member, index)| self.copy_logical(member, ty.member(index)?));
        let members = members.collect::<Result<_>>()?;
        self.compose(ty, members)
    }
}
