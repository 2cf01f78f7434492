//! The host's memory as a buffer's, on a GPU that shares it.

use ash::{ext, vk};

use super::context::Context;
use super::instance::Gpu;
use super::memory::USAGE;
use crate::device::HostSpan;

pub const HANDLE_TYPE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// An import is widened to its alignment, and beyond a page the host may have no memory.
const PAGE_BYTES: u64 = 4096;

/// What an import is aligned to, if buffers can lie in the host's memory.
pub fn alignment(gpu: &Gpu) -> Option<u64> {
    let host: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT =
        gpu.extension_properties(ext::external_memory_host::NAME)?;
    let query =
        vk::PhysicalDeviceExternalBufferInfo::default().usage(USAGE).handle_type(HANDLE_TYPE);
    let mut answer = vk::ExternalBufferProperties::default();
    // SAFETY: the GPU has the extension that defines the handle type.
    unsafe {
        gpu.instance.raw.get_physical_device_external_buffer_properties(
            gpu.raw,
            &query,
            &mut answer,
        )
    };
    let features = answer.external_memory_properties.external_memory_features;
    let is_usable = features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
        && !features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY);
    Some(host.min_imported_host_pointer_alignment).filter(|&bytes| is_usable && bytes <= PAGE_BYTES)
}

pub struct Import {
    pub memory: vk::DeviceMemory,
    /// Where the span starts in `memory`, which covers whole pages.
    pub offset: u64,
    pub span: HostSpan,
}

impl Import {
    /// Memory for `buffer` that is `span`, or `None` if the driver cannot do that.
    pub fn new(context: &Context, buffer: vk::Buffer, span: HostSpan) -> Option<Self> {
        let (device, gpu) = (&context.raw, &context.adapter.gpu);
        let page = context.adapter.features.import_alignment?;
        let offset = span.start().addr().get() as u64 % page;
        let first_page = span.start().as_ptr().wrapping_sub(offset as usize).cast();
        let bytes = (offset + span.bytes() as u64).next_multiple_of(page);
        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.get_buffer_memory_requirements(buffer) };
        if !offset.is_multiple_of(needs.alignment) || offset + needs.size > bytes {
            return None;
        }

        let functions = ext::external_memory_host::Device::new(&gpu.instance.raw, device);
        let query = functions.fp().get_memory_host_pointer_properties_ext;
        let mut offered = vk::MemoryHostPointerPropertiesEXT::default();
        // SAFETY: the extension is on, and the pointer is aligned and in mapped memory.
        unsafe { query(device.handle(), HANDLE_TYPE, first_page, &mut offered) }.result().ok()?;
        let allowed = offered.memory_type_bits & needs.memory_type_bits;
        let (index, _) = (0..).zip(gpu.memory.memory_types_as_slice()).find(|(index, kind)| {
            allowed >> index & 1 == 1
                && kind.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
        })?;

        let mut source = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HANDLE_TYPE)
            .host_pointer(first_page);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let allocate = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes)
            .memory_type_index(index)
            .push_next(&mut source)
            .push_next(&mut flags);
        // SAFETY: the pages hold the span, which the import keeps.
        let memory = unsafe { device.allocate_memory(&allocate, None) }.ok()?;
        Some(Self { memory, offset, span })
    }
}
