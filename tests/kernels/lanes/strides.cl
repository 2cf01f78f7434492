// Loads whose lanes are evenly spaced, at each width, forward and backward, with idle lanes.
// expect: 0x065eba7a
kernel void test(global uint *out, global const uint *in) {
  int i = get_global_id(0);
  global const uchar *bytes = (global const uchar *)in;
  global const ushort *shorts = (global const ushort *)in;
  uint x = in[2 * i] + in[3 * i + 1] * 3 + in[1023 - i] * 5 + bytes[3 * i] + shorts[5 * i + 2];
  if (in[i] & 64) {
    x += in[4 * i + 3] + bytes[4000 - i] + shorts[i] * 7 + bytes[16 * i];
    x ^= ((global const ulong *)in)[2 * i] >> 17;
    uint3 triple = vload3(i, in);
    uint4 overlapping = vload4(0, in + i);
    x += triple.x * triple.y - triple.z + overlapping.x * overlapping.w - overlapping.y;
  }
  out[i] = x;
}
