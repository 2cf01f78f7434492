//! The entry points, by kind of object.

mod absent;
mod command_buffer;
mod context;
mod destination;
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
            command_buffer::install_extensions,
            context::install,
            device::install,
            event::install,
            image::install,
            image::commands::install,
            image::sampler::install,
            kernel::install,
            kernel::install_extensions,
            memory::install,
            memory::commands::install,
            memory::shared::install,
            memory::shared::install_allocation,
            platform::install,
            program::install,
            queue::install,
            // It gives second names to functions of the others.
            platform::install_lookups,
        ])
    });
    &TABLE
}
