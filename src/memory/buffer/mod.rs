//! Buffers and sub-buffers.

mod by_address;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::replicas::Replicas;
use super::{AddressSpace, MemoryFlags};
use crate::context::Context;
use crate::destructors::Destructors;
use crate::device::HostSpan;
use crate::platform::ComputeDevice;
use crate::process::sync::Mutex;
use crate::{Code, Result, ensure, error};

/// Linear memory that every device in a context can use.
pub struct Buffer {
    // Fields drop in order: these callbacks run before the parent's and the context's.
    destructors: Destructors,
    backing: Backing,
    context: Arc<Context>,
    flags: MemoryFlags,
    origin: u64,
    size: u64,
    /// Where the application's memory starts, with `USE_HOST_PTR`.
    host_address: Option<usize>,
    /// Where the context finds it, if it is known by address.
    addresses: OnceLock<Vec<(AddressSpace, u64)>>,
    mappings: Mutex<Vec<Mapping>>,
    map_count: AtomicU32,
}

enum Backing {
    Own(Mutex<Replicas>),
    Parent(Arc<Buffer>),
}

#[derive(Clone, Copy, Debug)]
pub struct MapAccess {
    pub reads: bool,
    pub writes: bool,
    /// The host has no use for the present contents.
    pub discards: bool,
}

pub(crate) struct Mapping {
    host: HostSpan,
    pub bytes: Range<u64>,
    pub writes: bool,
}

impl Buffer {
    /// `host` is `size` bytes, given when the flags [take host memory](MemoryFlags::takes_host_memory).
    ///
    /// In a context of one device the storage is made now, and otherwise at its first use.
    pub fn new(
        context: Arc<Context>,
        flags: MemoryFlags,
        size: u64,
        host: Option<HostSpan>,
    ) -> Result<Arc<Self>> {
        let largest = context.devices().iter().map(|device| device.info().largest_allocation);
        let largest = largest.max().unwrap_or(0);
        ensure!(
            (1..=largest).contains(&size),
            InvalidBufferSize,
            "the size {size} is not between 1 and {largest}"
        );
        ensure!(
            host.is_some() == flags.takes_host_memory(),
            InvalidHostPtr,
            "a host pointer goes with USE_HOST_PTR or COPY_HOST_PTR, and only with them"
        );
        for device in context.devices() {
            if let Some(timeline) = device.timeline_if_open() {
                timeline.limit_released_bytes(device.info().memory_bytes / 8)?;
            }
        }

        if let Some(span) = host.as_ref().filter(|_| flags.contains(MemoryFlags::USE_HOST_PTR))
            && let Some(view) = Self::over_shared_memory(&context, flags, span)?
        {
            return Ok(view);
        }

        let mut replicas = Replicas::new(&context, size, flags.prefers_host());
        let (used, copied) =
            if flags.contains(MemoryFlags::USE_HOST_PTR) { (host, None) } else { (None, host) };
        let host_address = used.as_ref().map(|span| span.start().as_ptr().expose_provenance());
        if let Some(span) = used {
            replicas.use_host_memory(&context, span)?;
        }
        if let [device] = context.devices()
            && let Err(error) = replicas.place_on(&context, 0)
        {
            // Commands in flight may be all that holds some released buffers.
            let timeline = device.timeline()?;
            if error.code() != Code::MemObjectAllocationFailure || timeline.is_idle() {
                return Err(error);
            }
            timeline.wait(timeline.latest())?;
            replicas.place_on(&context, 0)?;
        }
        if let Some(span) = copied {
            replicas.copy_host_memory(&context, span)?;
        }
        Ok(Self::with(Backing::Own(Mutex::new(replicas)), context, flags, 0..size, host_address))
    }

    /// The buffer that owns its memory.
    pub fn root(self: &Arc<Self>) -> &Arc<Self> {
        match &self.backing {
            Backing::Own(_) => self,
            Backing::Parent(parent) => parent.root(),
        }
    }

