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

use crate::boundary::Table;

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        Table::new(&[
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
            program::install,
            queue::install,
            // It gives second names to functions of the others.
            platform::install_lookups,
        ])
    });
    &TABLE
}
