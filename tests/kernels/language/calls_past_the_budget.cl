// Inlined whole, this would be millions of instructions. Only the callers of the barrier must be.
// every: 1
uint f0(uint *state, uint x) { return state[x % 4] += x * 3 + 1; }
#define LEVEL(name, below)                                           \
  uint name(uint *state, uint x) {                                   \
    switch (x % 4) {                                                 \
    case 0: return below(state, x / 4) + 1;                          \
    case 1: return below(state, x / 4) + below(state + 4, 0) * 0 + 1; \
    case 2: return below(state + 0, x >> 2) - ~0u;                   \
    default: return 1 + below(state, (x - 3) / 4);                   \
    }                                                                \
  }
LEVEL(f1, f0) LEVEL(f2, f1) LEVEL(f3, f2) LEVEL(f4, f3) LEVEL(f5, f4)
LEVEL(f6, f5) LEVEL(f7, f6) LEVEL(f8, f7) LEVEL(f9, f8)

uint swap(local uint *words, uint value) {
  barrier(CLK_LOCAL_MEM_FENCE);
  words[get_local_id(0) ^ 1] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return words[get_local_id(0)];
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint x = in[get_global_id(0)], state[40] = {0};
  out[get_global_id(0)] = swap(scratch, swap(scratch, f9(state, x))) == (x >> 18) * 3 + 10;
}
