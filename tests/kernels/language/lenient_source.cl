// Shipping kernels have plain `inline` functions, and pass pointers of the wrong type.
// every: 1
// source only: clang alone gives a plain `inline` function no body
inline uint twice(uint x) { return 2 * x; }
inline __attribute__((noinline)) uint thrice(uint x) { return 3 * x; }
extern inline uint once(uint x) { return x; }
static float first(global const float *p) { return *p; }

kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0);
  out[i] = as_uint(1.0f);
  out[i] = first(out + i) == 1.0f && once(i) + twice(i) + thrice(i) == 6 * i;
}
