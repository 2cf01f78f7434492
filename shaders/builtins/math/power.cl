// For each T: float double
// Powers and roots.

#include "native.h"

// `|x|^(y + y_low)`. It is NaN for 0^0, inf^0 and 1^inf.
HELPER T power(T x, T y, T y_low) {
  x = magnitude(x);
  IF_RELAXED(fast_powr(x, y));
  Pair logarithm = pair_log(x);
  logarithm.high = log_or_edge(x, logarithm.high);
  Pair product = pair_product(logarithm.high, y);
  product.low = mul_add(logarithm.low, y, product.low);
  if (y_low != 0) product.low = mul_add(logarithm.high, y_low, product.low);
  return exp_of(product);
}

// The tests for 2 leave one multiplication where the exponent is that constant.
BUILTIN T pow(T x, T y) {
  T result = power(x, y, 0);
  result = times_sign(result, choose(is_whole(y) & !is_whole(0.5f * y), x, 0));
  result = choose((x < 0) & (x > -INFINITE) & !is_whole(y), NOT_A_NUMBER, result);
  result = choose((x == 1) | (y == 0) | ((x == -1) & is_infinite(y)), 1, result);
  return choose(y == 2, x * x, result);
}

BUILTIN T powr(T x, T y) {
  return choose(x < 0, NOT_A_NUMBER, choose(y == 2, x * x, power(x, y, 0)));
}

BUILTIN T pown(T x, int n) {
  // A float does not hold every int.
  int rough = FOR_WIDTH(n / 256 * 256, n);
  Pair y = pair_sum(rough, n - rough);
  T result = power(x, y.high, y.low);
  return choose(n == 0, 1, choose(n == 2, x * x, times_sign(result, choose(n & 1, x, 0))));
}

BUILTIN T rootn(T x, int n) {
  T inverse = quotient(1, n);
  Pair one = pair_product(inverse, n);
  T result = power(x, inverse, (1 - one.high - one.low) * inverse);
  bool is_undefined = !(n & 1) & ((n == 0) | (x < 0));
  return choose(is_undefined, NOT_A_NUMBER, times_sign(result, choose(n & 1, x, 0)));
}

#if BITS == 32
BUILTIN T half_powr(T x, T y) {
  Binade b = binade(x);
  T logarithm = mul_add(b.f, POLYNOMIAL(b.f, NATIVE_LOG2_TERMS), b.k);
  return fast_exp2(y * log_or_edge(x, logarithm));
}
#endif

BUILTIN T cbrt(T x) {
  Unpacked parts = unpack(x);
  uint exponent = parts.exponent + 3 * BIAS, third = exponent / 3;
  T m = from_bits(parts.significand + bits_of(power_of_two(exponent - 3 * third - 1)));
  // A float's bits are nearly its logarithm, which gives m^(-1/3) to 4%. Newton's steps follow.
  T inverse = as_float(0x54a22222 - as_uint((float)m) / 3);
#pragma unroll
  for (int i = 0; i < FOR_WIDTH(2, 3); i++)
    inverse = mul_add(mul_add(-m * inverse, inverse * inverse, 1), inverse * (T)(1.0 / 3), inverse);
  T root = m * inverse * inverse;
  root = mul_add(mul_add(-root * root, root, m), inverse * inverse * (T)(1.0 / 3), root);
  return x == 0 || !is_finite(x) ? x : with_sign(root * power_of_two(third - BIAS), x);
}

BUILTIN T hypot(T x, T y) {
  T larger = greatest(magnitude(x), magnitude(y));
  // The scaling keeps each square that counts among the normal numbers.
  T factor = choose(larger > power_of_two(BIAS / 3), power_of_two(-BIAS / 2 - 3),
                    choose(larger < power_of_two(-BIAS / 3), power_of_two(3 * BIAS / 4), 1));
  x *= factor;
  y *= factor;
  T result = square_root(mul_add(x, x, y * y)) * from_bits(2 * bits_of(1) - bits_of(factor));
  return larger == INFINITE ? INFINITE : result;
}
