// Bit counts, rotations, funnel shifts, high products and remainders of 32 and 64 bits.
// expect: 0x0a5debfc
// options: -cl-std=CL3.0
#define MIX(value) sum = sum * 31 + (ulong)(value)
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), a = in[i], b = in[i + 1], n = i % 32;
  ulong x = upsample(a, b), y = upsample(in[i + 2], in[i + 3]), sum = 0;
  ulong low = x >> (i % 64) >> (i / 192), high = x << (i % 64) << (i / 192);
  MIX(clz(low)); MIX(ctz(high)); MIX(popcount(x)); MIX(clz((uint)low)); MIX(ctz((uint)high));
  MIX(rotate(x, (ulong)i)); MIX(rotate(a, i)); MIX(a << 7 | b >> 25); MIX(n ? a << n | b >> (32 - n) : a);
  MIX(mul_hi(x, y)); MIX(mul_hi((long)x, (long)y)); MIX(mul_hi(a, b)); MIX(mul_hi((int)a, (int)b));
  MIX((int)a % ((int)b >> 12 | 2)); MIX((long)x % ((long)y >> 30 | 2)); MIX((int)a % 8); MIX((long)x % -7);
  out[i] = sum ^ sum >> 32;
}
