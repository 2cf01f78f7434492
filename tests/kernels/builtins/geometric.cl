// Lengths and directions survive squares that overflow or vanish.
// options: -I .
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  SAME(dot(V((float4)(1, 2, 3, 4)), (float4)(5, 6, 7, 8)), 70);
  EQUAL_LANES(cross(V((float4)(1, 2, 3, 9)), (float4)(4, 5, 6, 9)), (float4)(-3, 6, -3, 0));
  NEAR(length(V((float2)(3e30f, 4e30f))), 5e30f, 1e25f);
  NEAR(length(V((float3)(3e-30f, 0, -4e-30f))), 5e-30f, 1e-35f);
  NEAR(distance(V((float2)(1, 1)), (float2)(4, 5)), 5, 1e-5f);
  NEAR(normalize(V((float2)(3e30f, 4e30f))).y, 0.8f, 1e-6f);
  NEAR(normalize(V((float4)(0, 3e-30f, 0, 4e-30f))).y, 0.6f, 1e-6f);
  NEAR(normalize(V((float3)(1e38f, -INFINITY, 0))).y, -1, 1e-6f);
  EQUAL_LANES(normalize(V((float3)0)), (float3)0);
  EQUAL_LANES(fast_normalize(V((float2)0)), (float2)0);
  NEAR(fast_normalize(V((float2)(3, 4))).x, 0.6f, 1e-3f);
  NEAR(fast_distance(V((float3)(2, 3, 6)), (float3)0), 7, 1e-2f);
  FINISH;
}
