//! The line between the runtime and its two devices.
//!
//! Validation, events and the coherence of memory between devices are written once, above
//! [`Device`]. Below it, an operation can fail only for want of memory or on a lost device.

pub mod cpu;
mod host;
mod info;
mod operation;
pub mod vulkan;
mod workers;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use scoria_interface::{Code, KernelInfo, Variant};

pub use info::*;
pub use operation::*;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("out of host memory: {0}")]
    OutOfHostMemory(String),
    #[error("out of device memory: {0}")]
    OutOfDeviceMemory(String),
    #[error("out of resources: {0}")]
    OutOfResources(String),
    /// Nothing more will run on the device, and unfinished operations have failed.
    #[error("the device is lost: {0}")]
    Lost(String),
}

pub type DeviceResult<T> = Result<T, DeviceError>;

/// A place on a device's timeline. Tickets rise from 1 and complete in order.
pub type Ticket = u64;

/// A device before it is opened. Making one starts no thread and allocates no device memory.
pub trait Adapter: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn open(&self) -> DeviceResult<Arc<dyn Device>>;

    /// Why this process cannot open the device, if that is so.
    fn obstacle(&self) -> Option<&'static str> {
        None
    }

    /// An adapter for `units` of the compute units, if the device can be partitioned.
    fn partition(&self, _units: u32) -> Option<Arc<dyn Adapter>> {
        None
    }
}

/// One timeline of work. Operations act as if run one by one in the order submitted, on host
/// memory too; those that touch different memory may overlap.
pub trait Device: Send + Sync {
    /// Uninitialised memory, aligned to [`DeviceInfo::base_alignment`].
    fn allocate(&self, bytes: u64) -> DeviceResult<Arc<dyn Storage>>;

    /// The host's memory as storage, if the device can work on it in place.
    fn adopt(&self, host: HostSpan) -> Option<Arc<dyn Storage>>;

    /// Which code `kernel` needs for a launch over `part`, whose largest buffer has this size.
    fn variant(&self, kernel: &KernelInfo, part: &RangePart, largest_buffer: u64) -> Variant;

    /// A good group size for an application that gave none. It divides `global_size`.
    fn choose_group_size(&self, kernel: &KernelInfo, global_size: [u64; 3]) -> [u32; 3];

    fn load(&self, kernel: &KernelInfo, code: &Code) -> DeviceResult<Arc<dyn Executable>>;

    /// Does ahead of time what the first launch over such a part would have to.
    fn prepare(
        &self,
        _code: &dyn Executable,
        _part: &RangePart,
        _local_bytes: u32,
    ) -> DeviceResult<()> {
        Ok(())
    }

    /// How long a kernel must have been hot for a compilation in the background to be worth what it
    /// takes from the device. `None` if even [prepared](Self::prepare) code would hold up a launch.
    fn specialization_delay(&self) -> Option<Duration> {
        None
    }

    /// Queues `operation`, and keeps what it refers to alive until it is complete. It may not
    /// start before [`flush`](Self::flush). `timing` is filled in before the ticket completes.
    fn submit(&self, operation: Operation, timing: Option<Arc<Timing>>) -> DeviceResult<Ticket>;

    /// Makes sure that all submitted work completes with no further call but `poll` or `wait`.
    fn flush(&self) -> DeviceResult<()>;

    /// The latest complete ticket, which may trail a wait by a moment. Never waits for the device.
    fn poll(&self) -> DeviceResult<Ticket>;

    /// Flushes, then returns when `ticket` is complete. Other threads can submit meanwhile.
    fn wait(&self, ticket: Ticket) -> DeviceResult<()>;
}

/// Memory on a device, freed on drop.
pub trait Storage: Any + Send + Sync {
    /// The address that kernels use.
    fn address(&self) -> u64;

    /// The same memory as the host sees it, if it is the host's own. Any device that
    /// [shares host memory](DeviceInfo::shares_host_memory) can use such storage.
    fn host_pointer(&self) -> Option<NonNull<u8>>;
}

/// A kernel's code, ready to launch.
pub trait Executable: Any + Send + Sync {}
