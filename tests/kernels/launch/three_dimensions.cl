// Every work-item function agrees with the launch, in three dimensions and with an offset.
// global: 12 6 4
// local: 4 3 2
// offset: 5 7 9
// every: 1
kernel void test(global uint *out) {
  const size_t sizes[3] = {12, 6, 4}, groups[3] = {4, 3, 2}, offsets[3] = {5, 7, 9};
  bool right = get_work_dim() == 3;
  size_t index = 0;
  for (int d = 2; d >= 0; d--) {
    right &= get_global_size(d) == sizes[d] && get_local_size(d) == groups[d];
    right &= get_global_offset(d) == offsets[d] && get_num_groups(d) == sizes[d] / groups[d];
    right &= get_global_id(d) == offsets[d] + get_group_id(d) * groups[d] + get_local_id(d);
    index = index * sizes[d] + get_global_id(d) - offsets[d];
  }
  out[index] += right;
}
