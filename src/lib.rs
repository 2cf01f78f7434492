//! Scoria's runtime: OpenCL's objects as safe Rust, above the [`device::Device`] trait.
//!
//! The [`platform`] lists compute devices, and a [`context`] groups some of them. A [`memory`]
//! object keeps a copy on each device that uses it. A command enters through a [`queue`]: once its
//! dependencies are met, its buffers are made current on the queue's device, and its operations go
//! onto that device's timeline. Its event completes when the timeline has passed them.

pub mod cache;
pub mod compiler;
pub mod context;
mod destructors;
pub mod device;
pub mod error;
pub mod image;
pub mod kernel;
pub mod memory;
pub mod platform;
pub mod process;
pub mod program;
pub mod queue;
pub mod settings;
pub mod trace;

pub use error::{Code, Error, Result};

/// To be called once, at the first call. It settles what must not depend on the folder that the
/// application moves to, or be half made when it forks.
pub fn start() {
    process::count_forks();
    device::now();
    cache::store();
    compiler::identity();
    trace::is_on();
}
