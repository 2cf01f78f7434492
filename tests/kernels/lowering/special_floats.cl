// Comparisons, minima and signs with NaNs, infinities and zeros, and a product that must not fuse.
// expect: 0x65cc4448
#pragma OPENCL FP_CONTRACT OFF
constant uint specials[8] = {0, 0x80000000, 0x3f800001, 0xbf800002, 0x7f800000, 0xff800000, 0x7fc00000, 0x40490fdb};
#define MIX(value) sum = sum * 31 + (value)
uint bits(float x) { return isnan(x) ? 1 : as_uint(x); }
kernel void test(global uint *out) {
  uint i = get_global_id(0), sum = 0;
  float x = as_float(specials[i % 8]), y = as_float(specials[i / 8 % 8]);
  MIX(x == y); MIX(x != y); MIX(x < y); MIX(x >= y); MIX(!(x < y)); MIX(!(x <= y));
  MIX(islessgreater(x, y)); MIX(!islessgreater(x, y)); MIX(isordered(x, y)); MIX(x != x);
  MIX(bits(fmin(x, y) + 0.0f)); MIX(bits(fmax(x, y) + 0.0f)); MIX(bits(copysign(x, y)));
  MIX(bits(-x)); MIX(bits(0.0f - x)); MIX(bits(x * 0.0f)); MIX(bits(x - x)); MIX(bits(x + y - y));
  MIX(bits(x * x + y)); MIX(bits(fma(x, x, y))); MIX(bits(rint(x * 0.25f))); MIX(bits(ceil(x * 0.25f)));
  out[i] = sum;
}
