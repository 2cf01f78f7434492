// The longer math functions on halves, by way of floats.

#include "../library.h"

#define UNARY(name) \
  BUILTIN float name(float); \
  BUILTIN half name(half x) { return name((float)x); }

#define BINARY(name, Narrow, Wide) \
  BUILTIN float name(float, Wide); \
  BUILTIN half name(half x, Narrow y) { return name((float)x, (Wide)y); }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi)
UNARY(atan) UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(cos) UNARY(cosh) UNARY(cospi)
UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(lgamma)
UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(sin) UNARY(sinh) UNARY(sinpi)
UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma)

BINARY(atan2, half, float)
BINARY(atan2pi, half, float)
BINARY(fmod, half, float)
BINARY(hypot, half, float)
BINARY(pow, half, float)
BINARY(powr, half, float)
BINARY(remainder, half, float)
BINARY(pown, int, int)
BINARY(rootn, int, int)
BINARY(lgamma_r, private int *, private int *)

BUILTIN float remquo(float, float, private int *);
BUILTIN half remquo(half x, half y, private int *quotient) {
  return remquo((float)x, (float)y, quotient);
}

BUILTIN float sincos(float, private float *);
BUILTIN half sincos(half x, private half *cos) {
  float wide_cos, sin = sincos((float)x, &wide_cos);
  *cos = wide_cos;
  return sin;
}
