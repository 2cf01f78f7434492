// The work-group functions, for `collective.cl`. Each ends with a barrier, so that the next can
// use the same slots.

#pragma once

// The linker supplies this many words of local memory.
#define SLOTS 32u
PURE_PRIMITIVE local ulong *__group_slots(void);

HELPER local T *slot(uint index) { return (local T *)(__group_slots() + index); }

GROUP_BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {
  if (x == __scoria_local_id_0() && y == __scoria_local_id_1() && z == __scoria_local_id_2())
    *slot(0) = value;
  __scoria_barrier_local();
  value = *slot(0);
  __scoria_barrier_local();
  return value;
}

GROUP_BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {
  return work_group_broadcast(value, x, y, 0);
}
GROUP_BUILTIN T work_group_broadcast(T value, size_t x) {
  return work_group_broadcast(value, x, 0);
}

enum Extent { EXCLUSIVE, INCLUSIVE, WHOLE };

// Each sub-group scans itself. Then each run of sub-groups takes turns at one slot, so that any
// size of group fits, and last every work-item gathers the slots that it needs.
GROUP_HELPER T over_group(int operation, int extent, T x) {
  uint part = item_index() / LANES, parts = divide_up(item_count(), LANES);
  uint run = divide_up(parts, SLOTS), own = part / run, last_lane = lane_count() - 1;
  T inclusive = scan(operation, x), earlier_in_run = identity(operation);
  for (uint turn = 0; turn < run; turn++) {
    if (lane() == last_lane && part == own * run + turn) {
      if (turn > 0) earlier_in_run = *slot(own);
      *slot(own) = combine(operation, earlier_in_run, inclusive);
    }
    __scoria_barrier_local();
  }

  T sum = identity(operation);
  for (uint index = 0; index < (extent == WHOLE ? divide_up(parts, run) : own); index++)
    sum = combine(operation, sum, *slot(index));
  __scoria_barrier_local();
  if (extent == WHOLE) return sum;
  sum = combine(operation, sum, from_lane(earlier_in_run, last_lane));
  if (extent == INCLUSIVE) return combine(operation, sum, inclusive);
  return combine(operation, sum, shifted(operation, inclusive, lane() - 1));
}

#define OVER_GROUP(name, extent) \
  GROUP_BUILTIN T work_group_##name##_add(T x) { return over_group(ADD, extent, x); } \
  GROUP_BUILTIN T work_group_##name##_min(T x) { return over_group(LEAST, extent, x); } \
  GROUP_BUILTIN T work_group_##name##_max(T x) { return over_group(GREATEST, extent, x); }

OVER_GROUP(reduce, WHOLE)
OVER_GROUP(scan_inclusive, INCLUSIVE)
OVER_GROUP(scan_exclusive, EXCLUSIVE)

#define HAS_VOTES_int 1
#if JOIN(HAS_VOTES_, T)
GROUP_BUILTIN int work_group_any(int vote) { return work_group_reduce_max(vote != 0); }
GROUP_BUILTIN int work_group_all(int vote) { return work_group_reduce_min(vote != 0); }
#endif
