// Loops give the same sums with each kind of unrolling hint, however long they are.
// every: 1
#define SUM(hint, count) ({ uint sum = 0; hint for (uint k = 0; k < (count); k++) sum += in[k % 1024] ^ k; sum; })

kernel void test(global uint *out, global const uint *in) {
  uint n = in[get_global_id(0)] % 23, words[16], total = 0;
  for (uint k = 0; k < 16; k++) words[k] = in[k] ^ k;
  for (uint k = 16; k-- > 0;) total += words[(k * 5) % 16];
  uint plain = SUM(_Pragma("nounroll"), n);
  out[get_global_id(0)] = SUM(_Pragma("unroll"), n) == plain && SUM(_Pragma("unroll 4"), n) == plain &&
                          SUM(__attribute__((opencl_unroll_hint(3))), n) == plain &&
                          SUM(_Pragma("unroll"), 16) == total && SUM(_Pragma("unroll"), 20000) == SUM(, 20000);
}
