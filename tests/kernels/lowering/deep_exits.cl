// Sixty-four conditions inside one another, deeper than drivers let selections nest, in a loop.
// expect: 0x4379ed41
#define ONE(n) if (in[(x >> 22) ^ (n)] >> 27 == 0) { out[i] += x + (n); if ((n) % 3) continue; break; } \
  x = x * 5 + (n); kept ^= x;
#define FOUR(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3)
#define SIXTEEN(n) FOUR(n) FOUR(n + 4) FOUR(n + 8) FOUR(n + 12)
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), x = in[i], kept = 0;
  for (uint round = 0; round <= i % 5; round++) {
    x += round;
    SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
  }
  out[i] ^= kept;
}
