// For files that are compiled once for each floating-point type `T`: its format, and the
// operations that are one instruction.

#pragma once

#include "element.h"

#if BITS == 16
#define FRACTION_BITS 10
#elif BITS == 32
#define FRACTION_BITS 23
#else
#define FRACTION_BITS 52
#endif

#define BIAS ((1 << (BITS - FRACTION_BITS - 2)) - 1)
#define SIGN_BIT ((Unsigned)((Unsigned)1 << (BITS - 1)))
#define IMPLICIT_BIT ((Unsigned)1 << FRACTION_BITS)
#define FRACTION_MASK (IMPLICIT_BIT - 1)
#define INFINITY_BITS ((Unsigned)(SIGN_BIT - IMPLICIT_BIT))
#define INFINITE ((T)INFINITY)
#define NOT_A_NUMBER ((T)__builtin_nanf(""))
#define SMALLEST_NORMAL power_of_two(1 - BIAS)

HELPER Unsigned bits_of(T x) { return AS(Unsigned, x); }
HELPER T from_bits(Unsigned bits) { return AS(T, bits); }
HELPER Unsigned magnitude_bits(T x) { return bits_of(x) & (SIGN_BIT - 1); }

// For exponents of normal numbers.
HELPER T power_of_two(int n) { return from_bits((Unsigned)(n + BIAS) << FRACTION_BITS); }

// LLVM leaves branches in a chain of `?:`, and none in a chain of these.
HELPER T choose(bool condition, T x, T y) { return condition ? x : y; }

HELPER T magnitude(T x) { return __builtin_elementwise_abs(x); }
HELPER T with_sign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER T times_sign(T x, T sign) { return from_bits(bits_of(x) ^ (bits_of(sign) & SIGN_BIT)); }
HELPER bool has_sign(T x) { return AS(Signed, x) < 0; }
HELPER bool is_nan(T x) { return x != x; }
HELPER bool is_infinite(T x) { return magnitude(x) == INFINITE; }
HELPER bool is_finite(T x) { return magnitude(x) < INFINITE; }
HELPER T square_root(T x) { return __builtin_elementwise_sqrt(x); }
HELPER T nearest_integer(T x) { return __builtin_elementwise_rint(x); }
HELPER T fused(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }

// Finite and not zero, by its bits, since a device may flush a denormal.
HELPER bool is_ordinary(T x) { return (Unsigned)(magnitude_bits(x) - 1) < INFINITY_BITS - 1; }

// These give the other operand for a NaN.
HELPER T least(T x, T y) { return __builtin_elementwise_minnum(x, y); }
HELPER T greatest(T x, T y) { return __builtin_elementwise_maxnum(x, y); }

// These give `x` or the limit for a NaN, whichever the device finds faster.
HELPER T at_most(T x, T top) { return __target_is_cpu ? choose(top < x, top, x) : least(x, top); }
HELPER T at_least(T x, T low) {
  return __target_is_cpu ? choose(low > x, low, x) : greatest(x, low);
}

// Rounds once or twice. Nothing else in the library is contracted.
HELPER T mul_add(T x, T y, T z) {
#pragma clang fp contract(on)
  return x * y + z;
}

// The device's own division, for divisors that are neither tiny nor huge.
HELPER T quotient(T x, T y) {
#if BITS == 32
#pragma clang fp reciprocal(on)
#endif
  return x / y;
}

#if BITS == 32
HELPER bool keeps_denormals(void) { return __target_keeps_float_denormals; }
#else
HELPER bool keeps_denormals(void) { return true; }
#endif

// A magnitude as `significand * 2^(exponent - FRACTION_BITS)`, with `IMPLICIT_BIT` as the
// significand's highest bit. Integer steps keep denormals on any device.
typedef struct {
  Unsigned significand;
  int exponent;
} Unpacked;

HELPER Unpacked unpack(T x) {
  Unsigned bits = magnitude_bits(x);
  int shift = MAX(__builtin_clzg(bits, BITS) - (BITS - FRACTION_BITS - 1), 0);
  int field = bits >> FRACTION_BITS;
  return (Unpacked){((bits << shift) & FRACTION_MASK) | IMPLICIT_BIT, MAX(field, 1) - shift - BIAS};
}

// `x * 2^n`, rounded once, for `x` near 1 and `n` up to twice the exponent range.
HELPER T scale(T x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }
