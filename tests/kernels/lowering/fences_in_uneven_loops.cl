// Work-items pass different numbers of fences, ordered atomics and volatile accesses, and all finish.
// options: -cl-std=CL3.0
// every: 1
kernel void test(global uint *out, global const uint *in) {
  local atomic_uint last;
  volatile local uint cells[64];
  uint id = get_local_id(0), sum = 0;
  for (uint i = 0; i < id; i++) {
    cells[id] = i;
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    atomic_store(&last, i);
    sum += cells[id] + 1;
  }
  out[get_global_id(0)] = sum == id * (id + 1) / 2;
}
