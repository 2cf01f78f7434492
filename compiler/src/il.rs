//! SPIR-V to LLVM IR, by way of the text that `scoria_il` writes.

use scoria_interface::{Failure, FailureKind, Il, Options, Target};

use crate::llvm::{Context, Module};
use crate::math_mode::MathMode;

/// LLVM quotes the instructions at fault, and one may hold a whole table.
const MOST_QUOTED_BYTES: usize = 2000;

pub fn read<'c>(
    context: &'c Context,
    il: &Il,
    options: &Options,
    target: &Target,
) -> Result<Module<'c>, Failure> {
    let text = scoria_il::translate(il, options, target)?;
    let module = Module::parse_text(context, &text);
    let module = module.and_then(|module| module.verify().map(|()| module)).map_err(|why| {
        let why = why[..why.floor_char_boundary(MOST_QUOTED_BYTES)].trim_end();
        let log = format!("error: in the SPIR-V module, where %idN stands for %N: {why}\n");
        Failure::new(FailureKind::Program, log)
    })?;
    MathMode::asked_by(options).record(&module);
    Ok(module)
}
