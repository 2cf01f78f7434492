// For each T: float double
// Exact remainders, by long division of the significands.

#include "../real.h"

// A floating-point estimate of this many quotient bits is off by one at most.
#define DIGIT_BITS 18

typedef struct {
  // In units of `2^(exponent - FRACTION_BITS)`, as is the divisor.
  Signed rest;
  Signed divisor;
  int exponent;
  uint quotient;
} Division;

// The leading bits of a significand.
HELPER float estimate(Signed significand) { return (int)(significand >> (BITS == 32 ? 0 : 24)); }

// Divides the magnitudes. That of `x` is more than a quarter of that of `y`, or the result is
// of no use.
HELPER Division divide(T x, T y) {
  Unpacked top = unpack(x), bottom = unpack(y);
  // A doubled divisor leaves the dividend one bit further to shift, and starts above it.
  Division d = {top.significand, bottom.significand << 1, bottom.exponent - 1, 0};
  float inverse = 1 / estimate(d.divisor);
  for (int left = top.exponent - d.exponent; left > 0; left -= DIGIT_BITS) {
    int bits = MIN(left, DIGIT_BITS);
    int digit = estimate(d.rest) * as_float((bits + 127) << 23) * inverse;
    d.rest = ((Unsigned)d.rest << bits) - (Unsigned)digit * d.divisor;
    int error = (d.rest >= d.divisor) - (d.rest < 0);
    d.rest -= error > 0 ? d.divisor : error < 0 ? -d.divisor : 0;
    d.quotient = (d.quotient << bits) + digit + error;
  }
  return d;
}

HELPER T rest_of(Division d) { return scale((T)d.rest * power_of_two(-FRACTION_BITS), d.exponent); }
HELPER bool is_undefined(T x, T y) { return !is_finite(x) || is_nan(y) || y == 0; }

BUILTIN T fmod(T x, T y) {
  T rest = magnitude_bits(x) < magnitude_bits(y) ? x : with_sign(rest_of(divide(x, y)), x);
  return is_undefined(x, y) ? NOT_A_NUMBER : rest;
}

BUILTIN T remquo(T x, T y, private int *quotient) {
  Division d = divide(x, y);
  bool past_half = 2 * d.rest + (d.quotient & 1) > d.divisor;
  d.rest -= past_half ? d.divisor : 0;
  int low_bits = (d.quotient + past_half) & 0x7f;
  // Twice `x` in bits, since a device may flush a denormal.
  Unsigned twice = magnitude_bits(x) + MIN(magnitude_bits(x), IMPLICIT_BIT);
  bool is_small = twice <= magnitude_bits(y) || is_infinite(y);
  int signed_bits = has_sign(x) == has_sign(y) ? low_bits : -low_bits;
  *quotient = is_small || is_undefined(x, y) ? 0 : signed_bits;
  return is_undefined(x, y) ? NOT_A_NUMBER : is_small ? x : times_sign(rest_of(d), x);
}

BUILTIN T remainder(T x, T y) {
  int quotient;
  return remquo(x, y, &quotient);
}
