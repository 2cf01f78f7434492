// `cl_ext_float_atomics` on doubles, in OpenCL C 2.0.
// options: -cl-std=CL2.0
// requires: __opencl_c_ext_fp64_global_atomic_add
// words: 0 0x40600000 0 0xc0500000 0 0xc0590000 0 0x40636000
kernel void test(global uint *out) {
  global atomic_double *cells = (global atomic_double *)out;
  double x = get_global_id(0) == 7 ? NAN : get_global_id(0) - 100.0;
  atomic_fetch_add(cells, 0.5);
  atomic_fetch_sub(cells + 1, 0.25);
  atomic_fetch_min(cells + 2, x);
  atomic_fetch_max(cells + 3, x);
}
