//! The entry points, by kind of object.

mod absent;
mod context;
mod device;
mod event;
mod image;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;

use std::sync::LazyLock;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// The table through which the loader calls us. Every handle starts with its address.
pub fn dispatch_table() -> &'static cl_icd_dispatch {
    static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(|| {
        // SAFETY: every field is an integer or an optional function.
        let mut table = unsafe { std::mem::zeroed() };
        let parts = [
            absent::install,
            absent::install_svm_memory,
            context::install,
            device::install,
            event::install,
            image::install,
            image::commands::install,
            image::sampler::install,
            kernel::install,
            memory::install,
            memory::commands::install,
            platform::install,
            platform::install_lookups,
            program::install,
            queue::install,
        ];
        parts.iter().for_each(|install| install(&mut table));
        table
    });
    &TABLE
}
