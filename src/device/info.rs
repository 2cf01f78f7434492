//! What a device is and how much it has.

use scoria_interface::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub kind: DeviceKind,
    /// Under 64 bytes, and never the name that the vendor's own driver gives.
    pub name: String,
    /// What runs the device, for people: the Vulkan driver and its version, or the vector unit.
    pub driver: String,
    pub vendor_id: u32,
    pub uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    pub pci: Option<PciAddress>,
    /// What its programs are built for, with the language extensions and features that it has.
    pub target: Target,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub largest_allocation: u64,
    /// In bytes, of every allocation and of sub-buffer origins.
    pub base_alignment: u32,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub local_bytes: u32,
    /// Private memory for one work-item.
    pub largest_private_bytes: u32,
    pub largest_group: u32,
    pub largest_group_sizes: [u32; 3],
    /// Groups run best when their size is a multiple of this.
    pub preferred_group_multiple: u32,
    pub timer_resolution_ns: u32,
    /// The device and the host use the same physical memory.
    pub unified_memory: bool,
    /// Its storage is host memory at the host's addresses.
    pub shares_host_memory: bool,
    pub native_kernels: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}
