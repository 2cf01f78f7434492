// Each group leaves one partial sum.
kernel void reduction(global float *sums, global const float *in, int n, local float *partial) {
  int l = get_local_id(0);
  float sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    sum += in[i];
  partial[l] = sum;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < step)
      partial[l] += partial[l + step];
  }
  if (l == 0)
    sums[get_group_id(0)] = partial[0];
}
