//! The values of a kernel's arguments, and their place in the argument block.

use std::sync::{Arc, Weak};

use scoria_interface::{
    Access, Argument, ArgumentKind, FIRST_ADDRESS, IMAGE_WORDS, KernelInfo, KnownWord,
    LOCAL_ARGUMENT_ALIGNMENT,
};
use smallvec::SmallVec;

use crate::context::Context;
use crate::device::Block;
use crate::image::{Layout, Sampler};
use crate::memory::{AddressSpace, Buffer, BufferUse, Intent, MemoryFlags};
use crate::queue::{BufferUses, Queue};
use crate::{Result, bail, ensure};

/// What an address from the application points into.
#[derive(Clone, Copy, PartialEq)]
pub enum Pointer {
    /// Shared virtual memory.
    Shared,
    /// A [pinned](Buffer::pin) buffer on the device of the launch.
    Device,
}

/// An argument as the application gives it.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Bytes(&'a [u8]),
    Buffer(Option<&'a Arc<Buffer>>),
    Pointer(Pointer, u64),
    Image(&'a Arc<Buffer>, &'a Layout),
    Sampler(Sampler),
    /// So many bytes of local memory.
    Local(u64),
}

impl Value<'_> {
    pub(super) fn check(self, argument: &Argument, context: &Arc<Context>) -> Result<()> {
        let Argument { name, type_name, .. } = argument;
        match (self, argument.kind) {
            (Self::Bytes(given), ArgumentKind::Value { bytes }) => ensure!(
                given.len() == bytes as usize,
                InvalidArgSize,
                "{type_name} {name} has {bytes} bytes, and {} were given",
                given.len()
            ),
            (Self::Buffer(buffer), ArgumentKind::Buffer { .. }) => ensure!(
                buffer.is_none_or(|buffer| Arc::ptr_eq(buffer.context(), context)),
                InvalidContext,
                "the buffer for {name} is from another context"
            ),
            (Self::Image(buffer, layout), ArgumentKind::Image { shape, access }) => {
                let is_native = Arc::ptr_eq(buffer.context(), context);
                ensure!(is_native, InvalidContext, "the image for {name} is from another context");
                ensure!(
                    layout.shape == shape,
                    InvalidArgValue,
                    "the image for {name} is no {type_name}"
                );
                let allows = |flag| !buffer.flags().contains(flag);
                ensure!(
                    (!access.read || allows(MemoryFlags::WRITE_ONLY))
                        && (!access.write
                            || allows(MemoryFlags::READ_ONLY) && layout.format.kernels_can_write()),
                    InvalidArgValue,
                    "the image's flags or format forbid the access that {name} declares"
                );
            }
            (Self::Pointer(..), ArgumentKind::Buffer { .. }) => {}
            (Self::Sampler(_), ArgumentKind::Sampler) => {}
            (Self::Local(_), ArgumentKind::Local { .. }) => {}
            _ => bail!(InvalidArgValue, "{type_name} {name} takes another kind of value"),
        }
        Ok(())
    }
}

#[derive(Clone)]
enum Stored {
    Unset,
    Bytes(SmallVec<u8, 16>),
    /// OpenCL forbids a kernel to keep its arguments alive.
    Buffer(Weak<Buffer>),
    Image(Weak<Buffer>, [u32; IMAGE_WORDS]),
    Pointer(Pointer, u64),
    Null,
    Local(u64),
}

#[derive(Clone)]
pub(super) struct Arguments(Box<[Stored]>);

/// The arguments of one launch.
pub(super) struct Bound {
    /// The address of each buffer has yet to be added, as it is known only at submission.
    pub block: Block,
    pub buffers: BufferUses,
    /// Where the block holds the address of each buffer.
    pub address_offsets: SmallVec<u32, 8>,
    /// `u64::MAX` if an index may be negative.
    pub largest_buffer: u64,
    /// An argument points at memory that is no buffer.
    pub has_loose_pointers: bool,
    pub local_bytes: u64,
    pub known_words: Vec<KnownWord>,
}

impl Arguments {
    pub fn unset(kernel: &KernelInfo) -> Self {
        Self(vec![Stored::Unset; kernel.arguments.len()].into())
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.0[index] = match value {
            Value::Bytes(bytes) => Stored::Bytes(SmallVec::from(bytes)),
            Value::Buffer(Some(buffer)) => Stored::Buffer(Arc::downgrade(buffer)),
            Value::Buffer(None) | Value::Pointer(_, 0) => Stored::Null,
            Value::Pointer(kind, address) => Stored::Pointer(kind, address),
            Value::Image(buffer, layout) => {
                Stored::Image(Arc::downgrade(buffer), layout.description())
            }
            Value::Sampler(sampler) => Stored::Bytes(SmallVec::from(&sampler.bits().to_le_bytes())),
            Value::Local(bytes) => Stored::Local(bytes),
        };
    }

    /// The kernel's variables and arguments together. An argument that is not set has no size.
    pub fn local_bytes(&self, kernel: &KernelInfo) -> u64 {
        let mut end = kernel.local_bytes.into();
        for (argument, value) in kernel.arguments.iter().zip(&self.0) {
            if let ArgumentKind::Local { alignment } = argument.kind {
                let bytes = if let Stored::Local(bytes) = value { *bytes } else { 0 };
                place_local(&mut end, alignment, bytes);
            }
        }
        end
    }

