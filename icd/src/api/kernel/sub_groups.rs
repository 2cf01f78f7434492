//! `clGetKernelSubGroupInfo`. Sub-groups are runs of one length through a group's work-items.

use std::ffi::c_void;

use opencl_sys::*;
use scoria_cl::{Result, bail, ensure};

use super::KernelObject;
use super::info::chosen_device;
use crate::api::device::DeviceObject;
use crate::boundary::{Handle, Info, Parameter};

/// A query with up to three sizes as its input, which lie between its name and its answer.
pub struct Question {
    input: Vec<usize>,
    info: Info,
}

type Answer<Rest> = (usize, (*mut c_void, (*mut usize, Rest)));
type Arguments<Rest> = (cl_uint, (usize, (*const c_void, Answer<Rest>)));

impl<Rest> Parameter<Arguments<Rest>> for Question {
    type Rest = Rest;

    unsafe fn take((name, (bytes, (start, answer))): Arguments<Rest>) -> Result<(Self, Rest)> {
        let is_given = !start.is_null()
            && bytes.is_multiple_of(size_of::<usize>())
            && bytes <= size_of::<[usize; 3]>();
        let count = if is_given { bytes / size_of::<usize>() } else { 0 };
        // SAFETY: the application passes `bytes` of input.
        let input = (0..count)
            .map(|index| unsafe { start.cast::<usize>().add(index).read_unaligned() })
            .collect();
        // SAFETY: the caller's promise covers every argument.
        let (info, rest) = unsafe { <Info as Parameter<_>>::take((name, answer)) }?;
        Ok((Self { input, info }, rest))
    }
}

pub fn get_info(
    kernel: Handle<KernelObject>,
    device: Option<Handle<DeviceObject>>,
    question: Question,
) -> Result<()> {
    let Question { input, info } = question;
    let device = chosen_device(&kernel, &device)?;
    let resources = kernel.inner.resources(device)?;
    let Some(size) = device.info().target.sub_group_size.map(|size| size as usize) else {
        bail!(InvalidOperation, "{} has no sub-groups", device.info().name);
    };
    let largest = resources.largest_group as usize;
    let items = |sizes: &[usize]| {
        ensure!(!sizes.is_empty(), InvalidValue, "the query takes one to three sizes");
        Ok(sizes.iter().copied().fold(1, usize::saturating_mul))
    };
    match info.name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => items(&input).and_then(|_| info.value(size)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => info.value(items(&input)?.div_ceil(size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let [count] = input[..] else { bail!(InvalidValue, "the query takes one count") };
            let group = match resources.required_group_size {
                Some(required) => required.map(|size| size as usize),
                None => [count.saturating_mul(size), 1, 1],
            };
            let dimensions =
                info.room().map_or(3, |bytes| (bytes / size_of::<usize>()).clamp(1, 3));
            let whole = items(&group[..dimensions])?;
            let fits = (1..=largest).contains(&whole)
                && whole == items(&group)?
                && whole.div_ceil(size) == count;
            info.array(&if fits { group } else { [0; 3] }[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => info.value(largest.div_ceil(size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
            info.value(resources.required_sub_groups.unwrap_or(0) as usize)
        }
        _ => info.unknown(),
    }
}
