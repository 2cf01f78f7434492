// Sorts each group's keys.
kernel void bitonic_sort(global uint *out, global const uint *in, local uint *keys) {
  int l = get_local_id(0);
  keys[l] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int run = 2; run <= get_local_size(0); run *= 2) {
    for (int step = run / 2; step > 0; step /= 2) {
      int other = l ^ step;
      if (other > l) {
        uint a = keys[l], b = keys[other];
        if ((a > b) == ((l & run) == 0)) {
          keys[l] = b;
          keys[other] = a;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  out[get_global_id(0)] = keys[l];
}
