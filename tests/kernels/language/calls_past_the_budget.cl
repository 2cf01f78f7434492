// Inlined whole, this is past the budget, so `pick` stays a function. Its callers, which have
// barriers, cannot.
// every: 1
#define FOUR(F, k) F(k) F(k + 1) F(k + 2) F(k + 3)
#define SIXTEEN(F, k) FOUR(F, k) FOUR(F, k + 4) FOUR(F, k + 8) FOUR(F, k + 12)
#define STIR(k) x = (x ^ x >> 15) * (2 * (k) + 3) + state[(k) % 4]; state[(k + 1) % 4] ^= x;
#define STIR4(k) STIR(k) STIR(k + 5) STIR(k + 10) STIR(k + 15)
#define CASE(k) case k: STIR4(k) STIR4(k + 1) STIR4(k + 2) break;

void pick(uint *state, uint choice, uint x) {
  switch (choice) { SIXTEEN(CASE, 0) }
  state[x % 4] = x;
}

uint stir(local uint *words, uint x, bool in_a_loop) {
  uint state[4] = {1, 2, 3, 4};
#define CALL(k) pick(state, (k) % 16, x);
  if (in_a_loop) {
#pragma nounroll
    for (uint k = 0; k < 16; k++) CALL(k)
  } else {
    SIXTEEN(CALL, 0)
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  words[get_local_id(0) ^ 1] = state[0] + 3 * state[1] + 5 * state[2] + 7 * state[3];
  barrier(CLK_LOCAL_MEM_FENCE);
  return words[get_local_id(0) ^ 1];
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint x = in[get_global_id(0)];
  out[get_global_id(0)] = stir(scratch, x, true) == stir(scratch, x, false);
}
