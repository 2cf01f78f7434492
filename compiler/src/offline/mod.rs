//! `scoria-cc FILE`: compiles a file with no device, to check it, to make a program binary or to show
//! what a stage makes of it.

mod device;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use clap::ValueEnum;
use scoria_interface::*;

use self::device::Device;
use crate::llvm::Context;
use crate::native::{self, Listing};
use crate::{optimize, pipeline};

#[derive(clap::Args)]
#[group(id = "offline")]
pub struct Arguments {
    /// OpenCL C source, or a SPIR-V module if its name ends in .spv.
    file: PathBuf,
    /// The stage to stop after [default: ir, or program with --output]
    #[arg(long, value_enum)]
    emit: Option<Stage>,
    /// Compile every kernel, and print only warnings and errors.
    #[arg(long, conflicts_with_all = ["emit", "output"])]
    check: bool,
    /// Write here, and not to standard output.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The device to compile for. It decides the extensions and their macros.
    #[arg(long, value_enum, default_value_t = Device::Avx2)]
    target: Device,
    /// Build options, as for clBuildProgram.
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    options: String,
    /// Only this kernel.
    #[arg(long)]
    kernel: Option<String>,
    /// The work-group size to generate code for, unless the kernel requires one.
    #[arg(long, num_args = 3, value_names = ["X", "Y", "Z"], default_values_t = [64, 1, 1])]
    group: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// LLVM IR as clang, or the reader of SPIR-V, gives it.
    Clang,
    /// LLVM IR with built-ins, optimised.
    Llvm,
    /// Kernel IR.
    Ir,
    /// What the driver learns about each kernel.
    Info,
    /// SPIR-V as text; needs a Vulkan target.
    Spirv,
    /// Vectorised LLVM IR; needs a CPU target.
    Vector,
    /// Machine code as text; needs a CPU target.
    Assembly,
    /// SPIR-V or machine code, as bytes.
    Binary,
    /// A binary for clCreateProgramWithBinary, which any device with these extensions loads.
    Program,
    /// The time and size of each step.
    Times,
}

impl Arguments {
    fn stage(&self) -> Stage {
        self.emit.unwrap_or(match self.output {
            Some(_) => Stage::Program,
            None if self.check => Stage::Binary,
            None => Stage::Ir,
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    match &arguments.output {
        _ if arguments.check => compile(arguments, io::sink()),
        None => compile(arguments, io::stdout().lock()),
        Some(file) => {
            // A failure leaves an older file as it was.
            let mut bytes = Vec::new();
            compile(arguments, &mut bytes)?;
            let written = fs::write(file, bytes);
            Ok(written.map_err(|why| format!("error: cannot write {}: {why}", file.display()))?)
        }
    }
}

fn compile(arguments: &Arguments, mut out: impl Write) -> Result<(), Box<dyn Error>> {
    let file = &arguments.file;
    let text =
        fs::read(file).map_err(|why| format!("error: cannot read {}: {why}", file.display()))?;
    let input = match file.extension() {
        Some(ending) if ending == "spv" => {
            BuildInput::Il(Il { module: text.into(), ..Il::default() })
        }
        _ => BuildInput::Source { text: text.into(), headers: Vec::new() },
    };
    let request = BuildRequest {
        input,
        options: arguments.options.clone(),
        executable: true,
        target: arguments.target.target(),
        working_directory: env::current_dir()?,
    };

    if matches!(arguments.stage(), Stage::Clang | Stage::Llvm) {
        let context = Context::new();
        let compiled = pipeline::load(&context, &request)?;
        eprint!("{}", compiled.log);
        if arguments.stage() == Stage::Llvm {
            optimize::optimize(&compiled.module, &request.target)?;
        }
        return Ok(write!(out, "{}", compiled.module)?);
    }

    let start = Instant::now();
    let built = pipeline::build(&request)?;
    eprint!("{}", built.log);
    if arguments.stage() == Stage::Times {
        writeln!(out, "build: {:.1?}", start.elapsed())?;
    }
    if arguments.stage() == Stage::Program {
        let (kind, options, bitcode) =
            (BinaryKind::Executable, &*arguments.options, &built.bitcode);
        return Ok(out.write_all(&Container { kind, options, bitcode, finished: &[] }.write())?);
    }
    let mut kernels = built.program.unwrap_or_default().kernels;
    if let Some(name) = &arguments.kernel {
        kernels.retain(|kernel| kernel.name == *name);
        if kernels.is_empty() {
            return Err(format!("error: there is no kernel '{name}'").into());
        }
    }
    kernels.into_iter().try_for_each(|kernel| print_kernel(&mut out, arguments, kernel))
}

fn print_kernel(
    out: &mut impl Write,
    arguments: &Arguments,
    mut kernel: KernelInfo,
) -> Result<(), Box<dyn Error>> {
    match arguments.stage() {
        Stage::Info => return Ok(writeln!(out, "{kernel:#?}")?),
        Stage::Ir => {
            return Ok(writeln!(out, "; {}\n{}", kernel.name, pipeline::decode(&kernel.ir)?)?);
        }
        _ => {}
    }
    let group = [0, 1, 2].map(|d| arguments.group[d]);
    let key = VariantKey {
        variant: arguments.target.variant(&kernel, group)?,
        known_words: Vec::new(),
        global_size: None,
        separate_buffers: true,
        address_table: None,
    };
    let request = GenerateRequest { ir: std::mem::take(&mut kernel.ir).into(), key };
    match arguments.stage() {
        Stage::Vector | Stage::Assembly => {
            let Variant::Cpu(variant) = request.key.variant else {
                return Err("error: this stage needs a CPU target".into());
            };
            let listing =
                if arguments.stage() == Stage::Vector { Listing::Llvm } else { Listing::Assembly };
            return Ok(out.write_all(&native::list(
                pipeline::specialize(&request)?,
                &variant,
                listing,
            )?)?);
        }
        _ => {}
    }
    let start = Instant::now();
    let code = pipeline::generate(&request)?;
    let time = start.elapsed();
    let bytes = match &code {
        Code::Cpu(code) => code.image.clone(),
        Code::Vulkan(code) => code.spirv.iter().flat_map(|word| word.to_le_bytes()).collect(),
    };
    match (arguments.stage(), code) {
        (Stage::Spirv, Code::Vulkan(code)) => {
            writeln!(out, "{}", scoria_spirv::disassemble(&code.spirv))?
        }
        (Stage::Spirv, Code::Cpu(_)) => return Err("error: SPIR-V needs a Vulkan target".into()),
        (Stage::Binary, _) => out.write_all(&bytes)?,
        _ => writeln!(
            out,
            "{}: {time:.1?}, {} instructions, {} bytes",
            kernel.name,
            kernel.instruction_count,
            bytes.len()
        )?,
    }
    Ok(())
}
