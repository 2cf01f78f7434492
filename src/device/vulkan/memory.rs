//! Buffers and their memory.

use std::any::Any;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use scoria_interface::LARGEST_ALIGNMENT;

use super::context::{Context, failure};
use super::import::{self, Import};
use super::{lifetime, sparse};
use crate::device::{DeviceError, DeviceResult, HostSpan, Storage};
use crate::process::sync::Mutex;

/// Sizes and addresses are multiples of this. Shaders read whole words at the end of a buffer.
const GRANULE: u64 = 2 * LARGEST_ALIGNMENT as u64;

/// The allocator's blocks start small, for short programs, and double up to the largest.
const FIRST_BLOCK_BYTES: u64 = 32 << 20;
const LARGEST_BLOCK_BYTES: u64 = 256 << 20;

const LARGEST_PIECE_BYTES: u64 = 1 << 30;

/// Freed buffers are kept for the next request of their size, as programs free and allocate the
/// same temporaries in each step: at most this many, in this share of the device's memory.
const MOST_SPARES: usize = 32;
const SPARE_SHARE: u64 = 16;

pub const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
    vk::BufferUsageFlags::STORAGE_BUFFER.as_raw()
        | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw()
        | vk::BufferUsageFlags::TRANSFER_SRC.as_raw()
        | vk::BufferUsageFlags::TRANSFER_DST.as_raw(),
);

pub struct Heap {
    state: Mutex<State>,
    context: Arc<Context>,
}

struct State {
    allocator: Allocator,
    /// The oldest first.
    spares: VecDeque<Bound>,
    /// Of the application's buffers, spares included. Some drivers never refuse an allocation.
    device_bytes: u64,
    /// The buffers that have an allocation to themselves by our choice.
    loners: u32,
}

/// A Vulkan buffer with memory bound to it.
struct Bound {
    raw: vk::Buffer,
    address: u64,
    bytes: u64,
    location: MemoryLocation,
    /// Null if the memory is imported.
    allocation: Allocation,
    /// In its place, for a sparse buffer.
    pieces: Vec<Allocation>,
    import: Option<Import>,
    is_loner: bool,
}

pub struct Buffer {
    bound: ManuallyDrop<Bound>,
    heap: Arc<Heap>,
}

