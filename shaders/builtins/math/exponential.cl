// For each T: float double
// Exponentials, logarithms and hyperbolic functions.

#include "native.h"

BUILTIN T exp(T x) {
  IF_RELAXED(relaxed_exp2(x * M_LOG2E_F));
#if BITS == 32
  if (__target_has_accurate_exp2 && __target_has_fma && !keeps_denormals()) {
    // The instruction takes what is left after the normal octaves, so the edge cases are its own.
    T rounded = least(greatest(x * M_LOG2E_F, 1 - BIAS), BIAS) + (ROUNDER + BIAS);
    T rest = fused(x, 1.925963e-08f, fused(x, M_LOG2E_F, ROUNDER + BIAS - rounded));
    return __scoria_native_exp2(rest) * from_bits(bits_of(rounded) << FRACTION_BITS);
  }
#endif
  return exp_of(in_octaves(bounded(x, -EXP_LIMIT, EXP_LIMIT)));
}

BUILTIN T exp2(T x) {
  IF_RELAXED(relaxed_exp2(x));
#if BITS == 32
  if (__target_has_accurate_exp2 && !keeps_denormals()) return __scoria_native_exp2(x);
#endif
  x = bounded(x, -EXP_LIMIT * (T)M_LOG2E, EXP_LIMIT * (T)M_LOG2E);
  T rounded = x + OCTAVE_ROUNDER;
  return exp_of((Octaves){(x - (rounded - OCTAVE_ROUNDER)) * (T)M_LN2, bits_of(rounded)});
}

// The first part is short enough that its product with any exponent is exact.
#define LOG10_2_HIGH FOR_WIDTH(0.3010254f, 0.3010299956640665)
#define LOG10_2_LOW FOR_WIDTH(4.605039e-06f, -8.532344317057107e-14)

BUILTIN T exp10(T x) {
  IF_RELAXED(fast_exp10(x));
  x = bounded(x, -EXP_LIMIT * (T)M_LOG10E, EXP_LIMIT * (T)M_LOG10E);
  T rounded = mul_add(x, M_LN10 / M_LN2, OCTAVE_ROUNDER), n = rounded - OCTAVE_ROUNDER;
  T rest = mul_add(n, -LOG10_2_HIGH, x);
  return exp_of((Octaves){mul_add(rest, M_LN10, n * (T)(-LOG10_2_LOW * M_LN10)), bits_of(rounded)});
}

// Past this, `exp(-x)` is lost beside 1.
#define NEGLIGIBLE FOR_WIDTH(20.0f, 40.0)
// Just past the last argument whose `exp(x) / 2` is finite.
#define OVERFLOWING FOR_WIDTH(89.5f, 710.5)

// `2^(n + shift)`, which must be normal.
HELPER T octave(Octaves x, int shift) {
  return from_bits((x.count + shift - BIAS) << FRACTION_BITS);
}
HELPER T expm1_near_zero(T r) { return mul_add(r * r, POLYNOMIAL(r, EXP_TERMS), r); }
HELPER bool is_tiny(T x) { return magnitude(x) < power_of_two(-FRACTION_BITS - 2); }

BUILTIN T expm1(T x) {
  Octaves parts = in_octaves(bounded(x, -NEGLIGIBLE, OVERFLOWING));
  T quarter = octave(parts, -2);
  return is_tiny(x) ? x : 4 * mul_add(quarter, expm1_near_zero(parts.rest), quarter - 0.25f);
}

BUILTIN T tanh(T x) {
  Octaves parts = in_octaves(bounded(2 * magnitude(x), 0, NEGLIGIBLE));
  T whole = octave(parts, 0), excess = mul_add(whole, expm1_near_zero(parts.rest), whole - 1);
  return with_sign(quotient(excess, excess + 2), x);
}

// The hyperbolic sine and cosine of a magnitude, by the addition theorems.
HELPER T2 sinh_and_cosh(T x) {
  Octaves parts = in_octaves(bounded(x, 0, OVERFLOWING));
  T r = parts.rest, z = r * r;
  T odd = mul_add(r * z, POLYNOMIAL(z, SINH_TERMS), r), even = z * POLYNOMIAL(z, COSH_TERMS);
  // A quarter of each, so that the last octave does not overflow early.
  T up = octave(parts, -3);
  T down = x < NEGLIGIBLE ? from_bits(2 * bits_of(0.125f) - bits_of(up)) : 0;
  T sinh = up - down, cosh = up + down;
  return 4 * (T2)(mul_add(cosh, odd, mul_add(sinh, even, sinh)),
                  mul_add(sinh, odd, cosh * even) + cosh);
}

BUILTIN T sinh(T x) { return choose(is_tiny(x), x, with_sign(sinh_and_cosh(magnitude(x)).x, x)); }
BUILTIN T cosh(T x) { return sinh_and_cosh(magnitude(x)).y; }

// `log(1 + f) - f`, plus a small `addend`.
HELPER T log_tail(T f, T addend) {
#if BITS == 32
  return mul_add(f * f, POLYNOMIAL(f, LOG_TERMS), addend);
#else
  T s = quotient(f, 2 + f), half_square = 0.5 * f * f;
  T series = mul_add(s * s, POLYNOMIAL(s * s, ATANH_TERMS), half_square);
  return mul_add(s, series, addend) - half_square;
#endif
}

HELPER T log_of(Binade b, T addend) { return mul_add(b.k, LN2_HIGH, b.f + log_tail(b.f, addend)); }

BUILTIN T log(T x) {
  IF_RELAXED(fast_log(x));
  Binade b = binade(x);
  return log_or_edge(x, log_of(b, b.k * LN2_LOW));
}

// The addends in these two make up for the rounding of the base's constant.
BUILTIN T log2(T x) {
  IF_RELAXED(fast_log2(x));
  Binade b = binade(x);
  T tail = log_tail(b.f, b.f * FOR_WIDTH(1.334976e-08f, 1.4109200602e-17));
  return log_or_edge(x, mul_add(b.f, M_LOG2E, tail * (T)M_LOG2E) + b.k);
}

BUILTIN T log10(T x) {
  IF_RELAXED(fast_log10(x));
  Binade b = binade(x);
  T tail = log_tail(b.f, b.f * FOR_WIDTH(-2.326313e-08f, 2.5289744537e-17));
  T small = mul_add(b.f, M_LOG10E, mul_add(tail, M_LOG10E, b.k * LOG10_2_LOW));
  return log_or_edge(x, mul_add(b.k, LOG10_2_HIGH, small));
}

BUILTIN T log1p(T x) {
  T sum = 1 + x, lost = x < 1 ? 1 - sum + x : x - sum + 1;
  Binade b = normal_binade(sum);
  // In the binade of 1, `x` itself is the exact fraction.
  T addend = b.k == 0 ? 0 : mul_add(b.k, LN2_LOW, quotient(lost, sum));
  b.f = b.k == 0 ? x : b.f;
  return choose(is_tiny(x), x, log_or_edge(sum, log_of(b, addend)));
}
