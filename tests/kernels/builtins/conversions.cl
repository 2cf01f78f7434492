// Conversions saturate and round as their names say.
// options: -I .
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  EQUAL_LANES(convert_uchar4_sat(V((int4)(-1, 0, 255, 256))), (uchar4)(0, 0, 255, 255));
  CHECK(convert_int_sat(V(~0U)) == INT_MAX && convert_ulong_sat(V((char)-1)) == 0);
  CHECK(convert_char(V(0x180)) == -128 && convert_short_sat_rte(V(LONG_MIN)) == SHRT_MIN);
  float4 halves = V((float4)(-2.5f, -0.5f, 1.5f, 2.5f));
  EQUAL_LANES(convert_int4(halves), (int4)(-2, 0, 1, 2));
  EQUAL_LANES(convert_int4_rte(halves), (int4)(-2, 0, 2, 2));
  EQUAL_LANES(convert_long4_rtp(halves), (long4)(-2, 0, 2, 3));
  EQUAL_LANES(convert_char4_rtn(halves), (char4)(-3, -1, 1, 2));
  float4 far = V((float4)(NAN, -INFINITY, 0x1p31f, 0x1p64f));
  EQUAL_LANES(convert_int4_sat(far), (int4)(0, INT_MIN, INT_MAX, INT_MAX));
  EQUAL_LANES(convert_ulong4_sat(far), (ulong4)(0, 0, 1UL << 31, ~0UL));
  EQUAL_LANES(convert_short4_sat(far), (short4)(0, SHRT_MIN, SHRT_MAX, SHRT_MAX));
  int3 long_ones = V((int3)(0x1000001, -0x1000003, INT_MAX));
  EQUAL_LANES(convert_float3(long_ones), (float3)(0x1p24f, -0x1.000004p24f, 0x1p31f));
  EQUAL_LANES(convert_float3_rtz(long_ones), (float3)(0x1p24f, -0x1.000002p24f, 0x1.fffffep30f));
  EQUAL_LANES(convert_float3_rtp(long_ones), (float3)(0x1.000002p24f, -0x1.000002p24f, 0x1p31f));
  EQUAL_LANES(convert_float3_rtn(long_ones), (float3)(0x1p24f, -0x1.000004p24f, 0x1.fffffep30f));
  SAME(convert_float_rtz(V(~0UL)), 0x1.fffffep63f);
  FINISH;
}
