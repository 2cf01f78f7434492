//! The commands that move data: reads, writes, copies, fills, maps and migrations.

use std::ptr::NonNull;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::command::no_work;
use super::{BufferUses, Event, Order, Queue, Submission, Uses};
use crate::device::{HostSpan, Memory, Operation, Region, Use};
use crate::memory::{Buffer, BufferUse, Intent, MapAccess, MemoryFlags, Rectangle, snapshot};
use crate::{Result, ensure};

/// Up to this size, copying a write aside costs far less than a round trip to a GPU.
const SMALL_WRITE_BYTES: usize = 16 << 10;

/// Some rows and slices of a buffer.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub rectangle: Rectangle,
}

#[derive(Clone, Copy, Debug)]
pub struct Migration {
    pub to_host: bool,
    pub keep_contents: bool,
}

impl Window<'_> {
    fn read(&self) -> Result<BufferUse> {
        BufferUse::of_bytes(self.buffer, self.rectangle.bytes(), Intent::READ)
    }

    fn written(&self) -> Result<BufferUse> {
        let intent = if self.rectangle.is_contiguous() { Intent::Overwrite } else { Intent::WRITE };
        BufferUse::of_bytes(self.buffer, self.rectangle.bytes(), intent)
    }
}

impl Queue {
    /// Copies `source` to a rectangle of the same extent that starts where `host` does.
    pub fn read(
        &self,
        waits: &[Arc<Event>],
        source: Window,
        host: HostSpan,
        host_rectangle: Rectangle,
    ) -> Result<Arc<Event>> {
        let (buffers, rectangle) = (smallvec![source.read()?], source.rectangle);
        source.buffer.flags().check_host_access(true, false)?;
        self.enqueue(waits, buffers, move |submission: &mut Submission, mut uses: Uses| {
            let source = device_region(uses.remove(0), rectangle);
            copy(submission, source, host_rectangle.region(Memory::Host(host), 0), rectangle)
        })
    }

    /// The reverse of [`read`](Self::read). `awaited` tells that the caller will wait at once.
    pub fn write(
        &self,
        waits: &[Arc<Event>],
        destination: Window,
        mut host: HostSpan,
        host_rectangle: Rectangle,
        awaited: bool,
    ) -> Result<Arc<Event>> {
        let (buffers, rectangle) = (smallvec![destination.written()?], destination.rectangle);
        destination.buffer.flags().check_host_access(false, true)?;
        // Others can see the host's memory without asking this device for it.
        let info = self.device().info();
        let may_end_early = awaited
            && rectangle.is_contiguous()
            && host.bytes() <= SMALL_WRITE_BYTES
            && !info.shares_host_memory
            && !(info.unified_memory && destination.buffer.flags().prefers_host());
        if may_end_early {
            host = snapshot(&host);
        }
        let order = Order { may_end_early, ..Order::default() };
        self.enqueue_in_order(
            order,
            waits,
            buffers,
            move |submission: &mut Submission, mut uses: Uses| {
                let destination = device_region(uses.remove(0), rectangle);
                copy(
                    submission,
                    host_rectangle.region(Memory::Host(host), 0),
                    destination,
                    rectangle,
                )
            },
        )
    }

    /// The two windows have the same extent.
    pub fn copy(
        &self,
        waits: &[Arc<Event>],
        source: Window,
        destination: Window,
    ) -> Result<Arc<Event>> {
        let buffers = smallvec![source.read()?, destination.written()?];
        let (from, to) = (source.rectangle, destination.rectangle);
        ensure!(
            !source.buffer.shares_memory_with(destination.buffer)
                || !from
                    .moved(source.buffer.origin())
                    .overlaps(&to.moved(destination.buffer.origin())),
            MemCopyOverlap,
            "the source and the destination overlap"
        );
        self.enqueue(waits, buffers, move |submission: &mut Submission, mut uses: Uses| {
            let destination = device_region(uses.remove(1), to);
            copy(submission, device_region(uses.remove(0), from), destination, from)
        })
    }

    pub fn fill(
        &self,
        waits: &[Arc<Event>],
        destination: Window,
        pattern: &[u8],
    ) -> Result<Arc<Event>> {
        let (rectangle, length) = (destination.rectangle, pattern.len() as u64);
        ensure!(
            length.is_power_of_two() && length <= 128,
            InvalidValue,
            "the pattern has {length} bytes, which is not a power of two up to 128"
        );
        ensure!(
            rectangle.bytes().start.is_multiple_of(length)
                && rectangle.extent()[0].is_multiple_of(length),
            InvalidValue,
            "the offset and the size must be multiples of the pattern's {length} bytes"
        );
        let (buffers, pattern) = (smallvec![destination.written()?], SmallVec::from_slice(pattern));
        self.enqueue(waits, buffers, move |submission: &mut Submission, mut uses: Uses| {
            if rectangle.bytes().is_empty() {
                return Ok(());
            }
            let destination = device_region(uses.remove(0), rectangle);
            submission.submit(Operation::Fill { destination, extent: rectangle.extent(), pattern })
        })
    }

