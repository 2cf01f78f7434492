// The sub-group functions that take no value of a general type: ids, votes and ballots.

#include "sub_group.h"

BUILTIN uint get_sub_group_size(void) { return lane_count(); }
BUILTIN uint get_max_sub_group_size(void) { return LANES; }
BUILTIN uint get_num_sub_groups(void) { return divide_up(item_count(), LANES); }
BUILTIN uint get_sub_group_id(void) { return item_index() / LANES; }
BUILTIN uint get_sub_group_local_id(void) { return lane(); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  uint plane = __scoria_enqueued_local_size_0() * __scoria_enqueued_local_size_1();
  return divide_up(plane * __scoria_enqueued_local_size_2(), LANES);
}

GROUP_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __scoria_lanes_barrier(); }

GROUP_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (leaves_group(scope)) __scoria_fence_device();
  __scoria_lanes_barrier();
}

GROUP_BUILTIN int sub_group_any(int vote) { return __scoria_lanes_ballot(vote) != 0; }
GROUP_BUILTIN int sub_group_all(int vote) { return !sub_group_any(!vote); }
GROUP_BUILTIN int sub_group_non_uniform_any(int vote) { return sub_group_any(vote); }
GROUP_BUILTIN int sub_group_non_uniform_all(int vote) { return sub_group_all(vote); }
GROUP_BUILTIN int sub_group_elect(void) { return (active_lanes() & lanes_below()) == 0; }

HELPER uint4 as_ballot(ulong lanes) { return (uint4)(lanes, lanes >> 32, 0, 0); }
HELPER ulong lanes_in(uint4 ballot) { return as_ulong(ballot.xy) & first_lanes(LANES); }
HELPER uint count(ulong lanes) { return __builtin_popcountg(lanes); }

GROUP_BUILTIN uint4 sub_group_ballot(int vote) { return as_ballot(__scoria_lanes_ballot(vote)); }

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
  return as_ulong(ballot.xy) >> index & 1;
}
GROUP_BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
  return sub_group_ballot_bit_extract(ballot, lane());
}
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return count(lanes_in(ballot)); }
GROUP_BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return count(as_ulong(ballot.xy) & first_lanes(lane() + 1));
}
GROUP_BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return count(as_ulong(ballot.xy) & lanes_below());
}
GROUP_BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest(lanes_in(ballot)); }
GROUP_BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highest(lanes_in(ballot)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1UL << lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(first_lanes(lane() + 1)); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(first_lanes(LANES) & ~lanes_below()); }
BUILTIN uint4 get_sub_group_gt_mask(void) {
  return get_sub_group_ge_mask() ^ get_sub_group_eq_mask();
}

// Each logical function is the bitwise one on zeros and ones. An empty `and` gives all ones.
#define LOGICAL(prefix, key, parameters, ...) \
  GROUP_BUILTIN int prefix##_##key parameters; \
  GROUP_BUILTIN int prefix##_logical_##key parameters { return prefix##_##key(__VA_ARGS__) & 1; }

#define LOGICALS(key) \
  LOGICAL(sub_group_non_uniform_reduce, key, (int x), x != 0) \
  LOGICAL(sub_group_non_uniform_scan_inclusive, key, (int x), x != 0) \
  LOGICAL(sub_group_non_uniform_scan_exclusive, key, (int x), x != 0) \
  LOGICAL(sub_group_clustered_reduce, key, (int x, uint size), x != 0, size)

LOGICALS(and)
LOGICALS(or)
LOGICALS(xor)
