// Too large to inline: calls under masks, with uniform, varying and private arguments and results.
// expect: 0x0668a12d
#define TWICE(x) x x
#define TIMES_16(x) TWICE(TWICE(TWICE(TWICE(x))))

uint2 stir(uint x, uint rounds, uint *state, global const uint *table) {
  uint uniform_result = rounds * 3;
  for (uint k = 0; k < rounds + (x & 1); k++) {
    TIMES_16(TIMES_16(x = rotate(x, 5u) * 9 + k;))
    state[k & 3] += x + table[get_local_id(0)];
    if (x % 7 == 0) break;
  }
  return (uint2)(x, uniform_result);
}

kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), x = in[i], first[4] = {1, 2, 3, 4}, second[4] = {0};
  TIMES_16(x += stir(x, in[0] & 3, first, in + i).x;)
  TIMES_16(if (x & 64) x ^= stir(i, 1, x & 128 ? first : second, in).x; else x++;)
  TIMES_16(x += stir(x, 2, second, in).y;)
  out[i] = x + first[i & 3] + second[0];
}
