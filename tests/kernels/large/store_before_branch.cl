// Work-items part ways after a loop has stored, so none may be run twice.
// global: 2200000
// local: any
// expect: 0xf60d6242
kernel void test(global uint *out, global const uint *in) {
  uint id = get_global_id(0);
  for (uint i = 0; i < in[0] % 5 + 2; i++) out[id] += in[(id + i) % 1024];
  if (id % 3 == 0) out[id] *= in[id % 1024];
}
