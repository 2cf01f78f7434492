// Arithmetic on halves rounds each step to a half.
// options: -I .
// requires: cl_khr_fp16
// every: 1
#include "check.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void test(global uint *out) {
  START;
  SAME(V(2048.0h) + V(1.0h), 2048);
  SAME(V(256.0h) * V(256.0h), INFINITY);
  NEAR(V(1.0h) / V(3.0h), 0x1.554p-2h, 0x1p-12h);
  SAME(fma(V(0x1.004p0h), V(0x1.004p0h), -0x1.008p0h), 0x1p-20f);
  SAME(fmin(V((half)NAN), V(2.0h)), 2);
  SAME(fmax(V(-1.0h), V(2.0h)), 2);
  SAME(floor(V(-1.5h)), -2);
  SAME(round(V(0x1.ffcp-2h)), 0);
  SAME(ldexp(V(0x1p-14h), V(29)), 32768);
  SAME(nextafter(V(1.0h), 2.0h), 0x1.004p0f);
  SAME(convert_half_rtz(V(70000)), 65504);
  SAME(convert_half_rtp(V(2049U)), 2050);
  CHECK(convert_char_sat_rte(V(-2.5h)) == -2 && (int)V(7.75h) == 7 && V(1.0h) < V(1.5h));
  EQUAL_LANES(isinf(V((half2)(1, INFINITY))), (short2)(0, -1));
  NEAR(exp(V((half3)(0, 1, 2))).z, 7.39h, 0.01h);
  NEAR(length(V((half2)(3000, 4000))), 5000.0h, 4.0h);
  half2 cosines;
  NEAR(sincos(V((half2)(0, 1)), &cosines).y, 0.8415h, 0.001h);
  NEAR(cosines.y, 0.5403h, 0.001h);
  FINISH;
}
