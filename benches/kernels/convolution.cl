kernel void convolution(global float *out, global const float *in, constant float *weights,
                        int n, int radius) {
  int x = get_global_id(0), y = get_global_id(1), w = 0;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++)
      sum += weights[w++] * in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
  out[y * n + x] = sum;
}
