// For each T: float double
// Stand-ins for instructions that a device lacks or does less well than OpenCL asks.

#include "half.h"
#include "real.h"

BUILTIN T __soft_rint(T x) {
  T whole = power_of_two(FRACTION_BITS);
  return magnitude(x) < whole ? with_sign(magnitude(x) + whole - whole, x) : x;
}

BUILTIN T __soft_floor(T x) { return __soft_rint(x) - (__soft_rint(x) > x ? 1 : 0); }
BUILTIN T __soft_ceil(T x) { return -__soft_floor(-x); }
BUILTIN T __soft_trunc(T x) { return with_sign(__soft_floor(magnitude(x)), x); }

// The nearest number to `bits * 2^exponent`. The lowest bit of `bits` stands for all that was
// lost below it, if anything was, and lies at least two places under the result's last.
HELPER T pack(bool negative, ulong bits, int exponent) {
  int zeros = __builtin_clzg(bits, 63);
  bits <<= zeros;
  int field = exponent - zeros + 63 + BIAS;
  int shift = 63 - FRACTION_BITS + MAX(1 - field, 0);
  ulong kept = shift < 64 ? bits >> shift : 0;
  ulong lost = shift <= 64 ? bits << (64 - shift) : 0;
  kept += (lost | (kept & 1)) > 1UL << 63;
  Unsigned result = kept + ((Unsigned)MAX(field - 1, 0) << FRACTION_BITS);
  result = bits == 0 ? 0 : field > 2 * BIAS ? INFINITY_BITS : result;
  return from_bits(result | (negative ? SIGN_BIT : 0));
}

// A number that a device which flushes denormals treats as `x` when the other operand is zero,
// infinite or NaN.
HELPER T token(T x) { return is_ordinary(x) ? with_sign(1, x) : x; }

typedef struct {
  ulong high, low;
} Wide;

HELPER Wide shift_right_sticky(Wide x, int count) {
  if (count >= 64) x = (Wide){0, x.high | (x.low != 0)};
  int rest = count >= 64 ? MIN(count - 64, 63) : count;
  bool lost = x.low << 1 << (63 - rest) != 0;
  return (Wide){x.high >> rest, __builtin_elementwise_fshr(x.high, x.low, (ulong)rest) | lost};
}

HELPER Wide negated(Wide x) { return (Wide){-x.high - (x.low != 0), -x.low}; }

RARE_PATH T fma_in_integers(T x, T y, T z) {
  if (!is_ordinary(x) || !is_ordinary(y)) {
    T product = token(x) * token(y);
    return product == 0 && is_ordinary(z) ? z : product + z;
  }
  if (!is_finite(z)) return z;

  // Both terms as 128-bit integers whose bit 124 is worth 2^exponent.
  Unpacked a = unpack(x), b = unpack(y), c = unpack(z);
  ulong left = (ulong)a.significand << (62 - FRACTION_BITS);
  ulong right = (ulong)b.significand << (62 - FRACTION_BITS);
  Wide product = {__scoria_umul_high_64(left, right), left * right};
  Wide addend = {is_ordinary(z) ? (ulong)c.significand << (60 - FRACTION_BITS) : 0, 0};
  int exponent = a.exponent + b.exponent;
  int gap = is_ordinary(z) ? c.exponent - exponent : 0;
  product = shift_right_sticky(product, MAX(gap, 0));
  addend = shift_right_sticky(addend, MAX(-gap, 0));
  exponent += MAX(gap, 0);

  bool negative = has_sign(x) != has_sign(y);
  if (negative != has_sign(z)) addend = negated(addend);
  Wide sum = {product.high + addend.high, product.low + addend.low};
  sum.high += sum.low < product.low;
  if ((long)sum.high < 0) {
    sum = negated(sum);
    negative = !negative;
  }
  int excess = 64 - __builtin_clzg(sum.high, 64);
  ulong bits = shift_right_sticky(sum, excess).low;
  return pack(negative && bits != 0, bits, exponent - 124 + excess);
}

// Vulkan promises no more than a float's estimate of a reciprocal or a root. These two refine it,
// and settle the last bits with the exact integer remainder.
#define REFINEMENTS (BITS == 64 ? 2 : 0)

