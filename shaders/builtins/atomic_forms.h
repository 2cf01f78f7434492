// The forms of an OpenCL C 2.0 atomic function. Every scope is widened to the device, and every
// order but relaxed is strengthened to sequential consistency.

#pragma once

#include "element.h"

#define Atomic JOIN(atomic_, T)
#define UNWRAP(...) __VA_ARGS__

// `operation` takes the arguments, and then the order.
#define FORMS(Result, name, parameters, operation, ...) \
  BUILTIN Result name parameters { return operation(__VA_ARGS__, __ATOMIC_SEQ_CST); } \
  BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order) { \
    if (order == memory_order_relaxed) return operation(__VA_ARGS__, __ATOMIC_RELAXED); \
    return operation(__VA_ARGS__, __ATOMIC_SEQ_CST); \
  } \
  BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order, memory_scope scope) { \
    if (order == memory_order_relaxed) return operation(__VA_ARGS__, __ATOMIC_RELAXED); \
    return operation(__VA_ARGS__, __ATOMIC_SEQ_CST); \
  }

#define FETCH(space, key, Operand) \
  FORMS(T, atomic_fetch_##key, (volatile space Atomic *p, Operand x), __atomic_fetch_##key, \
        (volatile space T *)p, x)

#define SWAP_IF(p, seen, x, order) __atomic_compare_exchange_n(p, seen, x, false, order, order)

#define IN_EACH_SPACE(functions) functions(global) functions(local) functions(generic)
