//! The stages that a request goes through.

use scoria_interface::{
    BuildInput, BuildRequest, Built, Bytes, Code, Failure, FailureKind, GenerateRequest, Options,
    Program, Target, Variant, VariantKey,
};
use scoria_ir::analysis::telling_words;
use scoria_ir::passes;

use crate::clang::{self, Compiled, Source};
use crate::llvm::{Context, Module};
use crate::{il, native, optimize, reader};

pub fn build(request: &BuildRequest) -> Result<Built, Failure> {
    let context = Context::new();
    let Compiled { module, log, files, repeatable } = load(&context, request)?;
    let bitcode = module.to_bitcode().into();
    let program = request.executable.then(|| finish(&module, &request.target)).transpose();
    let program =
        program.map_err(|failure| Failure::new(failure.kind, format!("{log}{}", failure.log)))?;
    Ok(Built { bitcode, program, log, files, repeatable })
}

/// Compiles the source or the SPIR-V, or links the bitcode.
pub fn load<'c>(context: &'c Context, request: &BuildRequest) -> Result<Compiled<'c>, Failure> {
    let options =
        Options::parse(&request.options, matches!(request.input, BuildInput::Bitcode(_)))?;
    let compiled = match &request.input {
        BuildInput::Source { text, headers } => {
            let source = Source { text, headers, working_directory: &request.working_directory };
            clang::compile(context, source, &options, &request.target)?
        }
        BuildInput::Il(input) => il::read(context, input, &options, &request.target)?.into(),
        BuildInput::Bitcode(parts) => link(context, parts)
            .map_err(|why| Failure::new(FailureKind::Program, format!("error: {why}")))?
            .into(),
    };
    if request.executable {
        optimize::prune(&compiled.module)?;
    }
    Ok(compiled)
}

fn link<'c>(context: &'c Context, parts: &[Bytes]) -> Result<Module<'c>, String> {
    let mut modules = parts.iter().map(|part| {
        let module = Module::parse_bitcode(context, part)
            .and_then(|module| module.verify().map(|()| module));
        module.map_err(|why| format!("the program's bitcode is damaged: {why}"))
    });
    let whole = modules.next().ok_or("there is nothing to link\n")??;
    modules.try_for_each(|module| whole.link(module?))?;
    Ok(whole)
}

fn finish(module: &Module, target: &Target) -> Result<Program, Failure> {
    let printf_formats = optimize::optimize(module, target)?;
    reader::read(module, printf_formats, target.checks_bounds)
}

pub fn generate(request: &GenerateRequest) -> Result<Code, Failure> {
    let module = specialize(request)?;
    match &request.key.variant {
        Variant::Cpu(variant) => native::generate(module, variant).map(Code::Cpu),
        Variant::Vulkan(variant) => scoria_spirv::generate(module, variant).map(Code::Vulkan),
    }
}

/// The kernel's IR, with what the key says about its inputs.
pub fn specialize(request: &GenerateRequest) -> Result<scoria_ir::Module, Failure> {
    let mut module = decode(&request.ir)?;
    let VariantKey { known_words, global_size, separate_buffers, address_table, .. } = &request.key;
    let may_be_specialized = telling_words(&module).is_some();
    if let Some(offset) = *address_table {
        passes::run_on_module(&mut module, "translate_addresses", |module| {
            passes::translate_addresses(module, offset)
        });
        passes::run(&mut module, "simplify", passes::simplify);
    }
    if *separate_buffers {
        passes::run_on_module(&mut module, "separate_buffers", passes::assume_separate_buffers);
    }
    if may_be_specialized {
        passes::run(&mut module, "hide_constants", passes::hide_constants);
    }
    if !known_words.is_empty() || global_size.is_some() {
        passes::run(&mut module, "assume_inputs", |function| {
            passes::assume_arguments(function, known_words);
            global_size.iter().for_each(|&size| passes::assume_global_size(function, size));
        });
        passes::run_on_module(&mut module, "simplify", passes::simplify_with_constant_parameters);
    }
    Ok(module)
}

pub fn decode(ir: &[u8]) -> Result<scoria_ir::Module, Failure> {
    postcard::from_bytes(ir).map_err(|why| {
        Failure::new(FailureKind::Bug, format!("error: the kernel's IR is damaged: {why}\n"))
    })
}
