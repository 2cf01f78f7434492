// For each T: int uint long ulong float double
// The atomic functions of OpenCL C 2.0 and `cl_ext_float_atomics`. Every scope is widened to the
// device, and every order but relaxed is strengthened to sequential consistency.

#include "element.h"

#define Atomic JOIN(atomic_, T)
#define IS_INTEGER_int 1
#define IS_INTEGER_uint 1
#define IS_INTEGER_long 1
#define IS_INTEGER_ulong 1
#define IS_ADDRESS_ulong 1
#define IS_FLAG_int 1

#define UNWRAP(...) __VA_ARGS__

// The three forms of a function. `operation` takes the arguments, and then the order.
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

#define LOAD(p, order) AS(T, __atomic_load_n(p, order))
#define EXCHANGE(p, x, order) AS(T, __atomic_exchange_n(p, x, order))
#define SWAP_IF(p, seen, x, order) __atomic_compare_exchange_n(p, seen, x, false, order, order)

#define ACCESSES(space) \
  BUILTIN void atomic_init(volatile space Atomic *p, T x) { *(space T *)p = x; } \
  FORMS(T, atomic_load, (volatile space Atomic *p), LOAD, (volatile space Unsigned *)p) \
  FORMS(void, atomic_store, (volatile space Atomic *p, T x), __atomic_store_n, \
        (volatile space Unsigned *)p, AS(Unsigned, x)) \
  FORMS(T, atomic_exchange, (volatile space Atomic *p, T x), EXCHANGE, \
        (volatile space Unsigned *)p, AS(Unsigned, x))

#define COMPARE_EXCHANGE(name, space, other) \
  BUILTIN bool name##_explicit(volatile space Atomic *p, other T *expected, T desired, \
                               memory_order success, memory_order failure) { \
    volatile space Unsigned *word = (volatile space Unsigned *)p; \
    Unsigned seen = AS(Unsigned, *expected), bits = AS(Unsigned, desired); \
    bool done = success == memory_order_relaxed && failure == memory_order_relaxed \
        ? SWAP_IF(word, &seen, bits, __ATOMIC_RELAXED) \
        : SWAP_IF(word, &seen, bits, __ATOMIC_SEQ_CST); \
    if (!done) *expected = AS(T, seen); \
    return done; \
  } \
  BUILTIN bool name##_explicit(volatile space Atomic *p, other T *expected, T desired, \
                               memory_order success, memory_order failure, memory_scope scope) { \
    return name##_explicit(p, expected, desired, success, failure); \
  } \
  BUILTIN bool name(volatile space Atomic *p, other T *expected, T desired) { \
    return name##_explicit(p, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
  }

#define COMPARE_EXCHANGES(space, other) \
  COMPARE_EXCHANGE(atomic_compare_exchange_strong, space, other) \
  COMPARE_EXCHANGE(atomic_compare_exchange_weak, space, other)

#define FETCH(space, key, Operand) \
  FORMS(T, atomic_fetch_##key, (volatile space Atomic *p, Operand x), __atomic_fetch_##key, \
        (volatile space T *)p, x)

#define ARITHMETIC(space) \
  FETCH(space, add, T) FETCH(space, sub, T) FETCH(space, min, T) FETCH(space, max, T)

#define LOGIC(space) FETCH(space, and, T) FETCH(space, or, T) FETCH(space, xor, T)

#define ADDRESS_STEPS(space) FETCH(space, add, ptrdiff_t) FETCH(space, sub, ptrdiff_t)

#define FLAGS(space) \
  FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag *p), __atomic_exchange_n, \
        (volatile space int *)p, 1) \
  FORMS(void, atomic_flag_clear, (volatile space atomic_flag *p), __atomic_store_n, \
        (volatile space int *)p, 0)

#define IN_EACH_SPACE(functions) functions(global) functions(local) functions(generic)

IN_EACH_SPACE(ACCESSES)
IN_EACH_SPACE(ARITHMETIC)
COMPARE_EXCHANGES(generic, generic)
COMPARE_EXCHANGES(global, global)
COMPARE_EXCHANGES(global, local)
COMPARE_EXCHANGES(global, private)
COMPARE_EXCHANGES(local, global)
COMPARE_EXCHANGES(local, local)
COMPARE_EXCHANGES(local, private)

#if JOIN(IS_INTEGER_, T)
IN_EACH_SPACE(LOGIC)
#endif
#if JOIN(IS_ADDRESS_, T)
IN_EACH_SPACE(ADDRESS_STEPS)
#endif
#if JOIN(IS_FLAG_, T)
IN_EACH_SPACE(FLAGS)
#endif
