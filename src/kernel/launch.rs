//! From a kernel and a range to operations on a device.
//!
//! All that can be slow or can fail by the application's fault happens within the call. The
//! command itself only fills in addresses.

use std::sync::Arc;

use scoria_interface::VariantKey;
use smallvec::SmallVec;

use super::arguments::{Bound, write};
use super::bounds::Inspector;
use super::mailbox::Mailbox;
use super::printf::Printer;
use super::{Kernel, OnDevice, Range};
use crate::device::{Executable, Launch, Operation, RangePart, Use};
use crate::memory::BufferUse;
use crate::program::{Shape, Sighting};
use crate::queue::{BufferUses, Event, Queue, Submission, Uses};
use crate::{Error, Result, ensure, error, trace};

type Parts = SmallVec<[(RangePart, Arc<dyn Executable>); 1]>;

impl Kernel {
    pub fn launch(&self, queue: &Queue, range: &Range, waits: &[Arc<Event>]) -> Result<Arc<Event>> {
        let OnDevice { executable, place, info } = self.on_device_of(queue)?;
        let (device, limits) = (queue.device(), queue.device().info());
        let bound = self.arguments.lock().bind(info)?;
        let Bound {
            mut block,
            buffers,
            address_offsets,
            mut largest_buffer,
            local_bytes,
            mut known_words,
        } = bound;
        let Some(range) = range.settle(info, queue)? else {
            return queue.enqueue(waits, BufferUses::new(), |_: &mut Submission, _| Ok(()));
        };
        for (memory, needed, limit) in [
            ("local", local_bytes, limits.local_bytes),
            ("private", info.private_bytes.into(), limits.largest_private_bytes),
        ] {
            ensure!(
                needed <= limit.into(),
                OutOfResources,
                "{} needs {needed} bytes of {memory} memory, and the device has {limit}",
                info.name
            );
        }

        let mut data = None;
        if let Some(offset) = info.program_data_offset {
            let used = data.insert(executable.data()?.clone());
            write(&mut block, offset, &address(used).to_le_bytes());
            largest_buffer = largest_buffer.max(used.bytes.end);
        }
        let data_address = data.as_ref().map_or(0, address);
        let printer = |offset| Printer::new(executable, data_address, offset, device);
        let printer = info.printf_offset.map(printer).transpose()?;
        let inspector = Inspector::new(info).map(Box::new);
        let touches_anything = info.has_untraced_pointers;
        if touches_anything {
            largest_buffer = u64::MAX;
        }

        let separate_buffers = !touches_anything && BufferUse::are_separate(&buffers);
        let local_bytes = local_bytes as u32;
        let mut parts = Parts::new();
        for part in range.parts() {
            let variant = queue.timeline().device().variant(info, &part, largest_buffer);
            let key = VariantKey { variant, known_words, global_size: None, separate_buffers };
            let (global_size, group_size) = (range.global_size, part.group_size);
            let shape = Shape { global_size, group_size, local_bytes };
            let sighting =
                (part.extent() == global_size).then_some(Sighting { shape, block: &block });
            parts.push((part, executable.code(queue.timeline().device(), place, &key, sighting)?));
            known_words = key.known_words;
        }

        let name = trace::is_on().then(|| info.name.clone());
        queue.enqueue(waits, buffers, move |submission: &mut Submission, mut uses: Uses| {
            for (used, &offset) in uses.iter().zip(&address_offsets) {
                write(&mut block, offset, &address(used).to_le_bytes());
            }
            uses.extend(data);
            let printer =
                printer.map(|it| Ok::<_, Error>((it.open(submission)?, it))).transpose()?;
            let inspector =
                inspector.map(|it| Ok::<_, Error>((it.open(submission)?, it))).transpose()?;
            let mut attach = |mailbox: &Mailbox, offset| {
                write(&mut block, offset, &address(&mailbox.as_use()).to_le_bytes());
                uses.push(mailbox.as_use());
            };
            printer.iter().for_each(|(mailbox, printer)| attach(mailbox, printer.offset));
            inspector.iter().for_each(|(mailbox, inspector)| attach(mailbox, inspector.offset));

            let launch = |(part, executable), block, uses| {
                let launch =
                    Launch { executable, range, part, block, local_bytes, uses, touches_anything };
                Operation::Launch(launch)
            };
            let last = parts.pop().expect("a range has a part");
            for part in parts {
                submission
                    .submit_named(launch(part, block.clone(), uses.clone()), name.as_deref())?;
            }
            submission.submit_named(launch(last, block, uses), name.as_deref())?;
            printer.map_or(Ok(()), |(mailbox, printer)| printer.close(mailbox, submission))?;
            inspector.map_or(Ok(()), |(mailbox, inspector)| inspector.close(mailbox, submission))
        })
    }

    /// The group size that a launch over `range` would get.
    pub fn group_size_for(&self, queue: &Queue, range: &Range) -> Result<[u32; 3]> {
        let info = self.on_device_of(queue)?.info;
        self.arguments.lock().bind(info)?;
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

fn address(used: &Use) -> u64 {
    used.storage.address() + used.bytes.start
}
