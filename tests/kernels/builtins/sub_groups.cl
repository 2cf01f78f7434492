// Sub-groups are runs of the linear local id, even in a group of odd size whose last one is short.
// options: -I . -cl-std=CL3.0
// requires: __opencl_c_subgroups cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic
// global: 38 6
// local: 19 3
// out: 228
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  uint id = get_local_linear_id(), width = get_max_sub_group_size();
  uint lane = get_sub_group_local_id(), size = get_sub_group_size(), first = id - lane;
  CHECK(get_sub_group_id() == id / width && lane == id % width && size == min(width, 57 - first));
  CHECK(get_num_sub_groups() == (56 + width) / width);
  CHECK(sub_group_shuffle(id, size - 1 - lane) == first + size - 1 - lane);
  CHECK(as_ulong(sub_group_ballot(id & 1).xy) == (0xaaaaaaaaaaaaaaaaUL & (1UL << size) - 1));
  EQUAL_LANES(sub_group_broadcast((long2)(id, -(long)id), 0), (long2)(first, -(long)first));
  CHECK(sub_group_scan_exclusive_add(lane) == lane * (lane - 1) / 2);
  CHECK(sub_group_reduce_max((float)id) == first + size - 1);
  CHECK(sub_group_ballot_bit_count((uint4)~0U) == width);
  CHECK(sub_group_all(lane < size) & !sub_group_any(lane == size));
  CHECK(sub_group_clustered_reduce_min((char)id, 4) == (id & ~3));

  if (lane % 3 == 1) {
    CHECK(sub_group_elect() == (lane == 1));
    CHECK(sub_group_broadcast_first(id) == first + 1);
    CHECK(sub_group_non_uniform_scan_exclusive_add(1L << 32) == (long)(lane / 3) << 32);
    CHECK(sub_group_non_uniform_reduce_add((short)1) == (size + 1) / 3);
    CHECK(sub_group_non_uniform_all_equal(first));
  }

  local uint ids[57];
  ids[id] = id;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(ids[first + size - 1 - lane] == first + size - 1 - lane);
  out[get_global_linear_id()] = verdict;
}
