// Indices that are consecutive in most vectors, but not at a border.
// expect: 0x386161bc
kernel void test(global uint *out, global const uint *in) {
  int i = get_global_id(0), width = 37 + in[0] % 5;
  int row = i / width, column = i % width;
  uint x = in[clamp(i - 5, 0, 200)] + 3 * in[row] + 5 * in[column * 2] + 7 * in[i ^ (width & 48)];
  x += in[(uchar)(i + 250)] + in[512 + (char)(i + 3)];
  out[(i + width) & 255] = x;
}