impl Heap {
    pub fn new(context: Arc<Context>) -> DeviceResult<Arc<Self>> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: context.adapter.gpu.instance.raw.clone(),
            device: context.raw.clone(),
            physical_device: context.adapter.gpu.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(FIRST_BLOCK_BYTES, FIRST_BLOCK_BYTES)
                .with_max_device_memblock_size(LARGEST_BLOCK_BYTES)
                .with_max_host_memblock_size(LARGEST_BLOCK_BYTES),
        })
        .map_err(|error| DeviceError::OutOfResources(error.to_string()))?;
        let state = State { allocator, spares: VecDeque::new(), device_bytes: 0, loners: 0 };
        Ok(Arc::new(Self { state: Mutex::new(state), context }))
    }

    pub fn allocate(
        self: &Arc<Self>,
        bytes: u64,
        location: MemoryLocation,
    ) -> DeviceResult<Buffer> {
        let largest = self.context.adapter.info.largest_allocation;
        if bytes > largest {
            let message = format!("{bytes} bytes is more than the largest allocation, {largest}");
            return Err(DeviceError::OutOfDeviceMemory(message));
        }
        let bytes = bytes.max(1).next_multiple_of(GRANULE);
        let state = &mut *self.state.lock();
        let fits = |spare: &Bound| spare.bytes == bytes && spare.location == location;
        let spare =
            state.spares.iter().rposition(fits).and_then(|index| state.spares.remove(index));
        let bound = match spare {
            Some(spare) => spare,
            None => match self.create(state, bytes, location) {
                Err(DeviceError::OutOfDeviceMemory(_)) if !state.spares.is_empty() => {
                    self.trim_spares(state, 0);
                    self.create(state, bytes, location)?
                }
                created => created?,
            },
        };
        Ok(Buffer { bound: ManuallyDrop::new(bound), heap: self.clone() })
    }

    fn create(
        &self,
        state: &mut State,
        bytes: u64,
        location: MemoryLocation,
    ) -> DeviceResult<Bound> {
        let mut create = vk::BufferCreateInfo::default().size(bytes);
        if self.needs_pieces(bytes) {
            create.flags = vk::BufferCreateFlags::SPARSE_BINDING;
        }
        let mut bound = self.create_unbound(create, location)?;
        state.device_bytes += bound.device_bytes();
        match self.bind(state, &mut bound) {
            Ok(()) => Ok(bound),
            Err(error) => {
                self.destroy(state, bound);
                Err(error)
            }
        }
    }

    /// A buffer over `span`, if the GPU can work on it in place.
    pub fn import(self: &Arc<Self>, span: HostSpan) -> Option<Buffer> {
        let (adapter, bytes) = (&self.context.adapter, span.bytes() as u64);
        if adapter.features.import_alignment.is_none()
            || bytes > adapter.info.largest_allocation
            || self.needs_pieces(bytes)
            || !span.start().addr().get().is_multiple_of(LARGEST_ALIGNMENT as usize)
        {
            return None;
        }
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(import::HANDLE_TYPE);
        let create = vk::BufferCreateInfo::default()
            .size(bytes.next_multiple_of(LARGEST_ALIGNMENT.into()))
            .push_next(&mut external);
        let bound = self.create_unbound(create, MemoryLocation::Unknown).ok()?;
        let mut buffer = Buffer { bound: ManuallyDrop::new(bound), heap: self.clone() };
        self.admit_loner(&mut self.state.lock(), &mut buffer.bound).then_some(())?;
        let import = Import::new(&self.context, buffer.raw(), span)?;
        let &mut Import { memory, offset, .. } = buffer.bound.import.insert(import);
        self.attach(&mut buffer.bound, memory, offset).ok().map(|()| buffer)
    }

    fn needs_pieces(&self, bytes: u64) -> bool {
        let features = &self.context.adapter.features;
        features.largest_sparse_buffer.is_some() && bytes > features.largest_memory >> 20 << 20
    }

    /// Drivers may allow as few as 4,096 allocations, and half are left to the allocator's blocks.
    fn admit_loner(&self, state: &mut State, bound: &mut Bound) -> bool {
        bound.is_loner = state.loners < self.context.limits().max_memory_allocation_count / 2;
        state.loners += u32::from(bound.is_loner);
        bound.is_loner
    }

    fn create_unbound(
        &self,
        create: vk::BufferCreateInfo,
        location: MemoryLocation,
    ) -> DeviceResult<Bound> {
        // SAFETY: the size is not 0 and is within the device's limit.
        let raw = unsafe { self.context.raw.create_buffer(&create.usage(USAGE), None) }
            .map_err(failure("vkCreateBuffer"))?;
        Ok(Bound {
            raw,
            address: 0,
            bytes: create.size,
            location,
            allocation: Default::default(),
            pieces: Vec::new(),
            import: None,
            is_loner: false,
        })
    }

    fn bind(&self, state: &mut State, bound: &mut Bound) -> DeviceResult<()> {
        let device = &self.context.raw;
        let bytes = bound.bytes;
        let message = |cause: &str| format!("{bytes} bytes were refused: {cause}");
        if state.device_bytes > self.context.adapter.info.memory_bytes {
            return Err(DeviceError::OutOfDeviceMemory(message("the device's memory is in use")));
        }
        // SAFETY: the buffer is this device's.
        let mut requirements = unsafe { device.get_buffer_memory_requirements(bound.raw) };
        requirements.alignment = requirements.alignment.max(GRANULE);
        let (location, alone) = (bound.location, AllocationScheme::DedicatedBuffer(bound.raw));
        let request = |allocation_scheme| AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear: true,
            allocation_scheme,
        };
        let refusal = |error| match error {
            AllocationError::OutOfMemory => DeviceError::OutOfDeviceMemory(message("no room")),
            other => DeviceError::OutOfResources(message(&other.to_string())),
        };
        if self.needs_pieces(bytes) {
            let step = LARGEST_PIECE_BYTES
                .min(self.context.adapter.features.largest_memory.isolate_highest_one());
            for start in (0..requirements.size).step_by(step as usize) {
                let mut piece = request(AllocationScheme::GpuAllocatorManaged);
                piece.requirements.size = step.min(requirements.size - start);
                bound.pieces.push(state.allocator.allocate(&piece).map_err(refusal)?);
            }
            sparse::bind(&self.context, bound.raw, &bound.pieces)?;
            return self.find_address(bound);
        }
        let allocation = match location {
            MemoryLocation::GpuOnly => {
                match state.allocator.allocate(&request(AllocationScheme::GpuAllocatorManaged)) {
                    // The allocator gives up if there is no room for a whole block.
                    Err(AllocationError::OutOfMemory) if self.admit_loner(state, bound) => {
                        state.allocator.allocate(&request(alone))
                    }
                    other => other,
                }
            }
            // Host memory is slow to pin, so no block is set aside ahead of need.
            _ => state.allocator.allocate(&request(alone)),
        };
        bound.allocation = allocation.map_err(refusal)?;
        // SAFETY: the memory is only bound, and is freed through the allocator.
        let (memory, offset) = (unsafe { bound.allocation.memory() }, bound.allocation.offset());
        self.attach(bound, memory, offset)
    }

    fn attach(&self, bound: &mut Bound, memory: vk::DeviceMemory, offset: u64) -> DeviceResult<()> {
        // SAFETY: the memory meets the buffer's requirements.
        unsafe { self.context.raw.bind_buffer_memory(bound.raw, memory, offset) }
            .map_err(failure("vkBindBufferMemory"))?;
        self.find_address(bound)
    }

    fn find_address(&self, bound: &mut Bound) -> DeviceResult<()> {
        let query = vk::BufferDeviceAddressInfo::default().buffer(bound.raw);
        // SAFETY: the buffer is bound to memory that has a device address.
        bound.address = unsafe { self.context.raw.get_buffer_device_address(&query) };
        // Vulkan promises only the alignment that the driver asked for.
        let is_aligned = bound.address.is_multiple_of(LARGEST_ALIGNMENT.into());
        let misaligned = || DeviceError::OutOfResources("the driver misaligned a buffer".into());
        is_aligned.ok_or_else(misaligned)
    }

    fn release(&self, bound: Bound) {
        let room = self.context.adapter.info.memory_bytes / SPARE_SHARE;
        let state = &mut *self.state.lock();
        if bound.bytes > room || bound.location != MemoryLocation::GpuOnly {
            return self.destroy(state, bound);
        }
        state.spares.push_back(bound);
        self.trim_spares(state, room);
    }

    fn trim_spares(&self, state: &mut State, room: u64) {
        while state.spares.len() > MOST_SPARES
            || state.spares.iter().map(|spare| spare.bytes).sum::<u64>() > room
        {
            let Some(oldest) = state.spares.pop_front() else { break };
            self.destroy(state, oldest);
        }
    }

    fn destroy(&self, state: &mut State, bound: Bound) {
        state.device_bytes -= bound.device_bytes();
        state.loners -= u32::from(bound.is_loner);
        // SAFETY: a batch holds the buffers that it uses until it has run.
        unsafe { self.context.raw.destroy_buffer(bound.raw, None) };
        if let Some(import) = &bound.import {
            // SAFETY: only the buffer used it.
            unsafe { self.context.raw.free_memory(import.memory, None) };
        }
        // Only another allocator's allocation is refused.
        bound
            .pieces
            .into_iter()
            .chain([bound.allocation])
            .for_each(|it| _ = state.allocator.free(it));
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.trim_spares(&mut self.state.lock(), 0);
    }
}

