//! From a kernel and a range to operations on a device.
//!
//! All that can be slow or can fail by the application's fault happens within the call. The
//! command itself only fills in addresses.

use std::mem::take;
use std::sync::Arc;

use scoria_interface::VariantKey;
use smallvec::SmallVec;

use super::arguments::{Bound, write};
use super::bounds::Inspector;
use super::mailbox::Mailbox;
use super::printf::Printer;
use super::{Kernel, OnDevice, Range};
use crate::device::{Block, Executable, Launch, NdRange, Operation, RangePart, Use};
use crate::memory::BufferUse;
use crate::program::{Shape, Sighting};
use crate::queue::{Queue, Submission, Task, Uses, Work};
use crate::{Error, Result, ensure, error, trace};

type Parts = SmallVec<(RangePart, Arc<dyn Executable>), 1>;

impl Kernel {
    /// A launch with the arguments that are set now, for any queue on the device of `queue`.
    pub fn launch(
        &self,
        queue: &Queue,
        range: &Range,
    ) -> Result<Task<impl Work + Clone + Sync + use<>>> {
        let built = self.on_device_of(queue)?;
        let mut bound = self.arguments.lock().bind(built.info, queue)?;
        let range = range.settle(built.info, queue)?;
        let launcher =
            range.map(|range| self.prepare(built, queue, range, &mut bound)).transpose()?;
        let Bound { mut block, buffers, address_offsets, .. } = bound;
        let work = move |submission: &mut Submission, uses: Uses| {
            for (used, &offset) in uses.iter().zip(&address_offsets) {
                let word = block[offset as usize..].first_chunk_mut().expect("it is in the block");
                *word = (u64::from_le_bytes(*word) + used.address()).to_le_bytes();
            }
            launcher.map_or(Ok(()), |launcher| launcher.submit(submission, block, uses))
        };
        Ok(Task { buffers, work })
    }

    fn prepare(
        &self,
        built: OnDevice,
        queue: &Queue,
        range: NdRange,
        bound: &mut Bound,
    ) -> Result<Launcher> {
        let OnDevice { executable, place, info } = built;
        let (device, limits) = (queue.timeline().device(), queue.device().info());
        for (memory, needed, limit) in [
            ("local", bound.local_bytes, limits.local_bytes),
            ("private", info.private_bytes.into(), limits.largest_private_bytes),
        ] {
            ensure!(
                needed <= limit.into(),
                OutOfResources,
                "{} needs {needed} bytes of {memory} memory, and the device has {limit}",
                info.name
            );
        }

        let touches_anything = info.has_untraced_pointers || bound.has_loose_pointers;
        let separate_buffers = !touches_anything && BufferUse::are_separate(&bound.buffers);
        let mut largest_buffer = if touches_anything { u64::MAX } else { bound.largest_buffer };
        let mut data = None;
        if let Some(offset) = info.program_data_offset {
            let used = data.insert(executable.data()?.clone());
            write(&mut bound.block, offset, &used.address().to_le_bytes());
            largest_buffer = largest_buffer.max(used.bytes.end);
        }
        let data_address = data.as_ref().map_or(0, Use::address);
        let printer = |offset| Printer::new(executable, data_address, offset, queue.device());
        let printer = info.printf_offset.map(printer).transpose()?;
        let indirect = info.converts_pointers.then(|| self.indirect.bind(info, queue, bound));
        let (address_table, table) = indirect.transpose()?.flatten().unzip();

        let (local_bytes, mut known_words) =
            (bound.local_bytes as u32, take(&mut bound.known_words));
        let mut parts = Parts::new();
        for part in range.parts() {
            let variant = device.variant(info, &part, largest_buffer);
            let key = VariantKey {
                variant,
                known_words,
                global_size: None,
                separate_buffers,
                address_table,
            };
            let (global_size, group_size) = (range.global_size, part.group_size);
            let shape = Shape { global_size, group_size, local_bytes };
            let sighting =
                (part.extent() == global_size).then_some(Sighting { shape, block: &bound.block });
            parts.push((part, executable.code(device, place, &key, sighting)?));
            known_words = key.known_words;
        }
        Ok(Launcher {
            range,
            parts,
            local_bytes,
            touches_anything,
            own_uses: [data, table],
            printer,
            inspector: Inspector::new(info).map(Box::new),
            name: trace::is_on().then(|| info.name.clone()),
        })
    }

    /// The group size that a launch over `range` would get.
    pub fn group_size_for(&self, queue: &Queue, range: &Range) -> Result<[u32; 3]> {
        let info = self.on_device_of(queue)?.info;
        self.arguments.lock().bind(info, queue)?;
        let range = range.settle(info, queue)?;
        Ok(range.ok_or_else(|| error!(InvalidGlobalWorkSize, "the range is empty"))?.group_size)
    }

    fn on_device_of(&self, queue: &Queue) -> Result<OnDevice<'_>> {
        ensure!(
            Arc::ptr_eq(queue.context(), &self.context),
            InvalidContext,
            "the kernel and the queue belong to different contexts"
        );
        self.find(queue.device_index()).ok_or_else(|| {
            let (kernel, device) = (&self.info().name, &queue.device().info().name);
            error!(InvalidProgramExecutable, "{kernel} is not built for {device}")
        })
    }
}

/// A launch over a range that is not empty, but for its arguments.
#[derive(Clone)]
struct Launcher {
    range: NdRange,
    parts: Parts,
    local_bytes: u32,
    touches_anything: bool,
    /// The program's data and the table of addresses.
    own_uses: [Option<Use>; 2],
    printer: Option<Printer>,
    inspector: Option<Box<Inspector>>,
    /// For the trace.
    name: Option<String>,
}

impl Launcher {
    #[inline]
    fn submit(self, submission: &mut Submission, mut block: Block, mut uses: Uses) -> Result<()> {
        let Self { range, mut parts, local_bytes, touches_anything, name, .. } = self;
        self.own_uses.into_iter().flatten().for_each(|used| uses.push(used));
        let printer =
            self.printer.map(|it| Ok::<_, Error>((it.open(submission)?, it))).transpose()?;
        let inspector =
            self.inspector.map(|it| Ok::<_, Error>((it.open(submission)?, it))).transpose()?;
        let mut attach = |mailbox: &Mailbox, offset| {
            write(&mut block, offset, &mailbox.as_use().address().to_le_bytes());
            uses.push(mailbox.as_use());
        };
        printer.iter().for_each(|(mailbox, printer)| attach(mailbox, printer.offset));
        inspector.iter().for_each(|(mailbox, inspector)| attach(mailbox, inspector.offset));

        let launch = |(part, executable), block, uses| {
            Operation::Launch(Launch {
                executable,
                range,
                part,
                block,
                local_bytes,
                uses,
                touches_anything,
            })
        };
        let last = parts.pop().expect("a range has a part");
        for part in parts {
            submission.submit_named(launch(part, block.clone(), uses.clone()), name.as_deref())?;
        }
        submission.submit_named(launch(last, block, uses), name.as_deref())?;
        printer.map_or(Ok(()), |(mailbox, printer)| printer.close(mailbox, submission))?;
        inspector.map_or(Ok(()), |(mailbox, inspector)| inspector.close(mailbox, submission))
    }
}