    /// A buffer over `size` of this one's bytes from `origin`.
    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: MemoryFlags,
        origin: u64,
        size: u64,
    ) -> Result<Arc<Self>> {
        let end = origin.checked_add(size).filter(|&end| end <= self.size).ok_or_else(|| {
            error!(
                InvalidValue,
                "{size} bytes from {origin} lie outside the parent's {}", self.size
            )
        })?;
        ensure!(size > 0, InvalidBufferSize, "a sub-buffer cannot be empty");
        ensure!(
            self.context.devices().iter().any(|device| is_aligned(origin, device)),
            MisalignedSubBufferOffset,
            "the origin {origin} is aligned for none of the context's devices"
        );
        self.view(flags, origin..end)
    }

    /// A buffer with flags, mappings and callbacks of its own, over some of this one's bytes.
    pub(crate) fn view(
        self: &Arc<Self>,
        flags: MemoryFlags,
        bytes: Range<u64>,
    ) -> Result<Arc<Self>> {
        let flags = flags.inherit(self.flags)?;
        let host_address = self.host_address.map(|address| address + bytes.start as usize);
        let bytes = self.origin + bytes.start..self.origin + bytes.end;
        Ok(Self::with(
            Backing::Parent(self.clone()),
            self.context.clone(),
            flags,
            bytes,
            host_address,
        ))
    }

    fn with(
        backing: Backing,
        context: Arc<Context>,
        flags: MemoryFlags,
        bytes: Range<u64>,
        host_address: Option<usize>,
    ) -> Arc<Self> {
        Arc::new(Self {
            destructors: Destructors::default(),
            backing,
            context,
            flags,
            origin: bytes.start,
            size: bytes.end - bytes.start,
            host_address,
            addresses: OnceLock::new(),
            mappings: Mutex::default(),
            map_count: AtomicU32::new(0),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn flags(&self) -> MemoryFlags {
        self.flags
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where it starts in its [root](Self::root).
    pub fn origin(&self) -> u64 {
        self.origin
    }

    pub fn host_address(&self) -> Option<usize> {
        self.host_address
    }

    pub fn map_count(&self) -> u32 {
        self.map_count.load(Ordering::Relaxed)
    }

    /// Whether the two lie in the same allocation.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.replicas(), other.replicas())
    }

    /// `callback` runs once neither the application nor any command uses the buffer.
    pub fn on_destruction(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(callback);
    }

    /// To be called when the application lets go of the buffer, so that commands soon do as well.
    pub fn release(self: &Arc<Self>) {
        if Arc::strong_count(self) == 1 {
            return;
        }
        for timeline in self.context.devices().iter().filter_map(|device| device.timeline_if_open())
        {
            if matches!(self.backing, Backing::Own(_)) {
                timeline.note_release(self.size);
            }
            if !self.destructors.is_empty() {
                timeline.watch_or_log(timeline.latest());
            }
        }
    }

    pub(super) fn replicas(&self) -> &Mutex<Replicas> {
        match &self.backing {
            Backing::Own(replicas) => replicas,
            Backing::Parent(parent) => parent.replicas(),
        }
    }

    /// A buffer may start anywhere in shared memory.
    pub(super) fn check_alignment(self: &Arc<Self>, device: &ComputeDevice) -> Result<()> {
        ensure!(
            is_aligned(self.origin, device) || self.root().shared_address().is_some(),
            MisalignedSubBufferOffset,
            "the sub-buffer's origin {} is not aligned for {}",
            self.origin,
            device.info().name
        );
        Ok(())
    }

    /// A mapping is always a view of the host's replica.
    pub(crate) fn mapping(&self, bytes: Range<u64>, writes: bool) -> Result<Mapping> {
        let host = self.replicas().lock().host_span(&self.context)?.clone();
        Ok(Mapping { host, bytes, writes })
    }

    /// Returns the address of its first byte.
    pub(crate) fn add_mapping(&self, mapping: Mapping) -> NonNull<u8> {
        let start = self.start_of(&mapping);
        self.mappings.lock().push(mapping);
        self.map_count.fetch_add(1, Ordering::Relaxed);
        start
    }

    /// Forgets a mapping whose command has failed.
    pub fn cancel_mapping(&self, start: NonNull<u8>) -> Result<()> {
        self.take_mapping(start.addr().get()).map(drop)
    }

    pub(crate) fn take_mapping(&self, address: usize) -> Result<Mapping> {
        let mut mappings = self.mappings.lock();
        let index =
            mappings.iter().position(|mapping| self.start_of(mapping).addr().get() == address);
        let index = index
            .ok_or_else(|| error!(InvalidValue, "{address:#x} is not a mapping of this object"))?;
        self.map_count.fetch_sub(1, Ordering::Relaxed);
        Ok(mappings.remove(index))
    }

    fn start_of(&self, mapping: &Mapping) -> NonNull<u8> {
        let offset = (self.origin + mapping.bytes.start) as usize;
        mapping.host.start().map_addr(|start| start.saturating_add(offset))
    }
}

impl Drop for Buffer {
    /// A callback may free the application's memory, so devices let go of it first.
    fn drop(&mut self) {
        for &(space, start) in self.addresses.get().into_iter().flatten() {
            self.context.addresses().remove(space, start, self);
        }
        if let Backing::Own(replicas) = &mut self.backing {
            replicas.get_mut().free();
        }
    }
}

fn is_aligned(origin: u64, device: &ComputeDevice) -> bool {
    origin == 0 || origin.is_multiple_of(device.info().base_alignment.into())
}
