//! Entry points for programs.

pub fn install(_table: &mut opencl_sys::cl_icd::cl_icd_dispatch) {}
