// The `native_` and `half_` functions.

#include "../library.h"

BUILTIN float exp2(float), log2(float), sin(float), cos(float), tan(float), powr(float, float);
BUILTIN float exp(float), exp10(float), log(float), log10(float);

BUILTIN float native_recip(float x) { return __scoria_native_recip(x); }
BUILTIN float native_rsqrt(float x) { return __scoria_native_rsqrt(x); }
BUILTIN float native_sqrt(float x) { return __builtin_elementwise_sqrt(x); }
BUILTIN float native_divide(float x, float y) { return x * native_recip(y); }
BUILTIN float native_exp2(float x) { return __target_is_cpu() ? exp2(x) : __scoria_native_exp2(x); }
BUILTIN float native_log2(float x) { return __target_is_cpu() ? log2(x) : __scoria_native_log2(x); }
BUILTIN float native_sin(float x) { return __target_is_cpu() ? sin(x) : __scoria_native_sin(x); }
BUILTIN float native_cos(float x) { return __target_is_cpu() ? cos(x) : __scoria_native_cos(x); }
BUILTIN float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }
BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * (float)(M_LN10 / M_LN2)); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * (float)(M_LN2 / M_LN10); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
