kernel void bandwidth(global float4 *out, global const float4 *in) {
  out[get_global_id(0)] = in[get_global_id(0)];
}
