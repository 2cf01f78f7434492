// For each T: char uchar short ushort int uint long ulong
// The integer functions.

#include "element.h"

BUILTIN T min(T x, T y) { return MIN(x, y); }
BUILTIN T max(T x, T y) { return MAX(x, y); }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }
BUILTIN Unsigned abs(T x) { return x < 0 ? -(Unsigned)x : x; }
BUILTIN Unsigned abs_diff(T x, T y) { return (Unsigned)max(x, y) - (Unsigned)min(x, y); }
BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }
BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
BUILTIN T clz(T x) { return __builtin_clzg((Unsigned)x, BITS); }
BUILTIN T ctz(T x) { return __builtin_ctzg((Unsigned)x, BITS); }
BUILTIN T popcount(T x) { return __builtin_popcountg((Unsigned)x); }
BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }

BUILTIN T mul_hi(T x, T y) {
#if BITS < 32
  return (uint)x * (uint)y >> BITS;
#else
  return IS_SIGNED(T) ? JOIN(__scoria_smul_high_, BITS)(x, y)
                      : JOIN(__scoria_umul_high_, BITS)(x, y);
#endif
}

BUILTIN T mad_hi(T x, T y, T z) { return (Unsigned)mul_hi(x, y) + (Unsigned)z; }

BUILTIN T mad_sat(T x, T y, T z) {
  Unsigned low = (ulong)x * (ulong)y + (ulong)z;
  T high = mul_hi(x, y) + (low < (Unsigned)z) - (z < 0);
  if (!IS_SIGNED(T)) return high ? MAX_OF(T) : low;
  return high == (T)low >> (BITS - 1) ? (T)low : high < 0 ? (T)MIN_OF(T) : (T)MAX_OF(T);
}

#if BITS == 32
BUILTIN T mul24(T x, T y) { return (uint)x * (uint)y; }
BUILTIN T mad24(T x, T y, T z) { return (uint)x * (uint)y + (uint)z; }
#endif

#define WIDER_char short
#define WIDER_uchar ushort
#define WIDER_short int
#define WIDER_ushort uint
#define WIDER_int long
#define WIDER_uint ulong
#if BITS < 64
BUILTIN JOIN(WIDER_, T) upsample(T high, Unsigned low) { return (ulong)high << BITS | low; }
#endif

BUILTIN int any(T x) { return x < 0; }
BUILTIN int all(T x) { return x < 0; }
BUILTIN int any(T3 x) { return any((T)(x.x | x.y | x.z)); }
BUILTIN int all(T3 x) { return all((T)(x.x & x.y & x.z)); }
#define BY_HALVES(Vector, Half) \
  BUILTIN int any(Vector x) { return any((Half)(x.lo | x.hi)); } \
  BUILTIN int all(Vector x) { return all((Half)(x.lo & x.hi)); }
BY_HALVES(T2, T)
BY_HALVES(T4, T2)
BY_HALVES(T8, T4)
BY_HALVES(T16, T8)

#include "select.h"
