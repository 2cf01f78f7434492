// A call under a mask, in groups that fill one lane.
// global: 3
// local: 1
// expect: 0x000004c4
__attribute__((noinline)) uchar pick(uint x) {
  union { uchar bytes[16]; uint4 words; } u = {.words = x / 8};
  return ~u.bytes[x / 8 % 16];
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), sum = 0;
  scratch[0] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = 0; k < 5; k++)
    if (pick(scratch[0] + sum) & 2) sum += pick(in[k + sum % 8]);
  out[i] = sum;
}
