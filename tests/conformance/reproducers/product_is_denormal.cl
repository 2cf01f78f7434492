// A device without `CL_FP_DENORM` may keep this product, by "Edge Case Behavior in Flush to Zero
// Mode". NVIDIA's driver 580 does, and the CTS's `contractions` takes only a zero.
// global: 1
// local: 1
// words: 0x80000
kernel void test(global uint *out) {
  out[0] = as_uint(as_float(out[1] + as_uint(0x1p-100f)) * 0x1p-30f);
}
