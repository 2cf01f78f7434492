//! Scoria's device code in OpenCL C.
