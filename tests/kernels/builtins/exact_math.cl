// The math and common functions that have one right answer.
// options: -I .
// every: 1
#include "check.h"

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  START;
  SAME(round(V(0x1.fffffep-2f)), 0);
  SAME(round(V(-2.5f)), -3);
  SAME(rint(V(-0.5f)), -0.0f);
  SAME(ceil(V(-0.25f)), -0.0f);
  SAME(floor(V(-0x1.fffffep22f)), -0x1p23f);
  SAME(trunc(V(-1.75f)), -1);
  SAME(fma(V(0x1.000002p0f), V(0x1.000002p0f), -0x1.000004p0f), 0x1p-46f);
  // Rounding the sum to a double first would make a tie of this.
  SAME(fma(V(0x1.000002p0f), V(0x1.fffffcp-25f), 0x1.000002p0f), 0x1.000002p0f);
  SAME(V(0x1p127f) / V(0x1p127f), 1);
  SAME(fmod(V(-0x1p100f), V(3.0f)), -1);
  SAME(remainder(V(7.0f), V(2.0f)), -1);
  SAME(ldexp(V(0x1p-126f), V(253)), 0x1p127f);
  SAME(nextafter(V(-1.0f), 0.0f), -0x1.fffffep-1f);
  SAME(fmax(V(NAN), 2.0f), 2);
  SAME(maxmag(V(-3.0f), 2.0f), -3);
  SAME(sign(V(NAN)), 0);
  SAME(clamp(V(NAN), 1.0f, 2.0f), 1);
  SAME(pow(V(-2.0f), V(3.0f)), -8);
  SAME(pow(V(NAN), V(0.0f)), 1);
  SAME(tanpi(V(1.5f)), -INFINITY);
  CHECK(isnan(powr(V(1.0f), V(INFINITY))) && ilogb(V(0.0f)) == FP_ILOGB0 && isnan(nan(V(5U))));
  EQUAL_LANES(step(1.0f, V((float2)(0.5f, 1))), (float2)(0, 1));
  EQUAL_LANES(ldexp(V((float3)(1, 2, 3)), 2), (float3)(4, 8, 12));

  float2 whole;
  EQUAL_LANES(fract(V((float2)(-0x1p-30f, 2.25f)), &whole), (float2)(0x1.fffffep-1f, 0.25f));
  EQUAL_LANES(whole, (float2)(-1, 2));
  local int3 *exponents = (local int3 *)scratch + get_local_id(0);
  EQUAL_LANES(frexp(V((float3)(0, -12, 0.25f)), exponents), (float3)(0, -0.75f, 0.5f));
  EQUAL_LANES(*exponents, (int3)(0, 4, -1));
  global int *quotient = (global int *)out + get_global_id(0);
  SAME(remquo(V(-29.0f), V(4.0f), quotient), -1);
  CHECK(*quotient == -7);
  FINISH;
}
