// One `NMax` of two negative denormals. It may give the greater or a zero; lavapipe 26.2 gives
// the less.
// every: 1
kernel void test(global uint *out) {
  uint id = get_global_id(0), greater = out[id] + id + 0x80000001, less = greater + 500;
  float x = as_float(id & 1 ? less : greater), y = as_float(id & 1 ? greater : less);
  uint result = as_uint(fmax(x, y));
  out[id] = result == greater || result << 1 == 0;
}
