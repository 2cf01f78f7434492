// A divergent loop opens the body of a loop with barriers, so the two may end up with one header.
// expect: 0x5fd695f5
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), l = get_local_id(0), x = in[i], round = in[0] >> 30;
again:
  x = x * 1664525 + 1013904223;
  if (x >> 30) goto again;
  scratch[l] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  x += scratch[63 - l];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (++round < 6) goto again;
  out[i] = x;
}
