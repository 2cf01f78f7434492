// The atomic functions of OpenCL C 1.x and its extensions.

#include "library.h"

#define FETCH(name, space, T, operation) \
  BUILTIN T name(volatile space T *p, T x) { return operation(p, x, __ATOMIC_RELAXED); }

#define FAMILY(prefix, space, T) \
  FETCH(prefix##add, space, T, __atomic_fetch_add) \
  FETCH(prefix##sub, space, T, __atomic_fetch_sub) \
  FETCH(prefix##min, space, T, __atomic_fetch_min) \
  FETCH(prefix##max, space, T, __atomic_fetch_max) \
  FETCH(prefix##and, space, T, __atomic_fetch_and) \
  FETCH(prefix##or, space, T, __atomic_fetch_or) \
  FETCH(prefix##xor, space, T, __atomic_fetch_xor) \
  FETCH(prefix##xchg, space, T, __atomic_exchange_n) \
  BUILTIN T prefix##inc(volatile space T *p) { return prefix##add(p, (T)1); } \
  BUILTIN T prefix##dec(volatile space T *p) { return prefix##sub(p, (T)1); } \
  BUILTIN T prefix##cmpxchg(volatile space T *p, T expected, T desired) { \
    __atomic_compare_exchange_n(p, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected; \
  }

#define IN_SPACE(space) \
  FAMILY(atomic_, space, int) \
  FAMILY(atomic_, space, uint) \
  FAMILY(atom_, space, int) \
  FAMILY(atom_, space, uint) \
  FAMILY(atom_, space, long) \
  FAMILY(atom_, space, ulong) \
  BUILTIN float atomic_xchg(volatile space float *p, float x) { \
    return as_float(atomic_xchg((volatile space uint *)p, as_uint(x))); \
  }

IN_SPACE(global)
IN_SPACE(local)
