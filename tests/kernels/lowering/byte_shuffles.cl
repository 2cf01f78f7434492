// Bytes that change places within a short, as chars and as shifts.
// words: 0x6c59 0x6c6c 0x5959 0x6c00 0xdb85 0xdbdb 0x8585 0x7e01 0x0bf0 0x00db 0x73b4
// global: 1
// local: 1
kernel void test(global uint *out, global const uint *in) {
  uchar2 pair = as_uchar4(in[0]).xy;
  global uchar2 *pairs = (global uchar2 *)out;
  pairs[0] = pair.yx, pairs[2] = pair.xx, pairs[4] = pair.yy, pairs[6].y = pair.x;
  uint word = in[1], low = word & 255, high = word >> 8 & 255;
  global ushort *shorts = (global ushort *)(out + 4);
  shorts[0] = low << 8 | high, shorts[2] = low << 8 | low, shorts[4] = high << 8 | high;
  shorts[6] = rotate((ushort)in[2], (ushort)8), shorts[8] = rotate((ushort)in[2], (ushort)3);
  shorts[10] = (shorts[11] & 0xff00) | low;
  out[10] = rotate(((global const ushort *)in)[7], (ushort)8);
}
