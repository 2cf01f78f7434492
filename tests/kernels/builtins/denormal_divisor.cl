// A denormal over itself is 1 if denormals are kept and NaN if they are flushed, but never infinite.
// every: 1
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), bits = in[i] >> 9 | 0x400000;
  float quotient = as_float(bits) / as_float(bits + out[i]);
  out[i] = isnan(quotient) || fabs(quotient - 1) < 0x1p-21f;
}
