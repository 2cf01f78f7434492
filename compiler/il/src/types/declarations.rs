//! The `OpType` instructions.

use std::rc::Rc;

use rspirv::spirv::{Capability, Op, StorageClass};

use super::{Description, Image, Kind, Space, Type};
use crate::Result;
use crate::annotations::Mark;
use crate::binary::Id;
use crate::builder::list;
use crate::translator::{Translator, past_limit};

/// SPIR-V's own limit for structs.
const MOST_NESTING: u32 = 255;
/// Far above what a device holds, and low enough that no size overflows.
const MOST_BYTES: u64 = 1 << 40;

impl Translator<'_> {
    /// Gives `false` for another kind of instruction.
    pub fn declare_type(&mut self, op: Op, id: Id) -> Result<bool> {
        let ty = match op {
            Op::TypeVoid => Type::void(),
            Op::TypeBool => Type::bool(),
            Op::TypeInt => match self.operands.word()? {
                bits @ (8 | 16 | 32 | 64) => Type::int(bits),
                bits => refuse!("integers of {bits} bits are not supported"),
            },
            Op::TypeFloat => self.float_type()?,
            Op::TypeVector => {
                let (scalar, lanes) = (self.next_type()?, self.operands.word()?);
                let is_scalar = scalar.lanes() == 1 && (scalar.is_number() || scalar.is_bool());
                let is_valid = is_scalar && [2, 3, 4, 8, 16].contains(&lanes);
                ensure!(is_valid, "there are no vectors of {lanes} {scalar}");
                scalar.with_lanes(lanes)
            }
            Op::TypeArray => array(self.next_value_type()?, self.next_value()?.as_integer()?)?,
            Op::TypeStruct => {
                let packed = self.annotations.of(id).has(Mark::Packed);
                let members = self.remaining(Self::next_value_type)?;
                let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
                self.write(format_args!("%id.{id} = type {open} {} {close}", list(&members)))?;
                structure(format!("%id.{id}"), members, packed)?
            }
            Op::TypeOpaque => Type::leaf(Kind::Opaque, "opaque".into(), 0),
            Op::TypePointer => Type::pointer(self.next_space()?, self.operands.word()?),
            Op::TypeForwardPointer => {
                let (id, space) = (self.operands.word()?, self.next_space()?);
                self.types.entry(id).or_insert_with(|| Type::pointer(space, 0));
                return Ok(true);
            }
            Op::TypeFunction => {
                let result = self.next_type()?;
                let is_valid = result.has_values() || matches!(result.kind, Kind::Void);
                ensure!(is_valid, "a function cannot return {result}");
                let parameters = self.remaining(Self::next_value_type)?;
                Type::leaf(Kind::Function { result, parameters }, "function".into(), 0)
            }
            Op::TypeImage => Image::read(&mut self.operands)?,
            Op::TypeSampler => Type::sampler(),
            Op::TypeSampledImage => {
                let members = vec![self.next_value_type()?, Type::sampler()];
                structure(format!("{{ {} }}", list(&members)), members, false)?
            }
            Op::TypeEvent => Type::leaf(Kind::Event, "target(\"spirv.Event\")".into(), 8),
            _ => return Ok(false),
        };
        self.types.insert(id, ty);
        Ok(true)
    }

    fn float_type(&mut self) -> Result<Type> {
        let bits = self.operands.word()?;
        let name = match bits {
            _ if !self.operands.is_empty() => refuse!("only IEEE 754 numbers are supported"),
            16 => "half",
            32 => "float",
            64 => self.require(Capability::Float64).map(|()| "double")?,
            _ => refuse!("floats of {bits} bits are not supported"),
        };
        Ok(Type::leaf(Kind::Float(bits), name.into(), (bits / 8).into()))
    }

    pub fn next_space(&mut self) -> Result<Space> {
        use StorageClass::*;
        Ok(match self.operands.choice(StorageClass::from_u32)? {
            // A function keeps its own copy of each built-in variable.
            Function | Input => Space::Private,
            CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => Space::Global,
            UniformConstant => Space::Constant,
            Workgroup => Space::Local,
            Generic => Space::Generic,
            class => refuse!("the storage class {class:?} is not supported"),
        })
    }
}

impl Type {
    pub fn sampler() -> Self {
        Self::leaf(Kind::Sampler, "target(\"spirv.Sampler\")".into(), 8)
    }
}

fn array(element: Type, length: u64) -> Result<Type> {
    within_limits(Description {
        text: format!("[{length} x {element}]"),
        bytes: element.bytes.saturating_mul(length),
        alignment: element.alignment,
        scalars: element.scalars.saturating_mul(length.max(1)),
        depth: element.depth + 1,
        is_plain: element.is_plain,
        kind: Kind::Array(element, length),
    })
}

fn structure(text: String, members: Vec<Type>, packed: bool) -> Result<Type> {
    let alignment_of = |member: &Type| if packed { 1 } else { member.alignment };
    let alignment = members.iter().map(alignment_of).max().unwrap_or(1);
    let place = |end: u64, member| end.next_multiple_of(alignment_of(member)) + member.bytes;
    within_limits(Description {
        text,
        bytes: members.iter().fold(0, place).next_multiple_of(alignment),
        alignment,
        scalars: members.iter().map(|member| member.scalars).sum::<u64>().max(1),
        depth: members.iter().map(|member| member.depth + 1).max().unwrap_or(1),
        is_plain: members.iter().all(|member| member.is_plain),
        kind: Kind::Struct { members, packed },
    })
}

fn within_limits(description: Description) -> Result<Type> {
    if description.depth > MOST_NESTING {
        return past_limit(format!("types nest more than {MOST_NESTING} deep"));
    }
    if description.bytes.max(description.scalars) > MOST_BYTES {
        return past_limit(format!("the type takes more than {MOST_BYTES} bytes"));
    }
    Ok(Type(Rc::new(description)))
}
