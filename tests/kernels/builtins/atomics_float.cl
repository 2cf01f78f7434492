// `cl_ext_float_atomics` on floats. The extremes pass over a NaN.
// options: -cl-std=CL3.0
// words: 128.0f -64.0f -100.0f 155.0f 8064.0f
#if !defined(cl_ext_float_atomics) || !defined(__opencl_c_ext_fp32_local_atomic_min_max)
#error "every device has float atomics"
#endif

void add(volatile atomic_float *sum, float x) { atomic_fetch_add(sum, x); }

kernel void test(global uint *out) {
  global atomic_float *cells = (global atomic_float *)out;
  local atomic_float sum;
  if (get_local_id(0) == 0) atomic_init(&sum, 0);
  barrier(CLK_LOCAL_MEM_FENCE);

  float x = get_global_id(0) == 7 ? NAN : get_global_id(0) - 100.0f;
  atomic_fetch_add_explicit(cells, 0.5f, memory_order_relaxed);
  atomic_fetch_sub(cells + 1, 0.25f);
  atomic_fetch_min(cells + 2, x);
  atomic_fetch_max_explicit(cells + 3, x, memory_order_relaxed, memory_scope_device);
  add(&sum, get_local_id(0));

  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) add(cells + 4, atomic_load(&sum));
}
