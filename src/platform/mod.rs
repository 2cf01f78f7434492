//! The devices that Scoria offers.

mod compute_device;

pub use compute_device::ComputeDevice;
