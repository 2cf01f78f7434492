// Groups that need nothing of each other are run by tiles that cross their borders.
// global: 35 12
// local: 7 4
// offset: 3 5
// expect: 0x3a048624
kernel void test(global uint *out, global const uint *in) {
  uint x = get_group_id(0) * 7 + get_local_id(0), y = get_group_id(1) * 4 + get_local_id(1);
  uint sum = get_global_id(0) * 100 + get_global_id(1);
  for (uint k = 0; k < 3 + y; k++) sum = sum * 3 + in[y * 16 + k] * in[k * 35 + x];
  out[y * 35 + x] = sum;
}
