// Division by zero and of the least number by -1 give some value, and the code around them runs.
// every: 1
// source only: clang's own optimiser deletes the code around it
kernel void test(global uint *out, global const uint *in) {
  size_t i = get_global_id(0);
  int zero = in[i] == 0x12345678, minus_one = zero - 1;
  volatile long sink;
  if (i % 2) {
    int known_zero = 0;
    sink = in[i] / known_zero + (int)in[i] % known_zero;
    if (7 / known_zero) sink = 0;
  }
  sink = in[i] / zero + in[i] % zero + (int)in[i] / zero + (int)in[i] % zero;
  sink = (long)in[i] / zero + (ulong)in[i] % zero;
  sink = (INT_MIN + zero) / minus_one + (INT_MIN + zero) % minus_one;
  sink = (LONG_MIN + zero) / minus_one;
  sink = ((char4)(CHAR_MIN) / (char4)(zero, minus_one, 0, -1)).y;

  int n = in[i] >> 1;
  int4 quotients = (int4)(n) / (int4)(minus_one, zero, -1, 3);
  out[i] = quotients.x == -n && quotients.z == -n && quotients.w == n / 3 && n % minus_one == 0;
}
