// A long row with an offset, whose last work-items are turned away, and a loop that all share.
// global: 2200000
// local: any
// offset: 5
// expect: 0x5d10fdae
kernel void test(global uint *out, global const uint *in) {
  uint id = get_global_id(0) - 5;
  if (id >= 2199001 || id % 700001 == 3) return;
  uint sum = out[id] + get_global_size(0);
  for (uint i = 0; i < in[0] % 5 + 2; i++) sum = sum * 3 + in[i] + in[(id + i) % 1024];
  out[id] += sum;
}
