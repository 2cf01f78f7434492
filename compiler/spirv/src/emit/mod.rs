//! Writes a lowered, structured module as SPIR-V.

mod address;
mod arithmetic;
mod function;
mod inputs;
mod memory;
mod storage;
mod sub_groups;
mod synchronization;
mod writer;

use cranelift_entity::PrimaryMap;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op, Word,
};
use scoria_interface::{Failure, FailureKind, VulkanCode, VulkanVariant};
use scoria_ir::{FunctionId, Module};

use crate::control::Constructs;
use crate::lacks;
use crate::private_arrays::PrivateArrays;
use inputs::Inputs;
use storage::Storage;
use synchronization::Synchronization;
use writer::Writer;

/// SPIR-V's limit on ids.
const LARGEST_ID: Word = 0x3f_ffff;

/// What the functions of a module share.
struct Shader<'a> {
    module: &'a Module,
    variant: &'a VulkanVariant,
    private_arrays: &'a PrivateArrays,
    inputs: Inputs,
    storage: Storage,
    synchronization: Synchronization,
    /// The imported GLSL.std.450 instructions.
    library: Word,
    functions: PrimaryMap<FunctionId, Word>,
}

pub fn emit(
    module: &Module,
    constructs: &PrimaryMap<FunctionId, Constructs>,
    private_arrays: &PrivateArrays,
    variant: &VulkanVariant,
) -> Result<VulkanCode, Failure> {
    let mut out = Writer::new();
    for capability in
        [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses]
    {
        out.require(capability);
    }
    let mut shader = Shader {
        module,
        variant,
        private_arrays,
        library: out.id(),
        functions: module.functions.keys().map(|_| out.id()).collect(),
        inputs: Inputs::new(module, variant, &mut out),
        storage: Storage::new(variant),
        synchronization: Synchronization::new(module, variant),
    };
    for (id, constructs) in constructs {
        function::emit(&mut shader, &mut out, id, constructs);
    }
    shader.storage.finish(&mut out);
    shader.write_head(&mut out)?;
    if out.id() >= LARGEST_ID {
        let log = format!("the kernel needs more than SPIR-V's {LARGEST_ID} values");
        return Err(Failure::new(FailureKind::Limit, log));
    }
    Ok(shader.inputs.describe(out.assemble()))
}

impl Shader<'_> {
    fn write_head(&self, out: &mut Writer) -> Result<(), Failure> {
        let statement = |op, operands| Instruction::new(op, None, None, operands);
        let main = Operand::IdRef(self.functions[self.module.kernel()]);
        let variant = self.variant;

        let float_controls = [
            (
                variant.preserve_specials,
                Capability::SignedZeroInfNanPreserve,
                ExecutionMode::SignedZeroInfNanPreserve,
            ),
            (variant.preserve_denormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
            (variant.round_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
        ];
        for (offered, capability, mode) in float_controls {
            for (width, _) in [16u32, 32, 64].into_iter().zip(offered).filter(|&(_, on)| on) {
                out.require(capability);
                let operands = vec![main.clone(), mode.into(), width.into()];
                out.head.execution_modes.push(statement(Op::ExecutionMode, operands));
            }
        }

        let model = if variant.memory_model {
            out.require(Capability::VulkanMemoryModel);
            out.require(Capability::VulkanMemoryModelDeviceScope);
            MemoryModel::Vulkan
        } else {
            MemoryModel::GLSL450
        };
        let operands = vec![AddressingModel::PhysicalStorageBuffer64.into(), model.into()];
        out.head.memory_model = Some(statement(Op::MemoryModel, operands));

        for &capability in &out.capabilities {
            let extension = match capability {
                Capability::Float16 if !variant.float16 => return Err(lacks("half arithmetic")),
                Capability::Float64 if !variant.float64 => return Err(lacks("double arithmetic")),
                Capability::AtomicFloat32AddEXT => Some("SPV_EXT_shader_atomic_float_add"),
                Capability::WorkgroupMemoryExplicitLayoutKHR => {
                    Some("SPV_KHR_workgroup_memory_explicit_layout")
                }
                _ => None,
            };
            out.head.capabilities.push(statement(Op::Capability, vec![capability.into()]));
            let extension = extension.map(|name| statement(Op::Extension, vec![name.into()]));
            out.head.extensions.extend(extension);
        }

        let name = vec!["GLSL.std.450".into()];
        let import = Instruction::new(Op::ExtInstImport, None, Some(self.library), name);
        out.head.ext_inst_imports.push(import);
        let entry = vec![ExecutionModel::GLCompute.into(), main, "main".into()];
        let operands = [entry, writer::ids(&out.variables)].concat();
        out.head.entry_points.push(statement(Op::EntryPoint, operands));
        Ok(())
    }
}
