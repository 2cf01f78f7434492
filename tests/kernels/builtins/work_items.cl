// The work-item functions agree with each other, and have fixed answers past the last dimension.
// options: -I .
// global: 8 6 4
// local: 4 3 2
// offset: 5 6 7
// out: 192
// every: 1
// source only: SPIR-V has no fourth dimension to ask about
#include "check.h"

kernel void test(global uint *out) {
  START;
  size_t index = 0;
  for (int d = V(2); d >= 0; d--) {
    CHECK(get_global_offset(d) == 5 + d && get_num_groups(d) == 2 && get_local_size(d) == 4 - d);
    size_t place = get_group_id(d) * get_local_size(d) + get_local_id(d);
    CHECK(get_global_id(d) == get_global_offset(d) + place);
    index = index * get_global_size(d) + place;
  }
  uint past = V(get_work_dim());
  CHECK(past == 3 && get_global_id(past) == 0 && get_global_size(past) == 1);
  CHECK(get_local_id(past) == 0 && get_local_size(past) == 1 && get_num_groups(past) == 1);
  out[index] = verdict;
}