    pub fn bind(&self, kernel: &KernelInfo, queue: &Queue) -> Result<Bound> {
        let mut bound = Bound {
            block: smallvec::from_elem(0, kernel.block_bytes as usize),
            buffers: BufferUses::new(),
            address_offsets: SmallVec::new(),
            largest_buffer: 0,
            has_loose_pointers: false,
            local_bytes: kernel.local_bytes.into(),
            known_words: Vec::new(),
        };
        for (index, (argument, value)) in kernel.arguments.iter().zip(&self.0).enumerate() {
            let fault = |what| {
                let (kernel, name) = (&kernel.name, &argument.name);
                bail!(InvalidKernelArgs, "argument {index} ({name}) of {kernel} {what}")
            };
            match (value, argument.kind) {
                (Stored::Bytes(bytes), _) => write(&mut bound.block, argument.offset, bytes),
                (
                    Stored::Buffer(buffer) | Stored::Image(buffer, _),
                    ArgumentKind::Buffer { access, .. } | ArgumentKind::Image { access, .. },
                ) => {
                    let Some(buffer) = buffer.upgrade() else { return fault("has been released") };
                    bound.add_buffer(kernel, index, buffer, access);
                    if let Stored::Image(_, description) = value {
                        bound.describe_image(argument.offset + 8, description);
                    }
                }
                (&Stored::Pointer(kind, address), ArgumentKind::Buffer { access, .. }) => {
                    if !bound.add_pointer(kernel, index, queue, (kind, address), access) {
                        return fault("does not point into shared memory");
                    }
                }
                (Stored::Null, _) => {}
                (&Stored::Local(bytes), ArgumentKind::Local { alignment }) => {
                    bound.note_size(kernel, index, bytes);
                    let address = place_local(&mut bound.local_bytes, alignment, bytes);
                    write(&mut bound.block, argument.offset, &address.to_le_bytes());
                }
                _ => return fault("is not set"),
            }
        }
        Ok(bound)
    }
}

impl Bound {
    fn add_buffer(
        &mut self,
        kernel: &KernelInfo,
        index: usize,
        buffer: Arc<Buffer>,
        access: Access,
    ) {
        self.note_size(kernel, index, buffer.size());
        let is_image = matches!(kernel.arguments[index].kind, ArgumentKind::Image { .. });
        // From a buffer over shared memory, a kernel may go on into the rest of the allocation.
        if buffer.root().shared_address().is_some() && !is_image {
            return self.add_whole(kernel, index, (buffer.root().clone(), buffer.origin()), access);
        }
        self.add_whole(kernel, index, (buffer, 0), access);
    }

    /// The argument points `offset` bytes into `buffer`.
    fn add_whole(
        &mut self,
        kernel: &KernelInfo,
        index: usize,
        (buffer, offset): (Arc<Buffer>, u64),
        access: Access,
    ) {
        let place = kernel.arguments[index].offset;
        write(&mut self.block, place, &offset.to_le_bytes());
        self.largest_buffer =
            if offset == 0 { self.largest_buffer.max(buffer.size()) } else { u64::MAX };
        self.buffers.push(BufferUse::whole(buffer, Intent::Access(access)));
        self.address_offsets.push(place);
    }

    /// False if the kernel may follow a pointer that means nothing to the device.
    fn add_pointer(
        &mut self,
        kernel: &KernelInfo,
        index: usize,
        queue: &Queue,
        (kind, address): (Pointer, u64),
        access: Access,
    ) -> bool {
        let space = match kind {
            Pointer::Shared => AddressSpace::Shared,
            Pointer::Device => AddressSpace::Device(queue.device_index()),
        };
        let found = queue.context().addresses().find(space, address);
        // The check of bounds counts from the pointer, and would refuse what lies before it.
        let at_start = found.as_ref().filter(|(_, offset)| *offset == 0);
        self.note_size(kernel, index, at_start.map_or(u64::MAX, |(buffer, _)| buffer.size()));
        if let Some(found) = found {
            self.add_whole(kernel, index, found, access);
            return true;
        }
        write(&mut self.block, kernel.arguments[index].offset, &address.to_le_bytes());
        self.has_loose_pointers = true;
        kind == Pointer::Device
            || queue.device().info().shares_host_memory
            || access == Access::default()
    }

    fn note_size(&mut self, kernel: &KernelInfo, index: usize, bytes: u64) {
        if let Some(bounds) = kernel.bounds {
            write(&mut self.block, bounds.sizes_offset + 8 * index as u32, &bytes.to_le_bytes());
        }
    }

    /// The code is generated for the image's format, so that it decodes no other.
    fn describe_image(&mut self, start: u32, description: &[u32; IMAGE_WORDS]) {
        let words = (start..)
            .step_by(4)
            .zip(description)
            .map(|(offset, &value)| KnownWord { offset, value });
        words
            .clone()
            .for_each(|word| write(&mut self.block, word.offset, &word.value.to_le_bytes()));
        self.known_words.extend(words.skip(IMAGE_WORDS - 2));
    }
}

pub(super) fn write(block: &mut [u8], offset: u32, bytes: &[u8]) {
    block[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

/// Adds `bytes` at the `end` of local memory, and returns their address if they are in range.
fn place_local(end: &mut u64, alignment: u32, bytes: u64) -> u32 {
    let start = end.checked_next_multiple_of(alignment.max(LOCAL_ARGUMENT_ALIGNMENT).into());
    let start = start.unwrap_or(u64::MAX);
    *end = start.saturating_add(bytes);
    FIRST_ADDRESS.wrapping_add(start as u32)
}
