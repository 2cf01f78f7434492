// A body is its position and, in w, its mass.
kernel void nbody(global float4 *accelerations, global const float4 *bodies, int n) {
  float4 self = bodies[get_global_id(0)], sum = 0;
  for (int k = 0; k < n; k++) {
    float4 d = bodies[k] - self;
    d.w = 0;
    float inverse = rsqrt(dot(d, d) + 0.01f);
    sum += d * (bodies[k].w * inverse * inverse * inverse);
  }
  accelerations[get_global_id(0)] = sum / (float)n;
}
