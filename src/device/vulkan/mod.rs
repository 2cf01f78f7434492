//! The Vulkan device.
//!
//! An operation is recorded on the thread that submits it, into the one open command buffer:
//!
//! ```text
//! device -> dispatch | transfer | copy | fill -> recorder -> timeline -> the queue
//! ```
//!
//! The `recorder` adds the barriers that `hazards` asks for, and hands the command buffer to the
//! `timeline` when `pacing` says so. The device has no thread of its own: whoever polls or waits
//! retires the batches that have run, which delivers their reads and timings.

mod adapter;
mod assembly;
mod batch;
mod boxes;
mod clock;
mod context;
mod copy;
mod device;
mod dispatch;
mod fault;
mod features;
mod fence;
mod fill;
mod fork;
mod groups;
mod hazards;
mod import;
mod instance;
mod lifetime;
mod limits;
mod memory;
mod pacing;
mod quirks;
mod recorder;
mod replay;
mod ring;
mod rows;
mod shader;
mod sparse;
mod stopwatch;
#[cfg(test)]
mod tests;
mod timeline;
mod transfer;

pub use adapter::{Candidate, candidates, may_have_gpu};
pub use fork::{Closable, Tenancy, can_unload_in_fork, unload};
pub use lifetime::is_exiting;
