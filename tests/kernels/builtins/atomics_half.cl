// `cl_ext_float_atomics` on halves, which change while the other half of their word does.
// options: -cl-std=CL3.0
// requires: cl_khr_fp16
// words: 0xd4005800 0x58d8d640 0x5c004200
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

void add(volatile atomic_half *sum, half x) { atomic_fetch_add(sum, x); }

kernel void test(global uint *out) {
  global atomic_half *cells = (global atomic_half *)out;
  local atomic_half counts[3];
  if (get_local_id(0) < 3) atomic_store(counts + get_local_id(0), 0.0h);
  barrier(CLK_LOCAL_MEM_FENCE);

  half x = get_global_id(0) == 7 ? NAN : get_global_id(0) - 100.0f;
  atomic_fetch_add(cells, 0.5h);
  atomic_fetch_sub_explicit(cells + 1, 0.25h, memory_order_relaxed);
  atomic_fetch_min(cells + 2, x);
  atomic_fetch_max(cells + 3, x);
  atomic_exchange(cells + 4, 3.0h);
  add(counts + get_local_id(0) % 3, 1);

  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) < 3) add(cells + 5, atomic_load(counts + get_local_id(0)));
}
