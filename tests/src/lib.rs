//! Scoria's tests through the ICD loader; see `docs/contributing.md`.
//!
//! Every test body runs in a process of its own ([`Child`]), with a private cache and the Vulkan
//! validation layers on. A [`Session`] does the ordinary calls, and [`cl!`], [`create!`] and
//! [`info!`] make raw ones.

mod arguments;
mod child;
pub mod commands;
mod process;
mod raw;
mod recorded;
mod sandbox;
mod session;
pub mod spirv;
pub mod words;

pub use arguments::{Argument, Local, SharedPointer, set_arguments};
pub use child::{Child, in_child, on_each_device, serve_if_child};
pub use process::{Outcome, resident_bytes};
pub use raw::{Info, driver_function, extension_function, loader, query};
pub use recorded::Recorded;
pub use sandbox::{Sandbox, built_driver, built_file, peer_vendors, validating};
pub use session::{DeviceKind, Session, last_message, platform};

/// All that a test file needs.
pub mod prelude {
    pub use std::ffi::c_void;
    pub use std::ptr::{null, null_mut};

    pub use opencl_sys::*;
    pub use opencl3::memory::{Buffer, ClMem};

    pub use crate::{Child, DeviceKind, Local, Session};
    pub use crate::{
        cl, create, in_child, info, last_message, on_each_device, platform, set_arguments,
    };
}
