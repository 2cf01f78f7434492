//! Scoria's runtime.

pub mod device;
