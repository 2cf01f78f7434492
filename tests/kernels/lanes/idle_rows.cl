// A row with no active lane neither divides by zero nor reads out of range.
// global: 32 8
// local: any
// expect: 0xca58c532
kernel void test(global uint *out, global const uint *in) {
  uint x = get_global_id(0), y = get_global_id(1), divisor = in[y] >> 20 & 1 ? y + 1 : 0, sum = 0;
  uint table[8];
  for (uint k = 0; k < 8 + in[0] % 2; k++) table[k % 8] = in[x + k];
  uint far = divisor ? y : 0x10000000;
  for (uint k = 0; k < x % 3 + y; k++)
    if (divisor) sum += in[far + k] / divisor + table[far];
  out[y * 32 + x] = sum;
}
