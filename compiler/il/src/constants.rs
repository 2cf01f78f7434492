//! Constants, with the application's values for those that can be specialised.

use std::collections::HashMap;

use rspirv::spirv::{Op, SamplerAddressingMode, SamplerFilterMode};
use scoria_interface::ConstantSizes;

use crate::Result;
use crate::annotations::Annotations;
use crate::binary::Instruction;
use crate::translator::Translator;
use crate::types::Type;
use crate::values::{Form, Value};
use crate::variables::PerFunction;

pub fn sizes(instructions: &[Instruction], annotations: &Annotations) -> Result<ConstantSizes> {
    let (mut type_sizes, mut sizes) = (HashMap::new(), ConstantSizes::new());
    for instruction in instructions {
        match (instruction.op, instruction.operands.0) {
            (Op::TypeBool, _) => _ = type_sizes.insert(instruction.result, 1),
            (Op::TypeInt | Op::TypeFloat, &[bits @ (8 | 16 | 32 | 64), ..]) => {
                type_sizes.insert(instruction.result, bits as usize / 8);
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                let Some(&size) = type_sizes.get(&instruction.result_type) else {
                    refuse!("the specialisation constant %{} is no scalar", instruction.result)
                };
                sizes.extend(annotations.of(instruction.result).spec_id.map(|id| (id, size)));
            }
            _ => {}
        }
    }
    Ok(sizes)
}

impl Translator<'_> {
    pub fn declare_constant(&mut self, op: Op, ty: &Type) -> Result<()> {
        let spec_id = self.annotations.of(self.result).spec_id;
        let given = spec_id.and_then(|id| self.il.constants.get(&id)).copied();
        let truth = |bits: u64| Value::splat(&Type::bool(), (bits != 0).into());
        let value = match op {
            Op::ConstantFalse => truth(0),
            Op::ConstantTrue => truth(1),
            Op::SpecConstantFalse => truth(given.unwrap_or(0)),
            Op::SpecConstantTrue => truth(given.unwrap_or(1)),
            Op::Constant | Op::SpecConstant => {
                ensure!(ty.is_number() && ty.lanes() == 1, "{ty} is no number");
                let default = self.operands.literal(ty.bits())?;
                Value::splat(ty, given.filter(|_| op == Op::SpecConstant).unwrap_or(default))
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.remaining(Self::next_value)?;
                self.compose(ty, members)?
            }
            Op::ConstantNull => Value::zero(ty),
            Op::Undef => Value { ty: ty.clone(), form: Form::Undefined },
            Op::ConstantSampler => {
                let sampler = PerFunction::Sampler(self.sampler_bits()?);
                self.per_function.insert(self.result, sampler);
                return ty.expect(&Type::sampler());
            }
            Op::SpecConstantOp => {
                let op = self.operands.choice(Op::from_u32)?;
                self.compute(op, ty)?
            }
            _ => refuse!("it is not supported outside a function"),
        };
        value.ty.expect(ty)?;
        self.globals.insert(self.result, Value { ty: ty.clone(), ..value });
        Ok(())
    }

    /// As in a sampler constant of OpenCL C.
    fn sampler_bits(&mut self) -> Result<u32> {
        let addressing = self.operands.choice(SamplerAddressingMode::from_u32)? as u32;
        let is_normalized = self.operands.word()? != 0;
        let filter = self.operands.choice(SamplerFilterMode::from_u32)? as u32;
        Ok(u32::from(is_normalized) | addressing << 1 | 0x10 << filter)
    }
}
