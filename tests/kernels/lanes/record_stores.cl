// Stores of records and of single fields leave the gaps and the idle lanes' memory alone.
// out: 8192
// expect: 0x98cf8209
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), x = in[i];
  if (x & 256) vstore3((uint3)(x, x + 1, x * 3), i, out);
  if (x & 512) ((global uint8 *)(out + 1024))[i] = (uint8)(x, 1, 2, x >> 3, 4, 5, ~x, 7);
  if (x & 1024) out[3072 + 3 * i] = x;
  if (x & 2048) out[4351 - i] = x;
  if (x & 4096) ((global uchar4 *)(out + 4352))[i] = (uchar4)(x, x >> 9, 3, x >> 20);
  if (x & 8192) ((global ushort *)(out + 4608))[3 * i] = x;
  if (x & 16384) ((global uint4 *)(out + 5120))[i * 37 % 256] = ((global const uint4 *)in)[x >> 24];
  if (x & 32768) ((global uchar *)(out + 6144))[i * 37 % 256] = x >> 7;
  if (i == 77) out[8000] = x;
}
