// Bits past the 16th of products of narrow numbers, kept as shorts. LLVM's x86 back end mistakes
// some for the high half of a 16-bit product.
// expect: 0x76314d0c
kernel void test(global uint *out, global const uint *in) {
  uint id = get_global_id(0);
  char small = convert_char_sat(in[id] >> id % 32) - 127;
  ushort top = mul_hi((int)small, 28323) ^ 18;
  ushort other = max((ushort)(top / 72), select((ushort)small, (ushort)id, top));
  short a = in[id] >> 8, b = in[id + 256] >> 8;
  ushort middle = (long)a * b >> 20;
  out[id] = (top * 33 + other) * 33 + middle / 3;
}
