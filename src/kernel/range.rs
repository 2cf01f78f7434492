//! The checks on a launch's sizes.

use scoria_interface::KernelInfo;

use crate::device::NdRange;
use crate::platform::ComputeDevice;
use crate::queue::Queue;
use crate::{Result, ensure};

/// A range as the application gives it. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// From 1 to 3.
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    pub group_size: Option<[u64; 3]>,
}

impl Range {
    /// The range that `kernel` runs over on the device of `queue`; `None` if it is empty.
    pub(super) fn settle(&self, kernel: &KernelInfo, queue: &Queue) -> Result<Option<NdRange>> {
        let Self { dimensions, offset, global_size, .. } = *self;
        if global_size.contains(&0) {
            return Ok(None);
        }
        ensure!(
            global_size.into_iter().try_fold(1, u64::checked_mul).is_some(),
            InvalidGlobalWorkSize,
            "a size_t cannot count the work-items of {global_size:?}"
        );
        ensure!(
            (0..3).all(|d| offset[d].checked_add(global_size[d]).is_some()),
            InvalidGlobalOffset,
            "the offset {offset:?} and the size {global_size:?} overflow a size_t"
        );
        let required = kernel.required_group_size.map(|size| size.map(u64::from));
        let lanes = queue.device().info().target.sub_group_size.unwrap_or(1);
        let in_a_row = kernel.required_sub_groups.map(|count| [items_in([count, lanes, 1]), 1, 1]);
        let group_size = match self.group_size.or(required).or(in_a_row) {
            Some(size) => self.check_group_size(size, kernel, queue.device())?,
            None => queue.timeline().device().choose_group_size(kernel, global_size),
        };
        Ok(Some(NdRange { dimensions, offset, global_size, group_size }))
    }

    fn check_group_size(
        &self,
        size: [u64; 3],
        kernel: &KernelInfo,
        device: &ComputeDevice,
    ) -> Result<[u32; 3]> {
        let (global_size, name) = (self.global_size, &kernel.name);
        let (sizes, items) = (device.info().largest_group_sizes, device.info().largest_group);
        ensure!(
            (0..3).all(|d| size[d] <= sizes[d].into()),
            InvalidWorkItemSize,
            "the group size {size:?} is past the device's {sizes:?}"
        );
        let size = size.map(|size| size as u32);
        ensure!(
            (1..=items.into()).contains(&items_in(size)),
            InvalidWorkGroupSize,
            "the group size {size:?} does not give 1 to {items} work-items"
        );
        if let Some(required) = kernel.required_group_size {
            ensure!(
                size == required && size[self.dimensions as usize..].iter().all(|&size| size == 1),
                InvalidWorkGroupSize,
                "{name} requires the group size {required:?}"
            );
        }
        if let Some(count) = kernel.required_sub_groups {
            let lanes = device.info().target.sub_group_size.unwrap_or(1);
            let fits = items_in(size).div_ceil(lanes.into()) == u64::from(count);
            ensure!(fits, InvalidWorkGroupSize, "{name} requires groups of {count} sub-groups");
        }
        ensure!(
            !kernel.uniform_groups || (0..3).all(|d| global_size[d].is_multiple_of(size[d].into())),
            InvalidWorkGroupSize,
            "{name} needs uniform groups, and {size:?} does not divide {global_size:?}"
        );
        Ok(size)
    }
}

pub(super) fn items_in(group_size: [u32; 3]) -> u64 {
    group_size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
