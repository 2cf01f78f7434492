// Each atomic function on global memory, and counts in local memory.
// words: 256 -256 32640 -128 127 0xffffffff 255 256 2.5f 256 0xffffff80
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  global int *signed_out = (global int *)out;
  int id = get_global_id(0);
  atomic_inc(out);
  atom_dec(out + 1);
  atomic_add(out + 2, id);
  atomic_min(signed_out + 3, id - 128);
  atomic_max(signed_out + 4, id - 128);
  atomic_max(out + 5, id - 128);
  atom_or(out + 6, id);
  uint seen = 0, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(out + 7, expected, expected + 1);
  } while (seen != expected);
  atomic_xchg((global float *)out + 8, 2.5f);

  if (get_local_id(0) == 0) scratch[0] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (atomic_inc(scratch) == 63) atomic_add(out + 9, 64);
  if (id < 128) atomic_sub(out + 10, 1);
}
