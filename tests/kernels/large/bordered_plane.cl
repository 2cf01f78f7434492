// A plane whose border takes another way. Its height suits interleaving, and its groups are uneven.
// options: -cl-std=CL3.0
// global: 1501 1500
// local: 16 8
// expect: 0x0527f412
kernel void test(global uint *out, global const uint *in) {
  uint x = get_global_id(0), y = get_global_id(1), place = y * 1501 + x;
  if (x == 0 || y == 0 || y == 1499)
    out[place] += in[x % 1024];
  else
    out[place] += in[(place - 1) % 1024] * in[y % 1024] + ((global const uchar *)in)[x];
}
