//! Memory objects, and the coherence of their contents between devices.

mod addresses;
mod buffer;
mod flags;
mod host;
mod rectangle;
mod replicas;
mod shared;
mod usage;

pub use addresses::{AddressSpace, Addresses};
pub use buffer::{Buffer, MapAccess};
pub use flags::MemoryFlags;
pub(crate) use host::snapshot;
pub use rectangle::Rectangle;
pub use shared::SharedMemory;
pub use usage::{BufferUse, Intent};
