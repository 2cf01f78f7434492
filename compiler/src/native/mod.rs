//! Turns kernel IR into machine code for the CPU device.

mod link;
mod workarounds;

use scoria_cpu::Vectorized;
use scoria_interface::{CpuCode, CpuVariant, Failure, FailureKind, Isa};

use crate::llvm::{Context, FileType, Module, TargetMachine};

/// The scalar code was optimised before it was vectorised, so this only tidies up: variables become
/// registers, masks that are known fold away, and what a loop does not change leaves it.
const PASSES: &str = "function(sroa),ipsccp,deadargelim,always-inline,function(\
    sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm,loop-rotate,licm),loop(loop-unroll-full),early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,adce,simplifycfg)";

/// A stage to print in place of the code.
#[derive(Clone, Copy)]
pub enum Listing {
    Llvm,
    Assembly,
}

pub fn generate(module: scoria_ir::Module, variant: &CpuVariant) -> Result<CpuCode, Failure> {
    let Vectorized { text, unit, scratch_bytes } = scoria_cpu::vectorize(module, variant);
    let object = compile(&text, variant.isa, |machine, module| {
        machine.emit(module, FileType::LLVMObjectFile)
    })?;
    let link::Linked { image, entry, stack_bytes } = link::link(&object).map_err(bug)?;
    Ok(CpuCode { image, entry, unit, scratch_bytes, stack_bytes })
}

pub fn list(
    module: scoria_ir::Module,
    variant: &CpuVariant,
    listing: Listing,
) -> Result<Vec<u8>, Failure> {
    let text = scoria_cpu::vectorize(module, variant).text;
    compile(&text, variant.isa, |machine, module| match listing {
        Listing::Llvm => Ok(module.to_string().into_bytes()),
        Listing::Assembly => machine.emit(module, FileType::LLVMAssemblyFile),
    })
}

fn compile(
    text: &str,
    isa: Isa,
    finish: impl FnOnce(&TargetMachine, &Module) -> Result<Vec<u8>, String>,
) -> Result<Vec<u8>, Failure> {
    let machine = match isa {
        Isa::Sse2 => TargetMachine::x86("x86-64", ""),
        Isa::Avx2 => TargetMachine::x86("x86-64-v3", "+fast-gather"),
        Isa::Avx512 => TargetMachine::x86("x86-64-v4", "-prefer-256-bit"),
    };
    let (machine, context) = (machine.map_err(bug)?, Context::new());
    let module = Module::parse_text(&context, &format!("{text}declare void @llvm.fake.use(...)"))
        .map_err(bug)?;
    machine.claim(&module);
    if cfg!(debug_assertions) {
        module.verify().map_err(bug)?;
    }
    module.run_passes(PASSES, Some(&machine)).map_err(bug)?;
    workarounds::keep_products_apart_from_long_shifts(&module);
    if isa == Isa::Avx512 {
        workarounds::keep_truncations_out_of_masked_stores(&module).map_err(bug)?;
    }
    finish(&machine, &module).map_err(bug)
}

fn bug(why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Bug, format!("error: cannot generate CPU code: {why}\n"))
}
