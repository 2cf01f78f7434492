// Quotients and remainders of every size, against their definition in 64 bits.
// global: 1024
// every: 0
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), wrong = 0;
  for (uint k = 0; k < 128; k++) {
    uint near_power = (1u << k % 32) + i % 5 - 2;
    uint y = max(1u, k < 64 ? in[(i + k) % 1024] >> k % 32 : k < 96 ? near_power : ~(i >> k % 8));
    uint x = i % 4 == 0 ? in[i] : i % 4 == 1 ? ~(k % 3) : y * (in[i] >> 30) - i % 4 % 2;
    uint q = x / y, r = x % y;
    wrong += r >= y || (ulong)q * y + r != x;
    int a = x, b = i & 8 ? y : -y;
    if (b != -1) {
      long rest = a - (long)(a / b) * b;
      wrong += rest != a % b || abs(rest) >= abs(b) || rest * a < 0;
    }
  }
  out[i] = wrong;
}
