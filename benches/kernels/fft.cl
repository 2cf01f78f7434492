#define POINTS 256

// A radix-2 Stockham transform for each group, which has half as many items as points.
kernel void fft(global float2 *out, global const float2 *in) {
  local float2 points[POINTS];
  int l = get_local_id(0), base = get_group_id(0) * POINTS;
  float2 a = in[base + l], b = in[base + l + POINTS / 2];
  for (int span = 1; span < POINTS; span *= 2) {
    int k = l & (span - 1);
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    points[2 * l - k] = a + turned;
    points[2 * l - k + span] = a - turned;
    barrier(CLK_LOCAL_MEM_FENCE);
    a = points[l];
    b = points[l + POINTS / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[base + l] = a;
  out[base + l + POINTS / 2] = b;
}
