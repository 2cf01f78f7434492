// For each T: half float double
// The common functions, and the math functions that take a few instructions.

#include "../real.h"

BUILTIN T min(T x, T y) { return at_most(x, y); }
BUILTIN T max(T x, T y) { return at_least(x, y); }
BUILTIN T clamp(T x, T low, T high) { return least(greatest(x, low), high); }
BUILTIN T degrees(T x) { return x * (T)(180 / M_PI); }
BUILTIN T radians(T x) { return x * (T)(M_PI / 180); }
BUILTIN T mix(T x, T y, T share) { return mul_add(y - x, share, x); }
BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; }
BUILTIN T sign(T x) { return is_nan(x) ? 0 : with_sign(x == 0 ? 0 : 1, x); }

BUILTIN T smoothstep(T low, T high, T x) {
  T t = clamp((x - low) / (high - low), (T)0, (T)1);
  return t * t * mul_add(t, -2, 3);
}

BUILTIN T fabs(T x) { return magnitude(x); }
BUILTIN T copysign(T x, T y) { return with_sign(x, y); }
BUILTIN T fmin(T x, T y) { return least(x, y); }
BUILTIN T fmax(T x, T y) { return greatest(x, y); }
BUILTIN T fdim(T x, T y) { return x <= y ? 0 : x - y; }
BUILTIN T mad(T x, T y, T z) { return mul_add(x, y, z); }
BUILTIN T fma(T x, T y, T z) { return fused(x, y, z); }
BUILTIN T sqrt(T x) { return square_root(x); }
BUILTIN T floor(T x) { return __builtin_elementwise_floor(x); }
BUILTIN T ceil(T x) { return __builtin_elementwise_ceil(x); }
BUILTIN T trunc(T x) { return __builtin_elementwise_trunc(x); }
BUILTIN T rint(T x) { return nearest_integer(x); }
BUILTIN T nan(Unsigned code) { return from_bits(bits_of(NOT_A_NUMBER) | (code & FRACTION_MASK)); }

HELPER T just_below(T x) { return from_bits(bits_of(x) - 1); }

BUILTIN T round(T x) { return trunc(x + with_sign(just_below(0.5f), x)); }

BUILTIN T rsqrt(T x) {
#if BITS < 64
  // Both devices keep to OpenCL's 2 ULP.
  return __scoria_native_rsqrt(x);
#else
  return 1 / square_root(x);
#endif
}

// Orders by magnitude and then by sign, in bits, since a device may flush a denormal.
HELPER Unsigned order(T x) { return magnitude_bits(x) << 1 | !has_sign(x); }

BUILTIN T maxmag(T x, T y) {
  return choose(is_nan(x) | (!is_nan(y) & (order(y) > order(x))), y, x);
}

BUILTIN T minmag(T x, T y) { return choose(order(y) < order(x), y, x); }

BUILTIN T fract(T x, private T *whole) {
  *whole = floor(x);
  T fraction = x - *whole;
  if (is_infinite(x) || x == 0) return with_sign(0, x);
  return fraction >= 1 ? just_below(1) : fraction;
}

BUILTIN T modf(T x, private T *whole) {
  *whole = trunc(x);
  return with_sign(is_infinite(x) ? 0 : x - *whole, x);
}

BUILTIN T frexp(T x, private int *exponent) {
  Unpacked parts = unpack(x);
  *exponent = is_ordinary(x) ? parts.exponent + 1 : 0;
  T fraction = from_bits((parts.significand & FRACTION_MASK) | bits_of(0.5f));
  return is_ordinary(x) ? with_sign(fraction, x) : x;
}

BUILTIN int ilogb(T x) {
  if (is_ordinary(x)) return unpack(x).exponent;
  return is_nan(x) ? FP_ILOGBNAN : is_infinite(x) ? INT_MAX : FP_ILOGB0;
}

BUILTIN T logb(T x) {
  if (is_ordinary(x)) return unpack(x).exponent;
  return x == 0 ? -INFINITE : magnitude(x);
}

BUILTIN T ldexp(T x, int n) {
  // Three factors cover the range. A step down stops short of the denormals unless what follows
  // makes the result vanish, so that only one product rounds.
  const int down = 2 - BIAS + FRACTION_BITS;
  int limit = 2 * BIAS + FRACTION_BITS + 2;
  n = MAX(MIN(n, limit), -limit);
#if BITS == 16
  return x * as_float((n + 127) << 23);
#endif
#pragma unroll
  for (int i = 0; i < 2; i++) {
    int part = n > BIAS ? BIAS : n < 1 - BIAS ? down : 0;
    x *= power_of_two(part);
    n -= part;
  }
  return x * power_of_two(MAX(n, 1 - BIAS));
}

// An integer that grows with `x`, the same for both zeros.
HELPER Signed rank(T x) { return has_sign(x) ? -magnitude_bits(x) : magnitude_bits(x); }

BUILTIN T nextafter(T x, T y) {
  if (is_nan(x) || is_nan(y)) return x + y;
  if (rank(x) == rank(y)) return y;
  if (rank(x) == 0) return from_bits((bits_of(y) & SIGN_BIT) | 1);
  return from_bits(bits_of(x) + ((rank(x) < rank(y)) == has_sign(x) ? -1 : 1));
}
