// The work-group functions, in a group of odd size with more sub-groups than there are slots.
// options: -I . -cl-std=CL3.0
// global: 118 17
// local: 59 17
// out: 2006
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  int id = get_local_linear_id(), count = 59 * 17;
  CHECK(work_group_broadcast(id, 3, 2) == 2 * 59 + 3);
  CHECK(work_group_reduce_add(id) == count * (count - 1) / 2);
  CHECK(work_group_scan_inclusive_add((long)id << 32) == (long)(id * (id + 1) / 2) << 32);
  CHECK(work_group_scan_exclusive_max((float)id) == (id == 0 ? -INFINITY : id - 1));
  CHECK(work_group_any(id == 1000));
  CHECK(!work_group_all(id != 500));
  out[get_global_linear_id()] = verdict;
}
