// Conversions. The linker turns `convert_T[n][_sat][_rounding]` into `__convert_T` on each lane,
// with constants for the suffixes.

#include "half.h"

#define CONVERSION(To, From) BUILTIN To __convert_##To(From x, int saturate, int rounding)

#define BETWEEN_INTEGERS(To, From) \
  CONVERSION(To, From) { \
    if (saturate && MIN_OF(From) < MIN_OF(To)) x = MAX(x, (From)MIN_OF(To)); \
    if (saturate && MAX_OF(From) > MAX_OF(To)) x = MIN(x, (From)MAX_OF(To)); \
    return x; \
  }

#define DIGITS_OF(Real) (sizeof(Real) == 4 ? 24 : 53)

// The power of two just past an integer type's range.
#define LIMIT_OF(Real, Integer) ((Real)(MAX_OF(Integer) / 2 + 1) * 2)

#define REAL_TO_INTEGER(To, From) \
  CONVERSION(To, From) { \
    if (rounding == TO_NEAREST) x = __builtin_elementwise_rint(x); \
    if (rounding == UPWARD) x = __builtin_elementwise_ceil(x); \
    if (rounding == DOWNWARD) x = __builtin_elementwise_floor(x); \
    if (!saturate) return x; \
    From low = x > MIN_OF(To) ? x : MIN_OF(To); \
    To bounded = BITS_OF(To) < DIGITS_OF(From) ? (To)(low < MAX_OF(To) ? low : MAX_OF(To)) \
                 : low < LIMIT_OF(From, To)    ? (To)low \
                                               : (To)MAX_OF(To); \
    return IS_SIGNED(To) && x != x ? 0 : bounded; \
  }

// What to add to the bits of the nearest value, which lies `above` or `below` the exact one, to
// round as asked.
HELPER int correction(bool negative, bool above, bool below, int rounding) {
  if (rounding <= TO_NEAREST) return 0;
  bool away_from_zero = rounding == (negative ? DOWNWARD : UPWARD);
  return away_from_zero ? (negative ? above : below) : -(negative ? below : above);
}

// A directed rounding drops the digits that do not fit, which leaves an exact conversion.
#define INTEGER_TO_REAL(To, Bits, From) \
  CONVERSION(To, From) { \
    if (BITS_OF(From) < DIGITS_OF(To) || rounding <= TO_NEAREST) return x; \
    ulong size = x < 0 ? -(ulong)x : x; \
    ulong lost = size & (~0UL >> DIGITS_OF(To) >> __builtin_clzg(size, 63)); \
    Bits toward_zero = AS(Bits, (To)(From)(x < 0 ? x + lost : x - lost)); \
    return AS(To, toward_zero + (lost && rounding == (x < 0 ? DOWNWARD : UPWARD))); \
  }

BUILTIN float __half_value(ushort bits) { return half_value(bits); }

BUILTIN ushort __half_bits(float x, int rounding) {
  ushort nearest = half_bits(x);
  float value = half_value(nearest);
  return nearest + correction(as_int(x) < 0, value > x, value < x, rounding);
}

BUILTIN ushort __half_bits(double x, int rounding) {
  return __half_bits(rounded_to_odd(x), rounding);
}

CONVERSION(float, double) {
  // The nearest value may be flushed, and is then no neighbour of the result. So count the steps.
  if (rounding > TO_NEAREST && !__target_keeps_float_denormals && __builtin_fabs(x) < FLT_MIN) {
    double steps = __builtin_fabs(x) * 0x1p149;
    bool away_from_zero = rounding == (as_long(x) < 0 ? DOWNWARD : UPWARD);
    uint bits = away_from_zero ? __builtin_elementwise_ceil(steps) : steps;
    return as_float(bits | (as_long(x) < 0 ? 0x80000000 : 0));
  }
  float nearest = x;
  return as_float(as_int(nearest) + correction(as_long(x) < 0, nearest > x, nearest < x, rounding));
}

CONVERSION(half, half) { return x; }
CONVERSION(half, float) { return AS(half, __half_bits(x, rounding)); }
CONVERSION(half, double) { return AS(half, __half_bits(x, rounding)); }
CONVERSION(float, half) { return x; }
CONVERSION(float, float) { return x; }
CONVERSION(double, half) { return x; }
CONVERSION(double, float) { return x; }
CONVERSION(double, double) { return x; }

#define FOR_INTEGER(Integer) \
  BETWEEN_INTEGERS(Integer, char) \
  BETWEEN_INTEGERS(Integer, uchar) \
  BETWEEN_INTEGERS(Integer, short) \
  BETWEEN_INTEGERS(Integer, ushort) \
  BETWEEN_INTEGERS(Integer, int) \
  BETWEEN_INTEGERS(Integer, uint) \
  BETWEEN_INTEGERS(Integer, long) \
  BETWEEN_INTEGERS(Integer, ulong) \
  REAL_TO_INTEGER(Integer, float) \
  REAL_TO_INTEGER(Integer, double) \
  INTEGER_TO_REAL(float, int, Integer) \
  INTEGER_TO_REAL(double, long, Integer) \
  CONVERSION(Integer, half) { return __convert_##Integer((float)x, saturate, rounding); } \
  CONVERSION(half, Integer) { return __convert_half((float)x, saturate, rounding); }

FOR_INTEGER(char)
FOR_INTEGER(uchar)
FOR_INTEGER(short)
FOR_INTEGER(ushort)
FOR_INTEGER(int)
FOR_INTEGER(uint)
FOR_INTEGER(long)
FOR_INTEGER(ulong)
