//! Enqueueing kernels.

use opencl_sys::*;
use scoria_cl::kernel::Range;
use scoria_cl::{Result, ensure};

use super::KernelObject;
use crate::api::destination::Destination;
use crate::api::event::Events;
use crate::api::queue::QueueObject;
use crate::boundary::{Handle, Parameter};

/// The number of dimensions, the offset and the global size.
type RangeArguments<Rest> = (cl_uint, (*const usize, (*const usize, Rest)));

/// A range with no group size.
impl<Rest> Parameter<RangeArguments<Rest>> for Range {
    type Rest = Rest;

    unsafe fn take(arguments: RangeArguments<Rest>) -> Result<(Self, Rest)> {
        let (dimensions, (offset, (size, rest))) = arguments;
        let is_valid = (1..=3).contains(&dimensions);
        ensure!(is_valid, InvalidWorkDimension, "a range cannot have {dimensions} dimensions");
        // SAFETY: an array that is given has a value for each dimension.
        let (offset, size) = unsafe { (read(offset, dimensions, 0), read(size, dimensions, 1)) };
        // Since OpenCL 2.1, a launch with no global size is an empty one.
        let (offset, global_size) = (offset.unwrap_or_default(), size.unwrap_or_default());
        Ok((Self { dimensions, offset, global_size, group_size: None }, rest))
    }
}

/// # Safety
/// `values` is null, or has one for each of the `dimensions`.
unsafe fn read(values: *const usize, dimensions: u32, unused: u64) -> Option<[u64; 3]> {
    // SAFETY: the caller's promise.
    let given = |d| unsafe { values.add(d).read_unaligned() } as u64;
    let value = |d| if d < dimensions as usize { given(d) } else { unused };
    (!values.is_null()).then(|| std::array::from_fn(value))
}

pub fn launch<D: Destination>(
    target: D,
    kernel: Handle<KernelObject>,
    mut range: Range,
    group_size: *const usize,
    order: D::Order,
) -> Result<()> {
    // SAFETY: a group size that is given has a value for each dimension.
    range.group_size = unsafe { read(group_size, range.dimensions, 1) };
    target.add(order, CL_COMMAND_NDRANGE_KERNEL, || {
        kernel.inner.launch(&target.queue().inner, &range)
    })
}

pub fn enqueue_task(
    queue: Handle<QueueObject>,
    kernel: Handle<KernelObject>,
    events: Events,
) -> Result<()> {
    let one =
        Range { dimensions: 1, offset: [0; 3], global_size: [1; 3], group_size: Some([1; 3]) };
    queue.add(events, CL_COMMAND_TASK, || kernel.inner.launch(&queue.inner, &one))
}

pub fn suggest_group_size(
    queue: Handle<QueueObject>,
    kernel: Handle<KernelObject>,
    range: Range,
    answer: *mut usize,
) -> Result<()> {
    let size = kernel.inner.group_size_for(&queue.inner, &range)?.map(|size| size as usize);
    ensure!(!answer.is_null(), InvalidValue, "there is no place for the group size");
    // SAFETY: the application passes room for a value for each dimension.
    unsafe { answer.copy_from(size.as_ptr(), range.dimensions as usize) };
    Ok(())
}
