//! The OpenCL C API of Scoria.
