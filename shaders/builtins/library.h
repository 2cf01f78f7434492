// What every file of the built-in library starts from.

#pragma once

#include <opencl-c-base.h>

#include "../primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define GROUP_BUILTIN __attribute__((overloadable, convergent))
#define HELPER static inline __attribute__((overloadable, always_inline))
// Long code that seldom runs stays out of its callers.
#define RARE_PATH static __attribute__((overloadable, noinline, cold))
#define RARELY(condition) __builtin_expect(condition, 0)

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define AS(type, x) __builtin_astype(x, type)

#define BITS_OF(type) (8 * (int)sizeof(type))
#define IS_SIGNED(type) ((type)-1 < 0)
#define MAX_OF(type) (~0UL >> (64 - BITS_OF(type) + IS_SIGNED(type)))
#define MIN_OF(type) (IS_SIGNED(type) ? ~(long)MAX_OF(type) : 0)

#define MIN(x, y) __builtin_elementwise_min(x, y)
#define MAX(x, y) __builtin_elementwise_max(x, y)

// The linker replaces each load of these with a constant.
extern constant int __target_is_cpu;
extern constant int __target_has_fma;
extern constant int __target_has_accurate_exp2;
extern constant int __target_converts_half;
extern constant int __target_keeps_float_denormals;
extern constant int __target_is_relaxed;
extern constant int __target_sub_group_size;

// The linker passes these values for a name's suffix.
enum Rounding { DEFAULT_ROUNDING, TO_NEAREST, TOWARD_ZERO, UPWARD, DOWNWARD };
