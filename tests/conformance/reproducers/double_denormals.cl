// One addition of doubles. Lavapipe 26.2 flushes the denormal and gives 0.
// requires: cl_khr_fp64
// global: 1
// local: 1
// words: 6
kernel void test(global uint *out) {
  double tiny = as_double(out[1] + 3UL);
  out[0] = as_ulong(tiny + tiny);
}
