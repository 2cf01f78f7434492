//! `scoria-cc FILE`: compiles a file with no device, to check it, to make a program binary or to show
//! what a stage makes of it.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use clap::ValueEnum;
use scoria_interface::*;

use crate::llvm::Context;
use crate::native::{self, Listing};
use crate::{optimize, pipeline};

/// What the targets have beyond [`COMMON_EXTENSIONS`].
const OPTIONAL_EXTENSIONS: [&str; 7] = [
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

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
    /// The work-group size of CPU code.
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Sse2,
    Avx2,
    Avx512,
    /// A GPU with every optional feature.
    Vulkan,
    /// A GPU with no optional Vulkan feature but doubles.
    VulkanBare,
}

impl Device {
    fn isa(self) -> Option<Isa> {
        match self {
            Self::Sse2 => Some(Isa::Sse2),
            Self::Avx2 => Some(Isa::Avx2),
            Self::Avx512 => Some(Isa::Avx512),
            Self::Vulkan | Self::VulkanBare => None,
        }
    }

    fn target(self) -> Target {
        if let Some(isa) = self.isa() {
            return Target::new(
                TargetKind::Cpu,
                isa.arithmetic(),
                Some(isa.lanes()),
                OPTIONAL_EXTENSIONS,
            );
        }
        let full = self == Self::Vulkan;
        let arithmetic = Arithmetic {
            fused_fma: full,
            exact_float_division: false,
            exact_double_division: full,
            half_conversion: full,
            half_arithmetic: full,
            accurate_exp2: full,
            float_denormals: false,
            ..Isa::Avx2.arithmetic()
        };
        Target::new(TargetKind::Vulkan, arithmetic, full.then_some(32), OPTIONAL_EXTENSIONS)
    }
}

impl Arguments {
    fn stage(&self) -> Stage {
        self.emit.unwrap_or(match self.output {
            Some(_) => Stage::Program,
            None if self.check => Stage::Binary,
            None => Stage::Ir,
        })
    }

    fn variant(&self, kernel: &KernelInfo) -> Variant {
        let group =
            kernel.required_group_size.unwrap_or([self.group[0], self.group[1], self.group[2]]);
        if let Some(isa) = self.target.isa() {
            let flat = Layout::Flat { most_rows: MOST_ROWS, stacked: group[1] > 1, whole: true };
            let layout = if kernel.observes_groups { Layout::Groups(group) } else { flat };
            return Variant::Cpu(CpuVariant {
                isa,
                layout,
                small_buffers: true,
                aligned: true,
                workload: Workload::Heavy,
            });
        }
        let full = self.target == Device::Vulkan;
        let mut variant =
            VulkanVariant { float64: true, push_constant_bytes: 128, ..Default::default() };
        let v = &mut variant;
        (v.small_buffers, v.group_size) = (true, kernel.observes_groups.then_some(group));
        [v.int8, v.int16, v.float16, v.explicit_local_layout, v.memory_model] = [full; 5];
        [v.global_int64_atomics, v.local_int64_atomics, v.global_float_atomic_add] = [full; 3];
        v.has_spare_multiplier = full;
        [v.preserve_specials, v.round_to_even] = [[full; 3]; 2];
        Variant::Vulkan(variant)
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
    let key = VariantKey {
        variant: arguments.variant(&kernel),
        known_words: Vec::new(),
        global_size: None,
        separate_buffers: true,
        address_table: None,
    };
    let request = GenerateRequest { ir: std::mem::take(&mut kernel.ir).into(), key };
    match arguments.stage() {
        Stage::Info => return Ok(writeln!(out, "{kernel:#?}")?),
        Stage::Ir => {
            return Ok(writeln!(out, "; {}\n{}", kernel.name, pipeline::decode(&request.ir)?)?);
        }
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
