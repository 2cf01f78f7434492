//! The memory that a launch reaches through pointers which are not its arguments, and the table by
//! which its code turns the host's addresses into the device's.

use std::collections::HashSet;
use std::mem::offset_of;
use std::sync::Arc;

use scoria_interface::{Access, AddressRange, AddressTable, KernelInfo, ProgramData};

use super::arguments::{Bound, write};
use crate::device::{Use, overlap};
use crate::memory::{AddressSpace, Buffer, BufferUse, Intent};
use crate::process::sync::Mutex;
use crate::program::upload;
use crate::queue::Queue;
use crate::{Result, ensure};

#[derive(Default)]
pub(super) struct Indirect {
    /// What the application has said that the kernel reaches.
    pub shared_pointers: Mutex<Vec<u64>>,
    pub device_pointers: Mutex<Vec<u64>>,
    /// The last table, with its device's index. Launches mostly need the same one again.
    table: Mutex<Option<(usize, Vec<AddressRange>, Use)>>,
}

impl Clone for Indirect {
    fn clone(&self) -> Self {
        Self {
            shared_pointers: self.shared_pointers.lock().clone().into(),
            device_pointers: self.device_pointers.lock().clone().into(),
            table: Mutex::default(),
        }
    }
}

impl Indirect {
    /// Adds those buffers to `bound`. If it adds a table too, gives its place in the block.
    pub fn bind(
        &self,
        kernel: &KernelInfo,
        queue: &Queue,
        bound: &mut Bound,
    ) -> Result<Option<(u32, Use)>> {
        let devices = queue.context().devices();
        if devices.iter().all(|device| device.info().shares_host_memory) {
            return Ok(None);
        }
        let (reached, index) = (self.reached(kernel, queue, bound), queue.device_index());
        let mut ranges = Vec::new();
        for buffer in &reached {
            if let Some(start) = buffer.shared_address() {
                let other_start = buffer.address_on(index)?;
                ranges.push(AddressRange { start, bytes: buffer.size(), other_start });
            }
        }
        let intent = Intent::Access(kernel.untraced_access);
        bound.buffers.extend(reached.into_iter().map(|buffer| BufferUse::whole(buffer, intent)));
        if ranges.iter().all(|range| range.start == range.other_start) {
            return Ok(None);
        }

        ranges.sort_unstable_by_key(|range| range.start);
        for used in
            bound.buffers.iter().filter(|used| used.buffer.root().shared_address().is_none())
        {
            let start = used.buffer.address_on(index)?;
            let addresses = start..start + used.buffer.size();
            let before = ranges[..ranges.partition_point(|it| it.start < addresses.end)].last();
            let clashes =
                before.is_some_and(|it| overlap(&(it.start..it.start + it.bytes), &addresses));
            ensure!(
                !clashes,
                OutOfResources,
                "a buffer has the address of shared memory on the device"
            );
        }
        let count = ranges.len() as u32;
        let table = self.table_of(ranges, queue)?;
        let offset = kernel.block_bytes.next_multiple_of(8);
        bound.block.resize(offset as usize + size_of::<AddressTable>(), 0);
        let place = |field: usize| offset + field as u32;
        write(
            &mut bound.block,
            place(offset_of!(AddressTable, ranges)),
            &table.address().to_le_bytes(),
        );
        write(&mut bound.block, place(offset_of!(AddressTable, count)), &count.to_le_bytes());
        Ok(Some((offset, table)))
    }

    /// Whole allocations, each once.
    fn reached(&self, kernel: &KernelInfo, queue: &Queue, bound: &Bound) -> Vec<Arc<Buffer>> {
        let roots = bound.buffers.iter().map(|used| used.buffer.root());
        let mut reached: Vec<_> =
            roots.filter(|root| root.is_known_by_address()).cloned().collect();
        if kernel.untraced_access != Access::default() {
            let addresses = queue.context().addresses();
            let own = AddressSpace::Device(queue.device_index());
            for (space, named) in
                [(AddressSpace::Shared, &self.shared_pointers), (own, &self.device_pointers)]
            {
                let named = named.lock().clone();
                if named.is_empty() {
                    // Many programs name nothing, as other drivers let them. What is mapped is the host's.
                    reached
                        .extend(addresses.all(space).into_iter().filter(|it| it.map_count() == 0));
                }
                reached
                    .extend(named.into_iter().filter_map(|at| Some(addresses.find(space, at)?.0)));
            }
        }
        let mut seen = HashSet::new();
        reached.retain(|buffer| seen.insert(Arc::as_ptr(buffer)));
        reached
    }

    fn table_of(&self, to_device: Vec<AddressRange>, queue: &Queue) -> Result<Use> {
        let (last, index) = (&mut *self.table.lock(), queue.device_index());
        if let Some((_, _, table)) = last.as_ref().filter(|it| it.0 == index && it.1 == to_device) {
            return Ok(table.clone());
        }
        let reversed = |range: &AddressRange| AddressRange {
            start: range.other_start,
            other_start: range.start,
            ..*range
        };
        let mut to_host: Vec<_> = to_device.iter().map(reversed).collect();
        to_host.sort_unstable_by_key(|range| range.start);
        let words =
            to_device.iter().chain(&to_host).flat_map(|it| [it.start, it.bytes, it.other_start]);
        let bytes = words.flat_map(u64::to_le_bytes).collect();
        let table = upload(&ProgramData { bytes, ..ProgramData::default() }, queue.device())?;
        Ok(last.insert((index, to_device, table)).2.clone())
    }
}
