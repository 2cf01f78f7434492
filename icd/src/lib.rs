//! The OpenCL C API of Scoria.
//!
//! [`boundary`] turns C calls into calls of safe functions, and [`api`] holds those functions, by
//! kind of object. They check what only C can get wrong, and leave the rest to the runtime.

mod api;
mod boundary;
