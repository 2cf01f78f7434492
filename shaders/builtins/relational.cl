// For each T: half float double
// The relational functions. True is 1 for a scalar, and all ones in a lane of a vector.

#include "real.h"
#include "select.h"

#define RELATION(name, parameters, condition) \
  BUILTIN int name parameters { return condition; } \
  BUILTIN Signed __lane_##name parameters { return (condition) ? -1 : 0; }

RELATION(isequal, (T x, T y), x == y)
RELATION(isnotequal, (T x, T y), x != y)
RELATION(isgreater, (T x, T y), x > y)
RELATION(isgreaterequal, (T x, T y), x >= y)
RELATION(isless, (T x, T y), x < y)
RELATION(islessequal, (T x, T y), x <= y)
RELATION(islessgreater, (T x, T y), x < y || x > y)
RELATION(isordered, (T x, T y), !is_nan(x) && !is_nan(y))
RELATION(isunordered, (T x, T y), is_nan(x) || is_nan(y))
RELATION(isfinite, (T x), is_finite(x))
RELATION(isinf, (T x), is_infinite(x))
RELATION(isnan, (T x), is_nan(x))
RELATION(isnormal, (T x), is_finite(x) && magnitude(x) >= SMALLEST_NORMAL)
RELATION(signbit, (T x), has_sign(x))
