kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = 0, l = 0, size = 1, x = 0;
  for (int d = 2; d >= 0; d--) {
    i = i * get_global_size(d) + get_global_id(d);
    l = l * get_local_size(d) + get_local_id(d);
    size *= get_local_size(d);
    x = x * 31 + get_group_id(d) * get_num_groups(d);
  }
  for (uint round = 0; round < 2 + in[0] % 2; round++) {
    scratch[l] = x + in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = x * 3 + scratch[(l + round + 1) % size];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = x;
}
