//! Between C and safe Rust: handles, pointer arguments, and the shims that the loader calls.

mod arguments;
mod handle;
mod info;
mod shim;

pub use arguments::{HostPointer, List, Out, OutList, Properties, Text, UserData};
pub use handle::{Handle, Object, Pool};
pub use info::Info;
pub(crate) use shim::entry_points;
pub use shim::{Named, Parameter, Slot};
