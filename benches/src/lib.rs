//! A plain OpenCL client that times any platform.
