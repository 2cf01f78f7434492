// The condition round the barriers is the same for a whole group, but nothing shows that.
// expect: 0x737204cc
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), l = get_local_id(0), x = in[i];
  uint rounds = in[(i - l + in[l] * (in[0] & 1)) % 1024] >> 30;
  for (uint k = 0; k < rounds; k++) {
    scratch[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x & 16) x += scratch[63 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (k + rounds == 4) break;
  }
  out[i] = x + rounds;
}
