// For each T: float
// The `native_` functions, and the `half_` ones but those that share code with the accurate ones.

#include "native.h"

BUILTIN T native_recip(T x) { return __scoria_native_recip(x); }
BUILTIN T native_divide(T x, T y) { return x * native_recip(y); }
BUILTIN T native_rsqrt(T x) { return __scoria_native_rsqrt(x); }
BUILTIN T native_sqrt(T x) {
#pragma clang fp reciprocal(on)
  return __builtin_elementwise_sqrt(x);
}
BUILTIN T native_exp(T x) { return fast_exp(x); }
BUILTIN T native_exp2(T x) { return fast_exp2(x); }
BUILTIN T native_exp10(T x) { return fast_exp10(x); }
BUILTIN T native_log(T x) { return fast_log(x); }
BUILTIN T native_log2(T x) { return fast_log2(x); }
BUILTIN T native_log10(T x) { return fast_log10(x); }
BUILTIN T native_powr(T x, T y) { return fast_powr(x, y); }
BUILTIN T native_sin(T x) { return fast_sin(x); }
BUILTIN T native_cos(T x) { return fast_cos(x); }
BUILTIN T native_tan(T x) { return fast_tan(x); }

BUILTIN T half_recip(T x) { return quotient(1, x); }
BUILTIN T half_divide(T x, T y) { return x / y; }
BUILTIN T half_rsqrt(T x) { return native_rsqrt(x); }
BUILTIN T half_sqrt(T x) { return native_sqrt(x); }
BUILTIN T half_exp(T x) { return fast_exp(x); }
BUILTIN T half_exp2(T x) { return fast_exp2(x); }
BUILTIN T half_exp10(T x) { return fast_exp10(x); }

// The fast logarithm is too far off near 1, in proportion.
BUILTIN T half_log2(T x) {
  Binade b = binade(x);
  return log_or_edge(x, mul_add(b.f, POLYNOMIAL(b.f, ROUGH_LOG2_TERMS), b.k));
}
BUILTIN T half_log(T x) { return half_log2(x) * M_LN2_F; }
BUILTIN T half_log10(T x) { return half_log2(x) * (T)(M_LN2 / M_LN10); }
