//! What the runtime and `scoria-cc` say to each other. They share nothing else.
//!
//! A program is made in two steps. A *build* runs clang and LLVM over the whole source and
//! yields a [`Program`]: the description and kernel IR of each kernel. A kernel's first launch
//! then *generates* its [`Code`] for one [`Variant`], so kernels that never run cost no back-end
//! time.

#![forbid(unsafe_code)]

mod any_path;
mod container;
mod cpu;
mod il;
mod options;
mod program;
mod protocol;
mod target;
mod vulkan;

pub use container::*;
pub use cpu::*;
pub use il::*;
pub use options::*;
pub use program::*;
pub use protocol::*;
pub use target::*;
pub use vulkan::*;