HELPER T in_binade(ulong significand) { return (Signed)significand * power_of_two(-FRACTION_BITS); }

BUILTIN T __exact_divide(T x, T y) {
  if (!is_ordinary(x) || !is_ordinary(y))
    return token(x) * (token(y) == 0    ? with_sign(INFINITE, y)
                       : is_infinite(y) ? with_sign(0, y)
                                        : token(y));
  const int places = FRACTION_BITS + 4;
  Unpacked a = unpack(x), b = unpack(y);
  T divisor = in_binade(b.significand), inverse = __scoria_native_recip(divisor);
  for (int i = 0; i < REFINEMENTS; i++)
    inverse = mul_add(mul_add(-divisor, inverse, 1), inverse, inverse);
  Unsigned digits = (Signed)(in_binade(a.significand) * inverse * power_of_two(places));
  Signed rest = (a.significand << places) - digits * b.significand;
  Signed error = (int)nearest_integer(rest * inverse * power_of_two(-FRACTION_BITS));
  rest -= error * (Signed)b.significand;
  digits += error - (rest < 0);
  return pack(has_sign(x) != has_sign(y), digits | (rest != 0), a.exponent - b.exponent - places);
}

BUILTIN T __exact_sqrt(T x) {
  if (!is_ordinary(x) || has_sign(x)) return token(x) < 0 ? NOT_A_NUMBER : x;
  const int places = FRACTION_BITS + 3;
  Unpacked a = unpack(x);
  ulong radicand = a.significand << (a.exponent & 1);
  T value = in_binade(radicand), inverse = __scoria_native_rsqrt(value);
  for (int i = 0; i < REFINEMENTS; i++)
    inverse = mul_add(mul_add(-value * inverse, inverse, 1), 0.5f * inverse, inverse);
  radicand <<= 2 * places - FRACTION_BITS;
  ulong digits = (Signed)(value * inverse * power_of_two(places));
  long rest = radicand - digits * digits;
  digits += (int)nearest_integer(rest * inverse * power_of_two(-places - 1));
  rest = radicand - digits * digits;
  return pack(false, (digits - (rest < 0)) | (rest != 0), (a.exponent >> 1) - places);
}

// `x + y` with its last bit set if it is inexact, so that it then rounds right to a narrower type.
#define SUM_TO_ODD(Real, Bits) \
  HELPER Real sum_to_odd(Real x, Real y) { \
    Real sum = x + y, taken = sum - x, error = (x - (sum - taken)) + (y - taken); \
    Bits bits = AS(Bits, sum); \
    if (error < 0 || error > 0) bits = (bits - ((bits ^ AS(Bits, error)) < 0)) | 1; \
    return AS(Real, bits); \
  }

#if BITS == 32

SUM_TO_ODD(double, long)
SUM_TO_ODD(float, int)

// A product is exact in the next wider type.
BUILTIN half __soft_fma(half x, half y, half z) { return sum_to_odd((float)x * y, (float)z); }
BUILTIN float __soft_fma(float x, float y, float z) {
  return __target_is_cpu ? (float)sum_to_odd((double)x * y, (double)z) : fma_in_integers(x, y, z);
}

// Vulkan divides well only by numbers from 2^-126 to 2^126.
BUILTIN float __full_range_divide(float x, float y) {
  float factor = magnitude(y) > 0x1p126f ? 0.25f : magnitude(y) < 0x1p-126f ? 0x1p24f : 1;
  return quotient(x * factor, y * factor);
}

BUILTIN half __soft_min(half x, half y) { return y < x || x != x ? y : x; }
BUILTIN half __soft_max(half x, half y) { return y > x || x != x ? y : x; }
BUILTIN float __soft_to_float(half x) { return half_value_by_steps(AS(ushort, x)); }
BUILTIN half __soft_to_half(float x) { return AS(half, half_bits_by_steps(x)); }

#else

BUILTIN double __soft_fma(double x, double y, double z) { return fma_in_integers(x, y, z); }

// LLVM would join two conversion instructions into one again.
BUILTIN double __soft_to_double(half x) { return half_value_by_steps(AS(ushort, x)); }
BUILTIN half __soft_to_half(double x) { return AS(half, half_bits(rounded_to_odd(x))); }

#endif