    /// Returns where the host will find the first of the bytes once the event is complete.
    pub fn map(
        &self,
        waits: &[Arc<Event>],
        window: Window,
        access: MapAccess,
    ) -> Result<(NonNull<u8>, Arc<Event>)> {
        let (buffer, bytes) = (window.buffer, window.rectangle.bytes());
        ensure!(!bytes.is_empty(), InvalidValue, "a mapping cannot be empty");
        let discards = access.discards && window.rectangle.is_contiguous();
        let intent = if discards { Intent::ReserveOnHost } else { Intent::ReadOnHost };
        let buffers = smallvec![BufferUse::of_bytes(buffer, bytes.clone(), intent)?];
        buffer.flags().check_host_access(access.reads, access.writes)?;
        let mapping = buffer.mapping(bytes, access.writes)?;
        let event = self.enqueue(waits, buffers, no_work)?;
        Ok((buffer.add_mapping(mapping), event))
    }

    pub fn unmap(
        &self,
        waits: &[Arc<Event>],
        buffer: &Arc<Buffer>,
        address: usize,
    ) -> Result<Arc<Event>> {
        let mapping = buffer.take_mapping(address)?;
        // An application may free its own memory as soon as it has released the buffer, so that
        // memory is read only when a later command needs it.
        let upload = !buffer.flags().contains(MemoryFlags::USE_HOST_PTR);
        let intent = if mapping.writes { Intent::WrittenOnHost { upload } } else { Intent::Hold };
        let used = BufferUse::of_bytes(buffer, mapping.bytes.clone(), intent)?;
        self.enqueue(waits, smallvec![used], no_work).inspect_err(|_| {
            buffer.add_mapping(mapping);
        })
    }

    pub fn migrate(
        &self,
        waits: &[Arc<Event>],
        buffers: impl IntoIterator<Item = Arc<Buffer>>,
        migration: Migration,
    ) -> Result<Arc<Event>> {
        let intent = match (migration.to_host, migration.keep_contents) {
            (true, true) => Intent::ReadOnHost,
            (true, false) => Intent::Hold,
            (false, true) => Intent::READ,
            (false, false) => Intent::Overwrite,
        };
        let buffers = buffers.into_iter().map(|buffer| BufferUse::whole(buffer, intent));
        self.enqueue(waits, buffers.collect(), no_work)
    }

    /// Runs `function` on the host as a command, with the addresses of `buffers`.
    pub fn native_kernel(
        &self,
        waits: &[Arc<Event>],
        buffers: impl IntoIterator<Item = Arc<Buffer>>,
        function: impl FnOnce(&[u64]) + Send + 'static,
    ) -> Result<Arc<Event>> {
        let info = self.device().info();
        ensure!(info.native_kernels, InvalidOperation, "{} runs no native kernels", info.name);
        let buffers: BufferUses = buffers
            .into_iter()
            .map(|buffer| BufferUse::whole(buffer, Intent::READ_WRITE))
            .collect();
        self.enqueue(waits, buffers, |submission: &mut Submission, uses: Uses| {
            let addresses: Vec<_> =
                uses.iter().map(|used| used.storage.address() + used.bytes.start).collect();
            submission.submit(Operation::Native(Box::new(move || function(&addresses))))
        })
    }
}

fn device_region(used: Use, rectangle: Rectangle) -> Region {
    rectangle.region(Memory::Device(used.storage), used.bytes.start)
}

fn copy(
    submission: &mut Submission,
    source: Region,
    destination: Region,
    rectangle: Rectangle,
) -> Result<()> {
    // An application may read a buffer into the very memory that the buffer uses, or write from it.
    let in_place =
        host_address(&source).is_some_and(|start| Some(start) == host_address(&destination));
    if in_place || rectangle.bytes().is_empty() {
        return Ok(());
    }
    submission.submit(Operation::Copy { source, destination, extent: rectangle.extent() })
}

fn host_address(region: &Region) -> Option<u64> {
    let start = match &region.memory {
        Memory::Device(storage) => storage.host_pointer()?,
        Memory::Host(span) => span.start(),
    };
    Some(start.addr().get() as u64 + region.offset)
}
