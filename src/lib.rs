//! Scoria's runtime.

pub mod cache;
pub mod compiler;
pub mod device;
