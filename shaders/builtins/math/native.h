// The fastest float math that is as accurate as relaxed math asks.

#pragma once

#include "precise.h"

#if BITS == 32

#define IF_RELAXED(result) \
  if (__target_is_relaxed) return result

// Vulkan allows its instruction a little more error than relaxed math does.
HELPER T relaxed_exp2(T x) {
  if (__target_has_accurate_exp2) return __scoria_native_exp2(x);
  x = bounded(x, -BIAS, BIAS + 1);
  T n = __builtin_elementwise_floor(x);
  T octave = from_bits(bits_of(n + (ROUNDER + BIAS)) << FRACTION_BITS);
  return POLYNOMIAL(x - n, 1, NATIVE_EXP2_TERMS) * octave;
}

HELPER T fast_exp2(T x) { return __target_is_cpu ? relaxed_exp2(x) : __scoria_native_exp2(x); }

HELPER T fast_log2(T x) {
  if (!__target_is_cpu) return __scoria_native_log2(x);
  Binade b = normal_binade(x);
  T result = mul_add(b.f, POLYNOMIAL(b.f, NATIVE_LOG2_TERMS), b.k);
  return x >= SMALLEST_NORMAL ? result : x >= 0 ? -INFINITE : NOT_A_NUMBER;
}

HELPER T fast_sinpi_near_zero(T r) { return r * POLYNOMIAL(r * r, NATIVE_SINPI_TERMS); }

// The angle in half turns from the nearest multiple of pi, and a sign that is set if that is odd.
HELPER T2 half_turns(T x) {
  T rounded = mul_add(x, M_1_PI, ROUNDER);
  return (T2)(mul_add(x, M_1_PI, ROUNDER - rounded), from_bits(bits_of(rounded) << (BITS - 1)));
}

HELPER T fast_sin(T x) {
  if (!__target_is_cpu) return __scoria_native_sin(x);
  T2 angle = half_turns(x);
  return times_sign(fast_sinpi_near_zero(angle.x), angle.y);
}

HELPER T fast_cos(T x) {
  if (!__target_is_cpu) return __scoria_native_cos(x);
  T2 angle = half_turns(x);
  return times_sign(fast_sinpi_near_zero(0.5f - magnitude(angle.x)), angle.y);
}

HELPER T fast_tan(T x) { return quotient(fast_sin(x), fast_cos(x)); }
HELPER T fast_exp(T x) { return fast_exp2(x * M_LOG2E_F); }
HELPER T fast_exp10(T x) { return fast_exp2(x * (T)(M_LN10 / M_LN2)); }
HELPER T fast_log(T x) { return fast_log2(x) * M_LN2_F; }
HELPER T fast_log10(T x) { return fast_log2(x) * (T)(M_LN2 / M_LN10); }
HELPER T fast_powr(T x, T y) { return fast_exp2(y * fast_log2(x)); }

#else

#define IF_RELAXED(result)

#endif