impl Bound {
    fn device_bytes(&self) -> u64 {
        if self.location == MemoryLocation::GpuOnly { self.bytes } else { 0 }
    }
}

impl Buffer {
    pub fn of(storage: &dyn Storage) -> &Self {
        (storage as &dyn Any).downcast_ref().expect("the storage is a Vulkan device's")
    }

    pub fn raw(&self) -> vk::Buffer {
        self.bound.raw
    }

    pub fn bytes(&self) -> u64 {
        self.bound.bytes
    }

    /// The host's addresses of an imported buffer.
    pub fn host_addresses(&self) -> Option<Range<u64>> {
        let span = &self.bound.import.as_ref()?.span;
        let start = span.start().addr().get() as u64;
        Some(start..start + span.bytes() as u64)
    }

    /// Where the host sees a buffer that is not [`MemoryLocation::GpuOnly`]. It is coherent.
    pub fn mapping(&self) -> *mut u8 {
        self.bound.allocation.mapped_ptr().expect("the buffer is mapped").as_ptr().cast()
    }
}

impl Storage for Buffer {
    fn address(&self) -> u64 {
        self.bound.address
    }

    fn host_pointer(&self) -> Option<NonNull<u8>> {
        self.bound.import.as_ref().map(|import| import.span.start())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let _visit = lifetime::visit();
        if lifetime::is_exiting() {
            return;
        }
        // SAFETY: the field is not used again.
        self.heap.release(unsafe { ManuallyDrop::take(&mut self.bound) });
    }
}
