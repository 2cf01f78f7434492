//! The Vulkan device.

mod adapter;
mod features;
mod instance;
mod limits;
mod quirks;

pub use adapter::{Candidate, candidates};
