//! The commands that move data: reads, writes, copies, fills, maps and migrations.

use std::ptr::NonNull;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{BufferUses, Event, Order, Queue, Status, Submission, Task, Uses, Work, idle_task};
use crate::device::{HostSpan, Memory, Operation, Region, Use};
use crate::memory::{Buffer, BufferUse, Intent, MapAccess, MemoryFlags, Rectangle, snapshot};
use crate::process::sync::Mutex;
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

/// One side of a copy or a fill.
pub enum Side<'a> {
    Object(Window<'a>),
    /// The rectangle starts where the span does.
    Host(HostSpan, Rectangle),
}

/// A side, once its buffer is among the command's.
#[derive(Clone)]
struct Placed {
    rectangle: Rectangle,
    host: Option<HostSpan>,
}

impl Side<'_> {
    fn place(self, writes: bool, buffers: &mut BufferUses) -> Result<Placed> {
        match self {
            Self::Host(span, rectangle) => Ok(Placed { rectangle, host: Some(span) }),
            Self::Object(Window { buffer, rectangle }) => {
                let intent = match writes {
                    false => Intent::READ,
                    true if rectangle.is_contiguous() => Intent::Overwrite,
                    true => Intent::WRITE,
                };
                buffers.push(BufferUse::of_bytes(buffer, rectangle.bytes(), intent)?);
                Ok(Placed { rectangle, host: None })
            }
        }
    }
}

impl Placed {
    /// A buffer's side takes the last of `uses`.
    fn region(self, uses: &mut Uses) -> Region {
        match self.host {
            Some(span) => self.rectangle.region(Memory::Host(span), 0),
            None => {
                let used = uses.pop().expect("each buffer has a use");
                self.rectangle.region(Memory::Device(used.storage), used.bytes.start)
            }
        }
    }
}

/// The two sides have the same extent.
pub fn copy(source: Side, destination: Side) -> Result<Task<impl Work + Clone + Sync + use<>>> {
    let windows = match (&source, &destination) {
        (&Side::Object(from), &Side::Object(to)) => Some([from, to]),
        _ => None,
    };
    let mut buffers = BufferUses::new();
    let (from, to) = (source.place(false, &mut buffers)?, destination.place(true, &mut buffers)?);
    if let Some(windows @ [from, to]) = windows
        && from.buffer.shares_memory_with(to.buffer)
    {
        let [from, to] = windows.map(|window| window.rectangle.moved(window.buffer.origin()));
        ensure!(!from.overlaps(&to), MemCopyOverlap, "the source and the destination overlap");
    }
    let work = move |submission: &mut Submission, mut uses: Uses| {
        let extent = from.rectangle.extent();
        let (destination, source) = (to.region(&mut uses), from.region(&mut uses));
        // An application may read a buffer into the very memory that the buffer uses, or write from it.
        let in_place =
            host_address(&source).is_some_and(|start| Some(start) == host_address(&destination));
        if in_place || extent[0] == 0 {
            return Ok(());
        }
        submission.submit(Operation::Copy { source, destination, extent })
    };
    Ok(Task { buffers, work })
}

pub fn fill(destination: Side, pattern: &[u8]) -> Result<Task<impl Work + Clone + Sync + use<>>> {
    let (mut buffers, length) = (BufferUses::new(), pattern.len() as u64);
    ensure!(
        length.is_power_of_two() && length <= 128,
        InvalidValue,
        "the pattern has {length} bytes, which is not a power of two up to 128"
    );
    let (to, pattern) = (destination.place(true, &mut buffers)?, SmallVec::from(pattern));
    let extent = to.rectangle.extent();
    let start = to
        .host
        .as_ref()
        .map_or(to.rectangle.bytes().start, |span| span.start().addr().get() as u64);
    ensure!(
        start.is_multiple_of(length) && extent[0].is_multiple_of(length),
        InvalidValue,
        "the offset and the size must be multiples of the pattern's {length} bytes"
    );
    let work = move |submission: &mut Submission, mut uses: Uses| {
        if extent[0] == 0 {
            return Ok(());
        }
        submission.submit(Operation::Fill { destination: to.region(&mut uses), extent, pattern })
    };
    Ok(Task { buffers, work })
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
        let task = copy(Side::Object(source), Side::Host(host, host_rectangle))?;
        source.buffer.flags().check_host_access(true, false)?;
        self.enqueue(waits, task)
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
        // The source is read only if the destination is right.
        BufferUse::of_bytes(destination.buffer, destination.rectangle.bytes(), Intent::Hold)?;
        destination.buffer.flags().check_host_access(false, true)?;
        // Others can see the host's memory without asking this device for it.
        let info = self.device().info();
        let may_end_early = awaited
            && destination.rectangle.is_contiguous()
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
            copy(Side::Host(host, host_rectangle), Side::Object(destination))?,
        )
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
        let buffers = [BufferUse::of_bytes(buffer, bytes.clone(), intent)?].into();
        buffer.flags().check_host_access(access.reads, access.writes)?;
        let mapping = buffer.mapping(bytes, access.writes)?;
        let event = self.enqueue(waits, idle_task(buffers))?;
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
        self.enqueue(waits, idle_task([used].into())).inspect_err(|_| {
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
        self.enqueue(waits, idle_task(buffers.collect()))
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
        let work = |submission: &mut Submission, uses: Uses| {
            let addresses: Vec<_> = uses.iter().map(Use::address).collect();
            let function = Mutex::new(Some(function));
            let call = move || function.lock().take().into_iter().for_each(|it| it(&addresses));
            submission.submit(Operation::Native(Arc::new(call)))
        };
        self.enqueue(waits, Task { buffers, work })
    }

    /// A command that runs `function` on the thread of callbacks, where it may call the driver.
    pub fn host_task(
        &self,
        waits: &[Arc<Event>],
        function: impl FnOnce() + Send + 'static,
    ) -> Result<Arc<Event>> {
        let done = Event::user();
        let last = self.enqueue(waits, idle_task(BufferUses::new()))?;
        let signal = done.clone();
        last.on_status(Status::Complete, move |status| {
            if status == Status::Complete {
                function();
            }
            // Nothing else sets it.
            _ = signal.set_status(status.value());
        })?;
        self.enqueue(&[done], idle_task(BufferUses::new()))
    }
}

fn host_address(region: &Region) -> Option<u64> {
    let start = match &region.memory {
        Memory::Device(storage) => storage.host_pointer()?,
        Memory::Host(span) => span.start(),
    };
    Some(start.addr().get() as u64 + region.offset)
}
