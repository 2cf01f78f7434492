//! What the work-items of a group or a sub-group do together.

use rspirv::spirv::{Capability, GroupOperation, Op, Scope};

use super::Outcome;
use crate::Result;
use crate::library::Sign::{self, Signed, Unsigned};
use crate::translator::Translator;
use crate::types::{Kind, Space, Type};
use crate::values::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Work,
    Sub,
}

impl Group {
    fn function(self, name: &str) -> String {
        format!("{}_group_{name}", if self == Self::Work { "work" } else { "sub" })
    }
}

/// How a function of OpenCL C is called for an instruction.
enum Form {
    /// It takes the operands as they are: a value or a ballot, and then any lane numbers.
    Plain(&'static str),
    /// A scan or a reduction, over all work-items or over the active ones.
    Uniform(&'static str, Sign),
    NonUniform(&'static str, Sign),
}

fn form(op: Op) -> Option<Form> {
    use Form::*;
    Some(match op {
        Op::GroupAll => Plain("all"),
        Op::GroupAny => Plain("any"),
        Op::GroupBroadcast => Plain("broadcast"),
        Op::GroupNonUniformElect => Plain("elect"),
        Op::GroupNonUniformAll => Plain("non_uniform_all"),
        Op::GroupNonUniformAny => Plain("non_uniform_any"),
        Op::GroupNonUniformAllEqual => Plain("non_uniform_all_equal"),
        Op::GroupNonUniformBroadcast => Plain("non_uniform_broadcast"),
        Op::GroupNonUniformBroadcastFirst => Plain("broadcast_first"),
        Op::GroupNonUniformBallot => Plain("ballot"),
        Op::GroupNonUniformInverseBallot => Plain("inverse_ballot"),
        Op::GroupNonUniformBallotBitExtract => Plain("ballot_bit_extract"),
        Op::GroupNonUniformBallotBitCount => Plain("ballot_bit_count"),
        Op::GroupNonUniformBallotFindLSB => Plain("ballot_find_lsb"),
        Op::GroupNonUniformBallotFindMSB => Plain("ballot_find_msb"),
        Op::GroupNonUniformShuffle => Plain("shuffle"),
        Op::GroupNonUniformShuffleXor => Plain("shuffle_xor"),
        Op::GroupNonUniformShuffleUp => Plain("shuffle_up"),
        Op::GroupNonUniformShuffleDown => Plain("shuffle_down"),
        Op::GroupNonUniformRotateKHR => Plain("rotate"),
        Op::GroupIAdd | Op::GroupFAdd => Uniform("add", Signed),
        Op::GroupSMin | Op::GroupFMin => Uniform("min", Signed),
        Op::GroupSMax | Op::GroupFMax => Uniform("max", Signed),
        Op::GroupUMin => Uniform("min", Unsigned),
        Op::GroupUMax => Uniform("max", Unsigned),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => NonUniform("add", Signed),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => NonUniform("mul", Signed),
        Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => NonUniform("min", Signed),
        Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => NonUniform("max", Signed),
        Op::GroupNonUniformUMin => NonUniform("min", Unsigned),
        Op::GroupNonUniformUMax => NonUniform("max", Unsigned),
        Op::GroupNonUniformBitwiseAnd => NonUniform("and", Signed),
        Op::GroupNonUniformBitwiseOr => NonUniform("or", Signed),
        Op::GroupNonUniformBitwiseXor => NonUniform("xor", Signed),
        Op::GroupNonUniformLogicalAnd => NonUniform("logical_and", Signed),
        Op::GroupNonUniformLogicalOr => NonUniform("logical_or", Signed),
        Op::GroupNonUniformLogicalXor => NonUniform("logical_xor", Signed),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn group(&mut self, op: Op, ty: &Type) -> Outcome {
        let value = match (op, form(op)) {
            (Op::GroupAsyncCopy, _) => self.async_copy(),
            (Op::GroupWaitEvents, _) => {
                // Waiting for any event is the same barrier.
                let none = [Value::word(0), Value::zero(&Type::pointer(Space::Private, 0))];
                self.external("_Z17wait_group_eventsiP9ocl_event", &Type::void(), &none)
            }
            (_, Some(Form::Plain(name))) => self.exchange(name, ty),
            (_, Some(Form::Uniform(name, sign))) => self.scan("", name, sign),
            (_, Some(Form::NonUniform(name, sign))) => self.scan("non_uniform_", name, sign),
            (_, None) => return Ok(None),
        };
        value.map(Some)
    }

    pub(super) fn next_group(&mut self) -> Result<Group> {
        match Scope::from_u32(self.next_value()?.as_integer()? as u32) {
            Some(Scope::Workgroup) => Ok(Group::Work),
            Some(Scope::Subgroup) => self.require(Capability::GroupNonUniform).map(|()| Group::Sub),
            _ => refuse!("the execution scope must be Workgroup or Subgroup"),
        }
    }

    fn exchange(&mut self, mut name: &str, ty: &Type) -> Result<Value> {
        let group = self.next_group()?;
        if name == "ballot_bit_count" {
            name = match self.operands.choice(GroupOperation::from_u32)? {
                GroupOperation::Reduce => name,
                GroupOperation::InclusiveScan => "ballot_inclusive_scan",
                GroupOperation::ExclusiveScan => "ballot_exclusive_scan",
                operation => refuse!("bits cannot be counted by {operation:?}"),
            };
        }
        let mut arguments =
            Vec::from_iter((name != "elect").then(|| self.next_value()).transpose()?);
        // The place of a work-item in its group may be a vector.
        let place = Type::int(if group == Group::Work { 64 } else { 32 });
        for operand in self.remaining(Self::next_value)? {
            for number in self.members(&operand)? {
                arguments.push(self.resize(number, &place, false)?);
            }
        }
        let signs: &[_] = match name {
            "rotate" => &[Signed, Signed, Unsigned],
            _ if name.starts_with("ballot_") || name == "inverse_ballot" => &[Unsigned],
            _ => &[Signed, Unsigned],
        };
        match (name, &arguments[..]) {
            ("rotate", [_, _, _]) => name = "clustered_rotate",
            ("non_uniform_all_equal", [vector]) if vector.ty.lanes() > 1 => {
                let answers = Type::bool().with_lanes(vector.ty.lanes());
                let answers = self.on_numbers(&group.function(name), &answers, arguments, signs)?;
                return self.reduce("and", &answers);
            }
            _ => {}
        }
        if name.starts_with("ballot_") && ty.is_int() {
            let count = self.on_numbers(&group.function(name), &Type::int(32), arguments, signs)?;
            return self.resize(count, ty, false);
        }
        self.on_numbers(&group.function(name), ty, arguments, signs)
    }

    fn scan(&mut self, prefix: &str, name: &str, sign: Sign) -> Result<Value> {
        let (group, operation) =
            (self.next_group()?, self.operands.choice(GroupOperation::from_u32)?);
        let mut arguments = vec![self.next_value()?];
        let name = match operation {
            GroupOperation::Reduce => format!("{prefix}reduce_{name}"),
            GroupOperation::InclusiveScan => format!("{prefix}scan_inclusive_{name}"),
            GroupOperation::ExclusiveScan => format!("{prefix}scan_exclusive_{name}"),
            GroupOperation::ClusteredReduce => {
                arguments.push(self.next_unsigned(32)?);
                format!("clustered_reduce_{name}")
            }
            _ => refuse!("{operation:?} is not supported"),
        };
        let ty = arguments[0].ty.clone();
        self.on_numbers(&group.function(&name), &ty, arguments, &[sign, Unsigned])
    }

    /// Calls a function of OpenCL C, where booleans are integers.
    fn on_numbers(
        &mut self,
        function: &str,
        ty: &Type,
        mut arguments: Vec<Value>,
        signs: &[Sign],
    ) -> Result<Value> {
        let as_number = |ty: &Type| {
            if ty.is_bool() { Type::int(32).with_lanes(ty.lanes()) } else { ty.clone() }
        };
        for argument in &mut arguments {
            *argument = self.cast("zext", argument, &as_number(&argument.ty))?;
        }
        let are_numbers = arguments.iter().all(|argument| argument.ty.is_number());
        ensure!(are_numbers && as_number(ty).is_number(), "it works on numbers and booleans only");
        let result = self.library(function, &as_number(ty), &arguments, signs)?;
        if ty.is_bool() { self.binary_constant("icmp ne", &result, 0) } else { Ok(result) }
    }

    fn async_copy(&mut self) -> Result<Value> {
        ensure!(self.next_group()? == Group::Work, "the execution scope must be Workgroup");
        let (to, from) = (self.next_pointer()?, self.next_pointer()?);
        let spaces = [to.ty.as_pointer()?.0, from.ty.as_pointer()?.0];
        let is_valid = spaces.contains(&Space::Local) && spaces.contains(&Space::Global);
        ensure!(is_valid, "it must copy between Workgroup and CrossWorkgroup memory");
        ensure!(self.pointee(&to.ty)?.is_number(), "it must copy numbers or vectors");
        let (count, stride) = (self.next_unsigned(64)?, self.next_unsigned(64)?);
        let event = self.next_such(|ty| matches!(ty.kind, Kind::Event))?;
        let ty = event.ty.clone();
        self.library(
            "async_work_group_strided_copy",
            &ty,
            &[to, from, count, stride, event],
            &[Unsigned],
        )
    }
}
