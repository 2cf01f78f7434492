// Vector loads and stores in each space, half storage, and shuffles.
// options: -I .
// scratch: 2048
// every: 1
#include "check.h"

constant short table[] = {1, 2, 3, 4, 5, 6, 7};

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  START;
  uint id = get_local_id(0);
  EQUAL_LANES(vload3(id, in + 1), (uint3)(in[3 * id + 1], in[3 * id + 2], in[3 * id + 3]));
  EQUAL_LANES(vload3(V(1), table + 1), (short3)(5, 6, 7));
  uchar bytes[8] = {0};
  vstore3((uchar3)(1, 2, 3), V(1), bytes + 1);
  EQUAL_LANES(vload8(0, bytes), (uchar8)(0, 0, 0, 0, 1, 2, 3, 0));

  local ushort *bits = (local ushort *)(scratch + 8 * id);
  local half *halves = (local half *)bits;
  float4 inexact = V((float4)(0x1.002p0f, -0x1.006p0f, 1e6f, 0x1.8p-25f));
  vstore_half4(inexact, 0, halves);
  EQUAL_LANES(vload4(0, bits), (ushort4)(0x3c00, 0xbc02, 0x7c00, 1));
  vstore_half4_rtz(inexact, 0, halves);
  EQUAL_LANES(vload4(0, bits), (ushort4)(0x3c00, 0xbc01, 0x7bff, 0));
  vstore_half4_rtp(inexact, 0, halves);
  EQUAL_LANES(vload4(0, bits), (ushort4)(0x3c01, 0xbc01, 0x7c00, 1));
  vstorea_half3_rtn(inexact.xyz, 1, halves);
  EQUAL_LANES(vload3(0, bits + 4), (ushort3)(0x3c00, 0xbc02, 0x7bff));
  EQUAL_LANES(vload_half3(1, halves), (float3)(0x1p-24f, 1, -0x1.008p0f));
  EQUAL_LANES(vloada_half3(1, halves), (float3)(1, -0x1.008p0f, 65504));
  vstore_half(V(NAN), 9, halves);
  CHECK(isnan(vload_half(9, halves)));

  EQUAL_LANES(shuffle(V((int2)(7, 8)), V((uint4)(1, 0, 3, 6))), (int4)(8, 7, 8, 7));
  char4 first = (char4)(0, 1, 2, 3), second = (char4)(4, 5, 6, 7);
  EQUAL_LANES(shuffle2(first, second, (uchar2)(id, 255)), (char2)(id % 8, 7));
  FINISH;
}
