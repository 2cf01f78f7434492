// For each T: float double
// The trigonometric functions and their inverses.

#include "native.h"

// An angle as `rest + quarters * pi / 2`, of which the two lowest bits count.
typedef struct {
  T rest;
  Unsigned quarters;
} Angle;

// The bits of 2 / pi, from 64 places before the point.
static constant ulong TWO_OVER_PI[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
#if BITS == 64
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
#endif
};

HELPER ulong funnel(ulong high, ulong low, int shift) {
  return __builtin_elementwise_fshl(high, low, (ulong)shift);
}

HELPER ulong two_over_pi_from(uint place) {
  return funnel(TWO_OVER_PI[place / 64], TWO_OVER_PI[place / 64 + 1], place % 64);
}

// Payne and Hanek's method: bits of 2 / pi that make whole turns are never multiplied.
// Gives the rest and the quarters.
RARE_PATH T2 reduce_large(T x) {
  ulong significand = (bits_of(x) & FRACTION_MASK) | IMPLICIT_BIT;
  uint place = (bits_of(x) >> FRACTION_BITS) - BIAS - FRACTION_BITS + 62;
  ulong first = two_over_pi_from(place), second = two_over_pi_from(place + 64);
  ulong carry = FOR_WIDTH(0, __scoria_umul_high_64(significand, two_over_pi_from(place + 128)));
  ulong low = significand * second + carry;
  ulong high = significand * first + __scoria_umul_high_64(significand, second) + (low < carry);

  // Two bits count quarters. The others are a signed fraction of one.
  ulong fraction = funnel(high, low, 2), flip = (long)fraction >> 63;
  int quarters = (high >> 62) - flip;
  int zeros = __builtin_clzg(fraction ^ flip, 63);
  ulong leading = funnel(fraction ^ flip, low << 2 ^ flip, zeros);
  T rest = __scoria_umul_high_64(leading, 0xc90fdaa22168c235) * power_of_two(-63 - zeros);
  return (T2)(is_finite(x) ? (flip ? -rest : rest) : NOT_A_NUMBER, quarters);
}

// Subtracts pi / 2 in parts. Without `fma`, they are short enough for exact products.
HELPER Angle reduce_small(T x) {
  T rounded = mul_add(x, M_2_PI, ROUNDER), n = ROUNDER - rounded;
  if (__target_has_fma) {
    x = fused(n, M_PI_2, x);
    x = fused(n, FOR_WIDTH(-4.371139e-08f, 6.123233995736766e-17), x);
    x = fused(n, FOR_WIDTH(-1.7151245e-15f, -1.4973849048591698e-33), x);
  } else {
    x += n * FOR_WIDTH(1.5708008f, 1.5707963267341256);
    x += n * FOR_WIDTH(-4.4535846e-06f, 6.077100506303966e-11);
    x += n * FOR_WIDTH(-8.706138e-10f, 2.0222662487111665e-21);
    x += n * FOR_WIDTH(6.223372e-14f, 8.4784276603689e-32);
  }
  return (Angle){x, bits_of(rounded)};
}

// The angle of the magnitude.
HELPER Angle reduce(T x) {
  x = magnitude(x);
  Angle angle = reduce_small(x);
  if (RARELY(x > (__target_has_fma ? FOR_WIDTH(0x1p16f, 0x1p30) : FOR_WIDTH(0x1p12f, 0x1p20)))) {
    T2 large = reduce_large(x);
    angle = (Angle){large.x, bits_of(large.y + ROUNDER)};
  }
  return angle;
}

// The same for half turns, where only the last step rounds.
HELPER Angle reduce_half_turns(T x) {
  x = magnitude(x);
  x = mul_add(-2, __builtin_elementwise_floor(0.5f * x), x);
  T rounded = mul_add(2, x, ROUNDER);
  return (Angle){mul_add(-0.5f, rounded - ROUNDER, x) * (T)M_PI, bits_of(rounded)};
}

HELPER T sine(Angle angle) {
  T r = angle.rest, z = r * r;
  T odd = mul_add(r * z, POLYNOMIAL(z, SIN_TERMS), r), even = POLYNOMIAL(z, 1, COS_TERMS);
  return times_sign(angle.quarters & 1 ? even : odd, from_bits(angle.quarters << (BITS - 2)));
}

HELPER T cosine(Angle angle) { return sine((Angle){angle.rest, angle.quarters + 1}); }

HELPER T tangent(Angle angle) {
  T r = angle.rest, z = r * r, t = mul_add(r * z, POLYNOMIAL(z, TAN_TERMS), r);
  return angle.quarters & 1 ? quotient(-1, t) : t;
}

