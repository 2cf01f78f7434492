//! Between C and safe Rust: handles, pointer arguments, and the shims that the loader calls.

mod arguments;
mod handle;
mod info;
mod shim;
mod table;

pub use arguments::{HostPointer, List, Out, OutList, Properties, Text, UserData};
pub use handle::{Handle, Object, Pool};
pub use info::Info;
pub use shim::{Named, Parameter, Slot, call_for_message};
pub(crate) use shim::{entry_points, extension_functions};
pub use table::Table;
pub(crate) use table::name_slots;
