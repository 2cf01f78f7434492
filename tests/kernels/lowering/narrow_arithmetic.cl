// Every kind of operation on chars and shorts, signed and unsigned.
// expect: 0x6352740f
#define MIX(value) sum = sum * 31 + (uint)(value)
#define OPERATIONS(T, T2) { \
    T2 x = (T2)((T)(in[i] >> 9), (T)(in[i] >> 16)), y = (T2)((T)(in[i + 1] >> 7), (T)(in[i + 1] >> 15)); \
    T2 divisor = y | (T2)2; \
    divisor &= (T2)~1; \
    T2 all[] = {x + y, x - y, x * y, x / divisor, x % divisor, x << y, x >> y, min(x, y), max(x, y), \
                mul_hi(x, y), rotate(x, y), clz(x), clz(x & y & (T2)3), popcount(x), add_sat(x, y), hadd(x, y)}; \
    for (int k = 0; k < 16; k++) MIX(all[k].x), MIX(all[k].y); \
    MIX(x.x < y.x); MIX(x.y <= y.y); MIX((long)x.x >> 20); MIX((T)((float)x.y * 0.75f)); \
  }
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), sum = 0;
  OPERATIONS(char, char2) OPERATIONS(uchar, uchar2) OPERATIONS(short, short2) OPERATIONS(ushort, ushort2)
  out[i] = sum;
}
