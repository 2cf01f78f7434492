// Doubles divide, take roots, fuse and convert exactly on every device.
// options: -I .
// requires: cl_khr_fp64
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  SAME_DOUBLE(V(1.0) / V(3.0), 0x1.5555555555555p-2);
  SAME_DOUBLE(V(-0x1p1000) / V(0x1.4p1023), -0x1.999999999999ap-24);
  SAME_DOUBLE(V(1.0) / V(-0.0), -INFINITY);
  SAME_DOUBLE(sqrt(V(2.0)), 0x1.6a09e667f3bcdp0);
  SAME_DOUBLE(sqrt(V(0x1.fffffffffffffp1023)), 0x1.fffffffffffffp511);
  SAME_DOUBLE(fma(V(0x1.0000000000001p0), V(0x1.0000000000001p0), -0x1.0000000000002p0), 0x1p-104);
  SAME_DOUBLE(fma(V(0x1p1023), V(2.0), -0x1p1023), 0x1p1023);
  SAME_DOUBLE(fma(V(3.0), V(2.0), -6.0), 0);
  SAME_DOUBLE(floor(V(-0.5)), -1);
  SAME_DOUBLE(fmod(V(0x1p1000), V(7.0)), 2);
  SAME_DOUBLE(convert_double_rtp(V((1L << 53) + 1)), 0x1.0000000000001p53);
  SAME(convert_float_rtz(V(-1e300)), -FLT_MAX);
  SAME(convert_float_rtp(V(0x1.0000000001p0)), 0x1.000002p0f);
  CHECK(convert_long_sat(V(1e19)) == LONG_MAX && convert_uint_sat_rte(V(4294967294.5)) == ~1U);
  EQUAL_LANES(isnan(V((double2)(NAN, 1))), (long2)(-1, 0));

  // By way of a float, the first would be a tie and round down.
  ushort bits[2];
  vstore_half2(V((double2)(0x1.0020000001p0, -1e-300)), 0, (half *)bits);
  CHECK(bits[0] == 0x3c01 && bits[1] == 0x8000);
  SAME_DOUBLE(vload_half(0, (half *)bits), 0x1.004p0);
  // A driver cannot fold what comes from memory.
  double tiny = 0x1.000001p-127 + out[get_global_id(0)];
  CHECK(as_uint(convert_float_rtp(tiny)) == 0x400001);
  CHECK(as_uint(convert_float_rtp(-tiny)) == 0x80400000);
  FINISH;
}
