//! The devices that Scoria offers.

mod choice;
mod compute_device;

pub use choice::{LeftOut, Survey};
pub use compute_device::ComputeDevice;
