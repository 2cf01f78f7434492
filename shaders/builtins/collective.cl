// For each T: char uchar short ushort int uint long ulong half float double
// Shuffles, reductions and scans, over a sub-group or a whole group.

#include "element.h"
#include "sub_group.h"

#define IS_REAL_half 1
#define IS_REAL_float 1
#define IS_REAL_double 1
#define IS_REAL JOIN(IS_REAL_, T)

enum Operation { ADD, MULTIPLY, LEAST, GREATEST, AND, OR, XOR };

#if IS_REAL

HELPER T identity(int operation) {
  return operation == LEAST ? INFINITY : operation == GREATEST ? -INFINITY : operation == MULTIPLY;
}

HELPER T combine(int operation, T x, T y) {
  if (operation == LEAST) return __builtin_elementwise_minnum(x, y);
  if (operation == GREATEST) return __builtin_elementwise_maxnum(x, y);
  return operation == ADD ? x + y : x * y;
}

#else

HELPER T identity(int operation) {
  if (operation == LEAST) return (T)MAX_OF(T);
  if (operation == GREATEST) return (T)MIN_OF(T);
  return operation == AND ? -1 : operation == MULTIPLY;
}

HELPER T combine(int operation, T x, T y) {
  switch (operation) {
  case ADD: return (ulong)x + (ulong)y;
  case MULTIPLY: return (ulong)x * (ulong)y;
  case LEAST: return MIN(x, y);
  case GREATEST: return MAX(x, y);
  case AND: return x & y;
  case OR: return x | y;
  default: return x ^ y;
  }
}

#endif

// Every active work-item must call this, even one that will drop the result.
GROUP_HELPER T from_lane(T x, uint source) {
  if (LANES == 1) return x;
  ulong bits = AS(Unsigned, x), result = __scoria_lanes_shuffle(bits, source & (LANES - 1));
  if (BITS == 64) result |= (ulong)__scoria_lanes_shuffle(bits >> 32, source & (LANES - 1)) << 32;
  return AS(T, (Unsigned)result);
}

GROUP_BUILTIN T sub_group_broadcast(T x, uint source) { return from_lane(x, source); }
GROUP_BUILTIN T sub_group_non_uniform_broadcast(T x, uint source) { return from_lane(x, source); }
GROUP_BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, lowest(active_lanes())); }
GROUP_BUILTIN T sub_group_shuffle(T x, uint source) { return from_lane(x, source); }
GROUP_BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, lane() ^ mask); }
GROUP_BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, lane() - delta); }
GROUP_BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, lane() + delta); }
GROUP_BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, lane() + delta); }

GROUP_BUILTIN T sub_group_clustered_rotate(T x, int delta, uint size) {
  return from_lane(x, (lane() & -size) | ((lane() + delta) & (size - 1)));
}

GROUP_BUILTIN int sub_group_non_uniform_all_equal(T x) {
  return __scoria_lanes_ballot(x != sub_group_broadcast_first(x)) == 0;
}

// The inclusive scan of a sub-group whose work-items are all active.
GROUP_HELPER T scan(int operation, T x) {
  for (uint step = 1; step < LANES; step *= 2) {
    T sum = combine(operation, from_lane(x, lane() - step), x);
    x = lane() >= step ? sum : x;
  }
  return x;
}

// The same for any set of active lanes. Each step doubles the reach of the links between them.
GROUP_HELPER T scan(int operation, T x, ulong members) {
  int link = highest(members & lanes_below());
  for (uint step = 1; step < LANES; step *= 2) {
    T sum = combine(operation, from_lane(x, link), x);
    int next = __scoria_lanes_shuffle(link, link & (LANES - 1));
    x = link >= 0 ? sum : x;
    link = link >= 0 ? next : link;
  }
  return x;
}

// Makes an inclusive scan exclusive. The first lane's `previous` is negative.
GROUP_HELPER T shifted(int operation, T inclusive, int previous) {
  T result = from_lane(inclusive, previous);
  return previous >= 0 ? result : identity(operation);
}

GROUP_HELPER T reduce(int operation, T x, ulong members) {
  return from_lane(scan(operation, x, members), highest(members));
}

#define UNIFORM(key, operation) \
  GROUP_BUILTIN T sub_group_scan_inclusive_##key(T x) { return scan(operation, x); } \
  GROUP_BUILTIN T sub_group_scan_exclusive_##key(T x) { \
    return shifted(operation, scan(operation, x), lane() - 1); \
  } \
  GROUP_BUILTIN T sub_group_reduce_##key(T x) { \
    return from_lane(scan(operation, x), lane_count() - 1); \
  }

#define NON_UNIFORM(key, operation) \
  GROUP_BUILTIN T sub_group_non_uniform_scan_inclusive_##key(T x) { \
    return scan(operation, x, active_lanes()); \
  } \
  GROUP_BUILTIN T sub_group_non_uniform_scan_exclusive_##key(T x) { \
    ulong members = active_lanes(); \
    return shifted(operation, scan(operation, x, members), highest(members & lanes_below())); \
  } \
  GROUP_BUILTIN T sub_group_non_uniform_reduce_##key(T x) { \
    return reduce(operation, x, active_lanes()); \
  } \
  GROUP_BUILTIN T sub_group_clustered_reduce_##key(T x, uint size) { \
    return reduce(operation, x, active_lanes() & first_lanes(size) << (lane() & -size)); \
  }

UNIFORM(add, ADD)
UNIFORM(min, LEAST)
UNIFORM(max, GREATEST)
NON_UNIFORM(add, ADD)
NON_UNIFORM(mul, MULTIPLY)
NON_UNIFORM(min, LEAST)
NON_UNIFORM(max, GREATEST)
#if !IS_REAL
NON_UNIFORM(and, AND)
NON_UNIFORM(or, OR)
NON_UNIFORM(xor, XOR)
#endif

#include "work_group.h"
