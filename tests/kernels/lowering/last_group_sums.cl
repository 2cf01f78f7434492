// The last group to finish reads what the others wrote before a release at device scope.
// words: 64 2016
// options: -cl-std=CL3.0
// requires: __opencl_c_atomic_order_acq_rel __opencl_c_atomic_scope_device
// global: 4096
kernel void test(global uint *out) {
  if (get_local_id(0) != 0) return;
  out[2 + get_group_id(0)] = get_group_id(0);
  global atomic_uint *finished = (global atomic_uint *)out;
  if (atomic_fetch_add_explicit(finished, 1, memory_order_acq_rel, memory_scope_device) != 63) return;
  for (uint group = 0; group < 64; group++) out[1] += out[2 + group];
}
