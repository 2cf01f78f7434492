// No work-item takes the branch, so the null pointer in it is never followed.
// local: 1
// every: 0
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0);
  global const uint *absent = (global const uint *)(ulong)(in[0] & 1);
  if (in[i] == 5) out[i] = *absent;
}
