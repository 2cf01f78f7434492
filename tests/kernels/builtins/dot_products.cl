// Dot products of four bytes, with each mix of signs, and sums that saturate.
// options: -I .
// requires: cl_khr_integer_dot_product
// source only: the translator's clang does not declare these
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  uchar4 big = V((uchar4)(255, 254, 2, 1));
  char4 small = V((char4)(-128, 127, -2, 1));
  CHECK(dot(big, big) == 129546 && dot(small, small) == 32518);
  CHECK(dot(big, small) == -385 && dot(small, big) == -385);
  CHECK(dot_acc_sat(big, big, V(~0U - 5)) == ~0U && dot_acc_sat(big, big, V(4U)) == 129550);
  CHECK(dot_acc_sat(big, small, V(INT_MIN + 5)) == INT_MIN && dot_acc_sat(small, small, V(INT_MAX)) == INT_MAX);
  CHECK(dot_4x8packed_uu_uint(V(0xff000002U), 0x02000003) == 516 && dot_4x8packed_ss_int(V(0xff000002U), 0x02000003) == 4);
  CHECK(dot_4x8packed_us_int(V(0xffU), 0xfe) == -510 && dot_4x8packed_su_int(V(0xffU), 0xfe) == -254);
  CHECK(dot_acc_sat_4x8packed_su_int(V(0xffU), 0xfe, V(INT_MIN)) == INT_MIN);
  FINISH;
}
