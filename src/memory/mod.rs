//! Memory objects, and the coherence of their contents between devices.

mod buffer;
mod flags;
mod host;
mod rectangle;
mod replicas;
mod usage;

pub use buffer::{Buffer, MapAccess};
pub use flags::MemoryFlags;
pub(crate) use host::snapshot;
pub use rectangle::Rectangle;
pub use usage::{BufferUse, Intent};
