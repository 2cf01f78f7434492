// Relations give 1 for scalars and -1 in vectors; selections read them accordingly.
// options: -I .
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  float4 odd = V((float4)(NAN, -INFINITY, -0.0f, 1));
  CHECK(isnan(odd.x) == 1 && isinf(odd.y) == 1 && signbit(odd.z) == 1 && isnormal(odd.w) == 1);
  EQUAL_LANES(isfinite(odd), (int4)(0, 0, -1, -1));
  EQUAL_LANES(isnotequal(odd, odd), (int4)(-1, 0, 0, 0));
  EQUAL_LANES(islessgreater(odd, (float4)0), (int4)(0, -1, 0, -1));
  EQUAL_LANES(isunordered(odd, odd.wzyx), (int4)(-1, 0, 0, -1));
  CHECK(select(1, 2, V(1)) == 2 && select(1.0f, 2.0f, V(0U)) == 1);
  EQUAL_LANES(select((char3)1, (char3)2, V((uchar3)(1, 128, 127))), (char3)(1, 2, 1));
  EQUAL_LANES(select((float2)1, (float2)2, V((int2)(-1, 1))), (float2)(2, 1));
  SAME(bitselect(V(3.0f), -1.0f, -0.0f), -3);
  CHECK(any(V((long3)(0, 0, -1))) == 1 && any(V((char16)127)) == 0 && any(V(1)) == 0);
  CHECK(all(V((short8)-2)) == 1 && all(V((int3)(-1, -1, 1))) == 0);
  FINISH;
}
