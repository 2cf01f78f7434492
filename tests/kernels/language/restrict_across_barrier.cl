// Other work-items write through a `restrict` pointer during a barrier.
// every: 1
uint exchange(local uint *restrict words, uint id) {
  words[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  words[id ^ 1] = 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  return words[id];
}

kernel void test(global uint *restrict out, global const uint *restrict in, local uint *restrict scratch) {
  size_t i = get_global_id(0);
  out[i] = 0;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i ^ 1] = 5;
  barrier(CLK_GLOBAL_MEM_FENCE);
  uint seen = out[i];
  out[i] = exchange(scratch, get_local_id(0)) == 7 && seen == 5;
}
