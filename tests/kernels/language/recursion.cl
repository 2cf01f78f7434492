// OpenCL C has no recursion.
// error: is recursive
uint odd(uint n);
uint even(uint n) { return n == 0 || odd(n - 1); }
uint odd(uint n) { return n != 0 && even(n - 1); }

kernel void test(global uint *out) { out[0] = even(out[1]); }
