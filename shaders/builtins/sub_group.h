// Where a work-item stands in its sub-group. Sub-groups are runs of the linear local id, and on a
// device without them each work-item is its own.

#pragma once

#include "library.h"

#define GROUP_HELPER HELPER __attribute__((convergent))
#define LANES ((uint)__target_sub_group_size)

HELPER uint item_index(void) {
  uint row = __scoria_local_id_2() * __scoria_local_size_1() + __scoria_local_id_1();
  return row * __scoria_local_size_0() + __scoria_local_id_0();
}

HELPER uint item_count(void) {
  return __scoria_local_size_0() * __scoria_local_size_1() * __scoria_local_size_2();
}

HELPER uint divide_up(uint x, uint y) { return (x + y - 1) / y; }
HELPER uint lane(void) { return item_index() & (LANES - 1); }

// The last sub-group may be short.
HELPER uint lane_count(void) { return MIN(item_count() - (item_index() & -LANES), LANES); }

// For a count from 1 to 64.
HELPER ulong first_lanes(uint count) { return ~0UL >> (64 - count); }
HELPER ulong lanes_below(void) { return (1UL << lane()) - 1; }
GROUP_HELPER ulong active_lanes(void) { return __scoria_lanes_ballot(1); }

// These give -1 for no lanes.
HELPER int highest(ulong lanes) {
  return LANES <= 32 ? 31 - __builtin_clzg((uint)lanes, 32) : 63 - __builtin_clzg(lanes, 64);
}
HELPER int lowest(ulong lanes) { return highest(lanes & -lanes); }

HELPER bool leaves_group(memory_scope scope) {
  return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}