BUILTIN T sin(T x) {
  IF_RELAXED(fast_sin(x));
  return times_sign(sine(reduce(x)), x);
}

BUILTIN T cos(T x) {
  IF_RELAXED(fast_cos(x));
  return cosine(reduce(x));
}

BUILTIN __attribute__((const)) T2 __sin_and_cos(T x) {
  IF_RELAXED((T2)(fast_sin(x), fast_cos(x)));
  Angle angle = reduce(x);
  return (T2)(times_sign(sine(angle), x), cosine(angle));
}

BUILTIN T sincos(T x, private T *cos) {
  T2 both = __sin_and_cos(x);
  *cos = both.y;
  return both.x;
}

BUILTIN T tan(T x) {
  IF_RELAXED(fast_tan(x));
  return times_sign(tangent(reduce(x)), x);
}

#if BITS == 32
// Even their looser bound needs the whole reduction, near the zeros.
BUILTIN T half_sin(T x) { return sin(x); }
BUILTIN T half_cos(T x) { return cos(x); }
BUILTIN T half_tan(T x) { return tan(x); }
#endif

HELPER T with_positive_zero(T x) { return x == 0 ? 0 : x; }

BUILTIN T sinpi(T x) { return times_sign(with_positive_zero(sine(reduce_half_turns(x))), x); }
BUILTIN T cospi(T x) { return with_positive_zero(cosine(reduce_half_turns(x))); }

BUILTIN T tanpi(T x) {
  Angle angle = reduce_half_turns(x);
  T exact = times_sign(angle.quarters & 1 ? INFINITE : 0, from_bits(angle.quarters << (BITS - 2)));
  return times_sign(angle.rest == 0 ? exact : tangent(angle), x);
}

// The inverses give their result in a unit, of which a right angle has `right`.
#define IN_UNITS(x, right) ((x) * (T)((right) == 0.5f ? M_1_PI : 1))

// Past this, the arcsine comes from that of `sqrt((1 - |x|) / 2)`.
#define ASIN_SPLIT 0.57f

HELPER T asin_of_nearer(T x, T right) {
  bool is_small = magnitude(x) < ASIN_SPLIT;
  T z = is_small ? x * x : mul_add(-0.5f, magnitude(x), 0.5f);
  T s = is_small ? magnitude(x) : square_root(z);
  return IN_UNITS(mul_add(s * z, POLYNOMIAL(z, ASIN_TERMS), s), right);
}

HELPER T arcsine(T x, T right) {
  T nearer = asin_of_nearer(x, right);
  return with_sign(magnitude(x) < ASIN_SPLIT ? nearer : mul_add(-2, nearer, right), x);
}

HELPER T arccosine(T x, T right) {
  T nearer = asin_of_nearer(x, right);
  if (magnitude(x) < ASIN_SPLIT) return right - with_sign(nearer, x);
  return 2 * (x < 0 ? right - nearer : nearer);
}

// For `t` from 0 to 1. If `is_steep`, it is the reciprocal of the slope.
HELPER T first_quadrant(T t, bool is_steep, T right) {
  // This makes up for the rounding of pi / 2.
  T excess = is_steep && right != 0.5f ? FOR_WIDTH(4.371139e-08f, -6.123233995736766e-17) : 0;
  T z = t * t, angle = IN_UNITS(mul_add(t * z, POLYNOMIAL(z, ATAN_TERMS), excess) + t, right);
  return is_steep ? right - angle : angle;
}

HELPER T arctangent(T x, T right) {
  T slope = magnitude(x);
  return with_sign(first_quadrant(slope > 1 ? quotient(1, slope) : slope, slope > 1, right), x);
}

HELPER T arctangent(T y, T x, T right) {
  T rise = magnitude(y), run = magnitude(x);
  bool is_steep = rise > run;
  T t = (is_steep ? run : rise) / (is_steep ? rise : run);
  T angle = rise != run ? first_quadrant(t, is_steep, right) : rise == 0 ? 0 : right / 2;
  return with_sign(has_sign(x) ? 2 * right - angle : angle, y);
}

BUILTIN T asin(T x) { return arcsine(x, M_PI_2); }
BUILTIN T acos(T x) { return arccosine(x, M_PI_2); }
BUILTIN T atan(T x) { return arctangent(x, M_PI_2); }
BUILTIN T atan2(T y, T x) { return arctangent(y, x, M_PI_2); }
BUILTIN T asinpi(T x) { return arcsine(x, 0.5f); }
BUILTIN T acospi(T x) { return arccosine(x, 0.5f); }
BUILTIN T atanpi(T x) { return arctangent(x, 0.5f); }
BUILTIN T atan2pi(T y, T x) { return arctangent(y, x, 0.5f); }
