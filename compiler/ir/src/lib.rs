//! The kernel IR: a small SSA form between LLVM and the two back ends.
//!
//! - **Every value is a scalar.** Source vectors and structs are taken apart when LLVM's output is
//!   read; loads, stores and calls carry several values instead.
//! - **Memory is bytes.** A pointer has an address space and no element type, so any cast is legal.
//!   Every variable that stays in memory is an [`Object`] with an address of its own, which is
//!   possible because OpenCL has no recursion.
//! - **Blocks have parameters** in place of phi nodes.
//!
//! [`verify`] lists the invariants, [`analysis`] answers questions about a function, and
//! [`passes`] holds the lowering that both back ends need.

#![forbid(unsafe_code)]

pub mod analysis;
mod bits;
mod builder;
mod control;
#[cfg(any(test, feature = "evaluator"))]
pub mod evaluator;
mod fold;
mod function;
mod module;
mod op;
pub mod passes;
mod text;
mod types;
mod verifier;
mod words;

pub use builder::*;
pub use function::*;
pub use module::*;
pub use op::*;
pub use types::*;
pub use verifier::*;
pub use words::*;
