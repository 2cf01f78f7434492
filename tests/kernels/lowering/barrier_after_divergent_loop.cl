// A divergent loop opens the body of a loop with barriers, so the two may end up with one header.
// expect: 0xe5232e00
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), l = get_local_id(0), x = in[i], round = in[0] >> 30;
  do {
    do x = x * 1664525 + 1013904223;
    while (x >> 30);
    scratch[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += scratch[63 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (++round < 6);
  out[i] = x;
}
