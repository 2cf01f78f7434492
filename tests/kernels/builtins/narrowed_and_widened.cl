// A number that is narrowed and widened again has been rounded.
// requires: cl_khr_fp16 cl_khr_fp64
// options: -I .
// every: 1
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "check.h"

kernel void test(global uint *out, global const uint *in) {
  START;
  uint noise = in[get_global_id(0)] >> 20 | 1;
  float x = as_float(as_uint(1.0f) + noise);
  SAME((half)x, 1);
  SAME(convert_half_rtp(x), 1 + 0x1p-10f);
  SAME(convert_half_rtz(2 - x), 1 - 0x1p-11f);
  SAME_DOUBLE((float)as_double(as_ulong(1.0) + noise), 1);
  FINISH;
}
