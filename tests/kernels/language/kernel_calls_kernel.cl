// A kernel may be called like any function, barriers included.
// every: 1
kernel void reverse(local uint *words, uint value) {
  words[get_local_size(0) - 1 - get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint id = get_local_id(0);
  reverse(scratch, id);
  reverse(scratch + 64, scratch[id]);
  out[get_global_id(0)] = scratch[id] == 63 - id && scratch[64 + id] == id;
}
