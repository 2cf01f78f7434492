// For each T: half
// `cl_ext_float_atomics` for halves. Devices have no 16-bit atomics, so these work on the word that
// holds the half.

#include "atomic_forms.h"
#include "real.h"

enum Change { REPLACE, ADD, LEAST, GREATEST };

HELPER T changed(enum Change change, T old, T x) {
  return change == REPLACE ? x
         : change == ADD   ? old + x
         : change == LEAST ? least(old, x)
                           : greatest(old, x);
}

#define WORD_OF(space, p) (volatile space uint *)((volatile space char *)p - ((size_t)p & 2))
#define SHIFT_OF(p) (((uint)(size_t)p & 2) * 8)

#define CHANGE(space, name, ...) \
  FORMS(T, name, (volatile space Atomic *p, T x), update, p, __VA_ARGS__)

// Clang declares the value of `atomic_store` as atomic too.
#define FUNCTIONS(space) \
  HELPER T load(volatile space Atomic *p, int order) { \
    return from_bits(__atomic_load_n(WORD_OF(space, p), order) >> SHIFT_OF(p)); \
  } \
  HELPER T update(volatile space Atomic *p, enum Change change, T x, int order) { \
    uint shift = SHIFT_OF(p), seen = __atomic_load_n(WORD_OF(space, p), __ATOMIC_RELAXED), word; \
    do { \
      uint bits = bits_of(changed(change, from_bits(seen >> shift), x)); \
      word = (seen & ~(0xffffu << shift)) | bits << shift; \
    } while (!SWAP_IF(WORD_OF(space, p), &seen, word, order)); \
    return from_bits(seen >> shift); \
  } \
  BUILTIN void atomic_init(volatile space Atomic *p, T x) { *(space T *)p = x; } \
  FORMS(T, atomic_load, (volatile space Atomic *p), load, p) \
  FORMS(void, atomic_store, (volatile space Atomic *p, Atomic x), (void)update, p, REPLACE, \
        *(T *)&x) \
  CHANGE(space, atomic_exchange, REPLACE, x) \
  CHANGE(space, atomic_fetch_add, ADD, x) \
  CHANGE(space, atomic_fetch_sub, ADD, -x) \
  CHANGE(space, atomic_fetch_min, LEAST, x) \
  CHANGE(space, atomic_fetch_max, GREATEST, x)

IN_EACH_SPACE(FUNCTIONS)
