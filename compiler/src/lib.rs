//! Scoria's compiler process: OpenCL C to SPIR-V and native code.
