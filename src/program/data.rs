//! A program's variables and constants in a device's memory.

use std::ptr::NonNull;
use std::sync::Arc;

use scoria_interface::{Access, ProgramData};

use crate::Result;
use crate::device::{HostSpan, Memory, Operation, Region, Use};
use crate::platform::ComputeDevice;

/// Any later operation on the device, or on one of its sub-devices, can use the memory.
pub fn upload(data: &ProgramData, device: &ComputeDevice) -> Result<Use> {
    let (size, alignment) = (data.bytes.len() as u64, u64::from(data.alignment.max(1)));
    let storage = device.open()?.allocate(size + alignment)?;
    let address = storage.address().next_multiple_of(alignment);
    let offset = address - storage.address();

    let mut bytes = data.bytes.clone();
    for &at in &data.relocations {
        let word = bytes[at as usize..].first_chunk_mut().expect("a relocation is in the data");
        *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
    }
    if let Some(start) = storage.host_pointer() {
        // SAFETY: the storage is new, and has room for the bytes after any offset.
        unsafe { start.as_ptr().add(offset as usize).copy_from(bytes.as_ptr(), bytes.len()) };
    } else if size > 0 {
        let source = whole(Memory::Host(host_span(bytes)));
        let destination = Region { offset, ..whole(Memory::Device(storage.clone())) };
        let copy = Operation::Copy { source, destination, extent: [size, 1, 1] };
        device.timeline()?.submit(copy, None)?;
    }
    let access = Access { read: true, write: data.variable_bytes > 0 };
    Ok(Use { storage, bytes: offset..offset + size, access })
}

/// A span that owns `bytes`.
pub fn host_span(mut bytes: Vec<u8>) -> HostSpan {
    let (start, length) = (NonNull::from(&mut bytes[..]).cast(), bytes.len());
    // SAFETY: only the span can reach the vector, whose contents stay in place when it moves.
    unsafe { HostSpan::new(start, length, Some(Arc::new(bytes))) }
}

/// One row, from the start of `memory`.
pub fn whole(memory: Memory) -> Region {
    Region { memory, offset: 0, row_pitch: 0, slice_pitch: 0 }
}
