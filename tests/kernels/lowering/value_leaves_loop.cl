// A value from a branch in a divergent loop is used after the loop, while other items go on.
// every: 1
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), k = i, x;
  for (;; k++) {
    if (in[k] >> 31) {
      out[i] = x = in[k + 1] * 3;
      if (x >> 31) break;
    }
  }
  out[i] = x == ((volatile global const uint *)in)[k + 1] * 3;
}
