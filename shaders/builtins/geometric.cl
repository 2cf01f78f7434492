// For each T: half float double
// The geometric functions.

#include "real.h"

BUILTIN T rsqrt(T x);

BUILTIN T dot(T p, T q) { return p * q; }
BUILTIN T dot(T2 p, T2 q) { return mul_add(p.y, q.y, p.x * q.x); }
BUILTIN T dot(T3 p, T3 q) { return mul_add(p.z, q.z, dot(p.xy, q.xy)); }
BUILTIN T dot(T4 p, T4 q) { return mul_add(p.w, q.w, dot(p.xyz, q.xyz)); }

BUILTIN T3 cross(T3 p, T3 q) {
  return (T3)(mul_add(p.y, q.z, -p.z * q.y), mul_add(p.z, q.x, -p.x * q.z),
              mul_add(p.x, q.y, -p.y * q.x));
}
BUILTIN T4 cross(T4 p, T4 q) { return (T4)(cross(p.xyz, q.xyz), 0); }

BUILTIN T length(T p) { return magnitude(p); }
BUILTIN T distance(T p, T q) { return magnitude(p - q); }
BUILTIN T normalize(T p) { return p == 0 || is_nan(p) ? p : with_sign(1, p); }

#if BITS == 16

// A float holds the square of any half.
#define MEASURES(n) \
  BUILTIN float length(float##n p); \
  BUILTIN float##n normalize(float##n p); \
  BUILTIN T length(T##n p) { return length(__builtin_convertvector(p, float##n)); } \
  BUILTIN T##n normalize(T##n p) { \
    return __builtin_convertvector(normalize(__builtin_convertvector(p, float##n)), T##n); \
  }

#else

// Whether a sum of squares overflowed, or lost bits to underflow.
HELPER bool is_out_of_range(T squares) {
  return !__target_is_relaxed &&
         (squares == INFINITE || squares < power_of_two(FRACTION_BITS + 2 - BIAS));
}

// The exponent of a factor that brings such a vector into range.
HELPER int rescue(T squares) { return squares == INFINITE ? -(BIAS / 2 + 4) : 3 * BIAS / 4; }

#define MEASURES(n) \
  BUILTIN T length(T##n p) { \
    T squares = dot(p, p); \
    if (!RARELY(is_out_of_range(squares))) return square_root(squares); \
    p *= power_of_two(rescue(squares)); \
    return square_root(dot(p, p)) * power_of_two(-rescue(squares)); \
  } \
  BUILTIN T##n normalize(T##n p) { \
    T squares = dot(p, p); \
    if (RARELY(is_out_of_range(squares))) { \
      p *= power_of_two(rescue(squares)); \
      if (dot(p, p) == INFINITE) \
        p = __builtin_elementwise_copysign( \
            __builtin_elementwise_abs(p) == INFINITE ? (T##n)1 : (T##n)0, p); \
      squares = dot(p, p); \
    } \
    return p * rsqrt(squares == 0 ? 1 : squares); \
  }

#endif

MEASURES(2)
MEASURES(3)
MEASURES(4)
BUILTIN T distance(T2 p, T2 q) { return length(p - q); }
BUILTIN T distance(T3 p, T3 q) { return length(p - q); }
BUILTIN T distance(T4 p, T4 q) { return length(p - q); }

#if BITS == 32
#define FAST_MEASURES(Vector) \
  BUILTIN T fast_length(Vector p) { return square_root(dot(p, p)); } \
  BUILTIN T fast_distance(Vector p, Vector q) { return fast_length(p - q); } \
  BUILTIN Vector fast_normalize(Vector p) { \
    T squares = dot(p, p); \
    return p * (squares < SMALLEST_NORMAL ? 1 : __scoria_native_rsqrt(squares)); \
  }
FAST_MEASURES(T)
FAST_MEASURES(T2)
FAST_MEASURES(T3)
FAST_MEASURES(T4)
#endif
