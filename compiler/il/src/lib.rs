//! Translates a SPIR-V module for OpenCL into LLVM assembly like that which clang makes of OpenCL C,
//! so that one pipeline builds both.
//!
//! [`binary`] cuts the module into instructions, and [`annotations`] gathers what is said about ids
//! ahead of their definitions. The [`translator`] then takes each instruction once, in order. Those
//! that compute go to [`instructions`], which write LLVM through [`builder`]. Outside a function the
//! builder [folds](fold) instead, which is all that `OpSpecConstantOp` needs.
//!
//! No input is trusted. What the translation relies on is checked here, and the rest, such as
//! dominance, by LLVM's parser and verifier. A small module can describe a vast constant or type,
//! so all work is paid for from a budget that is proportional to the module's size.

#![forbid(unsafe_code)]

/// Fails the build, for a module that is wrong or asks for what the device lacks.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err(scoria_interface::Failure::new(
            scoria_interface::FailureKind::Program,
            format!($($message)+),
        ))
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            refuse!($($message)+)
        }
    };
}

mod annotations;
mod binary;
mod builder;
mod constants;
mod fold;
mod functions;
mod instructions;
mod kernels;
mod library;
mod symbols;
mod translator;
mod types;
mod values;
mod variables;

use scoria_interface::{ConstantSizes, Failure, Il, Options, Target};

use self::annotations::Annotations;
pub use self::symbols::KERNEL_BODY_PREFIX;
use self::translator::Translator;

type Result<T, E = Failure> = std::result::Result<T, E>;

/// Checks that the bytes have the form of a module, and finds its specialisation constants.
pub fn inspect(module: &[u8]) -> Result<ConstantSizes> {
    let inspect = || {
        let words = binary::words(module)?;
        let instructions = binary::instructions(&words)?;
        constants::sizes(&instructions, &Annotations::gather(&instructions)?)
    };
    inspect().map_err(as_log)
}

/// The text still has to pass LLVM's parser and verifier. In it, `%id7` is the value of id 7.
pub fn translate(il: &Il, options: &Options, target: &Target) -> Result<String> {
    let translate = || {
        let words = binary::words(&il.module)?;
        let instructions = binary::instructions(&words)?;
        Translator::new(il, options, target, Annotations::gather(&instructions)?).run(&instructions)
    };
    translate().map_err(as_log)
}

fn as_log(Failure { kind, log }: Failure) -> Failure {
    Failure::new(kind, format!("error: in the SPIR-V module: {log}\n"))
}
