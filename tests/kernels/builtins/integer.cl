// The integer functions, at the ends of their ranges.
// options: -I .
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  CHECK(abs(V((char)-128)) == 128 && abs(V(LONG_MIN)) == 1UL << 63);
  CHECK(abs_diff(V(INT_MIN), INT_MAX) == UINT_MAX);
  CHECK(add_sat(V((char)100), (char)100) == 127 && add_sat(V(~0UL), 1UL) == ~0UL);
  CHECK(sub_sat(V((ushort)1), (ushort)2) == 0 && sub_sat(V(LONG_MIN), 1L) == LONG_MIN);
  CHECK(hadd(V(INT_MAX), INT_MAX - 1) == INT_MAX - 1 && rhadd(V(~0U), ~1U) == ~0U);
  CHECK(hadd(V((char)-3), (char)0) == -2 && rhadd(V((char)-3), (char)0) == -1);
  CHECK(clz(V((char)0)) == 8 && clz(V((short)1)) == 15 && clz(V(1UL << 40)) == 23);
  CHECK(popcount(V((char)-1)) == 8 && popcount(V(-1L)) == 64);
  CHECK(rotate(V((uchar)0x81), V((uchar)9)) == 3 && rotate(V(1L), V(-1L)) == LONG_MIN);
  CHECK(mul_hi(V((short)-2), (short)3) == -1 && mul_hi(V((ushort)65535), (ushort)65535) == 65534);
  CHECK(mul_hi(V(LONG_MIN), LONG_MIN) == 1L << 62 && mul_hi(V(~0UL), ~0UL) == ~1UL);
  CHECK(mad_hi(V(1U << 31), 6U, 4U) == 7);
  CHECK(mad_sat(V((char)16), (char)9, (char)-20) == 124 && mad_sat(V(~0U), 1U, 1U) == ~0U);
  CHECK(mad_sat(V(LONG_MIN), -1L, -1L) == LONG_MAX && mad_sat(V(LONG_MIN), 2L, 5L) == LONG_MIN);
  CHECK(mul24(V(-4096), 4096) == -16777216 && mad24(V(0xffffffU), 0xffffffU, 1U) == 0xfe000002);
  CHECK(upsample(V((char)-1), (uchar)2) == -254 && upsample(V(1U), 2U) == 0x100000002);
  EQUAL_LANES(clamp(V((int3)(-5, 2, 9)), 0, 4), (int3)(0, 2, 4));
  EQUAL_LANES(max(V((uchar2)(200, 1)), (uchar)7), (uchar2)(200, 7));
  FINISH;
}
