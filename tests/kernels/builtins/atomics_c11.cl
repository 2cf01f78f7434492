// The atomic functions of OpenCL C 3.0, in the order and scope that every device has.
// options: -cl-std=CL3.0
// global: 64
// words: 64 -32 64.0f 1 2016
// source only: the translator crashes on a compare-and-exchange
#define RELAXED memory_order_relaxed, memory_scope_work_group

kernel void test(global uint *out) {
  local atomic_uint sum;
  int id = get_local_id(0);
  if (id == 0) atomic_init(&sum, 0);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);

  atomic_fetch_add_explicit((global atomic_uint *)out, 1, RELAXED);
  atomic_fetch_min_explicit((global atomic_int *)out + 1, id - 32, RELAXED);
  global atomic_float *total = (global atomic_float *)out + 2;
  float seen = atomic_load_explicit(total, RELAXED);
  while (!atomic_compare_exchange_weak_explicit(total, &seen, seen + 1, memory_order_relaxed,
                                                RELAXED)) {
  }
  if (!atomic_flag_test_and_set_explicit((global atomic_flag *)out + 5, RELAXED)) out[3] += 1;
  atomic_fetch_add_explicit(&sum, id, RELAXED);

  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  uint ids = atomic_load_explicit(&sum, RELAXED);
  atomic_store_explicit((global atomic_uint *)out + 4, ids, RELAXED);
}
