// The functions of `cl_khr_integer_dot_product`.

#include "library.h"

#define PRODUCTS(signs, Result, First, Second) \
  BUILTIN Result dot(First a, Second b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
  BUILTIN Result dot_acc_sat(First a, Second b, Result sum) { \
    return __builtin_elementwise_add_sat(dot(a, b), sum); \
  } \
  BUILTIN Result dot_4x8packed_##signs##_##Result(uint a, uint b) { \
    return dot(AS(First, a), AS(Second, b)); \
  } \
  BUILTIN Result dot_acc_sat_4x8packed_##signs##_##Result(uint a, uint b, Result sum) { \
    return dot_acc_sat(AS(First, a), AS(Second, b), sum); \
  }

PRODUCTS(uu, uint, uchar4, uchar4)
PRODUCTS(ss, int, char4, char4)
PRODUCTS(us, int, uchar4, char4)
PRODUCTS(su, int, char4, uchar4)
