// Loops that keep updating one place in a buffer, for each count of trips up to 40.
// global: 64
// out: 256
// every: 1
kernel void test(global uint *out, global const uint *in) {
  int i = get_global_id(0), n = i % 41;
  global uint *own = out + 4 * i;
  uint sum = 5, last = 0, a = 1, b = 0;
  own[0] = 5;
  own[2] = 1;
  for (int k = 0; k < n; k++)
    own[0] = own[0] * 3 + in[k + i];
  for (int k = n; k > 0; k -= 3)
    own[1] = in[k];
  // The two places are one for the odd work-items.
  for (int k = 0; k != n; k++) {
    own[2] += in[k];
    own[3 - i % 2] ^= k;
  }
  for (volatile int k = 0; k < n; k++) {
    sum = sum * 3 + in[k + i];
    last = in[(n - 1) % 3 + 1];
    a += in[k];
    *(i % 2 ? &a : &b) ^= k;
  }
  *(global int4 *)own = -(*(global uint4 *)own == (uint4)(sum, last, a, b));
}
