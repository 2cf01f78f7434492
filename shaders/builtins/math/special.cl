// For each T: float double
// The error and gamma functions.

#include "native.h"

BUILTIN T sinpi(T x);

#define ERF_SPLIT 0.75f

HELPER T erf_near_zero(T x) { return x * POLYNOMIAL(x * x, ERF_TERMS); }

// Of the magnitude.
HELPER T erfc_far_out(T x) {
  x = bounded(magnitude(x), 0, FOR_WIDTH(10.2f, 27.4));
  T u = quotient(4, 4 + x);
  return exp_of(pair_product(x, -x)) * (u * POLYNOMIAL(u - 0.5f, ERFC_TERMS));
}

BUILTIN T erf(T x) {
#if BITS == 32
  // Beside 1, the complement needs few digits.
  T size = bounded(magnitude(x), 0, 4);
  T complement = fast_exp2(size * POLYNOMIAL(size, ERF_TAIL_TERMS));
#else
  T complement = erfc_far_out(x);
#endif
  return choose(magnitude(x) < ERF_SPLIT, erf_near_zero(x), with_sign(1 - complement, x));
}

BUILTIN T erfc(T x) {
  T far = erfc_far_out(x);
  return magnitude(x) < ERF_SPLIT ? 1 - erf_near_zero(x) : x < 0 ? 2 - far : far;
}

#define STIRLING_START FOR_WIDTH(8, 12)

// Steps from the nearest integer to 1. Each factor is exact.
HELPER T gamma_by_recurrence(T x) {
  T n = nearest_integer(x), f = x - n;
  T top = 1, bottom = POLYNOMIAL(f, 1, INVERSE_GAMMA_TERMS);
  for (T i = 1; i < n; i++) top *= f + i;
  for (T i = n; i < 0; i++) bottom *= f + i;
  return n > 0 ? top / bottom : 1 / bottom / (n == 0 ? x : f);
}

// `log(gamma(x) / sqrt(2 pi))` by Stirling's series.
HELPER Pair stirling(T x) {
  T inverse = quotient(1, x);
  T series = inverse * POLYNOMIAL(inverse * inverse, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                  1.0 / 1188, -691.0 / 360360, 1.0 / 156);
  Pair product = pair_product(pair_log(x), (Pair){x - 0.5f, 0});
  Pair sum = pair_sum(product.high, -x);
  return pair_sum(sum.high, sum.low + product.low + series);
}

BUILTIN T tgamma(T x) {
  if (x < 0 && is_whole(x)) return NOT_A_NUMBER;
  if (magnitude(x) < STIRLING_START) return gamma_by_recurrence(x);
  // The square root is finite wherever the result is.
  Pair exponent = stirling(at_most(magnitude(x), 200));
  T way = with_sign(0.5f, x), root = exp_of((Pair){way * exponent.high, way * exponent.low});
  const T sqrt_2_pi = 2.5066282746310002;
  T factor = x > 0 ? sqrt_2_pi : -sqrt_2_pi / 2 / (x * sinpi(x));
  return is_nan(x) ? x : root * factor * root;
}
