// Rows of different lengths that do little but gather, which the CPU runs one work-item at a time.
// global: 30 7
// local: 10 1
// offset: 3 1
// expect: 0xc04821b5
kernel void test(global uint *out, global const uint *in) {
  uint row = (get_global_id(1) - 1) * 30 + get_group_id(0) * 10 + get_local_id(0);
  uint first = in[row] >> 23, end = first + (in[row + 300] >> 28), sum = get_global_id(0);
  for (uint k = first; k < end; k++) sum += in[k + 400] * in[in[k] >> 22];
  out[row] = sum;
}
