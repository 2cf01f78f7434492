//! Enqueueing kernels.

use opencl_sys::*;
use scoria_cl::kernel::Range;
use scoria_cl::{Result, ensure};

use super::KernelObject;
use crate::api::event::Events;
use crate::api::queue::QueueObject;
use crate::boundary::{Handle, Parameter};

/// The number of dimensions, the offset, the global size and the group size.
type RangeArguments<Rest> = (cl_uint, (*const usize, (*const usize, (*const usize, Rest))));

impl<Rest> Parameter<RangeArguments<Rest>> for Range {
    type Rest = Rest;

    unsafe fn take(arguments: RangeArguments<Rest>) -> Result<(Self, Rest)> {
        let (dimensions, (offset, (global_size, (group_size, rest)))) = arguments;
        let is_valid = (1..=3).contains(&dimensions);
        ensure!(is_valid, InvalidWorkDimension, "a range cannot have {dimensions} dimensions");
        let read = |values: *const usize, unused: u64| {
            // SAFETY: an array that is given has a value for each dimension.
            let value = |d| unsafe { values.add(d).read_unaligned() } as u64;
            let value = |d| if d < dimensions as usize { value(d) } else { unused };
            (!values.is_null()).then(|| std::array::from_fn(value))
        };
        let range = Self {
            dimensions,
            offset: read(offset, 0).unwrap_or_default(),
            // Since OpenCL 2.1, a launch with no global size is an empty one.
            global_size: read(global_size, 1).unwrap_or_default(),
            group_size: read(group_size, 1),
        };
        Ok((range, rest))
    }
}

pub fn enqueue_range(
    queue: Handle<QueueObject>,
    kernel: Handle<KernelObject>,
    range: Range,
    events: Events,
) -> Result<()> {
    let launch = |waits: &_| kernel.inner.launch(&queue.inner, &range, waits);
    events.enqueue(&queue, CL_COMMAND_NDRANGE_KERNEL, launch)
}

pub fn enqueue_task(
    queue: Handle<QueueObject>,
    kernel: Handle<KernelObject>,
    events: Events,
) -> Result<()> {
    let one =
        Range { dimensions: 1, offset: [0; 3], global_size: [1; 3], group_size: Some([1; 3]) };
    events.enqueue(&queue, CL_COMMAND_TASK, |waits| kernel.inner.launch(&queue.inner, &one, waits))
}
