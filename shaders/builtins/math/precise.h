// What the transcendental functions are made of.
//
// They are free of branches and tables, since both devices run many work-items in step. None
// depends on `mul_add` being fused, and each chooses another way where `fma` is slow.

#pragma once

#include "../real.h"
#include "coefficients.h"

#if BITS == 32
#define FOR_WIDTH(narrow, wide) narrow
#else
#define FOR_WIDTH(narrow, wide) wide
#endif

#define POLYNOMIAL(x, ...) \
  ({ \
    const T terms[] = {__VA_ARGS__}, at = x; \
    const int count = sizeof terms / sizeof *terms; \
    T sum = terms[count - 1]; \
    _Pragma("unroll") for (int i = count - 2; i >= 0; i--) sum = mul_add(sum, at, terms[i]); \
    sum; \
  })

// The first part is short enough that its product with any exponent is exact.
#define LN2_HIGH FOR_WIDTH(0.69314575f, 0.6931471805601177)
#define LN2_LOW FOR_WIDTH(1.4286068e-06f, -1.7239444525614835e-13)

// Adding this rounds a number to an integer, and leaves that in the low bits of the sum.
#define ROUNDER (1.5f * power_of_two(FRACTION_BITS))

// A number with twice the digits: `high + low`.
typedef struct {
  T high, low;
} Pair;

// Exact, if `large` is zero or has the greater exponent.
HELPER Pair pair_sum(T large, T small) {
  T sum = large + small;
  return (Pair){sum, large - sum + small};
}

HELPER T upper_half(T x) { return from_bits(bits_of(x) & -((Unsigned)2 << FRACTION_BITS / 2)); }

HELPER Pair pair_product(T x, T y) {
  T product = x * y;
  if (__target_has_fma) return (Pair){product, fused(x, y, -product)};
  T x1 = upper_half(x), x2 = x - x1, y1 = upper_half(y), y2 = y - y1;
  return (Pair){product, x1 * y1 - product + x1 * y2 + x2 * y1 + x2 * y2};
}

HELPER Pair pair_product(Pair x, Pair y) {
  Pair product = pair_product(x.high, y.high);
  return (Pair){product.high, mul_add(x.high, y.low, mul_add(x.low, y.high, product.low))};
}

HELPER bool is_whole(T x) { return nearest_integer(x) == x; }

// Keeps a NaN.
HELPER T bounded(T x, T low, T high) {
  T result = at_most(at_least(x, low), high);
  return !__target_is_cpu && is_nan(x) ? x : result;
}

// An exponent as `n log(2) + rest`.
typedef struct {
  T rest;
  // Holds `n + 2 BIAS` in its low bits.
  Unsigned count;
} Octaves;

// Past this, an exponential is zero or infinite.
#define EXP_LIMIT FOR_WIDTH(105.0f, 746.0)
#define OCTAVE_ROUNDER (ROUNDER + 2 * BIAS)

HELPER Octaves in_octaves(T x) {
  T rounded = mul_add(x, M_LOG2E, OCTAVE_ROUNDER), n = rounded - OCTAVE_ROUNDER;
  return (Octaves){mul_add(n, -LN2_LOW, mul_add(n, -LN2_HIGH, x)), bits_of(rounded)};
}

HELPER T exp_near_zero(T r) { return POLYNOMIAL(r, 1, 1, EXP_TERMS); }

// Two factors reach the denormals and the last octave.
HELPER T exp_of(Octaves x) {
  Unsigned first = x.count >> 1, second = x.count - first;
  return exp_near_zero(x.rest) * from_bits(first << FRACTION_BITS) *
         from_bits(second << FRACTION_BITS);
}

HELPER T exp_of(Pair x) {
  Octaves octaves = in_octaves(bounded(x.high, -EXP_LIMIT, EXP_LIMIT));
  octaves.rest += magnitude(x.high) < EXP_LIMIT ? x.low : 0;
  return exp_of(octaves);
}

// A positive number as `(1 + f) * 2^k`, with `1 + f` from sqrt(1/2) to sqrt(2).
typedef struct {
  T f, k;
} Binade;

HELPER Binade normal_binade(T x) {
  Unsigned offset = bits_of(x) - bits_of(M_SQRT1_2);
  int k = (int)(offset >> (BITS - 32)) >> (FRACTION_BITS + 32 - BITS);
  return (Binade){from_bits((offset & FRACTION_MASK) + bits_of(M_SQRT1_2)) - 1, k};
}

HELPER Binade binade(T x) {
  bool is_denormal = keeps_denormals() && x < SMALLEST_NORMAL;
  Binade parts = normal_binade(is_denormal ? x * power_of_two(FRACTION_BITS) : x);
  return (Binade){parts.f, is_denormal ? parts.k - FRACTION_BITS : parts.k};
}

// `result` if `x` is positive and finite, or else what any logarithm gives.
HELPER T log_or_edge(T x, T result) {
  bool is_zero = keeps_denormals() ? x == 0 : magnitude(x) < SMALLEST_NORMAL;
  return choose(is_zero, -INFINITE, choose(x < 0, NOT_A_NUMBER, choose(x < INFINITE, result, x)));
}

// The logarithm of a positive, finite number, with some seven bits to spare for a float and twelve
// for a double. It is `2 atanh(s)` for `s = f / (2 + f)`.
HELPER Pair pair_log(T x) {
  Binade b = binade(x);
  T inverse = quotient(1, 2 + b.f), s = b.f * inverse;
  Pair sf = pair_product(s, b.f);
  T s_low = (b.f - 2 * s - sf.high - sf.low) * inverse;
  Pair sum = pair_sum(b.k * LN2_HIGH, 2 * s);
  T z = s * s, low = mul_add(b.k, LN2_LOW, mul_add(2 * s_low, 1 + z, sum.low));
#if BITS == 32
  return pair_sum(sum.high, mul_add(s * z, POLYNOMIAL(z, ATANH_TERMS), low));
#else
  Pair factor = pair_sum(2.0 / 3, mul_add(z, POLYNOMIAL(z, ATANH_TAIL_TERMS), 0x1p-53 / 3));
  Pair cube = pair_product(pair_product(s, s), (Pair){s, 0});
  Pair tail = pair_product(cube, factor);
  sum = pair_sum(sum.high, tail.high);
  return pair_sum(sum.high, sum.low + tail.low + low);
#endif
}
